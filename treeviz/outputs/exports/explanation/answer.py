"""The answer to a reader's question, beside the usual one, and the few steps between the two."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from treeviz.analysis.events import RARE, Event, threshold_of
from treeviz.analysis.explaining.contributions import Inputs, Shapley
from treeviz.analysis.explaining.scores import AnswerSum, Routed, Score
from treeviz.data import Binding
from treeviz.errors import DataError
from treeviz.model import Model
from treeviz.outputs.exports.explanation.steps import Steps
from treeviz.outputs.exports.explanation.wording import score_name, value_clause
from treeviz.words.conditions import Phrases
from treeviz.words.formats import rounded
from treeviz.words.language import Language
from treeviz.words.numbers import number_text, score_text, share_text, threshold_text

MOST_STEPS = 5
ROOM = 60  # characters for a list of categories
SLIGHT = 0.05  # a part below this share of the largest could read 0.0, so it goes with the rest
UNSMOOTH = "isolation", "step", "sort"  # links whose models are explained by their raw scores


@dataclass(frozen=True)
class Answer:
    binding: Binding[Model]
    row: Routed
    score: Score
    start: float
    amounts: list[float]  # for each column
    is_scaled: bool  # whether the parts were those of a score before a link
    event: Event | None
    say: Language

    @classmethod
    def of(
        cls,
        binding: Binding[Model],
        row: Routed,
        score: Score,
        parts: Shapley,
        predicted: int,
        event: Event | None,
        say: Language,
    ) -> Self:
        """Unasked, it is about a class that is rare, or else the predicted one."""
        model = score.model
        is_number = model.gives_probabilities or not model.is_classifier
        has_answer = is_number and score.link not in UNSMOOTH
        is_scaled = has_answer and not score.is_answer
        parts = score.parts_of_answer(row) if is_scaled else parts
        start, amounts = parts.baseline.item(), parts.values.ravel()
        if has_answer and model.targets[score.target].width == 2:
            rarer = score.code if start < 0.5 else 1 - score.code
            code = event.position if event else rarer if min(start, 1 - start) < RARE else predicted
            if code != score.code:
                score, start, amounts = score._replace(code=code), 1 - start, -amounts
        return cls(binding, row, score, start, amounts.tolist(), is_scaled, event, say)

    @property
    def is_share(self) -> bool:
        return self.score.model.gives_probabilities and self.score.link not in UNSMOOTH

    @property
    def chance(self) -> str:
        return chance_text(self.score, self.score.answers(self.row).item(), self.event, self.say)

    @property
    def _format(self) -> str | None:
        model, target, _ = self.score
        is_raw = model.is_classifier or self.score.link in UNSMOOTH
        return None if is_raw else model.targets[target].format

    @property
    def _kind_of_start(self) -> str:
        """The answer for the mean raw score is not the mean answer, so it is only typical."""
        if self.is_scaled or self.score.model is not self.binding.model:
            return "typical"
        tree = self.score.model.trees[0]
        is_weighted = tree.rows is not None and tree.weight is not None
        return "weighted" if is_weighted and tree.about.weight == "weight" else "average"

    def against(self, answer: str) -> str:
        kind, usual = self._kind_of_start, self.start
        if self.is_scaled and self.binding.data:
            with suppress(DataError):  # another row's fault is no reason to refuse this one
                total = self.binding.data.reduce(partial(AnswerSum.of, self.score))
                kind, usual = "average", total.amount / total.n_rows
        text = _percent(usual) if self.is_share else rounded(usual, self._format)
        return self.say(f"explanation.against_{kind}", answer=answer, usual=text)

    def steps(self) -> Steps:
        say, parts = self.say, sorted(self._groups(), key=lambda part: -abs(part[1]))
        count = min(sum(abs(own) > SLIGHT * abs(parts[0][1]) for _, own in parts), MOST_STEPS)
        count += len(parts) == count + 1
        labels, amounts = [self._label(own) for own, _ in parts[:count]], [own for _, own in parts]
        if rest := amounts[count:]:
            labels.append(say("explanation.rest", n=len(rest)))
            amounts[count:] = [sum(rest)]
        at, line = threshold_of(self.score.model.cutoff, self.score.code, self.event), None
        if at is not None and self.is_share:
            line = at, say("explanation.threshold", threshold=threshold_text(at))
        name = score_name(self.score, say, is_answer=self.is_scaled)
        return Steps(
            say("explanation.moves" + "_points" * self.is_share, score=name),
            [say(f"explanation.{self._kind_of_start}"), *labels, say("explanation.this_row")],
            self.start,
            amounts,
            self.is_share,
            line,
            self._format,
        )

    def _groups(self) -> list[tuple[list[int], float]]:
        """A feature for each column, with its part. A category's dummies go together."""
        model, groups = self.score.model, dict[int | str, dict[int, float]]()
        for at, feature in sorted(Inputs.of(model.schema).features(model.used_features).items()):
            dummies = model.schema[feature].dummies
            groups.setdefault(dummies.name if dummies else at, {})[feature] = self.amounts[at]
        return [(list(own), sum(own.values())) for own in groups.values()]

    def _label(self, features: list[int]) -> str:
        model, given = self.score.model, {at: self.row.rows.given(0, at) for at in features}
        if model.schema[features[0]].dummies:
            return self.say.joined("and", Phrases(model.schema, self.say, room=ROOM).values(given))
        return value_clause(model, features[0], given[features[0]], self.say)


def chance_text(score: Score, share: float, event: Event | None, say: Language) -> str:
    """``38% default``. Rounding never puts it on the other side of the threshold."""
    text, threshold = _percent(share), threshold_of(score.model.cutoff, score.code, event) or 0.5
    for places in range(len(text.partition(".")[2][:-1]), 7):
        if 1e-12 < abs(share - threshold) < 10 ** -(places + 2):
            text = score_text(share, places + 1, 100) + "%"
    label = score.model.targets[score.target].class_names[score.code]
    is_word = any(map(str.isalpha, label)) and label not in ("True", "False")
    return say("explanation.chance" + "_of_code" * (not is_word), share=text, label=label)


def _percent(share: float) -> str:
    """Two digits at least: 38%, 5.4% and 0.071%."""
    if 1e-12 < share < 1e-5:
        return "<0.001%"
    return number_text(100 * share, 2) + "%" if 1e-12 < share < 0.1 else share_text(share)
