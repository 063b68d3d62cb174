"""The tree model: splits, routing, ensembles and the file format."""

from treeviz.model.combining import Combining
from treeviz.model.ensemble import Ensemble, Model
from treeviz.model.schema import Feature, Schema, Target
from treeviz.model.shape import Shape
from treeviz.model.splits import (
    REFUSE,
    STOP,
    CategorySplit,
    NumericSplit,
    OpaqueSplit,
    Split,
    Splits,
)
from treeviz.model.tree import About, Tree
from treeviz.model.verdict import InexactError

__all__ = [
    "REFUSE",
    "STOP",
    "About",
    "CategorySplit",
    "Combining",
    "Ensemble",
    "Feature",
    "InexactError",
    "Model",
    "NumericSplit",
    "OpaqueSplit",
    "Schema",
    "Shape",
    "Split",
    "Splits",
    "Target",
    "Tree",
]
