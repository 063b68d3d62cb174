"""Random trees in the shapes that KNIME, SPSS and gbm write, and for ONNX's newest operator."""

import itertools

import numpy as np
from onnx import TensorProto, helper, numpy_helper

CUTS = {"age": (25, 60), "income": (30, 60), "debt": (0.2, 0.8)}
LEVELS = {"home": ["own", "rent", "with family"], "region": ["north", "south", "east", "west"]}
CLASSES = ["low", "middle", "high"]
STRATEGIES = "none", "lastPrediction", "nullPrediction", "defaultChild"


def simple(field, operator, value=None):
    value = "" if value is None else f' value="{value}"'
    return f'<SimplePredicate field="{field}" operator="{operator}"{value}/>'


def compound(operator, *parts):
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'


def ways(random, field, n):
    """Predicates that share out a field's values, except perhaps for one category."""
    if field in LEVELS:
        levels = random.permutation(LEVELS[field])[: max(n, 3)]
        quoted = (" ".join(f'"{level}"' for level in own) for own in np.array_split(levels, n))
        start = f'<SimpleSetPredicate field="{field}" booleanOperator="isIn"><Array type="string">'
        return [f"{start}{own}</Array></SimpleSetPredicate>" for own in quoted]
    cuts = np.sort(random.uniform(*CUTS[field], n - 1)).round(2 if field == "debt" else 0)
    below, above = [("lessOrEqual", "greaterThan"), ("lessThan", "greaterOrEqual")][n % 2]
    lows = ["<True/>", *(simple(field, above, cut) for cut in cuts)]
    highs = [*(simple(field, below, cut) for cut in cuts), "<True/>"]
    return [compound("and", *pair) for pair in zip(lows, highs, strict=True)]


def predicates(random):
    first, *others = random.permutation([*CUTS, *LEVELS])
    kind = random.choice(["plain", "chaid", "cart", "gbm", "or missing", "list"])
    if kind == "list":
        return [ways(random, field, 2)[0] for field in (first, others[0])] + ["<True/>"]
    if kind == "cart":
        layers = [ways(random, field, 2)[:: random.choice([1, -1])] for field in (first, *others)]
        layers = layers[:3] + [["<False/>", "<True/>"]] * random.integers(2)
        return [compound("surrogate", *parts) for parts in zip(*layers, strict=True)]
    own = ways(random, first, random.integers(2, 4))
    if kind == "chaid":
        return [compound("surrogate", p, "<True/>" if p is own[1] else "<False/>") for p in own]
    if kind == "or missing":
        own[0] = compound("or", own[0], simple(first, "isMissing"))
    return [simple(first, "isMissing")] * (kind == "gbm") + own


def node(random, ids, predicate, depth, has_classes):
    """Its id, its class counts and its text."""
    own = next(ids)
    children = [node(random, ids, p, depth - 1, has_classes) for p in predicates(random) if depth]
    counts = sum(child[1] for child in children) if children else random.integers(1, 30, 3)
    score = CLASSES[counts.argmax()] if has_classes else round(random.normal(), 3)
    usual = f' defaultChild="{children[-1][0]}"' if children else ""
    text = f'<Node id="{own}" score="{score}" recordCount="{counts.sum()}"{usual}>{predicate}'
    for name, count in zip(CLASSES * has_classes, counts, strict=False):
        text += f'<ScoreDistribution value="{name}" recordCount="{count}"/>'
    return own, counts, text + "".join(child[2] for child in children) + "</Node>"


def pmml(seed, method=None):
    random = np.random.default_rng(seed)
    has_classes = seed % 3 > 0 if method is None else "Vote" in method
    fields, uses = "", '<MiningField name="y" usageType="predicted"/>'
    for name, values in (dict.fromkeys(CUTS, ()) | LEVELS | {"y": CLASSES * has_classes}).items():
        number = random.choice(["double", "float"]) if name != "y" else "double"
        kind = ("categorical", "string") if values else ("continuous", number)
        fields += f'<DataField name="{name}" optype="{kind[0]}" dataType="{kind[1]}">'
        fields += "".join(f'<Value value="{value}"/>' for value in values)
        fields += '<Value value="0" property="missing"/>' * (name == "debt" and seed % 5 == 0)
        fields += "</DataField>"
        treatment = f'invalidValueTreatment="{random.choice(["asIs", "asMissing"])}"'
        if name != "y" and random.random() < 0.15:
            treatment += f' missingValueReplacement="{(values or CUTS[name])[0]}"'
        uses += f'<MiningField name="{name}" {treatment}/>' * (name != "y")
    function = f'functionName="{"classification" if has_classes else "regression"}"'
    start = '<OutputField dataType="double" feature="probability"'
    outputs = "".join(f'{start} name="probability {name}" value="{name}"/>' for name in CLASSES)
    head = f"<MiningSchema>{uses}</MiningSchema>" + f"<Output>{outputs}</Output>" * has_classes
    plain = "".join(f'<MiningField name="{name}"/>' for name in (*CUTS, *LEVELS))

    def tree(head, strategy, last):
        rules = f'missingValueStrategy="{strategy}" noTrueChildStrategy="return{last}Prediction"'
        root = node(random, itertools.count(1), "<True/>", 2 if method else 3, has_classes)[2]
        return f"<TreeModel {function} {rules}>{head}{root}</TreeModel>"

    if method:
        model = f'<MiningModel {function}>{head}<Segmentation multipleModelMethod="{method}">'
        for _ in range(5):
            own = tree(f"<MiningSchema>{plain}</MiningSchema>", "defaultChild", "Last")
            model += f'<Segment weight="{random.random():.3f}"><True/>{own}</Segment>'
        model += "</Segmentation></MiningModel>"
    else:
        model = tree(head, STRATEGIES[seed % 4], ["Last", "Null"][seed // 4 % 2])
    start = '<PMML version="4.2" xmlns="http://www.dmg.org/PMML-4_2"><Header/>'
    return f"{start}<DataDictionary>{fields}</DataDictionary>{model}</PMML>".encode()


def tree_ensemble(seed):
    """Four full trees of seven splits, with every kind of test. No converter writes these yet."""
    random, n = np.random.default_rng(seed), 28
    kind, number = [(TensorProto.FLOAT, np.float32), (TensorProto.DOUBLE, np.float64)][seed % 2]
    modes = random.integers(0, 7, n)
    features = np.where(modes > 3, 0, random.integers(0, 3, n))
    cuts = [round(random.uniform(*[*CUTS.values()][at]), 2 * (at == 2)) for at in features]
    sets = [[*random.choice(50, 20, replace=False) + 18, np.nan] for mode in modes if mode == 6]
    tree, at = np.divmod(np.arange(n), 7)
    is_last = (at > 2).astype(int).tolist()
    true = np.where(is_last, 8 * tree + 2 * (at - 3), 7 * tree + 2 * at + 1)
    trees = helper.make_node(
        *("TreeEnsemble", ["X"], ["Y"]),
        domain="ai.onnx.ml",
        n_targets=1,
        aggregate_function=seed // 2 % 2,
        tree_roots=list(range(0, n, 7)),
        nodes_modes=numpy_helper.from_array(modes.astype(np.uint8)),
        nodes_featureids=features.tolist(),
        nodes_splits=numpy_helper.from_array(np.array(cuts, number)),
        nodes_missing_value_tracks_true=random.integers(0, 2, n).tolist(),
        nodes_truenodeids=true.tolist(),
        nodes_falsenodeids=(true + 1).tolist(),
        nodes_trueleafs=is_last,
        nodes_falseleafs=is_last,
        membership_values=numpy_helper.from_array(np.array(sets, number).ravel()),
        leaf_targetids=[0] * 32,
        leaf_weights=numpy_helper.from_array(random.normal(size=32).astype(number)),
    )
    ends = [[helper.make_tensor_value_info(v, kind, [None, k])] for v, k in (("X", 3), ("Y", 1))]
    versions = [helper.make_opsetid("ai.onnx.ml", 5), helper.make_opsetid("", 21)]
    graph = helper.make_graph([trees], "trees", *ends)
    return helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()
