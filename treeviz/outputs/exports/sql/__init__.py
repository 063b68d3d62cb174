"""A model as one SQL expression."""

from treeviz.outputs.exports.sql.models import to_sql

__all__ = ["to_sql"]
