"""What a tree stores, and what must hold of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from treeviz.errors import ModelError
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.finishing import Cutoff
from treeviz.model.notes import Note
from treeviz.model.schema import Schema, Target
from treeviz.model.shape import Shape
from treeviz.model.splits import REFUSE, STOP, CategorySplit, OpaqueSplit, Splits

REMEDY = "Mend the model, or save it again from its source."
STATISTICS = ("rows", "weight", "cover", "impurity", "gain")
Meaning = Literal["prediction", "margin", "path length", "risk", "effect", "treatment"]


@dataclass(frozen=True)
class About:
    """What a reader must be told to understand a tree's numbers."""

    source: str = ""  # such as "DecisionTreeClassifier"
    leaves: Meaning = "prediction"
    impurity: str = "impurity"  # the measure's name
    weight: Literal["weight", "draws"] = "weight"
    caption: tuple[Note, ...] = ()  # which member of which ensemble this is
    notes: tuple[Note, ...] = ()  # what belongs on every picture
    lists_gaps: bool = False  # whether each feature that had missing values says so
    cutoff: Cutoff | None = None  # what has chosen the nodes' classes, if not the largest share

    @property
    def is_unobserved(self) -> bool:
        """Whether leaves give what no column of answers holds, so that none can check them."""
        return self.leaves in ("risk", "effect", "treatment")

    @property
    def is_surrogate(self) -> bool:
        """Whether the tree was grown on another model's answers."""
        return any(note.kind.startswith("surrogate") for note in self.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Nodes:
    """A tree's columns, in preorder. They are checked once, so that nothing after needs to.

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
    survival: Array | None = None  # each node's SurvivalCurve

    def __post_init__(self) -> None:
        self._check_sizes()
        self._check_nodes()
        for owner in self, self.shape, self.splits:
            for column in vars(owner).values():
                if isinstance(column, np.ndarray):
                    column.setflags(write=False)

    @cached_property
    def used_features(self) -> list[int]:
        return sorted({*_distinct(self.splits.feature), *self.splits.stand_in_features})

    def value_of(self, target: int = 0) -> Floats:
        """One target's columns of ``value``."""
        start = sum(each.width for each in self.targets[:target])
        return self.value[:, start : start + self.targets[target].width]

    def class_of(self, target: int = 0) -> Ints:
        """Each node's class, or -1 where the source gives none. The first class wins a tie."""
        if self.chosen is not None:
            return self.chosen[:, target]
        shares = np.fmax(self.value_of(target), -1.0)
        chosen = shares.argmax(axis=1)
        return np.where(shares[np.arange(len(chosen)), chosen] < 0, -1, chosen)

    def _check_sizes(self) -> None:
        size, widths = len(self.shape), [target.width for target in self.targets]
        if not widths or not all(widths):
            raise ModelError(f"The tree has no target, or a target with no classes. {REMEDY}")
        if len({target.classes is None for target in self.targets}) > 1:
            raise ModelError(f"The tree predicts both classes and numbers. {REMEDY}")
        wide = {"value": (size, sum(widths)), "chosen": (size, len(widths))}
        for name, column in (vars(self) | vars(self.splits)).items():
            expected = wide.get(name, (size,))
            if isinstance(column, np.ndarray) and column.shape != expected:
                cause = f"has shape {column.shape}, not {expected}"
                raise ModelError(f"The tree's column {name!r} {cause}. {REMEDY}")

    @property
    def is_end(self) -> Bools:
        """Whether a row can get its answer at each node."""
        is_end: Bools = self.shape.is_leaf.copy()
        is_end[list(self.splits.stops)] = True
        return is_end

    def _check_nodes(self) -> None:
        def refuse(faulty: Bools, cause: str) -> None:
            if np.count_nonzero(faulty):  # quicker than any()
                raise ModelError(f"Node {self.ids[faulty.argmax()]} {cause}. {REMEDY}")

        shape, splits = self.shape, self.splits
        refuse(splits.feature >= len(self.schema), "splits on a feature that the model lacks")
        numeric = splits.feature >= 0
        branches = 2 * numeric.astype(np.intp)
        for node, split in splits.others.items():
            if cause := _fault_of(split, self.schema):
                raise ModelError(f"Node {self.ids[node]} {cause}. {REMEDY}")
            ways = split.groups if isinstance(split, CategorySplit) else split.answers
            if not ways:
                raise ModelError(f"Node {self.ids[node]} has a split with no branches. {REMEDY}")
            numeric[node], branches[node] = False, len(ways)
        for node, stand_ins in splits.stand_ins.items():
            fits = 0 <= node < len(shape) and splits.feature[node] >= 0
            fits = fits and splits.missing[node] == REFUSE
            if not (fits and all(own.fits(self.schema, branches[node]) for own in stand_ins)):
                raise ModelError(f"The tree has a surrogate that does not fit its split. {REMEDY}")
        is_unknown = np.isnan(splits.cut) | np.isnan(splits.threshold)
        refuse(numeric & is_unknown, "has a threshold that is not a number")
        refuse(branches != shape.n_children, "does not have one child for each branch of its split")
        is_astray = (splits.missing < STOP) | (splits.missing >= branches)
        refuse(is_astray, "sends missing values to a branch that it lacks")
        for feature in _distinct(splits.feature[numeric]) if self.schema.has_categories else ():
            if self.schema[feature].categories is not None:
                refuse(numeric & (splits.feature == feature), "has a threshold on a category")
        for index, target in enumerate(self.targets):
            if target.classes is None:
                absent = np.isnan(self.value_of(index)[:, 0])
            elif self.chosen is None and self.value.min() >= 0:  # every node has all its shares
                continue
            else:
                own = self.class_of(index)
                refuse((own < -1) | (own >= target.width), "predicts a class that the model lacks")
                absent = own < 0
            refuse(absent & self.is_end, "has no prediction")
        for count in self.rows, self.weight:
            if count is not None:
                refuse(np.isinf(count), "has an infinite count")


def _distinct(features: Ints) -> list[int]:
    return list(np.flatnonzero(np.bincount(features + 1)[1:]).tolist())


def _fault_of(split: CategorySplit | OpaqueSplit, schema: Schema) -> str | None:
    if isinstance(split, CategorySplit):
        categories = schema[split.feature].categories if split.feature >= 0 else None
        codes = [code for group in split.groups for code in group]
        if categories is None or not all(0 <= code < len(categories) for code in codes):
            return "lists a category that its feature lacks"
        if len(set(codes)) < len(codes):
            return "sends one category down two branches"
        if not STOP <= split.unseen < len(split.groups):
            return "sends unseen categories to a branch that it lacks"
    elif split.subject >= len(schema):
        return "names a feature that the model lacks"
    return None
