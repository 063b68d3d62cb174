"""A node's facts in words: as lines on a card, and as the columns of a table."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from treeviz.analysis.facts import Facts
from treeviz.analysis.study import Study
from treeviz.model import REFUSE, STOP, Target
from treeviz.model.arrays import Array
from treeviz.words.conditions import Phrases
from treeviz.words.formats import rounded
from treeviz.words.language import Language
from treeviz.words.numbers import (
    DIGITS,
    count_text,
    digits_of_each,
    number_text,
    rate_text,
    share_text,
    times_text,
)

MOST_LISTED = 6  # outputs of one leaf, or classes of one count
VALUE_DIGITS = 9  # of a followed row


class Line(NamedTuple):
    text: str
    role: Literal["detail", "warning", "followed"] = "detail"


class FigureColumn(NamedTuple):
    label: str
    numbers: Array  # for each node; NaN where it is not known
    write: Callable[[float], str]

    def texts(self, nodes: Sequence[int]) -> list[str]:
        distinct, which = np.unique(self.numbers[nodes], return_inverse=True)
        texts = [self.write(each) if math.isfinite(each) else "" for each in distinct.tolist()]
        return [texts[at] for at in which.tolist()]


def columns(study: Study, say: Language, own: Facts, data: Facts | None) -> dict[str, FigureColumn]:
    """Every figure that a table can give of a node. The data's are named apart."""
    tree, is_leaf = study.tree, study.tree.shape.is_leaf
    support = None if tree.rows is None else own.support
    found: dict[str, tuple[str, object, Callable[[float], str]]] = {
        "confidence": (f"confidence.{own.basis}", own.confidence, share_text),
        "rows": ("column.distinct_rows" if own.basis == "draws" else "", own.rows, count_text),
        "support": ("column.of_all_rows", support, share_text),
        "weight": (f"column.{tree.about.weight}", own.weight, count_text),
        "cover": ("", own.cover, count_text),
        "impurity": ("", tree.impurity, number_text),
        "gain": ("", study.gain, number_text),
        "data_rows": ("", data and data.rows, count_text),
        "data_mean": ("", data and data.mean, partial(rounded, format=study.answers_format)),
        "data_right": ("", data and data.confidence, share_text),
        "leaves": ("", np.where(is_leaf, np.nan, study.leaves_below), count_text),
        "depth": ("", tree.shape.level, count_text),
    }
    if rates := study.rates:
        rate, (low, high) = partial(rate_text, overall=rates.overall), rates.interval
        found |= {
            "rate": ("", rates.rate, rate),
            "low": ("", low, rate),
            "high": ("", high, rate),
            "lift": ("", rates.lift, times_text),
            "capture": ("", rates.capture, share_text),
        }
    measure = say.measure(tree.about.impurity)
    labels = {"impurity": measure[:1].upper() + measure[1:]}
    return {
        name: FigureColumn(labels.get(name) or say(key or f"column.{name}"), numbers, write)
        for name, (key, numbers, write) in found.items()
        if isinstance(numbers, np.ndarray) and not np.isnan(numbers).all()
    }


def target_name(targets: Sequence[Target], at: int, say: Language) -> str:
    return targets[at].name or say("node.output", position=at)


def prediction_text(target: Target, predicted: Any, digits: int = DIGITS) -> str:
    """What ``predict`` gave, as it is shown."""
    if target.classes is None:
        return rounded(predicted, target.format, digits)
    return target.class_names[target.classes.index(predicted)]


class Figures:
    """What cards say. The model's own figures are kept apart from the data's."""

    def __init__(
        self,
        study: Study,
        say: Language,
        nodes: Sequence[int],
        show: Collection[str] = (),
        signs: bool = True,
    ) -> None:
        """Among the ``nodes``, different leaves get enough digits to look different."""
        self._study, self._say, self._show, self._own = study, say, show, study.own
        self._tree = tree = study.tree
        self._line = cache(lambda key, **values: Line(say(key, **values)))  # sizes recur
        if not tree.is_classifier:
            leaves = [node for node in nodes if tree.shape.is_leaf[node]]
            self._digits = digits_of_each(tree.value[leaves].ravel().tolist())
            self._usual_digits = min(self._digits.values(), default=DIGITS)
        self._signs = signs and tree.about.leaves in ("margin", "effect")
        target, *others = tree.targets
        self._coded = None if others or not target.is_coded else target.name
        self._has_more = bool(show or study.summary or study.traces)

    def output(self, node: int, target: int = 0) -> str:
        if (chosen := self._own.chosen) is not None:
            return self._tree.targets[target].class_names[chosen.item(node, target)]
        return self._number(self._tree.value.item(node, target), target)

    def _number(self, value: float, target: int = 0) -> str:
        sign = "+" * (self._signs and value > 0)
        digits = self._digits.get(value, self._usual_digits)
        return sign + rounded(value, self._tree.targets[target].format, digits)

    def prediction(self, node: int, joint: str = "\n") -> str:
        tree, say, chosen = self._tree, self._say, self._own.chosen
        if len(tree.targets) == 1:
            return self.output(node)
        lines = []
        for at in range(len(tree.targets))[:MOST_LISTED]:
            text = self.output(node, at)
            if chosen is not None and (share := tree.value_of(at)[node, chosen[node, at]]) >= 0:
                text = say("node.with_share", prediction=text, share=share_text(share))
            lines.append(say("list.named", name=target_name(tree.targets, at, say), value=text))
        rest = len(tree.targets) - len(lines)
        return joint.join(lines + [say("list.more", n=rest)] * (rest > 0))

    def outcome(self, hidden: list[int]) -> str:
        """What a folded branch predicts. It is hedged unless all its leaves agree."""
        tree, say = self._tree, self._say
        if len(tree.targets) > 1:
            return ""
        classes, main, _, mean, low, high = self._study.outcome(hidden)
        if tree.about.leaves in ("risk", "effect") and math.isfinite(mean):
            return say(f"fold.{tree.about.leaves}", value=self._number(mean))
        if low == high:
            return self._number(low)
        if math.isfinite(mean):
            return say("fold.mean", value=self._number(mean))
        if not classes:
            return say("fold.range", low=self._number(low), high=self._number(high))
        names = tree.targets[0].class_names
        if main >= 0 and classes[1:]:
            return say("fold.mainly", prediction=names[main])
        listed = say.joined("or", (names[at] for at in classes))
        return say("count.classes", n=len(classes)) if classes[3:] else listed

    def title(self, node: int) -> str:
        """A leaf's. A class that is only a number or a boolean says nothing without its target."""
        tree, text = self._tree, self.prediction(node)
        if tree.survival is not None:
            return self._say("node.median_time", value=self.median(node))
        if tree.about.leaves == "treatment" and tree.targets[0].is_coded:
            return self._say("node.numbered_treatment", value=text)
        return self._say("clause.is", feature=self._coded, names=text) if self._coded else text

    def median(self, node: int) -> str:
        assert self._tree.survival is not None
        time = self._tree.survival[node].median
        return number_text(time) if math.isfinite(time) else self._say("node.not_reached")

    def of_split(self, node: int) -> list[Line]:
        lines = self.size([node])
        if self._has_more:
            lines += self._in_the_data(lines, [node])
            lines += self.remarks(node)
        return lines

    def remarks(self, node: int) -> list[Line]:
        """What was asked for, and at a split, the rows that stop there or are followed."""
        if not self._has_more or self._tree.shape.is_leaf[node]:
            return [*map(Line, self._asked_for(node))] if self._show else []
        lines = [*map(Line, [*self._stops(node), *self._asked_for(node)])]
        if len(traces := self._study.traces) == 1 and node in self._study.route:
            at = self._tree.splits.feature.item(node)
            phrases = Phrases(self._tree.schema, self._say)
            value = phrases.value(at, traces[0].given.get(at), VALUE_DIGITS)
            lines.append(Line(self._say("node.this_row", value=value), "followed"))
        return lines

    def of_fold(self, hidden: list[int]) -> list[Line]:
        lines = self.size(hidden)
        lines += self._in_the_data(lines, hidden)
        return [*lines, *map(Line, self._asked_for(hidden[0]) if len(hidden) == 1 else ())]

    def of_leaf(self, node: int) -> list[Line]:
        lines = self._leaf(node)
        if self._has_more:
            lines += self._in_the_data(lines, [node], self._verdict(node))
            if (better := self._study.wrong_leaves.get(node)) is not None:
                lines.append(Line(self._say("marking.wrong", label=better), "warning"))
            lines += map(Line, self._asked_for(node))
        return lines

    def _leaf(self, node: int) -> list[Line]:
        own, line, about = self._own, self._line, self._tree.about
        if (share := own.confidence.item(node)) >= 0 and len(self._tree.targets) == 1:
            count = (own.weight if own.basis == "draws" else own.rows).item(node)
            if own.basis in ("weight", "clipped") or not count >= 0:
                return [line(f"share.{own.basis}", share=share_text(share)), *self.size([node])]
            distinct = self.size([node])[1:] if own.basis == "draws" else []
            return [line(f"share_of.{own.basis}", share=share_text(share), n=count), *distinct]
        size = self.size([node])
        if self._tree.survival is not None:
            return [line("node.risk_of", value=self.prediction(node)), *size]
        if about.leaves == "treatment" and self._tree.targets[0].is_coded:
            return size  # the title says it
        if about.leaves != "prediction":
            return [line(f"node.{about.leaves.replace(' ', '_')}"), *size]
        if about.impurity == "absolute error" and size:
            return [line("node.median", size=size[0].text), *size[1:]]
        if (spread := own.spread.item(node)) > 0:
            deviation = line("node.spread", value=rounded(spread, self._tree.targets[0].format, 2))
            return [Line(" · ".join(each.text for each in [deviation, *size[:1]])), *size[1:]]
        return size

    def size(self, nodes: list[int]) -> list[Line]:
        own, line, rows = self._own, self._line, _total(self._own.rows, nodes)
        if own.basis == "draws" and (draws := _total(own.weight, nodes)) >= 0:
            distinct = [line("count.distinct_rows", n=rows)] if rows >= 0 else []
            return [line("count.draws", n=draws), *distinct]
        if rows >= 0:
            return [line("count.rows", n=rows)]
        amounts = {"weight": _total(own.weight, nodes), "cover": _total(own.cover, nodes)}
        return [line(f"count.{name}", n=n) for name, n in amounts.items() if n >= 0][:1]

    def _in_the_data(self, own: list[Line], nodes: list[int], found: str = "") -> list[Line]:
        if (data := self._study.apart) is None:
            return []
        found = found or self._say("count.rows", n=_total(data.rows, nodes))
        if Line(found) in own:
            return []
        if own or self._tree.rows is not None:
            found = self._say("node.data", figure=found)
        is_worse = len(nodes) == 1 and self._study.worse[nodes[0]]
        return [Line(f"{found}\u00a0▼", "warning") if is_worse else Line(found)]

    def _verdict(self, node: int) -> str:
        """How the data's rows fare at a leaf."""
        if (data := self._study.apart) is None or not (rows := data.rows.item(node)):
            return ""
        if math.isfinite(mean := data.mean.item(node)):
            return self._say(
                f"mean_of.{data.basis}", value=rounded(mean, self._study.answers_format), n=rows
            )
        right = data.confidence.item(node)
        if math.isnan(right):
            return ""
        return self._say(f"share_of.{data.basis}", share=share_text(right), n=rows)

    def _stops(self, node: int) -> list[str]:
        """What becomes of the given rows that take no branch of a split."""
        summary = self._study.summary
        halted = int(summary.tally.ending[node].sum()) if summary else 0
        if not halted and all(trace.path[-1] != node for trace in self._study.traces):
            return []
        split = self._tree.splits[node]
        if halted and REFUSE in (getattr(split, "missing", REFUSE), getattr(split, "unseen", STOP)):
            return [self._say("node.no_branch", n=halted)]
        return [self._say("node.otherwise", prediction=self.prediction(node))]

    def _asked_for(self, node: int) -> Iterator[str]:
        """What the ``show`` option adds. What the model lacks is left out."""
        study, tree, own, say, show = self._study, self._tree, self._own, self._say, self._show
        if "prediction" in show and not tree.shape.is_leaf[node] and own.predicts[node]:
            yield say("node.predicts", prediction=self.prediction(node))
        counted = own if tree.rows is not None else study.seen
        if "percent" in show and counted and counted.support[node] >= 0:
            yield say("node.of_all_rows", share=share_text(counted.support.item(node)))
        is_empty = own.rows[node] == 0
        if "counts" in show and own.shares is not None and not is_empty:
            yield from self._counts(node, own.shares[node])
        # In the absence of rows, weight or cover is on every card already, as draws always are.
        is_unsaid = tree.rows is not None and own.basis != "draws"
        for name, amounts in ("weight", own.weight), ("cover", own.cover):
            if name in show and is_unsaid and amounts[node] >= 0:
                yield say(f"count.{name}", n=amounts.item(node))
        impurity = math.nan if tree.impurity is None or is_empty else tree.impurity.item(node)
        if "impurity" in show and math.isfinite(impurity):
            measure = say.measure(tree.about.impurity)
            yield say("node.impurity", measure=measure, value=number_text(impurity, 3))
        if "gain" in show and math.isfinite(gain := study.gain.item(node)):
            name = "information_gain" if tree.about.impurity == "entropy" else "gain"
            yield say(f"node.{name}", value=number_text(gain, 3))
        yield from self._from_the_data(node)
        if "id" in show:
            yield say("node.id", id=tree.ids[node])

    def _from_the_data(self, node: int) -> Iterator[str]:
        """The impurity and gain that ``show`` asks of a tree that has none of its own."""
        tree, say, marking = self._tree, self._say, self._study.marking
        for name in ("impurity", "gain") if marking else ():
            value = getattr(marking, name).item(node)
            if marking and name in self._show and getattr(tree, name) is None and value >= 0:
                key = "information_gain" if (name, marking.measure) == ("gain", "entropy") else name
                measure = say.measure(marking.measure)
                text = say(f"node.{key}", measure=measure, value=number_text(value, 3))
                yield text if tree.rows is None else say("node.data", figure=text)

    def _counts(self, node: int, shares: Array) -> Iterator[str]:
        say, total, basis = self._say, self._own.mass.item(node), self._own.basis
        present = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        for at in sorted(present[:MOST_LISTED]):
            is_count, share = total >= 0 and basis != "clipped", shares.item(at)
            amount = say(f"amount.{basis}", n=share * total) if is_count else share_text(share)
            yield say("list.named", name=self._tree.targets[0].class_names[at], value=amount)
        if len(present) > MOST_LISTED:
            yield say("list.more", n=len(present) - MOST_LISTED)


def _total(column: Array, nodes: list[int]) -> float:
    return float(column.item(nodes[0]) if len(nodes) == 1 else column[nodes].sum())
