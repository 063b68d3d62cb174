"""What a tree and an ensemble do alike."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from treeviz.files import PathLike, write_atomically
from treeviz.model.encoding import RowKind, Rows, columns_for, encode
from treeviz.model.finishing import Cutoff
from treeviz.model.nodes import Nodes
from treeviz.model.routing import Router
from treeviz.model.rowkinds import kind_in, kind_of, schema_for
from treeviz.model.schema import Names, Schema, Target, renamed_targets
from treeviz.model.verdict import Verdict
from treeviz.model.writing import write_heading


class Predictor(ABC):
    schema: Schema
    targets: tuple[Target, ...]
    verdict: Verdict

    @property
    @abstractmethod
    def trees(self) -> Sequence[Nodes]: ...

    @property
    @abstractmethod
    def cutoff(self) -> Cutoff | None:
        """The model's own cut-off, if it was given one."""

    @property
    @abstractmethod
    def gives_probabilities(self) -> bool:
        """False for numbers, bare labels, bare margins and anomaly scores."""

    @property
    def has_further_step(self) -> bool:
        """Whether calibration or an inverse transform follows the link. A tree's is in its leaves.

        ``predict_raw`` and ``contribution`` then tell of the score before that step.
        """
        return False

    @property
    def is_plain_sum(self) -> bool:
        """Whether the probability or the number is a multiple of what the leaves add up to."""
        return True

    @abstractmethod
    def for_kind(self, kind: RowKind) -> Self: ...

    @abstractmethod
    def relabelled(self, **changes: Any) -> Self: ...

    @abstractmethod
    def without_spare_names(self) -> Self: ...

    @abstractmethod
    def _written(self) -> dict[str, Any]: ...

    @cached_property
    def _routers(self) -> dict[Any, Any]:
        """Made on first use, and shared with the copies that route alike."""
        return {}

    def router_of(self, members: tuple[int, ...], kind: RowKind, keep: bool = True) -> Router:
        router: Router | None = self._routers.get((members, kind))
        if router is None:
            trees = (self.for_kind(kind) if any(kind) else self).trees
            router = Router([trees[at] for at in members])
        if keep:
            self._routers[members, kind] = router
        return router

    @cached_property
    def used_features(self) -> list[int]:
        used: set[int] = set()
        for tree in self.trees:
            if len(used) < len(self.schema):
                used.update(tree.used_features)
        return sorted(used)

    @property
    def has_supplied(self) -> bool:
        """Whether the live model works out some features, which may move with any column."""
        features = self.used_features if self.schema.supplier else ()
        return any(self.schema[at].supplied is not None for at in features)

    @property
    def optional_features(self) -> set[int]:
        return set()

    @property
    def is_classifier(self) -> bool:
        return self.targets[0].classes is not None

    def require_exact(self) -> None:
        """Raise an InexactError if the model that this was read from answers otherwise."""
        self.verdict.require()

    def encode(self, X: Any, first: int = 0) -> Rows:
        """Rows that carry their kind, so that each tree routes them by the cuts for that kind."""
        schema, used = self.schema, self.used_features
        if isinstance(X, Rows) or not schema.takes_rows:
            return self.verdict.passed(X, encode(schema, X, used), schema)
        columns, optional = columns_for(schema, X), self.optional_features
        kind = kind_in(schema, self.trees, columns, used)
        rows = encode(schema_for(schema, kind), columns, used, optional, first)
        return self.verdict.passed(X, replace(rows, kind=kind), schema)

    def for_data(self, X: Any) -> Self:
        """The model as it applies to rows held as X is: with their cuts and their dates."""
        return self.for_kind(kind_of(self.schema, self.trees, X))

    def renamed(self, feature_names: Names | None = None, class_names: Names | None = None) -> Self:
        schema = self.schema if feature_names is None else self.schema.renamed(feature_names)
        named = self.targets if class_names is None else renamed_targets(self.targets, class_names)
        return self.relabelled(schema=schema, targets=named)

    def to_json(self) -> str:
        """The model in treeviz's own format."""
        self.verdict.probe()
        model = self.without_spare_names()
        whole = write_heading(model.schema, model.targets, model.verdict.fault) | model._written()
        return json.dumps(whole, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"

    def save(self, path: PathLike) -> None:
        """Write treeviz's own JSON format."""
        write_atomically(path, self.to_json())
