"""What ``report`` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treeviz.analysis.overview import importance, sizes
from treeviz.drawing.styles import compose
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.typesetting import printable
from treeviz.drawing.words.numbers import count_text, share_text
from treeviz.errors import OptionError
from treeviz.files import PathLike, write_atomically
from treeviz.model import Ensemble, Model
from treeviz.outputs.html.leaves import leaf_table
from treeviz.outputs.html.members import FILE, NOTEBOOK, Budget
from treeviz.outputs.html.pages import for_notebook, in_frame, render
from treeviz.outputs.html.plots import Plot
from treeviz.outputs.html.scores import Fit
from treeviz.outputs.html.viewer import viewer_of

MOST_FEATURES = 12
FRAME_HEIGHT = 800


class Bar(NamedTuple):
    name: str
    text: str
    length: float  # the longest is 1


@dataclass(frozen=True, repr=False)
class Report:
    """One page about a model. It shows itself in a notebook."""

    model: Model
    subject: Subject
    title: str | None = None
    fits: list[Fit] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what had to be left out, and why

    def __repr__(self) -> str:
        return f"<Report on {self.model!r}>"

    def save(self, path: PathLike) -> None:
        check_name(path)
        write_atomically(path, self.to_html())

    def to_html(self, fragment: bool = False, template: PathLike | None = None) -> str:
        """The page, or a ``fragment`` to put in another.

        ``template`` is a Jinja2 file of your own, which may extend ``report.html.j2``.
        """
        page = self._page(FILE, template)
        return in_frame(page, self._title, FRAME_HEIGHT) if fragment else page

    def _repr_html_(self) -> str:
        frame = in_frame(self._page(NOTEBOOK), self._title, FRAME_HEIGHT)
        return for_notebook(frame, compose(self.subject, self.subject.picture_view))

    @property
    def _title(self) -> str:
        targets = self.subject.tree.targets if self.model.targets[0].name is None else ()
        names = [target.name for target in (*self.model.targets, *targets) if target.name]
        is_single = len(self.model.targets) == 1
        usual = f"Predicting {names[0]}" if names and is_single else "Model report"
        return printable(self.title or usual)

    def _page(self, budget: Budget, template: PathLike | None = None) -> str:
        model, subject = self.model, self.subject
        measure, bars, n_more = _importance(model)
        context = {
            "title": self._title,
            "source": model.source if isinstance(model, Ensemble) else model.about.source,
            "summary": _summary(model) + (self.fits[0].scores if len(self.fits) == 1 else []),
            "notes": self.notes,
            "fits": self.fits,
            "importance": {"measure": measure, "bars": bars, "more": n_more},
            "plots": self.plots,
            "leaves": leaf_table(subject),
        }
        scene = compose(subject, subject.picture_view)
        viewer = viewer_of(subject, scene, budget, text=repr(context))
        return render("report.html.j2", template, viewer=viewer, **context)


def check_name(path: PathLike) -> None:
    if not str(path).lower().endswith((".html", ".htm")):
        raise OptionError(f"{path}: a report is a web page. End its name in .html.")


def _summary(model: Model) -> list[tuple[str, str]]:
    size, is_ensemble = sizes(model), isinstance(model, Ensemble)
    figures = [("Trees", f"{len(size.leaves):,}")] * is_ensemble + [
        ("Leaves", f"{size.leaves.sum():,}"),
        ("Greatest depth" if is_ensemble else "Depth", f"{size.depths.max():,}"),
        ("Features used", f"{len(model.used_features):,} of {len(model.schema):,}"),
    ]
    if not isinstance(model, Ensemble) and model.rows is not None and model.rows[0] >= 0:
        name = "Distinct training rows" if model.about.weight == "draws" else "Training rows"
        figures.append((name, count_text(model.rows.item(0))))
    return figures


def _importance(model: Model) -> tuple[str, list[Bar], int]:
    """The measure, the leading features, and how many others have some share."""
    shares, measure = importance(model)
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0)].tolist()
    bars = [
        Bar(model.schema[at].name, share_text(shares[at]), float(shares[at] / shares.max()))
        for at in order[:MOST_FEATURES]
    ]
    return measure, bars, len(order) - len(bars)
