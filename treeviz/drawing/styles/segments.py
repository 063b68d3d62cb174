"""What the table style says when it is about one class's rate, or about two tables."""

from collections.abc import Callable

import numpy as np

from treeviz.analysis.rates import added_up
from treeviz.analysis.view import View
from treeviz.drawing.styles.columns import BarColumn, Column, TextColumn
from treeviz.drawing.styles.contents import Contents, last_columns
from treeviz.drawing.subject import Subject
from treeviz.model.arrays import Floats
from treeviz.words.drift import DriftFigures
from treeviz.words.formats import exactly
from treeviz.words.numbers import count_text, share_text, times_text
from treeviz.words.rates import RateFigures


def rate_contents(subject: Subject, view: View) -> Contents:
    assert subject.rates
    say, root, groups = subject.say, view.nodes[0], [view.groups[card] for card in view.ends]
    figures = RateFigures(subject, say, view.nodes, subject.options.show)
    whole, rates = subject.rates.rate, subject.rates.pooled(groups)
    reference = whole.item(root), say("table.branch" if root else "table.all")
    intervals = list(zip(*(end.tolist() for end in rates.interval), strict=True))
    colors = [subject.palette.color_of(group) or subject.theme.line for group in groups]
    found: list[Column] = [
        TextColumn(say("column.rate"), written(rates.rate, figures.text), strong=True),
        BarColumn(
            rates.rate.tolist(),
            colors,
            intervals,
            reference if reference[0] >= 0 else None,
            write=percent_tick,
        ),
    ]
    texts = {
        "lift": written(rates.lift, times_text),
        "distinct_rows" if rates.basis == "draws" else "rows": written(rates.rows, count_text),
        "capture": written(rates.capture, share_text),
    }
    if subject.seen and not rates.is_observed and subject.apart:
        texts["data_rows"] = written(added_up(subject.seen.rows, groups), count_text)
    if subject.sole_class is None:
        name = "prediction" if subject.tree.is_classifier else "margin"
        texts[name] = [figures.predicted(group) for group in groups]
    found += (TextColumn(say(f"column.{name}"), own) for name, own in texts.items() if any(own))
    if worse := {row for row, group in enumerate(groups) if subject.worse[group].all()}:
        promised = [figures.promised(group[0]) + "\u00a0▼" for group in groups]
        cells = [text * (row in worse) for row, text in enumerate(promised)]
        found.append(TextColumn(say("column.in_training"), cells, marked=worse))
    found += last_columns(subject, view, figures)
    return Contents(found, lambda node: written(whole[[node]], figures.text)[0], figures.remarks)


def written(numbers: Floats, write: Callable[[float], str]) -> list[str]:
    return [write(number) if np.isfinite(number) else "" for number in numbers.tolist()]


def percent_tick(share: float) -> str:
    return f"{100 * share:.10g}%"


def drift_contents(subject: Subject, view: View) -> Contents:
    assert subject.shift
    say, groups = subject.say, [view.groups[card] for card in view.ends]
    figures = DriftFigures(subject, say, view.nodes, subject.options.show)
    before, after = (own.value.tolist() for own in subject.shift.pooled(groups))
    marked = {row for row, group in enumerate(groups) if figures.marks(group)}
    colors = [subject.palette.color_of(group) or subject.theme.line for group in groups]
    is_mean, format = subject.shift.measure == "mean", subject.answers_format
    mean_tick = (lambda tick: exactly(f"{tick:.15g}", format)) if format else None
    found: list[Column] = [
        TextColumn(figures.names[0], [*map(figures.text, before)]),
        TextColumn(figures.names[1], [*map(figures.text, after)], strong=True, marked=marked),
        BarColumn(after, colors, before=before, write=mean_tick if is_mean else percent_tick),
        TextColumn(say("drift.change"), [*map(figures.change, groups)], marked=marked),
    ]
    if subject.shift.measure != "share":
        found.append(TextColumn(say("drift.shares"), [*map(figures.shares, groups)]))
    found += last_columns(subject, view, figures)
    return Contents(found, lambda node: figures.both([node]), figures.remarks)
