"""What sets ID3, C4.5 and CART apart, and the limits that a user puts on a tree."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from treeviz.builder.measures import MEASURES, Measure
from treeviz.errors import OptionError, check_choice


class Algorithm(NamedTuple):
    name: str
    criteria: tuple[str, ...]  # the impurities that it can use; the first is its default
    multiway: bool  # a branch for each category, rather than two groups of them
    shares_missing: bool  # a row with no value goes down every branch, rather than the best
    by_ratio: bool  # choose by gain ratio, rather than by gain
    midpoints: bool  # cut halfway between two values, rather than at a value in the data
    guarded: bool  # by Quinlan's safeguards, and by pruning on expected errors


# fmt: off
ALGORITHMS = {
    #                                          multiway shares by_ratio midpoints guarded
    "id3":  Algorithm("ID3",  ("entropy", "gini"), True,  True,  False, True,  False),
    "c4.5": Algorithm("C4.5", ("entropy",),        True,  True,  True,  False, True),
    "cart": Algorithm("CART", ("gini", "entropy"), False, False, False, True,  False),
}
# fmt: on
SLIVER = 0.01  # of a row: the least that a textbook's branch must hold
REGRESSION = ALGORITHMS["cart"]._replace(criteria=("squared_error",))


@dataclass(frozen=True)
class Recipe:
    """How to build a tree. ``TreeClassifier`` describes the options."""

    algorithm: str = "cart"
    criterion: str | None = None
    classify: bool = True
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_gain: float = 0.0
    max_features: int | float | str | None = None
    random_state: int = 0
    ccp_alpha: float = 0.0
    min_cases: float = 2
    confidence: float | None = 0.25
    textbook: bool = False

    def __post_init__(self) -> None:
        check_choice("algorithm", self.algorithm, ALGORITHMS if self.classify else ["cart"])
        if self.criterion is not None:
            check_choice(f"criterion for {self.method.name}", self.criterion, self.method.criteria)
        for name, (kind, least, most) in _RANGES.items():
            value: Any = getattr(self, name)
            is_unset = value is None and name in ("max_depth", "max_leaf_nodes", "confidence")
            if not is_unset and not (isinstance(value, kind) and least <= value <= most):
                wanted = "a whole number" if kind is Integral else "a number"
                limits = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
                raise OptionError(f"{name} is {value!r}. Give {wanted} {limits}.")
        self.features_to_try(1)  # refuses a bad max_features
        if self.confidence == 0:
            raise OptionError("confidence is 0. Give a number above 0, such as 0.25.")
        if not isinstance(self.textbook, bool | np.bool_):
            raise OptionError(f"textbook is {self.textbook!r}. Give True or False.")
        if self.textbook and (self.min_cases != 2 or self.confidence not in (0.25, None)):
            raise OptionError(
                "textbook sets no minimum cases and does not prune by confidence. "
                "Leave out either it or those options."
            )

    @cached_property
    def method(self) -> Algorithm:
        method = ALGORITHMS[self.algorithm] if self.classify else REGRESSION
        return method._replace(midpoints=True, guarded=False) if self.textbook else method

    @property
    def least_in_branch(self) -> float:
        """In rows. The books give a branch even to a fraction of a row that was shared out."""
        return SLIVER if self.textbook and self.min_samples_leaf == 1 else self.min_samples_leaf

    @property
    def least_to_split(self) -> float:
        is_unlimited = self.textbook and self.min_samples_split == 2
        return max(0 if is_unlimited else self.min_samples_split, 2 * self.least_in_branch)

    @property
    def measure(self) -> Measure:
        return MEASURES[self.criterion or self.method.criteria[0]]

    def features_to_try(self, n_features: int) -> int:
        match self.max_features:
            case None:
                return n_features
            case "sqrt":
                return math.isqrt(n_features)
            case "log2":
                return max(1, int(math.log2(n_features)))
            case float(share) if 0 < share <= 1:
                return max(1, int(share * n_features))
            case int() | np.integer() as count if count >= 1:
                return min(int(count), n_features)
        raise OptionError(
            f"max_features is {self.max_features!r}. "
            "Give a count, a share above 0 and up to 1, 'sqrt' or 'log2'."
        )


_RANGES: dict[str, tuple[Any, float, float]] = {
    "max_depth": (Integral, 0, math.inf),
    "max_leaf_nodes": (Integral, 1, math.inf),
    "min_samples_split": (Integral, 2, math.inf),
    "min_samples_leaf": (Integral, 1, math.inf),
    "min_gain": (Real, 0, math.inf),
    "random_state": (Integral, 0, math.inf),
    "ccp_alpha": (Real, 0, math.inf),
    "min_cases": (Real, 0, math.inf),
    "confidence": (Real, 0, 0.5),
}
