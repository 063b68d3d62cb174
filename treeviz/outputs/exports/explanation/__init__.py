"""Why a model predicts what it does for one row."""

from treeviz.outputs.exports.explanation.building import explanation_of
from treeviz.outputs.exports.explanation.records import Change, Explanation, Reason

__all__ = ["Change", "Explanation", "Reason", "explanation_of"]
