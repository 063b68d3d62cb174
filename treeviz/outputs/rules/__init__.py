"""One rule for each leaf, and the table that holds them."""

from treeviz.outputs.rules.models import rules_of
from treeviz.outputs.rules.records import Rule
from treeviz.outputs.rules.table import Rules

__all__ = ["Rule", "Rules", "rules_of"]
