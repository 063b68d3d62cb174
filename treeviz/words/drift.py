"""What cards and headings say when a picture compares two tables."""

import math
from collections.abc import Collection, Sequence

from treeviz.analysis.study import Study
from treeviz.words.figures import Figures, Line
from treeviz.words.formats import rounded
from treeviz.words.language import Language
from treeviz.words.numbers import digits_to_tell_apart, rate_text, times_text
from treeviz.words.rates import named_event


class DriftFigures(Figures):
    """Every card gives its figure before and after."""

    def __init__(
        self, study: Study, say: Language, nodes: Sequence[int], show: Collection[str] = ()
    ) -> None:
        super().__init__(study, say, nodes, show)
        assert study.shift
        self._shift = study.shift
        means = (own.value[[0, *nodes]].tolist() for own in (study.shift.before, study.shift.after))
        self._mean_digits = max(digits_to_tell_apart(pair, 5) for pair in zip(*means, strict=True))
        self.names = study.shift.names or (say("drift.before"), say("drift.after"))

    def text(self, value: float) -> str:
        if not math.isfinite(value):
            return "–"
        if self._shift.measure == "mean":
            return rounded(value, self._study.answers_format, self._mean_digits)
        return rate_text(value, self._shift.before.value.item(0))

    def both(self, nodes: list[int]) -> str:
        return " → ".join(self._texts(nodes))

    def _texts(self, nodes: list[int]) -> list[str]:
        return [self.text(own.value.item()) for own in self._shift.pooled([nodes])]

    def shares(self, nodes: list[int]) -> str:
        shares = (own.share.item() for own in self._shift.pooled([nodes]))
        return " → ".join(rate_text(share, 1) for share in shares)

    def marks(self, nodes: list[int]) -> int:
        """How many leaves at or below these nodes changed by more than chance explains."""
        return sum(int(self._shift.flagged[at : self._tree.shape.end[at]].sum()) for at in nodes)

    def change(self, nodes: list[int]) -> str:
        """A ratio of rates or a difference of means, with any mark."""
        before, after = (own.value.item() for own in self._shift.pooled([nodes]))
        text = times_text(after / before) if before > 0 and after >= 0 else ""
        if self._shift.measure == "mean":
            text = rounded(after - before, self._study.answers_format, 3).lstrip("+")
            text = "+" * (after > before) + text if math.isfinite(after - before) else ""
        if not (count := self.marks(nodes)):
            return text
        if nodes[1:] or not self._tree.shape.is_leaf[nodes[0]]:
            return self._say("drift.hidden", change=text, n=count)
        return f"{'▲' if after > before else '▼'}\u00a0{text}".strip()

    def title(self, node: int) -> str:
        return self.outcome([node])

    def outcome(self, hidden: list[int]) -> str:
        """In text an arrow leads here, so a second one would mislead."""
        return self._say("drift.then", *self._texts(hidden))

    def of_split(self, node: int) -> list[Line]:
        return [Line(self.both([node])), *self.remarks(node)]

    def of_leaf(self, node: int) -> list[Line]:
        return [*self._details([node]), *self.remarks(node)]

    def of_fold(self, hidden: list[int]) -> list[Line]:
        return self._details(hidden)

    def _details(self, nodes: list[int]) -> list[Line]:
        lines = [Line(self.change(nodes), "warning" if self.marks(nodes) else "detail")]
        if self._shift.measure != "share":
            lines.append(Line(self._say("drift.of_rows", shares=self.shares(nodes))))
        return [line for line in lines if line.text]


def drift_heading(study: Study, say: Language) -> tuple[str, list[str]]:
    """The title, and the lines that sum the change up."""
    shift, figures = study.shift, DriftFigures(study, say, [])
    assert shift
    subject = named_event(study, say) if study.event else study.binding.target_name()
    title = say(f"drift.{shift.measure}", name=subject or say("plot.target"))
    if shift.names:
        title = say("drift.named", title=title, before=shift.names[0], after=shift.names[1])
    sizes = [say("count.rows", n=own.rows.item(0)) for own in (shift.before, shift.after)]
    values = [figures.text(own.value.item(0)) for own in (shift.before, shift.after)]
    parts = [
        say("drift.sizes" if shift.measure == "share" else "drift.overall", *sizes, *values),
        *[say("rate.by_weight")] * shift.is_weighted,
        say("drift.psi", psi=f"{shift.psi.sum():.3f}"),
        say("drift.marked" if shift.flagged.any() else "drift.unmarked"),
    ]
    lines = [" · ".join(parts), say.member(study.tree.about.caption)]
    lines += map(say.note, study.tree.notes if study.tree.predicts_alone else ())
    if study.summary and (left_out := study.summary.survey.n_unanswered):
        lines.append(say("caption.unanswered", n=left_out))
    return title, [*filter(None, lines)]
