"""``report``."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes

from treeviz.analysis.data.batches import Data
from treeviz.analysis.data.fit import fit_of
from treeviz.analysis.overview import trees_of
from treeviz.api.plot_inputs import given_to, view_of
from treeviz.api.plots import CUT_DEPTHS
from treeviz.api.subjects import LOAD_OPTIONS, data_of, subject_of
from treeviz.drawing.options import Options
from treeviz.errors import ModelError, OptionError, TreevizError
from treeviz.model import Model
from treeviz.outputs.html.plots import Plot, in_both_themes
from treeviz.outputs.html.report import Report
from treeviz.outputs.html.scores import Fit, described
from treeviz.outputs.plots.boundary import draw_boundary
from treeviz.outputs.plots.panel import Panel
from treeviz.outputs.plots.steps import draw_steps
from treeviz.sources.loading import load

__all__ = ["Report", "report"]

NOT_FOR_REPORTS = ("style", "root", "path_only")
MOST_OUTPUTS = 6


def report(source: Any, X: Any = None, y: Any = None, **options: Any) -> Report:
    """One page about a model: a summary, the viewer, its fit, importance, a plot and its rules.

    Without ``X`` and ``y`` it holds what the model alone can tell. No row is ever in it.
    The options are those of ``draw``, except style, root and path_only.
    """
    for name in set(NOT_FOR_REPORTS).intersection(options):
        raise OptionError(f"A report has no option {name!r}. Leave it out, or use draw.")
    model = load(source, **{name: options.pop(name) for name in LOAD_OPTIONS if name in options})
    title, data = Options.of(**options).title, None
    if X is not None:
        (model, data), y = data_of(model, X, y), None
    subject = subject_of(model, data, y, **options | {"title": ""})
    fits, plots, notes = [], [], []
    is_scored = data is not None and data.has_answers and _predicts_answers(model)
    if data is not None and is_scored:
        try:
            fits = list(_fits(model, data, subject.options.font))
        except ModelError as refusal:
            notes.append(f"The fit is left out. {refusal}")
    try:
        plots = [_plot(model, data, is_scored, subject.options)] if model.used_features else []
    except TreevizError as refusal:
        notes += [f"The plot of the predictions is left out. {refusal}"] * (data is not None)
    if len(model.targets) > 1 and (fits or plots):
        notes.append(
            f"Of the {len(model.targets):,} outputs, the plot shows the first"
            + f", and the fit {len(fits)}" * (0 < len(fits) < len(model.targets))
            + "."
        )
    return Report(model, subject, title, fits, plots, notes)


def _predicts_answers(model: Model) -> bool:
    """An isolation forest has no true answers, and a booster's tree gives only part of a score."""
    first = trees_of(model)[0]
    return first.about.leaves in ("prediction", "margin")[: 1 + (first is not model)]


def _fits(model: Model, data: Data, font: str | None) -> Iterator[Fit]:
    for output, target in enumerate(model.targets[:MOST_OUTPUTS]):
        name = (target.name or f"y{output}") if len(model.targets) > 1 else ""
        yield described(fit_of(model, data, output), target, name, font)


def _plot(model: Model, data: Data | None, with_answers: bool, options: Options) -> Plot:
    counts = (1, 2) if model.is_classifier else (1,)
    given = given_to(model, data, None, None, counts=counts)
    given = given if with_answers else given._replace(y=None)
    view = view_of(given, None, [None] * len(counts), binned=True)  # once, for both themes

    def draw(ax: Axes) -> None:
        panel = Panel(ax, options.font)
        if model.is_classifier:
            draw_boundary(panel, view, options.colors, legend=True)
        else:
            draw_steps(panel, [view], [None], None, CUT_DEPTHS, legend=True)

    return in_both_themes("Decision boundary" if model.is_classifier else "Prediction steps", draw)
