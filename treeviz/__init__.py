"""Exact, readable and fast pictures and exports of decision trees."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so a command pays only for what it runs.
_HOMES = {
    "errors": ["TreevizError", "ModelError", "DataError", "OptionError", "OutputError"],
    "model": ["Tree", "Ensemble"],
    "sources.loading": ["load"],
    "sources.handwritten": ["from_nodes"],
    "builder.estimators": ["TreeClassifier", "TreeRegressor"],
    "builder.textbook": ["entropy", "gini", "gain", "gain_ratio"],
    "api.pictures": ["draw", "plot_tree", "Picture"],
    "api.plots": [
        "plot_boundary", "plot_steps", "plot_surface", "plot_importance", "plot_leaf_sizes",
        "plot_leaf_quality", "plot_pruning_path",
    ],
    "api.exports": ["rules", "explain", "to_sql", "to_python"],
    "api.reports": ["report"],
}  # fmt: skip
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'treeviz' has no attribute {name!r}")
    return getattr(import_module(f"treeviz.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
