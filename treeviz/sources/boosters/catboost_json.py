"""CatBoost's models in the layout of its JSON export."""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from treeviz.errors import listed
from treeviz.model import Combining, Ensemble, Feature, Schema, Shape
from treeviz.model.arrays import Bools, Ints
from treeviz.model.conditions import exact_cut
from treeviz.model.labels import Label
from treeviz.model.notes import Note
from treeviz.model.splits import CategorySplit, NumericSplit, OpaqueSplit, Split, Splits
from treeviz.model.supplier import Supplier
from treeviz.sources.boosters import common
from treeviz.sources.boosters.common import MemberNodes, Wrapper, require

Document = dict[str, Any]

LINKS = {
    "sigmoid": "Logloss CrossEntropy Focal MultiClassOneVsAll MultiLogloss MultiCrossEntropy",
    "softmax": "MultiClass",
    "exp": "Poisson Tweedie",
}
LABEL_TYPES: dict[str, Callable[[Any], Label]] = {
    "Integer": int,
    "Float": float,
    "Boolean": lambda name: str(name).lower() in ("true", "1"),
}
CHILDREN = common.under("left", "right")
KINDS = "float_features", "categorical_features", "text_features", "embedding_features"
LARGEST = float(np.finfo(np.float32).max)
# The borders that set missing values apart, and the numbers that go with them at every split.
BEYOND = {
    -LARGEST: (-sys.float_info.max, exact_cut(-LARGEST, False, True).item()),
    LARGEST: (math.nextafter(exact_cut(LARGEST, False, True).item(), math.inf), math.inf),
}
NAMING = "save_model('model.json', format='json', pool=Pool(X, cat_features=…))"
TABLED = (
    "CatBoost works it out from tables of its training rows. Pass the live model, or "
    "fit with one_hot_max_size at least the number of categories."
)
LIVE_ONLY = (
    "Only the live CatBoost model can work out its tests of {}. Pass that to draw, predict or "
    "explain. To export, fit with one_hot_max_size at least the number of categories, and use {}."
)
UNCERTAINTY = (
    "treeviz cannot reproduce the variance of CatBoost's RMSEWithUncertainty. "
    "Draw its trees, and predict with CatBoost."
)


def read_document(document: Document) -> Ensemble:
    trees = document.get("oblivious_trees") or document.get("trees") or []
    nodes = common.preorder(trees[0] if trees else {"value": 0}, CHILDREN)
    first = next(node for node, _ in nodes if "left" not in node)
    n_leaves = 2 ** len(first.get("splits") or ())
    width = np.size(first.get("leaf_values", first.get("value"))) // n_leaves
    return read(document, width, len(trees), trees.__getitem__)


def read(
    document: Document,
    width: int,
    n_trees: int,
    tree_at: Callable[[int], Document],
    wrapper: Wrapper | None = None,
    supplier: Supplier | None = None,
) -> Ensemble:
    require(common.bounded(width, "outputs"), "it has no outputs")
    info = document.get("model_info", {})
    stated = _parsed(info.get("loss_function") or _parsed(info.get("params")).get("loss_function"))
    loss = stated.get("type", "")
    link = common.link_of(loss, LINKS) or "identity"
    # Under the user's own loss, only a live classifier shows that the scores are of classes.
    own = wrapper.classes if wrapper and loss.startswith("PythonUserDefined") else None
    if own:
        link = "sigmoid" if width == 1 else "softmax"
    scale, bias = document.get("scale_and_bias", (1, 0))
    probability = float(info.get("binclass_probability_threshold", 0.5))
    rule = Combining(
        "sum",
        tuple(np.broadcast_to(np.asarray(bias or 0, np.float64), width).tolist()),
        (float(scale),) * n_trees,
        columns=(0,) * n_trees if width == 1 else None,
        rounds=tuple(range(n_trees)),
        link=link,
        threshold=float(np.log(probability) - np.log1p(-probability)),
        refusal=UNCERTAINTY if loss == "RMSEWithUncertainty" else None,
    )
    classes = own or (_classes(info, width) if link in ("sigmoid", "softmax") else None)
    targets = common.targets_of(width, classes, loss in ("MultiLogloss", "MultiCrossEntropy"))
    questions = Questions(document["features_info"])
    if supplier:
        questions.leave_to(supplier)

    def nodes_of(at: int) -> MemberNodes:
        tree = tree_at(at)
        nodes = (_oblivious if "leaf_values" in tree else _nested)(tree, questions, width)
        others = nodes.splits.others.values()
        unnamed = any(isinstance(s, OpaqueSplit) and NAMING in s.refusal for s in others)
        asked = (questions.schema[s.feature] for s in others if isinstance(s, CategorySplit))
        unnamed = unnamed or any(each.statistic == "hashed" for each in asked)
        return nodes._replace(notes=(Note("category_hashes"),) * unnamed)

    source = wrapper.name if wrapper else "CatBoost model"
    return common.ensemble(source, questions.schema, targets, rule, nodes_of)


def _parsed(entry: Any) -> Document:
    """The binary form, and older exports, hold these as JSON text."""
    return json.loads(entry) if isinstance(entry, str) else entry or {}


def _classes(info: Document, width: int) -> list[Label]:
    stated = _parsed(info.get("class_params") or info.get("multiclass_params"))
    numbers = list(map(int, stated.get("class_to_label") or range(max(width, 2))))
    if not stated.get("class_names"):
        return list(numbers)
    typed = LABEL_TYPES.get(stated.get("class_label_type", ""), str)
    return [typed(stated["class_names"][number]) for number in numbers]


class Questions:
    """Every yes-or-no test in a model, which its trees refer to by number. Yes goes right."""

    def __init__(self, info: Document) -> None:
        self._floats, self._categoricals = (info.get(kind) or [] for kind in KINDS[:2])
        hashes = info.get("cat_features_hash", ())
        self._names = {entry["hash"] % 2**32: str(entry["value"]) for entry in hashes}
        self.schema = self._schema([each for kind in KINDS for each in info.get(kind) or ()])
        kinds = (
            (self._border, "borders", self._floats),
            (self._estimate, "borders", info.get("estimated_features", ())),
            (self._one_hot, "values", self._categoricals),
            (self._statistic, "borders", info.get("ctrs", ())),
        )
        self._tests = [
            (make, owner, value)
            for make, key, owners in kinds
            for owner in owners
            for value in owner.get(key) or ()
        ]
        self._scored = [each["flat_feature_index"] for k in KINDS[2:] for each in info.get(k) or ()]
        self._supplied: dict[int, Split] = {}

    def leave_to(self, supplier: Supplier) -> None:
        """Each test that treeviz cannot work out becomes a feature, which holds its answer."""
        features = list(self.schema.features)
        for number, (make, owner, value) in enumerate(self._tests):
            if make != self._border and isinstance(split := make(owner, value), OpaqueSplit):
                parts = self._parts(owner) if "elements" in owner else self._scored
                parts = [split.subject] if split.subject >= 0 else parts
                name, kind = " × ".join(features[at].name for at in parts), split.wording
                own = features[parts[0]] if len(parts) == 1 else Feature(name)
                own = replace(
                    own, categories=split.answers, statistic=kind.kind if kind else "hashed"
                )
                self._supplied[number] = CategorySplit(len(features), ((0,), (1,)))
                features.append(replace(own, supplied=number, made_from=tuple(parts)))
        if self._supplied:
            read = sorted({at for each in features for at in each.made_from})
            refusal = LIVE_ONLY.format(listed(features[at].name for at in read), NAMING)
            changes: Document = {"refusal": refusal, "supplier": supplier}
            self.schema = replace(self.schema, features=tuple(features), **changes)

    def __getitem__(self, split: Document) -> Split:
        number = split["split_index"]
        require(0 <= number < len(self._tests), "a split asks a question that it lacks")
        make, owner, value = self._tests[number]
        return self._supplied.get(number) or make(owner, value)

    def _schema(self, features: list[Document]) -> Schema:
        names = {each["flat_feature_index"]: each.get("feature_id") for each in features}
        require(min(names, default=0) >= 0, "a feature has no column")
        schema = Schema.of_columns(common.bounded(max(names, default=-1) + 1, "columns"))
        changes: dict[int, Document] = {
            at: {"name": str(name), "key": str(name)} if name and name != str(at) else {}
            for at, name in names.items()
        }
        for each in self._floats:
            own, apart = changes[each["flat_feature_index"]], _apart(each)
            own["has_missing"] = bool(each.get("has_nans"))
            if apart in np.asarray(each.get("borders") or (), np.float32):
                own["also_missing"] = BEYOND[apart]
        for each in self._categoricals:
            known = (self._names.get(value % 2**32) for value in each.get("values") or ())
            categories = tuple(sorted(name for name in known if name is not None))
            changes[each["flat_feature_index"]]["categories"] = categories
        return schema.updated(changes)

    def _name(self, feature: Document) -> str:
        return self.schema[feature["flat_feature_index"]].name

    def _border(self, feature: Document, border: float) -> Split:
        column, apart = feature["flat_feature_index"], _apart(feature)
        if (border := float(np.float32(border))) == apart:
            return NumericSplit(column, apart * math.inf, missing=int(apart > 0))
        return NumericSplit(column, border, float32=True, missing=int(apart > 0))

    def _one_hot(self, feature: Document, value: int) -> Split:
        column, name = feature["flat_feature_index"], self._names.get(value % 2**32)
        if name is None:
            mark = f"#{value % 2**32:08x}"
            refusal = f"CatBoost kept only a hash of its category. For the name, use {NAMING}."
            return OpaqueSplit(self._name(feature), (f"≠ {mark}", mark), refusal, column)
        return CategorySplit(column, ((), (int(self.schema[column].codes[name]),)), unseen=0)

    def _parts(self, statistic: Document) -> list[int]:
        owners = (
            self._floats[element["float_feature_index"]]
            if "float_feature_index" in element
            else self._categoricals[element["cat_feature_index"]]
            for element in statistic["elements"]
        )
        return list(dict.fromkeys(each["flat_feature_index"] for each in owners))

    def _statistic(self, statistic: Document, border: float) -> Split:
        names = (self.schema[at].name for at in self._parts(statistic))
        counts = statistic["ctr_type"] in ("Counter", "FeatureFreq")
        wording = Note("frequency" if counts else "target_statistic", (" × ".join(names),))
        question = f"{wording.kind.replace('_', ' ')} of {wording.values[0]}"
        return _opaque(question, wording, border / statistic["scale"] - statistic["shift"], TABLED)

    def _estimate(self, feature: Document, border: float) -> Split:
        refusal = "CatBoost works it out with a model of its own. Pass the live model."
        return _opaque("score of a text or an embedding", Note("text_score"), border, refusal)


def _apart(feature: Document) -> float:
    """The end of the number line at which a column's missing values lie."""
    return LARGEST if feature.get("nan_value_treatment") == "AsTrue" else -LARGEST


def _opaque(question: str, wording: Note, border: float, refusal: str) -> OpaqueSplit:
    return OpaqueSplit(question, (f"≤ {border:.4g}", f"> {border:.4g}"), refusal, wording=wording)


@cache
def _full_shape(depth: int) -> tuple[Shape, Ints]:
    """A full tree, and its nodes' ids: the leaves from left to right, then the rest."""
    n_inner = 2**depth - 1
    left = np.append(2 * np.arange(n_inner) + 1, np.full(n_inner + 1, -1))
    shape, order = Shape.of_binary(left, left + 1)
    return shape, (order - n_inner) % len(order)


def _oblivious(tree: Document, questions: Questions, width: int) -> MemberNodes:
    """Every node of a level asks the same. With the last split on top, leaves come in order."""
    levels = [questions[split] for split in reversed(tree["splits"] or ())]
    require(len(tree["leaf_values"]) == width * 2 ** len(levels), "its leaves are miscounted")
    shape, ids = _full_shape(len(levels))
    splits = Splits.of([*levels, None]).take(shape.level)
    return _filled(shape, splits, ids, tree["leaf_values"], tree.get("leaf_weights"), width)


def _nested(root: Document, questions: Questions, width: int) -> MemberNodes:
    shape, nodes = common.flattened(root, CHILDREN)
    splits = Splits.of([questions[node["split"]] if "left" in node else None for node in nodes])
    leaves = [node for node in nodes if "left" not in node]
    values, weights = [leaf["value"] for leaf in leaves], common.gathered(leaves, "weight")
    return _filled(shape, splits, _nested_ids(shape), values, weights, width)


def _nested_ids(shape: Shape) -> Ints:
    """CatBoost numbers a leaf as soon as it meets the leaf's parent."""
    return np.argsort(np.lexsort((shape.parent, ~shape.is_leaf)))


def sides_of_leaves(tree: Document) -> Bools:
    """By each leaf's number, whether it lies to the right of the root."""
    if "leaf_values" in tree:
        return np.repeat([False, True], 2 ** (len(tree["splits"]) - 1))
    shape = common.flattened(tree, CHILDREN)[0]
    return np.asarray(np.argsort(_nested_ids(shape)) >= shape.end[1])


def _filled(
    shape: Shape, splits: Splits, ids: Ints, values: Any, weights: Any, width: int
) -> MemberNodes:
    value, weight = np.zeros((len(shape), width)), np.zeros(len(shape))
    value[shape.is_leaf] = np.asarray(values, np.float64).reshape(-1, width)
    weight[shape.is_leaf] = weights if weights is not None and len(weights) else np.nan
    return MemberNodes(shape, splits, value, ids, {"weight": shape.totals(weight)})
