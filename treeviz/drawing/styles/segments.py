"""What the table style says when it is about one class's rate, or about two tables."""

from treeviz.analysis.rates import added_up
from treeviz.analysis.view import View
from treeviz.drawing.styles.columns import BarColumn, Column, TextColumn
from treeviz.drawing.styles.contents import (
    Contents,
    last_columns,
    row_colors,
    tick_writer,
    whole_line,
    written,
)
from treeviz.drawing.subject import Subject
from treeviz.words.drift import DriftFigures
from treeviz.words.numbers import count_text, share_text, times_text
from treeviz.words.rates import RateFigures


def rate_contents(subject: Subject, view: View) -> Contents:
    assert subject.rates
    say, groups = subject.say, view.end_groups
    figures = RateFigures(subject, say, view.nodes, subject.options.show)
    whole, rates = subject.rates.rate, subject.rates.pooled(groups)
    intervals = list(zip(*(end.tolist() for end in rates.interval), strict=True))
    colors, reference = row_colors(subject, view), whole_line(subject, view, whole)
    found: list[Column] = [
        TextColumn(say("column.rate"), written(rates.rate, figures.text), strong=True),
        BarColumn(rates.rate.tolist(), colors, intervals, reference, write=percent_tick),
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


def percent_tick(share: float) -> str:
    return f"{100 * share:.10g}%"


def drift_contents(subject: Subject, view: View) -> Contents:
    assert subject.shift
    say, groups = subject.say, view.end_groups
    figures = DriftFigures(subject, say, view.nodes, subject.options.show)
    before, after = (own.value.tolist() for own in subject.shift.pooled(groups))
    marked = {row for row, group in enumerate(groups) if figures.marks(group)}
    tick = tick_writer(subject.answers_format) if subject.shift.measure == "mean" else percent_tick
    found: list[Column] = [
        TextColumn(figures.names[0], [*map(figures.text, before)]),
        TextColumn(figures.names[1], [*map(figures.text, after)], strong=True, marked=marked),
        BarColumn(after, row_colors(subject, view), before=before, write=tick),
        TextColumn(say("drift.change"), [*map(figures.change, groups)], marked=marked),
    ]
    if subject.shift.measure != "share":
        found.append(TextColumn(say("drift.shares"), [*map(figures.shares, groups)]))
    found += last_columns(subject, view, figures)
    return Contents(found, lambda node: figures.both([node]), figures.remarks)
