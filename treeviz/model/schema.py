"""What a model reads (features) and what it predicts (targets)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from treeviz.errors import OptionError, listed
from treeviz.model.conditions import Boundary
from treeviz.model.labels import Codes, Label, as_label, label_text, spelling
from treeviz.model.supplier import Supplier
from treeviz.model.times import Clock, Time

Names = Iterable[Any] | Mapping[Any, Any]
UNSAVED = {"saved": False}  # of a field that only says how one call words things


class Dummies(NamedTuple):
    """Features of 0 and 1 that stand for the levels of one category."""

    name: str
    features: tuple[int, ...]
    levels: tuple[str | None, ...]  # None stands for a missing value
    is_complete: bool  # whether every row has one of them, so that no level was dropped
    has_missing: bool


@dataclass(frozen=True)
class Feature:
    """One input, read either as a number or as a category."""

    name: str  # what is shown
    key: str | None = None  # the column's name in the data, if the model knows it
    column: int | None = None  # the column's position in the data, if the model knows it
    categories: tuple[Label, ...] | None = None  # splits refer to them by position
    whole: bool = False  # known to hold whole numbers only
    has_missing: bool = False  # known to have had missing values
    also_missing: tuple[float, float] | None = None  # numbers in this closed range count as missing
    rounding: Literal["trunc", "floor"] | None = None  # how a fraction becomes a category
    # A gap is read as this number, which leaves the route for missing values to ``also_missing``.
    fill: float | None = None
    none_is_unseen: bool = False  # whether only NaN is missing, as to scikit-learn's encoders
    has_unlisted: bool = False  # known to have had categories that are left out of the list
    clock: Clock | None = None  # known to hold dates or durations
    limits: tuple[float, float] | None = None  # a number outside this closed range is refused
    is_closed: bool = False  # whether a value that is not among the categories is refused
    statistic: str | None = None  # its categories are the answers to a test of this statistic
    supplied: int | None = field(default=None, metadata=UNSAVED)  # its number to the supplier
    made_from: tuple[int, ...] = field(default=(), metadata=UNSAVED)  # features, if it is supplied
    from_rows: bool = field(default=False, metadata=UNSAVED)  # lists only some rows' categories
    format: str | None = field(default=None, metadata=UNSAVED)
    # A count is never below 0. A code is 0 or 1, and so is a flag, which means no or yes by them.
    reads: Literal["count", "code", "flag"] | None = field(default=None, metadata=UNSAVED)
    dummies: Dummies | None = field(default=None, metadata=UNSAVED)  # that it is one of

    @classmethod
    def of_column(cls, column: int, key: str | None) -> Self:
        """The other fields are left to the class's defaults, as setting them slows a wide model."""
        made = object.__new__(cls)
        vars(made).update(name=f"x{column}" if key is None else key, key=key, column=column)
        return made

    @property
    def title(self) -> str:
        return self.dummies.name if self.dummies else self.name

    @property
    def header(self) -> str:
        """What its column is called in the data."""
        return self.key or self.name

    @cached_property
    def is_plain(self) -> bool:
        """Whether splits read a column of floats just as it is."""
        return self.categories is None and not self.also_missing and self.fill is None

    @property
    def is_unnamed(self) -> bool:
        """Whether its name is only made up from its position."""
        return self.key is None and self.name == f"x{self.column}"

    @cached_property
    def codes(self) -> Codes:
        return Codes(self.categories or (), self.none_is_unseen)

    def value_of(self, number: float) -> float | Time:
        """The date or duration that a number stands for, or else the number."""
        time = self.clock.time(number) if self.clock else None
        return number if time is None else time

    def stated(self, boundary: Boundary) -> tuple[str | Time, bool]:
        """The short value to print for a boundary, and whether that value lies below it."""
        time = self.clock.time(boundary.cut) if self.clock else None
        return boundary.stated() if time is None else (time, True)


class Variant(NamedTuple):
    """A kind of rows on which a pipeline's arithmetic differs. Each tree has cuts for it."""

    sparse: bool = False  # the rows are a sparse matrix
    float32: tuple[int, ...] = ()  # these features' columns, made one array, are float32
    # Features, each with its ``also_missing`` and ``fill`` for such rows.
    gaps: tuple[tuple[int, tuple[float, float] | None, float | None], ...] = ()
    refusal: str | None = None


@dataclass(frozen=True)
class Schema:
    """A model's features. Two may read one column, one as a number and one as a category."""

    features: tuple[Feature, ...]
    n_columns: int | None = None  # the width of the data, if the model knows it
    sparse_is_missing: bool = False  # whether an absent sparse entry is missing rather than zero
    refusal: str | None = None  # why treeviz cannot read rows by itself, with the remedy
    rounds_integers: bool = False  # whether an array of integers is first made float32
    counts_time: bool = False  # whether a date or duration is read as a count of its own unit
    variants: tuple[Variant, ...] = ()  # all that fit the rows apply, in this order
    # For each variant, whether the model is known to have been fitted on such rows.
    fitted: Sequence[bool] = field(default=(), compare=False)
    spaces_lost: bool = False  # whether an underscore in a key may stand for a space in the data
    doubt: str | None = None  # what the model's library left open, to be said if a value is refused
    # The live model, which reads rows in spite of the refusal. Its columns are the first features.
    supplier: Supplier | None = field(default=None, compare=False, metadata=UNSAVED)

    @property
    def takes_rows(self) -> bool:
        return bool(self.supplier or not self.refusal)

    @cached_property
    def has_categories(self) -> bool:
        return any(feature.categories is not None for feature in self.features)

    @classmethod
    def of_columns(cls, n_columns: int, names: Iterable[Any] | None = None) -> Self:
        """Numeric features in column order, called x0, x1, … where names are absent."""
        keys = [None] * n_columns if names is None else _texts(names)
        return cls(tuple(map(Feature.of_column, range(len(keys)), keys)), n_columns)

    def __getitem__(self, feature: int) -> Feature:
        return self.features[feature]

    def __len__(self) -> int:
        return len(self.features)

    def updated(self, changes: Mapping[int, Mapping[str, Any]]) -> Self:
        """A copy with some fields of some features changed."""
        features = list(self.features)
        for index, fields in changes.items():
            features[index] = replace(features[index], **fields)
        return replace(self, features=tuple(features))

    def index(self, feature: int | str) -> int:
        """Find a feature by its name or by its column's position."""
        for index, known in enumerate(self.features):
            if feature in (known.name, known.key, known.column):
                return index
        raise OptionError(
            f"The model has no feature {feature!r}. "
            f"Choose from {listed(known.name for known in self.features)}."
        )

    def renamed(self, names: Names) -> Self:
        """Apply ``feature_names``: every column's name in order, or a mapping from old to new."""
        new = self._renamed(names)
        are_spelt = all(each.name.replace(" ", "_") == each.key for each in new.features)
        return replace(new, spaces_lost=False) if are_spelt else new

    def _renamed(self, names: Names) -> Self:
        if isinstance(names, Mapping):
            new_names = {self._place(self.index(old)): str(new) for old, new in names.items()}
            places = enumerate(map(self._place, range(len(self))))
            return self.updated({i: {"name": new_names[p]} for i, p in places if p in new_names})
        texts = _texts(names)
        columns = {i: f.column for i, f in enumerate(self.features) if f.column is not None}
        # With a known width, a feature that has no column is a step's output and keeps its name.
        if len(columns) < len(self) and not (columns and self.n_columns):
            return self._ordered_by(texts)
        needed = self.n_columns or max(columns.values(), default=-1) + 1
        if len(texts) < needed or (self.n_columns and len(texts) > needed):
            raise OptionError(
                f"feature_names has {len(texts)} names, but the model reads {needed} columns. "
                "Give one name for each column, in order, without the target."
            )
        _check_order("feature_names", texts, {at: self[i].key for i, at in columns.items()})
        named = self.updated({i: {"name": texts[column]} for i, column in columns.items()})
        return replace(named, n_columns=len(texts))

    def _place(self, index: int) -> tuple[str, str | None, int | None]:
        """The same for two features that read one column."""
        return self[index].name, self[index].key, self[index].column

    def _ordered_by(self, names: Sequence[str]) -> Self:
        """A tree that has names but no positions learns its columns' order from the names."""
        position = {name: column for column, name in enumerate(names)}
        absent = [feature.name for feature in self.features if feature.name not in position]
        if absent:
            raise OptionError(
                f"feature_names lacks {listed(absent)}, which the tree splits on. List the "
                "columns in order under the tree's own names, or map old names to new ones."
            )
        changes = {i: {"column": position[each.name]} for i, each in enumerate(self.features)}
        return replace(self.updated(changes), n_columns=len(names))


@dataclass(frozen=True)
class Target:
    """One output: a class if it has ``classes``, and otherwise a number."""

    name: str | None = None
    classes: tuple[Label, ...] | None = None  # what ``predict`` returns
    shown_as: tuple[str, ...] | None = None
    format: str | None = field(default=None, metadata=UNSAVED)

    @property
    def width(self) -> int:
        """How many columns of a node's value belong to this target."""
        return 1 if self.classes is None else len(self.classes)

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return self.shown_as or tuple(map(label_text, self.classes or ()))

    @cached_property
    def is_coded(self) -> bool:
        """Whether it has classes, and all are shown as whole numbers or booleans."""
        codes = [spelling(name).removeprefix("-").isdecimal() for name in self.class_names]
        return bool(codes) and all(codes)

    def renamed(self, names: Names) -> Self:
        """Apply ``class_names``: every class's name in order, or a mapping from class to name."""
        if self.classes is None:
            raise OptionError(
                "class_names was given, but the model predicts numbers. Leave it out."
            )
        if isinstance(names, Mapping):
            codes, texts = Codes(self.classes), list(self.class_names)
            for label, name in names.items():
                if codes[label] >= 0:  # a pruned tree may lack some of the data's classes
                    texts[int(codes[label])] = str(name)
        else:
            texts = _texts(names)
            _check_order("class_names", texts, dict(enumerate(map(label_text, self.classes))))
        if len(texts) != len(self.classes):
            raise OptionError(
                f"class_names has {len(texts)} names, but the model has {len(self.classes)} "
                f"classes: {listed(self.classes)}. Give one name for each, in that order."
            )
        return replace(self, shown_as=tuple(texts))


def renamed_targets(targets: tuple[Target, ...], names: Names) -> tuple[Target, ...]:
    """With several targets, ``class_names`` holds one list of names for each."""
    each = [names] if len(targets) == 1 else list(names)
    if len(each) != len(targets):
        raise OptionError(
            f"class_names has {len(each)} entries, but the model has {len(targets)} targets. "
            "Give one list of names for each target."
        )
    return tuple(target.renamed(own) for target, own in zip(targets, each, strict=True))


def _check_order(option: str, names: list[str], own: Mapping[int, str | None]) -> None:
    """The model's own names in another order, such as ``y.unique()``, would mislabel it all."""
    ordered = [own[at] for at in sorted(own)]
    if names != ordered and set(names) == set(ordered):
        raise OptionError(
            f"{option} has the model's own names in another order than its {listed(ordered)}. "
            "Leave it out, or give a mapping to swap names on purpose."
        )


def _texts(names: Iterable[Any]) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise OptionError(f"Names must come as a list, not as {names!r}. Write ['a', 'b', …].")
    return [label_text(as_label(name)) for name in names]
