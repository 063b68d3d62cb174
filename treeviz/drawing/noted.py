"""A tree with a teacher's notes on it: other words on some cards, and a heading of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.words.captions import Caption
from treeviz.words.figures import Line
from treeviz.words.nodes import CATEGORY_ROOM, Words


class Remark(NamedTuple):
    lines: tuple[Line, ...] = ()  # to add to the card's own
    title: str | None = None  # in place of the card's own
    kind: Literal["leaf"] | None = None


@dataclass(frozen=True, kw_only=True)
class NotedSubject(Subject):
    remarks: Mapping[int, Remark] = field(default_factory=dict)  # by node
    heading: Caption | None = None
    marked: frozenset[int] = frozenset()  # a path from the root

    @cached_property
    def route(self) -> frozenset[int]:
        return self.marked

    def words(self, view: View, room: int | None = CATEGORY_ROOM) -> Iterator[Words]:
        for group, own in zip(view.groups, super().words(view, room), strict=True):
            lines, title, kind = self.remarks.get(group[0], Remark()) if not group[1:] else Remark()
            title = own.title if title is None else title
            yield own._replace(kind=kind or own.kind, title=title, details=[*own.details, *lines])

    def caption(self, view: View) -> Caption:
        return self.heading or super().caption(view)
