"""The figures under a card's title. The model's own are kept apart from the data's."""

import math

import numpy as np

from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.words.numbers import (
    DIGITS,
    count_text,
    counted,
    digits_of_each,
    number_text,
    share_text,
)
from treeviz.drawing.words.statistics import MOST_LISTED, at_node, statistics
from treeviz.model import REFUSE, STOP
from treeviz.model.arrays import Array
from treeviz.model.labels import as_label, is_missing, label_text

THIS_ROW = "this row: "
WORSE = "\u00a0▼"  # ends the line of a leaf that does worse on the data than in training
STANDARD_ERRORS = 2.5  # by more than chance explains,
SMALLEST_EFFECT = 0.25  # and by this many standard deviations, however many rows there are


class Facts:
    def __init__(self, subject: Subject, view: View) -> None:
        self._subject, self._tree, self._show = subject, subject.tree, subject.options.show
        tree = subject.tree
        self._single = len(tree.targets) == 1
        self._is_classifier = tree.is_classifier
        if tree.is_classifier:
            self._classes = [tree.class_of(at) for at in range(len(tree.targets))]
        else:
            leaves = [node for node in view.nodes if tree.shape.is_leaf[node]]
            self._digits = digits_of_each(tree.value[leaves].ravel().tolist())
            self._usual_digits = min(self._digits.values(), default=DIGITS)
        self._apart = subject.summary is not None and not subject.data_is_training
        self._has_more = bool(self._show or subject.summary or subject.traces)
        is_variance = tree.about.impurity in ("squared error", "variance")
        self._has_spread = self._single and is_variance and tree.about.leaves == "prediction"

    def prediction(self, node: int) -> str:
        if self._single:
            return self._output(node, 0)
        targets = self._tree.targets
        lines = [
            f"{target.name or f'y{at}'}: {self._output(node, at)}{self._sureness(node, at)}"
            for at, target in enumerate(targets[:MOST_LISTED])
        ]
        rest = len(targets) - len(lines)
        return "\n".join(lines + [f"and {rest:,} more"] * (rest > 0))

    def of_split(self, node: int) -> list[str]:
        return self._with_more(self._size([node]), node, False)

    def of_fold(self, hidden: list[int]) -> list[str]:
        lines = self._size(hidden)
        if self._apart:
            lines = self._beside_data(lines, self._data_rows(hidden))
        if not lines and self._single and self._is_classifier:
            shape, names = self._tree.shape, self._tree.targets[0].class_names
            below = np.concatenate([np.arange(node, shape.end[node]) for node in hidden])
            classes = np.unique(self._classes[0][below[shape.is_leaf[below]]]).tolist()
            few = len(classes) <= 3
            lines = [", ".join(names[at] for at in classes) if few else f"{len(classes):,} classes"]
        return lines + (self._asked_for(hidden[0]) if self._show and len(hidden) == 1 else [])

    def of_leaf(self, node: int) -> list[str]:
        tree, lines = self._tree, self._size([node])
        # A branch that no row took borrows its parent's shares, which say nothing about it.
        is_empty = 0 in (at_node(tree.rows, node), at_node(tree.weight, node))
        share = self._share(node, 0) if self._single and not is_empty else math.nan
        if share >= 0:
            sure = share_text(share)
            if tree.weight is None:
                lines = [f"{sure} of {lines[0]}" if lines else sure]
            elif tree.about.weight == "draws":
                lines = [f"{sure} of {lines[0]}", *lines[1:]]
            else:
                lines = [f"{sure} by weight", *lines]
        elif tree.about.leaves != "prediction":
            lines = ["to the margin" if tree.about.leaves == "margin" else "path length", *lines]
        elif tree.about.impurity == "absolute error" and lines:
            lines = [f"median of {lines[0]}", *lines[1:]]
        elif (spread := self._spread(node)) > 0:
            lines = [" · ".join([f"SD {number_text(spread, 2)}", *lines[:1]]), *lines[1:]]
        return self._with_more(lines, node, True)

    def _output(self, node: int, target: int) -> str:
        if self._is_classifier:
            return self._tree.targets[target].class_names[self._classes[target].item(node)]
        value = self._tree.value.item(node, target)
        return "+" * (self._tree.about.leaves == "margin" and value > 0) + number_text(
            value, self._digits.get(value, self._usual_digits)
        )

    def _share(self, node: int, target: int) -> float:
        """How sure the node is of its class; NaN if that is not known."""
        if not self._subject.knows_shares:
            return math.nan
        shares = self._tree.value if self._single else self._tree.value_of(target)
        return float(shares.item(node, self._classes[target].item(node)))

    def _spread(self, node: int) -> float:
        """The standard deviation of the node's training targets; NaN if that is not known."""
        tree = self._tree
        error, value = at_node(tree.impurity, node), tree.value.item(node, 0)
        # Below this share of the value's square, a variance is only rounding error.
        return math.sqrt(error) if self._has_spread and error > 1e-13 * value * value else math.nan

    def _sureness(self, node: int, target: int) -> str:
        share = self._share(node, target)
        return f" ({share_text(share)})" if share >= 0 else ""

    def _size(self, nodes: list[int]) -> list[str]:
        tree = self._tree
        rows = _total(tree.rows, nodes)
        weight, cover = _total(tree.weight, nodes), _total(tree.cover, nodes)
        if tree.about.weight == "draws" and weight >= 0:
            return [
                counted(weight, "draw"),
                *([counted(rows, "distinct row")] if rows >= 0 else []),
            ]
        if rows >= 0:
            return [counted(rows, "row")]
        if weight >= 0:
            return [f"weight {count_text(weight)}"]
        return [f"cover {count_text(cover)}"] if cover >= 0 else []

    def _with_more(self, lines: list[str], node: int, is_leaf: bool) -> list[str]:
        if not self._has_more:
            return lines
        if self._apart:
            found = self._data_verdict(node) if is_leaf else self._data_rows([node])
            lines = self._beside_data(lines, found)
        lines += [] if is_leaf else self._stops(node)
        return [*lines, *self._asked_for(node), *self._followed(node)]

    def _asked_for(self, node: int) -> list[str]:
        is_said = self._tree.shape.is_leaf[node] or not self._predicts(node)
        own = (
            []
            if is_said or "prediction" not in self._show
            else [f"predicts {self.prediction(node)}"]
        )
        return [*own, *statistics(self._subject, node)]

    def _predicts(self, node: int) -> bool:
        if self._is_classifier:
            return bool(self._classes[0][node] >= 0)
        return math.isfinite(self._tree.value.item(node, 0))

    def _stops(self, node: int) -> list[str]:
        """What becomes of the given rows that take no branch of a split."""
        split, rows = self._tree.splits[node], self._subject.data_rows
        halted = 0 if rows is None else rows[node] - rows[self._tree.shape.children(node)].sum()
        if not halted and all(trace.path[-1] != node for trace in self._subject.traces):
            return []
        routes = getattr(split, "missing", REFUSE), getattr(split, "unseen", STOP)
        if halted and REFUSE in routes:
            return [f"no branch for {counted(halted, 'row')}"]
        return [f"otherwise {self.prediction(node)}"]

    def _beside_data(self, own: list[str], found: str) -> list[str]:
        if found in own:
            return own
        return [*own, f"data: {found}" if own or self._tree.rows is not None else found]

    def _data_rows(self, nodes: list[int]) -> str:
        return counted(_total(self._subject.data_rows, nodes), "row")

    def _data_verdict(self, node: int) -> str:
        """How the data's rows fare at a leaf, flagged if that is clearly worse than promised."""
        summary, size = self._subject.summary, self._data_rows([node])
        assert summary
        rows = int(summary.counts[node].sum())
        if rows and summary.means is not None:
            mean = summary.means.item(node)
            found, spread = f"mean {number_text(mean)}", self._spread(node)
            shortfall = abs(mean - self._tree.value.item(node, 0))
        elif rows and summary.target and self._is_classifier:
            right, promised = (
                summary.counts.item(node, self._classes[0].item(node)) / rows,
                self._share(node, 0),
            )
            found, shortfall = share_text(right), promised - right
            spread = math.sqrt(max(promised * (1 - promised), 0.05))  # even a pure leaf may err
        else:
            return size
        if self._tree.weight is not None and self._tree.about.weight == "weight":
            return f"{found} of {size}"  # the promise was about weights, which the data lacks
        chance = STANDARD_ERRORS * math.sqrt(1 / rows + 1 / max(at_node(self._tree.rows, node), 1))
        return f"{found} of {size}" + WORSE * (shortfall > spread * max(chance, SMALLEST_EFFECT))

    def _followed(self, node: int) -> list[str]:
        subject, feature = self._subject, self._tree.splits.feature.item(node)
        if len(subject.traces) != 1 or node not in subject.route or feature < 0:
            return []
        return [f"{THIS_ROW}{value_text(subject.traces[0].given[feature])}"]


def value_text(value: object) -> str:
    """A row's own value."""
    if is_missing(value):
        return "missing"
    if isinstance(value, float):
        with np.errstate(over="ignore"):
            single = np.float32(value)
        value = float(str(single)) if float(single) == value else float(f"{value:.9g}")
    return label_text(as_label(value)) or "“”"


def _total(column: Array | None, nodes: list[int]) -> float:
    if column is None or len(nodes) == 1:
        return at_node(column, nodes[0])
    return float(column[nodes].sum())
