"""The tree model: splits, routing, ensembles and the file format."""

from treeviz.model.combining import Combining as Combining
from treeviz.model.ensemble import Ensemble as Ensemble
from treeviz.model.ensemble import Model as Model
from treeviz.model.nodes import About as About
from treeviz.model.schema import Feature as Feature
from treeviz.model.schema import Schema as Schema
from treeviz.model.schema import Target as Target
from treeviz.model.shape import Shape as Shape
from treeviz.model.splits import REFUSE as REFUSE
from treeviz.model.splits import STOP as STOP
from treeviz.model.splits import CategorySplit as CategorySplit
from treeviz.model.splits import NumericSplit as NumericSplit
from treeviz.model.splits import OpaqueSplit as OpaqueSplit
from treeviz.model.splits import Split as Split
from treeviz.model.splits import Splits as Splits
from treeviz.model.tree import Tree as Tree
from treeviz.model.verdict import InexactError as InexactError
