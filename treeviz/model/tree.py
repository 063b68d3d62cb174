"""The one tree model that every source becomes."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from treeviz.errors import ModelError, OptionError
from treeviz.files import PathLike, write_atomically
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.checks import check_tree
from treeviz.model.conditions import Condition
from treeviz.model.encoding import RowKind, Rows
from treeviz.model.labels import label_array
from treeviz.model.nested import to_nested
from treeviz.model.notes import Note
from treeviz.model.routing import Router
from treeviz.model.rowkinds import encode_as_held, kind_of, schema_for, splits_for
from treeviz.model.schema import Names, Schema, Target, renamed_targets
from treeviz.model.shape import Shape
from treeviz.model.splits import REFUSE, Splits
from treeviz.model.verdict import TRUSTED, Verdict

STATISTICS = ("rows", "weight", "cover", "impurity", "gain")


@dataclass(frozen=True)
class About:
    """What a reader must be told to understand a tree's numbers."""

    source: str = ""  # such as "DecisionTreeClassifier"
    leaves: Literal["prediction", "margin", "path length"] = "prediction"
    impurity: str = "impurity"  # the measure's name
    weight: Literal["weight", "draws"] = "weight"
    caption: tuple[Note, ...] = ()  # which member of which ensemble this is
    notes: tuple[Note, ...] = ()  # what belongs on every picture
    lists_gaps: bool = False  # whether each feature that had missing values says so


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An immutable decision tree, stored by column with its nodes in preorder.

    A statistic that the source lacks is None; one that only some nodes lack is NaN there.
    """

    schema: Schema
    targets: tuple[Target, ...]
    shape: Shape
    splits: Splits
    value: Floats  # a row a node: each target's class shares or its number, side by side
    ids: Ints  # the source's own node numbers
    chosen: Ints | None = None  # each target's class, where it need not be the largest share
    rows: Floats | None = None  # training rows; fractional where C4.5 shares a row out
    weight: Floats | None = None  # their total weight, if they were weighted
    cover: Floats | None = None  # a booster's sum of second derivatives
    impurity: Floats | None = None
    gain: Floats | None = None
    about: About = About()
    verdict: Verdict = TRUSTED

    def __post_init__(self) -> None:
        check_tree(self)
        for owner in self, self.shape, self.splits:
            for column in vars(owner).values():
                if isinstance(column, np.ndarray):
                    column.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Tree: {self.n_leaves:,} leaves, depth {self.depth}>"

    @property
    def n_nodes(self) -> int:
        return len(self.shape)

    @property
    def n_leaves(self) -> int:
        return int(self.shape.is_leaf.sum())

    @property
    def depth(self) -> int:
        return int(self.shape.level.max())

    @property
    def is_classifier(self) -> bool:
        return self.targets[0].classes is not None

    @property
    def mass(self) -> Floats | None:
        """Each node's weight, which is its rows if they were not weighted."""
        return self.rows if self.weight is None else self.weight

    @cached_property
    def has_shares(self) -> bool:
        """Whether the source gives any class's share anywhere, and not only labels."""
        return self.is_classifier and not np.isnan(np.fmax.reduce(self.value, axis=None))

    def require_shares(self) -> None:
        if not self.is_classifier:
            raise ModelError("This tree predicts numbers, so it has no probabilities. Use predict.")
        if not self.has_shares:
            raise ModelError(
                "This tree gives its leaves' classes but no counts or shares, so it has no "
                "probabilities. Use predict, or give each leaf its class counts."
            )

    def require_exact(self) -> None:
        """Raise an InexactError if the model that this was read from answers otherwise."""
        self.verdict.require()

    @property
    def notes(self) -> tuple[Note, ...]:
        """What belongs on a picture. Only a model with code of its own is probed for this."""
        self.verdict.probe(if_in_doubt=True)
        return (*filter(None, [self.verdict.fault]), *self.about.notes)

    @cached_property
    def used_features(self) -> list[int]:
        return sorted(set(self.splits.feature.tolist()) - {-1})

    def condition(self, node: int) -> Condition:
        """What a row at this node's parent must satisfy to come here."""
        split = self.splits[self.shape.parent.item(node)]
        assert node and split is not None, "the root has no condition"
        return split.condition(self.shape.branch.item(node), self.schema)

    def node_with_id(self, node_id: int) -> int:
        """Where a number is used twice, as LightGBM does for splits and leaves, the first wins."""
        found = np.flatnonzero(self.ids == node_id)
        if not len(found):
            raise OptionError(f"The tree has no node {node_id!r}. See its nodes with show='id'.")
        return int(found[0])

    def value_of(self, target: int = 0) -> Floats:
        """One target's columns of ``value``."""
        start = sum(each.width for each in self.targets[:target])
        return self.value[:, start : start + self.targets[target].width]

    def class_of(self, target: int = 0) -> Ints:
        """Each node's class, or -1 where the source gives none. The first class wins a tie."""
        if self.chosen is not None:
            return self.chosen[:, target]
        shares = np.nan_to_num(self.value_of(target), nan=-1.0)
        return np.where(shares.max(axis=1) < 0, -1, shares.argmax(axis=1))

    @property
    def optional_features(self) -> set[int]:
        """A row need not hold a feature that it never meets, if meeting it would be an error."""
        routed = set(self.splits.feature[self.splits.missing != REFUSE].tolist())
        return set(self.used_features) - routed

    def encode(self, X: Any, first: int = 0) -> Rows:
        optional = self.optional_features
        rows = encode_as_held(self.schema, [self], X, self.used_features, optional, first)
        return self.verdict.passed(X, rows, self.schema)

    def for_data(self, X: Any) -> Self:
        """The tree as it applies to rows held as X is: with their cuts and their dates."""
        return self.for_kind(kind_of(self.schema, [self], X))

    def for_kind(self, kind: RowKind, schema: Schema | None = None) -> Self:
        """``schema`` is the one for that kind, if it is at hand."""
        schema = schema_for(self.schema, kind) if schema is None else schema
        if schema is self.schema:
            return self
        twin = self.relabelled(schema=schema)
        vars(twin)["splits"] = splits_for(twin.splits, schema, kind)
        return twin

    @cached_property
    def _routers(self) -> dict[RowKind, Router]:
        return {}

    def _router(self, kind: RowKind) -> Router:
        if kind not in self._routers:
            own = self.for_kind(kind) if any(kind) else self
            self._routers[kind] = Router(own.schema, own.shape, own.splits)
        return self._routers[kind]

    def route(self, X: Any, *, strict: bool = True) -> Ints:
        """The preorder position of the node at which each row ends.

        A row that has no branch at a split is an error, or unless ``strict`` ends there.
        """
        rows = self.encode(X)
        return self._router(rows.kind)(rows, strict)

    def refused(self, rows: Rows) -> Ints:
        """The positions of the rows that ``route`` would refuse."""
        return self._router(rows.kind).refused(rows, self.route(rows, strict=False))

    def apply(self, X: Any) -> Ints:
        """The source's own id of the leaf that each row reaches."""
        return self.ids[self.route(X)]

    def prediction(self, nodes: Ints) -> Array:
        """What the tree predicts for rows that end at these nodes."""
        columns = [
            self.value_of(index)[nodes, 0]
            if target.classes is None
            else label_array(target.classes)[self.class_of(index)[nodes]]
            for index, target in enumerate(self.targets)
        ]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def predict(self, X: Any) -> Array:
        return self.prediction(self.route(X))

    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """Class shares, NaN where the source omits one; a list if there are several targets."""
        self.require_shares()
        nodes = self.route(X)
        shares = [self.value_of(index)[nodes] for index in range(len(self.targets))]
        return shares[0] if len(shares) == 1 else shares

    def relabelled(
        self,
        *,
        schema: Schema | None = None,
        targets: tuple[Target, ...] | None = None,
        about: About | None = None,
        verdict: Verdict | None = None,
    ) -> Self:
        """The same nodes under other names. The columns are shared and not checked again."""
        twin = copy.copy(self)
        changes: dict[str, Any] = {"targets": targets, "about": about, "verdict": verdict}
        if schema is not None and schema is not self.schema:
            changes |= {"schema": schema, "splits": self.splits.reworded(self.schema, schema)}
            vars(twin).pop("_routers", None)
        vars(twin).update({name: new for name, new in changes.items() if new is not None})
        return twin

    def renamed(self, feature_names: Names | None = None, class_names: Names | None = None) -> Self:
        return self.relabelled(
            schema=None if feature_names is None else self.schema.renamed(feature_names),
            targets=None if class_names is None else renamed_targets(self.targets, class_names),
        )

    def to_dict(self) -> Any:
        """The nested textbook form, ``{feature: {answer: subtree or prediction}}``."""
        self.require_exact()
        predictions = self.prediction(np.flatnonzero(self.shape.is_leaf))
        return to_nested(self.schema, self.shape, self.splits, predictions.tolist())

    def save(self, path: PathLike) -> None:
        """Write treeviz's own JSON format."""
        from treeviz.model.format import to_json

        write_atomically(path, to_json(self))
