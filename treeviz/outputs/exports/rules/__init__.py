"""One rule for each leaf, and the table that holds them."""

from treeviz.outputs.exports.rules.models import rules_of
from treeviz.outputs.exports.rules.records import Rule
from treeviz.outputs.exports.rules.table import Rules

__all__ = ["Rule", "Rules", "rules_of"]
