"""Words that an explanation and a table of contributions share."""

from typing import Any

from treeviz.analysis.explaining.scores import Score
from treeviz.model import Model
from treeviz.words.conditions import Phrases
from treeviz.words.figures import target_name
from treeviz.words.language import Language


def score_name(score: Score, say: Language, is_answer: bool = False) -> str:
    """With ``is_answer``, it is the name of what the score leads to."""
    targets, is_answer = score.model.targets, is_answer or score.is_answer
    if not score.model.is_classifier:
        name = say("score.prediction" if is_answer else "score.raw")
    else:
        kind = "probability" if is_answer else "class"
        kind = "path" if score.link == "isolation" and score.sign > 0 else kind
        name = say(f"score.{kind}", label=targets[score.target].class_names[score.code])
    if len(targets) == 1:
        return name
    return say("score.of_output", score=name, output=target_name(targets, score.target, say))


def value_clause(model: Model, feature: int, given: Any, say: Language) -> str:
    value = Phrases(model.schema, say).value(feature, given, 6)
    return say("reason.is", feature=model.schema[feature].title, value=value)
