"""A model's fit, in the words, tables and plots of the report."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from treeviz.analysis.data.bins import Bins
from treeviz.analysis.data.fit import Confusion, Residuals
from treeviz.drawing.color.colors import mix
from treeviz.drawing.words.numbers import count_text, counted, number_text, share_text
from treeviz.model import Target
from treeviz.outputs.html.plots import Plot, in_both_themes
from treeviz.outputs.plots.panel import Panel

MOST_CLASSES = 12  # in the matrix
MOST_LISTED = 100  # in the table of classes
BLUE = "#3f8ccb"


class Cell(NamedTuple):
    text: str
    share: float  # of its true class's rows
    is_right: bool


class Fit(NamedTuple):
    name: str  # of the output, if the model has several
    rows: str
    scores: list[tuple[str, str]]
    matrix: list[tuple[str, list[Cell]]]  # a row for each true class
    predicted: list[str]  # the matrix's columns
    classes: list[tuple[str, str, str, str]]  # name, rows, recall and precision
    note: str
    plots: list[Plot]


def described(fit: Confusion | Residuals, target: Target, name: str, font: str | None) -> Fit:
    if isinstance(fit, Confusion):
        return _of_classes(fit, target, name)
    errors = fit.errors
    scores = [("RMSE", number_text(errors.rmse)), ("MAE", number_text(errors.mae))]
    if math.isfinite(errors.r_squared):
        scores.append(("R²", _short_of_one(errors.r_squared, 3)))
    plots = [
        in_both_themes(title, partial(draw, fit, font))
        for title, draw in [("Residuals", _histogram), ("Residuals by prediction", _grid)]
    ]
    note = "The outermost bins also hold the rows beyond them." * any(
        bins.open_low or bins.open_high for bins in (fit.up, fit.across)
    )
    return Fit(name, counted(errors.n_rows, "row"), scores, [], [], [], note, plots)


def _short_of_one(score: float, places: int, unit: int = 1) -> str:
    """Rounded, but never up to a perfect score."""
    shown = min(unit * score, unit - 10**-places) if score < 1 - 1e-12 else unit
    return f"{shown:,.{places}f}".replace("-", "−")


def _of_classes(fit: Confusion, target: Target, name: str) -> Fit:
    true, said, names = fit.totals(0), fit.totals(1), [*target.class_names, "other labels"]
    commonest = sorted((true.keys() | said.keys()) - {-1}, key=lambda at: (-true[at], at))
    shown, strangers = sorted(commonest[:MOST_CLASSES]), [-1] * (-1 in true)

    def cell(row: int, column: int) -> Cell:
        rows = fit.counts[row, column]
        return Cell(count_text(rows), rows / max(true[row], 1), row == column)

    def share(at: int, total: int) -> str:
        return share_text(fit.counts[at, at] / total) if total else "–"

    note = ""
    if len(commonest) > MOST_CLASSES:
        note = f"The matrix shows the {MOST_CLASSES} commonest of {len(commonest):,} classes"
        note += f", and the table {MOST_LISTED}." if len(commonest) > MOST_LISTED else "."
    return Fit(
        name,
        counted(fit.n_rows, "row"),
        [("Accuracy", _short_of_one(fit.accuracy, 1, 100) + "%")],
        [(names[row], [cell(row, column) for column in shown]) for row in shown + strangers],
        [names[at] for at in shown],
        [
            (names[at], count_text(true[at]), share(at, true[at]), share(at, said[at]))
            for at in sorted(commonest[:MOST_LISTED]) + strangers
        ],
        note,
        [],
    )


def _edges(bins: Bins) -> list[float]:
    return [bins.edge(at) for at in range(bins.size + 1)]


def _histogram(fit: Residuals, font: str | None, ax: Axes) -> None:
    panel, step = Panel(ax, font), fit.up.step
    middles = np.array(_edges(fit.up)[:-1]) + step / 2
    ax.bar(middles, fit.counts.sum(axis=0), 0.88 * step, color=BLUE)
    ax.axvline(0, color=panel.theme.text, linewidth=1, linestyle=(0, (3, 2)))
    ax.locator_params(axis="y", integer=True)
    panel.open_frame("y")
    panel.label(ax.xaxis, "true − predicted")
    panel.label(ax.yaxis, "rows")


def _grid(fit: Residuals, font: str | None, ax: Axes) -> None:
    panel = Panel(ax, font)
    shades = [mix(panel.theme.background, BLUE, 0.15), BLUE, mix(BLUE, panel.theme.text, 0.5)]
    cells = ax.pcolormesh(
        _edges(fit.across),
        _edges(fit.up),
        np.ma.masked_array(fit.counts.T, fit.counts.T == 0),
        cmap=LinearSegmentedColormap.from_list("rows", shades),
        norm=PowerNorm(0.7, vmin=0),
    )
    ax.axhline(0, color=panel.theme.text, linewidth=1, linestyle=(0, (3, 2)))
    panel.open_frame()
    panel.label(ax.xaxis, "predicted")
    panel.label(ax.yaxis, "true − predicted")
    key = panel.figure.colorbar(cells, ax=ax, aspect=28).ax
    panel.dress(key)
    key.spines[:].set_visible(False)
    key.locator_params(axis="y", integer=True, nbins=5)
    panel.label(key.yaxis, "rows")
