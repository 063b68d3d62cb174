"""scikit-learn's fitted estimators."""

from treeviz.sources.scikit.trees import read_tree as read

__all__ = ["read"]
