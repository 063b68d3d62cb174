"""Choosing the style, orientation and folding that show the most in a given room."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from treeviz.analysis.view import View, promises, select, told, worths
from treeviz.drawing.geometry import levels
from treeviz.drawing.heading import MARGIN
from treeviz.drawing.scene import Scene, Text, scaled
from treeviz.drawing.styles import compose
from treeviz.drawing.subject import Look, Sheet, Subject
from treeviz.drawing.typesetting import DETAIL
from treeviz.errors import OptionError
from treeviz.options import AUTO, Size

PIXELS_IN_A_POINT = 96 / 72
SLIMMEST_LEAF = 20  # pixels, which bounds the search
PATIENCE = 1  # further levels to try after one that was no better
MOST_TRIED = 6  # folds to try opening into a gap


class Paper(NamedTuple):
    width: float  # in inches
    height: float
    smallest: float  # the text, in points
    largest: float  # that a card's details grow to
    margin: int

    @classmethod
    def of(cls, size: Size) -> "Paper":
        if isinstance(size, str):
            return PAPERS[size]
        return cls(*size, 10, 15, min(MARGIN, round(3 * min(size))))


# A page's text block suits both A4 and Letter. A document brings its own margins.
PAPERS = {
    "slide": Paper(40 / 3, 7.5, 10, 16, MARGIN),
    "page": Paper(6.25, 9, 8, 11, 2),
    "column": Paper(3.25, 4.5, 8, 10, 2),
}


class Placement(NamedTuple):
    subject: Subject  # with the options that were chosen
    view: View
    scene: Scene
    scale: float  # by which the scene fills the paper
    is_legible: bool


def scene_of(subject: Subject) -> Scene:
    """The subject's picture, at exactly its ``size`` if it has one."""
    if subject.options.size is None:
        return compose(subject, subject.picture_view)
    fit, paper = sized(subject), Paper.of(subject.options.size)
    width, height = (round(96 * side, 3) for side in paper[:2])
    whole = (int(side) if side % 1 == 0 else side for side in (width, height))
    return scaled(fit.scene, fit.scale, *whole)


def sized(subject: Subject) -> Placement:
    """The fit to the subject's ``size``, or else a refusal that names what is in the way."""
    options = subject.options
    assert options.size is not None
    paper = Paper.of(options.size)
    # Rates compare best on one scale.
    looks = sorted(_looks(options), key=lambda look: bool(subject.rates) and look.style != "table")
    if (fit := fitted(subject, paper, looks)).is_legible:
        return fit
    if subject.summary and options.charts and options.drawn_style == "cards":
        return sized(subject.laid_out(replace(options, charts=False)))
    names = "style", "orientation", "max_leaves", "path_only", "align_leaves"
    chosen = [name for name in names if getattr(options, name) != getattr(Look, name)]
    fixed = [f"{name}={getattr(options, name)!r}" for name in chosen]
    fixed += ["show"] * bool(options.show) + ["row"] * bool(subject.route)
    raise OptionError(
        f"size is {options.size!r}, and {'with ' + ', '.join(fixed) if fixed else 'even folded'} "
        f"the tree does not fit {paper.width:.3g} × {paper.height:.3g} inches at "
        f"{paper.smallest:g} points. Give a larger size, or "
        f"{'leave out some of those' if fixed else 'none'}."
    )


def _looks(options: Look) -> Iterator[Look]:
    """What the user left open, the most familiar first."""
    if options.style != "table" and options.orientation != "left-right":
        yield replace(options, style=options.drawn_style, orientation="top-down")
    if options.style in (None, "table") and options.orientation != "top-down":
        yield replace(options, style="table")
    if options.style != "table" and options.orientation != "top-down":
        yield replace(options, style=options.drawn_style, orientation="left-right")


def fitted(subject: Subject, paper: Paper, looks: list[Look], whole: bool = True) -> Placement:
    """The look and view that tell most. If none is legible, the smallest is shrunk to the paper.

    Unless ``whole``, no more is shown than in a picture without a size.
    """
    options = subject.options
    subject.palette  # noqa: B018 - worked out once, for all attempts
    subjects = [subject.laid_out(look) for look in looks]
    is_fixed = options.max_leaves != AUTO or options.path_only or options.style == "flow"
    fullest = subject.picture_view if is_fixed or not whole else subject.view(None)
    reach = max(paper[:2]) * 72 * DETAIL.size / paper.smallest
    leaves = min(len(fullest.ends), max(int(reach / SLIMMEST_LEAF), 2))
    for each in subjects if is_fixed or len(fullest.ends) == leaves else ():
        if (fit := _attempt(paper, each, fullest)).is_legible:
            return _enlarged(fit, paper)
    if is_fixed:
        return fit
    depth = max(levels(fullest.parents))
    depth = depth if options.max_depth is None else min(depth, options.max_depth)
    search = _Search(subject, paper, leaves, depth)
    for each in subjects:
        search.through(each)
    if search.best is None:
        return _attempt(paper, subjects[0], search.view(2, min(search.depth, 1)))
    return _enlarged(search.best, paper)


class _Search:
    """Among the views of at most so many leaves and levels, the legible one that tells most."""

    def __init__(self, subject: Subject, paper: Paper, leaves: int, depth: int) -> None:
        tree, root, route = subject.tree, subject.root, subject.route
        self._tree, self._root = tree, root
        self._paper, self._leaves, self.depth, self._worth = paper, leaves, depth, worths(tree)
        order = cache(partial(promises, tree, self._worth, root))
        self.view = cache(lambda n, depth: select(tree, root, n, depth, route, order(depth)))
        self.best: Placement | None = None
        self._record = -math.inf, 0

    def through(self, subject: Subject) -> None:
        """Go deeper for as long as that helps, and then fill the gaps."""
        failed: list[View] = []
        misses = 0

        def is_too_large(view: View) -> bool:
            if (score := (told(self._tree, self._worth, view), len(view.ends))) <= self._record:
                return False  # it need not be drawn
            if view not in failed and (fit := _attempt(self._paper, subject, view)).is_legible:
                self.best, self._record = fit, score
                return False
            failed.append(view)
            return True

        def at_depth(depth: int, leaves: int) -> bool:
            return is_too_large(self.view(leaves, depth))

        for depth in range(1, self.depth + 1):
            before = self._record
            bisect_left(range(2, self._leaves + 1), True, key=partial(at_depth, depth))
            misses = misses + 1 if failed and self._record == before else 0
            if misses > PATIENCE:
                break
        while self.best and self.best.subject.options is subject.options:
            wider, before = islice(self._one_more(self.best.view), MOST_TRIED), self._record
            if all(is_too_large(view) or self._record == before for view in wider):
                break

    def _one_more(self, view: View) -> Iterator[View]:
        """The view with one of its folds opened, the most telling first."""
        opened, level = {view.nodes[card] for card in view.parents[1:]}, levels(view.parents)
        if all(len(group) == 1 for group in view.groups):  # bundles would be undone
            nodes = [view.nodes[card] for card in view.folds if level[card] < self.depth]
            for node in sorted(nodes, key=self._worth.item, reverse=True):
                wider = select(self._tree, self._root, None, 0, opened | {node})
                if len(wider.ends) <= self._leaves:
                    yield wider


def _attempt(paper: Paper, subject: Subject, view: View, scale: float = 0) -> Placement:
    """Draw at ``scale``, or else at the least that keeps all text legible."""
    least = paper.smallest * PIXELS_IN_A_POINT * 1.001  # formats round their sizes
    scale = scale or least / DETAIL.size
    width, height = 96 * paper.width, 96 * paper.height
    sheet = Sheet(math.floor(width / scale), math.floor(height / scale), paper.margin)
    subject = subject.on(sheet)
    scene = compose(subject, view)
    if scene.width > sheet.width or scene.height > sheet.height:
        return Placement(
            subject, view, scene, min(width / scene.width, height / scene.height), False
        )
    sizes = (mark.size for *_, part in scene.parts for mark in part.marks if type(mark) is Text)
    if (needed := least / min(sizes, default=DETAIL.size)) > scale:
        return _attempt(paper, subject, view, needed)
    return Placement(subject, view, scene, scale, True)


def _enlarged(fit: Placement, paper: Paper) -> Placement:
    """With its text as large as the room allows."""
    plain, trim = compose(fit.subject.on(None), fit.view), 2 * (MARGIN - paper.margin)
    scale = 96 * min(paper.width / (plain.width - trim), paper.height / (plain.height - trim))
    scale = min(scale * (1 - 1e-9), paper.largest * PIXELS_IN_A_POINT / DETAIL.size)
    while scale > fit.scale:
        if (larger := _attempt(paper, fit.subject, fit.view, scale)).is_legible:
            return larger
        scale *= 0.96
    return fit
