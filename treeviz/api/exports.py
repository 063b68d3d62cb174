"""Rules, SQL, Python and explanations. Each function also takes the options of ``load``."""

from typing import TYPE_CHECKING, Any

from treeviz.errors import OptionError, checking_options, listed
from treeviz.memory import collector_paused
from treeviz.model import Model
from treeviz.model.ensemble import Member, member
from treeviz.sources.loading import load

if TYPE_CHECKING:
    from treeviz.outputs.exports.explanation import Explanation
    from treeviz.outputs.exports.rules import Rules


@checking_options(load)
def rules(source: Any, *, tree: Member = None, exact: bool = False, **loading: Any) -> "Rules":
    """One rule for each leaf, as a table that sorts, filters and converts.

    ``tree`` picks a member of an ensemble. ``exact`` prints every digit of each threshold and
    every route for missing values; ``Rule.matches`` is exact either way.
    """
    from treeviz.outputs.exports.rules import rules_of

    model = load(source, **loading)
    with collector_paused():
        return rules_of(model, exact=exact, tree=tree)


@checking_options(load)
def to_sql(
    source: Any,
    dialect: str = "sqlite",
    *,
    select: str = "prediction",
    label: Any = None,
    target: int | str | None = None,
    tree: Member = None,
    **loading: Any,
) -> str:
    """One expression, to go after SELECT. It is NULL where a tree has no branch for a row.

    ``dialect`` is sqlite, duckdb, postgresql, mysql, spark or bigquery. ``select`` is prediction,
    name (the class as ``class_names`` shows it), probability (of the class ``label``), leaf or
    anomaly (an isolation forest's score). ``target`` picks one of several outputs, and ``tree``
    a member of an ensemble.
    """
    from treeviz.outputs.exports import sql

    model = whole_or_member(load(source, **loading), tree)
    if target is None and select != "leaf" and len(model.targets) > 1:
        raise OptionError(
            f"The model has {len(model.targets)} targets, and one expression gives one. "
            f"Choose target from 0 to {len(model.targets) - 1}."
        )
    return sql.to_sql(model, dialect, select, label, target_position(model, target))


@checking_options(load)
def to_python(source: Any, *, tree: Member = None, **loading: Any) -> str:
    """The source of a module that defines ``predict(row)`` and needs only the standard library."""
    from treeviz.outputs.exports import python

    return python.to_python(whole_or_member(load(source, **loading), tree))


@checking_options(load)
def explain(
    source: Any, row: Any, *, target: int | str | None = None, tree: Member = None, **loading: Any
) -> "Explanation":
    """The prediction for one row, the reasons, each feature's part, and what would change it.

    ``target`` picks the output that is explained, and ``tree`` a member of an ensemble.
    """
    from treeviz.outputs.exports.explanation import explanation_of

    model = whole_or_member(load(source, **loading), tree)
    return explanation_of(model, row, target_position(model, target))


def whole_or_member(model: Model, tree: Member) -> Model:
    return model if tree is None else member(model, tree)


def target_position(model: Model, target: int | str | None) -> int:
    names = [own.name or str(at) for at, own in enumerate(model.targets)]
    for at, name in enumerate(names):
        if target is None or str(target) in (name, str(at)):
            return at
    raise OptionError(f"The model has no target {target!r}. Choose from {listed(names)}.")
