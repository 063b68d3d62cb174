"""What ``working`` and ``lesson`` return."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing import styles, working
from treeviz.drawing.noted import NotedSubject, Remark
from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import LEAVES_IN_A_PICTURE, Subject
from treeviz.drawing.typesetting import printable
from treeviz.files import PathLike
from treeviz.outputs.html.pages import in_frame
from treeviz.outputs.notebooks import in_either_colors, or_text
from treeviz.outputs.picture import Handout, Picture
from treeviz.outputs.svg import Painter, text_attributes
from treeviz.outputs.templating import render
from treeviz.words.captions import Caption
from treeviz.words.terminal import one_line
from treeviz.words.working import NodeSums, Offer

FRAME_HEIGHT = 640


class Working(Handout):
    """One node's sums: printed, as a table in a notebook, or saved as a picture."""

    formats = "png", "svg", "pdf", "pptx", "tex", "html", "txt"

    def __init__(self, subject: Subject, sums: NodeSums) -> None:
        self.subject, self.sums, self.impurity = subject, sums, sums.whole.impurity
        self.node, self.rows, self.measure = sums.node, sums.rows, sums.measure
        self.lines, self.winner = sums.lines, sums.winner

    def __getitem__(self, feature: str) -> Offer:
        return {line.feature: line for line in self.lines}[feature]

    @cached_property
    def scene(self) -> Scene:
        return working.on_paper(self.subject, self.sums)

    def to_text(self) -> str:
        return self.sums.text()

    def to_html(self, fragment: bool = False, template: PathLike | None = None) -> str:
        """The picture on a page or, as a ``fragment``, the sums as a table."""
        if fragment:
            return render("working.html.j2", template, sums=self.sums)
        return _page(self.subject, [Slide(self.sums.title(), [self.scene])], template)

    def _repr_html_(self) -> str:
        return or_text(self.to_html(fragment=True), self.to_text())


class Slide(NamedTuple):
    title: str
    scenes: Sequence[Scene] = ()
    table: Sequence[Sequence[str]] = ()  # a heading, and then rows


class Lesson(Handout):
    """The growth of a tree, split by split, and then any pruning. It is saved as one web page."""

    formats = "html", "txt"
    subject: NotedSubject

    def __init__(
        self,
        subject: NotedSubject,
        opening: Sequence[Slide],
        steps: Sequence[NodeSums],
        pruning: Picture | None,
    ) -> None:
        self.subject, self._opening, self._steps, self._pruning = subject, opening, steps, pruning

    def to_text(self) -> str:
        return "\n\n".join(map(placed_text, self._steps))

    def to_html(self, fragment: bool = False, template: PathLike | None = None) -> str:
        page = self._whole(self._pruning, template)
        if not fragment:
            return page
        if (dark := self._in_dark()) is not self:
            pruning = self._pruning and self._pruning._in_dark()
            page = in_either_colors(page, dark._whole(pruning, template))
        return in_frame(page, self.scene.description, FRAME_HEIGHT)

    def _whole(self, pruning: Picture | None, template: PathLike | None) -> str:
        subject, say, slides = self.subject, self.subject.say, [*self._opening]
        for at, sums in enumerate(self._steps):
            tree = self._tree_at(at)
            scenes = min(
                ([tree, working.compose(subject, sums, n)] for n in (2, 3)), key=screen_for
            )
            title = say("lesson.split", id=sums.node, feature=sums.winner) if sums.winner else ""
            slides.append(Slide(title or sums.title(), scenes))
        left_out = subject.tree.n_nodes - subject.tree.n_leaves - len(self._steps)
        title = say("lesson.grown_further", n=left_out) if left_out > 0 else say("lesson.grown")
        slides.append(Slide(title, [self.scene]))
        if pruning:
            slides.append(Slide(say("lesson.pruned"), [pruning.scene]))
        return _page(subject, slides, template)

    def _repr_html_(self) -> str:
        return or_text(self.to_html(fragment=True), self.to_text())

    def _tree_at(self, step: int) -> Scene:
        """The tree up to this split. Of a large one, only the way here and what lies beside it."""
        subject, shape, parents = self.subject, self.subject.tree.shape, {0: -1}
        done = [sums.node for sums in self._steps[: step + 1]]
        path = shape.path(done[-1])
        is_large = shape.n_children[done].sum() - len(done) >= LEAVES_IN_A_PICTURE["cards"] / 2
        opened = set(path if is_large else done)
        parents |= {child: node for node in opened for child in shape.children(node)}
        cards = {node: card for card, node in enumerate(sorted(parents))}
        ends = [node for node in cards if not shape.is_leaf[node] and node not in opened]
        folds = {cards[node]: [node] for node in ends if node in done}
        view = View([*cards], [cards.get(parents[node], -1) for node in cards], folds)
        remarks = dict.fromkeys({*ends} - {*done}, Remark(title=subject.say("node.question")))
        noted = replace(subject, remarks=remarks, heading=Caption("", []), marked=frozenset(path))
        return styles.compose(noted, view)


def screen_for(scenes: Sequence[Scene]) -> float:
    """How wide a screen these need, side by side, if their room is half as high as it is wide."""
    return max(sum(each.width for each in scenes), 2 * max(each.height for each in scenes))


def placed_text(sums: NodeSums) -> str:
    """The working as text, under the conditions that lead to its node."""
    return f"{one_line(sums.word('where', rule=sums.rule))}\n" * bool(sums.rule) + sums.text()


def _page(subject: Subject, slides: list[Slide], template: PathLike | None) -> str:
    painter = Painter(subject.options.font)  # one for all, so that the fonts are sent once
    title = subject.caption(subject.picture_view).title

    def painted(scene: Scene) -> list[tuple[float, float, str]]:
        return [(x, y, painter.part(part)) for x, y, part in scene.parts]

    drawn = [(own, [(scene, painted(scene)) for scene in own.scenes]) for own in slides]
    words = [subject.say("lesson.previous"), subject.say("lesson.next"), "0123456789/"]
    words += [text for slide in slides for row in ([slide.title], *slide.table) for text in row]
    painter.cover("".join(words))
    faces, families = painter.fonts()
    fonts = {"faces": faces, "families": families, "attributes": text_attributes(families)}
    look = {"theme": subject.theme, "say": subject.say, "printable": printable}
    return render("lesson.html.j2", template, title=title, slides=drawn, **fonts, **look)
