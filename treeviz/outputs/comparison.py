"""What ``compare`` returns."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

from treeviz.analysis.comparing.agreement import Agreement, Rivals
from treeviz.analysis.comparing.structure import first_mismatch
from treeviz.data import Binding
from treeviz.drawing.comparison import MOST_NUMBERED, side_by_side
from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import Look, Subject
from treeviz.model import Tree
from treeviz.outputs.picture import Handout
from treeviz.words.comparison import Contrast, Disagreement
from treeviz.words.language import language_of
from treeviz.words.terminal import one_line

MOST_PRINTED = 20


class Comparison(Handout):
    """Two models compared. It prints as text, and shows and saves itself as a picture.

    ``same`` tells whether their trees are the same, and ``differences`` where they part. With
    rows, ``agreement`` is the share that get one answer, ``groups`` the largest groups that do
    not, and ``scores`` each model's accuracy or RMSE.
    """

    formats = "png", "svg", "pdf", "pptx", "tex", "txt"

    def __init__(
        self, binding: Binding[Rivals], found: Agreement | None, names: Sequence[str], look: Look
    ) -> None:
        self._rivals, self._found, self._look = binding.model, found, look
        self._words = Contrast(binding.model, names, language_of(binding, look.language))
        self._position, self._match = first_mismatch(self._rivals.a, self._rivals.b)
        self._wholes = self._words.of_wholes()
        self.same = not (self._wholes or self._match.partings)
        self.agreement = found and 1 - found.n_differing / found.n_rows
        self.scores = found and found.scores
        self.groups: list[Disagreement] = (
            [self._words.of_segment(own, found) for own in found.segments] if found else []
        )

    @cached_property
    def differences(self) -> list[str]:
        return self._wholes + self._partings(None)

    def _partings(self, most: int | None) -> list[str]:
        return [self._words.of_parting(own, self._position) for own in self._match.partings[:most]]

    def _title(self) -> str:
        are_trees = isinstance(self._rivals.a, Tree) and isinstance(self._rivals.b, Tree)
        key = "same" if self.same else "differ" if are_trees else "models_differ"
        return self._words.say(f"compare.{key}", *self._words.names, n=len(self._match.partings))

    def _places(self, most: int) -> list[tuple[str, str]]:
        """The first differences, each with its number if it has a place in a tree."""
        numbered = [(str(at), text) for at, text in enumerate(self._partings(most), 1)]
        rest = len(self._match.partings) - most
        more = [("", self._words.say("list.more", n=rest))] * (rest > 0)
        return [("", text) for text in self._wholes] + numbered + more

    def _figures(self) -> list[str]:
        return [*self._words.of_agreement(self._found)] if self._found else []

    def _groups(self) -> list[str]:
        sampled = self._found and self._found.n_sampled
        lead = self._words.say(f"compare.{'sampled_' * bool(sampled)}groups", n=sampled)
        return [lead, *(f"· {own.text}" for own in self.groups)] if self.groups else []

    def to_text(self) -> str:
        places = [f"{at}. {text}" if at else text for at, text in self._places(MOST_PRINTED)]
        blocks = [self._title(), *places], self._figures(), self._groups()
        return "\n\n".join("\n".join(map(one_line, block)) for block in blocks if block) + "\n"

    @cached_property
    def scene(self) -> Scene:
        subjects = []
        for model, name in zip((self._rivals.a, self._rivals.b), self._words.names, strict=True):
            position = None if isinstance(model, Tree) else self._position
            look = replace(self._look, tree=position, title=name)
            subjects.append(replace(Subject.of(Binding(model), look), say=self._words.say))
        notes = self._places(MOST_NUMBERED) + [("", text) for text in self._groups()]
        return side_by_side(subjects, self._match, [self._title(), *self._figures()], notes)

    def _in_dark(self) -> Self:
        twin = copy(self)
        twin._look = replace(self._look, theme="dark")
        vars(twin).pop("scene", None)
        return self if self._look.theme else twin

    def _repr_html_(self) -> None:
        return None
