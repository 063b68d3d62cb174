"""The one tree model that every source becomes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from treeviz.errors import ModelError, OptionError
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.conditions import Condition
from treeviz.model.editing import pruned, simplified
from treeviz.model.encoding import RowKind, Rows
from treeviz.model.finishing import Cutoff
from treeviz.model.labels import label_array
from treeviz.model.nested import to_nested
from treeviz.model.nodes import About as About  # older pickles name it here
from treeviz.model.nodes import Nodes
from treeviz.model.notes import Note
from treeviz.model.predictor import Predictor
from treeviz.model.privacy import fewer_names
from treeviz.model.rowkinds import schema_for, splits_for
from treeviz.model.schema import Schema
from treeviz.model.splits import REFUSE
from treeviz.model.verdict import TRUSTED, Verdict
from treeviz.model.writing import write_tree


@dataclass(frozen=True, eq=False, repr=False)
class Tree(Nodes, Predictor):
    """An immutable decision tree. Its columns are those of Nodes."""

    verdict: Verdict = TRUSTED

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
        return self.shape.depth

    @property
    def trees(self) -> list[Self]:
        return [self]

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

    @property
    def notes(self) -> tuple[Note, ...]:
        """What belongs on a picture. Only a model with code of its own is probed for this."""
        self.verdict.probe(if_in_doubt=True)
        cutoff = self.cutoff and self.cutoff.note(self.targets[0].class_names)
        meaning = Note(self.about.leaves) if self.about.is_unobserved else None
        return tuple(filter(None, [self.verdict.fault, meaning, *self.about.notes, cutoff]))

    @property
    def predicts_alone(self) -> bool:
        """Whether it is a model in itself, though perhaps of a transformed target."""
        is_part = self.about.leaves in ("margin", "path length")
        return not is_part or Note("transformed_leaves") in self.about.notes

    @property
    def gives_probabilities(self) -> bool:
        return self.has_shares

    @property
    def cutoff(self) -> Cutoff | None:
        return self.about.cutoff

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

    @property
    def optional_features(self) -> set[int]:
        """A row need not hold a feature that it never meets, if meeting it would be an error."""
        routed = set(self.splits.feature[self.splits.missing != REFUSE].tolist())
        routed.update(self.splits.feature[list(self.splits.stand_ins)].tolist())
        return set(self.used_features) - routed

    def for_kind(self, kind: RowKind, schema: Schema | None = None) -> Self:
        """``schema`` is the one for that kind, if it is at hand."""
        schema = schema_for(self.schema, kind) if schema is None else schema
        if schema is self.schema:
            return self
        twin = self.relabelled(schema=schema)
        vars(twin)["splits"] = splits_for(twin.splits, schema, kind)
        return twin

    def route(self, X: Any, *, strict: bool = True) -> Ints:
        """The preorder position of the node at which each row ends.

        A row that has no branch at a split is an error, or unless ``strict`` ends there.
        """
        rows = self.encode(X)
        (ends,) = self.router_of((0,), rows.kind)(rows, strict)
        return ends

    def refused(self, rows: Rows) -> Ints:
        """The positions of the rows that ``route`` would refuse."""
        return self.router_of((0,), rows.kind).refused(self.encode(rows))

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

    def pruned(self, ids: int | Iterable[int]) -> Self:
        """A tree in which the nodes with these ids are leaves.

        Each predicts what its source says of it, or else the average of the leaves below it.
        """
        return pruned(self, ids)

    def simplified(self) -> Self:
        """A tree that predicts the same, with one leaf wherever all branches give one answer."""
        return simplified(self)

    def relabelled(self, **changes: Any) -> Self:
        """The same nodes with another schema, targets, about or verdict. It checks nothing."""
        twin, changes["_routers"] = object.__new__(type(self)), self._routers
        if (schema := changes.get("schema", self.schema)) is not self.schema:
            changes |= {"splits": self.splits.reworded(self.schema, schema), "_routers": {}}
        vars(twin).update(vars(self), **changes)
        return twin

    def with_about(self, **changes: Any) -> Self:
        return self.relabelled(about=replace(self.about, **changes))

    def without_spare_names(self) -> Self:
        return fewer_names(self.schema, [self])[0]

    def to_dict(self) -> Any:
        """The nested textbook form, ``{feature: {answer: subtree or prediction}}``."""
        self.require_exact()
        predictions = self.prediction(np.flatnonzero(self.shape.is_leaf))
        return to_nested(self.schema, self.shape, self.splits, predictions.tolist())

    def _written(self) -> dict[str, Any]:
        return {"tree": write_tree(self, self.about)}
