"""A model's fit, in the words, tables and plots of the report."""

import base64
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from treeviz.analysis.bins import Bins
from treeviz.analysis.fit import Confusion, Residuals
from treeviz.drawing.colors import mix
from treeviz.drawing.subject import Subject
from treeviz.model import Target
from treeviz.outputs.mpl.figures import default_settings, figure_bytes
from treeviz.outputs.plots.panel import Panel, blank_axes
from treeviz.words.language import Language
from treeviz.words.numbers import count_text, number_text, score_text, share_text

PLOT_SIZE = 5.6, 3.9  # inches: half of the report's width
MOST_CLASSES = 12  # in the matrix
MOST_LISTED = 100  # in the table of classes
Cell = tuple[str, float, bool]  # its text, its share of the true class, and whether it is right


class Plot(NamedTuple):
    title: str
    light: str  # an SVG file in base64
    dark: str


@default_settings()
def in_both_themes(subject: Subject, key: str, draw: Callable[[Panel], object]) -> Plot:
    """Two images, of which the page shows the one for its theme."""
    images = []
    for theme in "light", "dark":
        draw(panel := Panel(blank_axes(theme, PLOT_SIZE), subject.say, subject.options.font))
        images.append(base64.b64encode(figure_bytes(panel.figure, "svg")).decode())
    return Plot(subject.say(key), *images)


class Fit(NamedTuple):
    title: str
    rows: str
    scores: list[tuple[str, str]]
    note: str
    plots: Sequence[Plot] = ()
    matrix: Sequence[tuple[str, list[Cell]]] = ()  # a row for each true class
    predicted: Sequence[str] = ()  # the matrix's columns
    classes: Sequence[tuple[str, str, str, str]] = ()  # name, rows, recall and precision


def described(fit: Confusion | Residuals, target: Target, name: str, subject: Subject) -> Fit:
    say = subject.say
    if isinstance(fit, Confusion):
        return _of_classes(fit, target, name, say)
    errors = fit.errors
    sizes = {"fit.rmse": errors.rmse, "fit.mae": errors.mae}
    scores = [(say(key), number_text(size)) for key, size in sizes.items()]
    if math.isfinite(errors.r_squared):
        scores.append((say("fit.r_squared"), score_text(errors.r_squared, 3)))
    draws = {"fit.residuals": _histogram, "fit.residuals_by_prediction": _grid}
    plots = [in_both_themes(subject, key, partial(draw, fit)) for key, draw in draws.items()]
    note = say("fit.open_bins") * any(own.open_low or own.open_high for own in (fit.up, fit.across))
    return Fit(name, say("count.rows", n=errors.n_rows), scores, note, plots)


def _of_classes(fit: Confusion, target: Target, name: str, say: Language) -> Fit:
    true, said = fit.totals(0), fit.totals(1)
    names = [*target.class_names, say("list.other_labels")]
    commonest = sorted((true.keys() | said.keys()) - {-1}, key=lambda at: (-true[at], at))
    shown, strangers = sorted(commonest[:MOST_CLASSES]), [-1] * (-1 in true)

    def cell(row: int, column: int) -> Cell:
        rows = fit.counts[row, column]
        return count_text(rows), rows / max(true[row], 1), row == column

    def share(at: int, total: int) -> str:
        return share_text(fit.counts[at, at] / total) if total else "–"

    key = "fit.matrix_and_table_cut" if len(commonest) > MOST_LISTED else "fit.matrix_cut"
    note = say(key, shown=MOST_CLASSES, listed=MOST_LISTED, n=len(commonest))
    note *= len(commonest) > MOST_CLASSES
    scores = [(say("fit.accuracy"), score_text(fit.accuracy, 1, 100) + "%")]
    matrix = [(names[row], [cell(row, column) for column in shown]) for row in shown + strangers]
    classes = [
        (names[at], count_text(true[at]), share(at, true[at]), share(at, said[at]))
        for at in sorted(commonest[:MOST_LISTED]) + strangers
    ]
    rows, predicted = say("count.rows", n=fit.n_rows), [names[at] for at in shown]
    return Fit(name, rows, scores, note, (), matrix, predicted, classes)


def _edges(bins: Bins) -> list[float]:
    return [bins.edge(at) for at in range(bins.size + 1)]


def _histogram(fit: Residuals, panel: Panel) -> None:
    ax, step = panel.ax, fit.up.step
    middles = np.array(_edges(fit.up)[:-1]) + step / 2
    ax.bar(middles, fit.counts.sum(axis=0), 0.88 * step, color=panel.theme.data)
    ax.axvline(0, color=panel.theme.text, linewidth=1, linestyle=(0, (3, 2)))
    ax.locator_params(axis="y", integer=True)
    panel.open_frame("y")
    panel.label(ax.xaxis, panel.say("fit.residual"))
    panel.label(ax.yaxis, panel.say("plot.rows"))


def _grid(fit: Residuals, panel: Panel) -> None:
    ax, ink = panel.ax, panel.theme.data
    shades = [mix(panel.theme.background, ink, 0.15), ink, mix(ink, panel.theme.text, 0.5)]
    inks, norm = LinearSegmentedColormap.from_list("rows", shades), PowerNorm(0.7, vmin=0)
    counts = np.ma.masked_array(fit.counts.T, fit.counts.T == 0)
    cells = ax.pcolormesh(_edges(fit.across), _edges(fit.up), counts, cmap=inks, norm=norm)
    ax.axhline(0, color=panel.theme.text, linewidth=1, linestyle=(0, (3, 2)))
    panel.open_frame()
    panel.label(ax.xaxis, panel.say("plot.prediction"))
    panel.label(ax.yaxis, panel.say("fit.residual"))
    key = panel.figure.colorbar(cells, ax=ax, aspect=28).ax
    panel.dress(key)
    key.spines[:].set_visible(False)
    key.locator_params(axis="y", integer=True, nbins=5)
    panel.label(key.yaxis, panel.say("plot.rows"))
