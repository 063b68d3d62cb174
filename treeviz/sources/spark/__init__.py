"""Spark MLlib's trees, forests and boosted trees, alone or in a PipelineModel."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import About, Combining, Ensemble, Feature, Model, Schema, Shape, Target, Tree
from treeviz.model.labels import Label
from treeviz.model.notes import Note
from treeviz.model.splits import REFUSE, CategorySplit, NumericSplit, Split, Splits
from treeviz.sources.spark.columns import NAN, Slot, input_vector, numbered, traced

KIND = re.compile(r"(DecisionTree|RandomForest|GBT)(Classification|Regression)Model")
TYPES = {str: "string", float: "double"}
CATEGORICAL = re.compile(r'"featureIndex":(\d+),[^{}]*"numCategories":(\d+)')


def read(source: Any) -> Model:
    *stages, model = _stages(source)
    name = type(model).__name__
    is_tree, is_boosted = name.startswith("DecisionTree"), name.startswith("GBT")
    texts = _fetch(model, is_tree)
    columns = traced(stages, model.getFeaturesCol(), model.numFeatures)
    slots = _with_codes(columns[model.getFeaturesCol()], texts)
    schema, features = _schema(slots)
    target = _target(model, columns.get(model.getLabelCol(), [Slot(model.getLabelCol())])[0])
    is_drawn = name.startswith("RandomForest") and model.getBootstrap()
    has_weights = model.isDefined("weightCol") and model.getWeightCol()
    about = About(
        name,
        leaves="margin" if is_boosted else "prediction",
        impurity=model.getImpurity(),
        weight="draws" if is_drawn and not has_weights else "weight",
        notes=tuple({Note("derived_features", (s.made_by,)): 0 for s in slots if s.made_by}),
    )

    def convert(at: int) -> Tree:
        nodes = json.loads(texts[at])
        splits = Splits.of([_split(node["split"], slots, features) for node in nodes])
        return _tree(nodes, splits, schema, Target() if is_boosted else target, about, is_drawn)

    is_set = target.classes is not None and model.isDefined("thresholds")
    thresholds = np.array(model.getThresholds()) if is_set else None
    if not is_tree:
        rule = _boosting(model, thresholds) if is_boosted else _averaging(model, target, thresholds)
        return Ensemble(schema, (target,), rule, convert, name)
    tree = convert(0)
    if thresholds is None:
        return tree
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = np.nan_to_num(tree.value / thresholds, nan=-1)
    return replace(tree, chosen=scaled.argmax(axis=1, keepdims=True))


def answers(source: Any, table: Any, model: Model) -> dict[str, Any]:
    """What Spark makes of the probe rows, in one job."""
    from pyspark.ml.linalg import Vectors
    from pyspark.sql import SparkSession

    *stages, last = _stages(source)
    if hasattr(table, "columns") and model.schema[0].key:
        names = list(table.columns)
        cells = table.astype(object).where(table.notna(), None).to_numpy().T.tolist()
        casts = [str if any(isinstance(cell, str) for cell in own) else float for own in cells]
        rows: list[Any] = [
            [cell if cell is None else cast(cell) for cell, cast in zip(row, casts, strict=True)]
            for row in zip(*cells, strict=True)
        ]
        layout: Any = ", ".join(f"c{at} {TYPES[cast]}" for at, cast in enumerate(casts))
    else:
        layout = names = [input_vector(stages, last.getFeaturesCol())]
        rows = [[Vectors.dense(row)] for row in np.asarray(table, np.float64)]
    session: Any = SparkSession.getActiveSession()
    result = source.transform(session.createDataFrame(rows, layout).toDF(*names)).collect()
    predicted = [row[last.getPredictionCol()] for row in result]
    if (classes := model.targets[0].classes) is None:
        return {"predict": predicted}
    shares = [row[last.getProbabilityCol()].toArray() for row in result]
    return {"predict": [classes[int(code)] for code in predicted], "predict_proba": shares}


def _stages(source: Any) -> list[Any]:
    """The fitted stages up to the last tree model, with searches and nested pipelines opened."""
    stages, waiting = [], [source]
    while waiting:
        stage = waiting.pop()
        if hasattr(stage, "bestModel"):
            waiting.append(stage.bestModel)
        elif isinstance(getattr(stage, "stages", None), list):
            waiting += reversed(stage.stages)
        else:
            stages.append(stage)
    while stages and not (KIND.fullmatch(type(stages[-1]).__name__) and hasattr(stages[-1], "uid")):
        stages.pop()
    if not stages:
        raise ModelError(
            f"This {type(source).__name__} holds no fitted tree model of pyspark.ml. Pass what "
            "fit returns for a decision tree, a random forest, a GBT, or a Pipeline with one."
        )
    return stages


def _fetch(model: Any, is_tree: bool) -> list[str]:
    """Each tree's nodes in preorder, as JSON. The JVM writes it, in a few calls for a tree."""
    from pyspark import SparkContext

    jvm: Any = SparkContext._jvm
    if jvm is None or not hasattr(model._java_obj, "getClass"):
        raise ModelError(
            f"This {type(model).__name__} lives on a Spark Connect server, which does not give "
            "out its nodes. Save it, and load it in a classic Spark session."
        )
    jackson = jvm.com.fasterxml.jackson
    writer, annotation = jackson.databind.ObjectMapper(), jackson.annotation
    visibility = getattr(annotation, "JsonAutoDetect$Visibility")
    writer.setVisibility(annotation.PropertyAccessor.ALL, visibility.NONE)
    writer.setVisibility(annotation.PropertyAccessor.FIELD, visibility.ANY)
    records = getattr(jvm.org.apache.spark.ml.tree, "DecisionTreeModelReadWrite$NodeData$")
    build = getattr(records, "MODULE$").build
    as_list = jvm.scala.collection.JavaConverters.seqAsJavaList  # in Scala 2.12 and 2.13 alike
    trees = [model._java_obj] if is_tree else model._java_obj.trees()
    return [writer.writeValueAsString(as_list(build(tree.rootNode(), 0)._1())) for tree in trees]


def _with_codes(slots: list[Slot], texts: list[str]) -> list[Slot]:
    """A column that was indexed outside the pipeline is known only by its codes."""
    slots = list(slots)
    for at, size in {found for text in texts for found in CATEGORICAL.findall(text)}:
        if (slot := slots[int(at)]).categories is None:
            coded = numbered(slot.column, range(int(size)), NAN)
            slots[int(at)] = coded._replace(missing=slot.missing, made_by=slot.made_by)
    return slots


def _schema(slots: list[Slot]) -> tuple[Schema, list[int]]:
    """The features, and each slot's feature. One-hot slots share one."""
    position = {column: at for at, column in enumerate(dict.fromkeys(s.column for s in slots))}
    index = {key: at for at, key in enumerate(dict.fromkeys(slot[:2] for slot in slots))}
    features = tuple(
        Feature(f"x{column}", None, column, categories)
        if isinstance(column, int)
        else Feature(column, column, position[column], categories)
        for column, categories in index
    )
    maker = next((slot.made_by for slot in slots if slot.made_by), None)
    refusal = maker and (
        f"Rows cannot be followed through the pipeline's {maker}. "
        "Transform them first, and load the tree stage alone."
    )
    return Schema(features, len(position), refusal=refusal), [index[slot[:2]] for slot in slots]


def _target(model: Any, label: Slot) -> Target:
    if not hasattr(model, "numClasses"):
        return Target(model.getLabelCol())
    known: list[Label] = list(label.categories or range(model.numClasses))
    return Target(str(label.column), (*known, "__unknown")[: model.numClasses])


def _split(split: dict[str, Any], slots: list[Slot], features: list[int]) -> Split | None:
    at, size = split["featureIndex"], split["numCategories"]
    if at < 0:
        return None
    slot, listed = slots[at], list(map(float, split["leftCategoriesOrThreshold"]))
    left = set(listed)

    def branch(value: float | None) -> int:
        if value is None:
            return REFUSE
        if size < 0:
            return int(not value <= listed[0])
        # Spark tests for the smaller side, so anything else joins the larger.
        return int(value not in left if value in range(size) else len(left) <= size // 2)

    if slot.categories is None:
        return NumericSplit(features[at], listed[0], missing=branch(slot.missing))
    sides = list(map(branch, slot.values))
    groups = tuple(tuple(c for c, side in enumerate(sides) if side == own) for own in (0, 1))
    return CategorySplit(features[at], groups, branch(slot.missing), branch(slot.unseen))


def _tree(
    nodes: list[Any], splits: Splits, schema: Schema, target: Target, about: About, is_drawn: bool
) -> Tree:
    def column(key: str) -> Any:
        return np.array([node[key] for node in nodes], np.float64)

    shape, _ = Shape.of_binary(column("leftChild").astype(int), column("rightChild").astype(int))
    totals, rows = column("impurityStats"), column("rawCount")
    weight = totals[:, 0] if target.classes is None else totals.sum(axis=1)
    return Tree(
        schema,
        (target,),
        shape,
        splits,
        column("prediction")[:, None] if target.classes is None else totals / weight[:, None],
        ids=np.argsort(np.argsort(~shape.is_leaf, kind="stable")),  # Spark numbers only leaves
        rows=None if is_drawn else rows,  # it counts a row as often as it was drawn
        weight=weight if is_drawn or not np.array_equal(rows, weight) else None,
        impurity=column("impurity"),
        gain=np.where(shape.is_leaf, np.nan, column("gain")),
        about=about,
    )


def _boosting(model: Any, thresholds: Any) -> Combining:
    weights = tuple(map(float, model.treeWeights))
    rule = Combining("sum", (0.0,), weights, (0,) * len(weights), tuple(range(len(weights))))
    if not hasattr(model, "numClasses"):
        return rule
    with np.errstate(divide="ignore"):
        threshold = 0.0 if thresholds is None else np.log(thresholds[1] / thresholds[0]) / 2
    return replace(rule, link="sigmoid", scale=2.0, threshold=float(threshold))


def _averaging(model: Any, target: Target, thresholds: Any) -> Combining:
    n_trees = model.getNumTrees
    rule = Combining("sum", (0.0,) * target.width, (1.0,) * n_trees)
    # Spark picks the class before it divides, which settles some near ties the other way.
    rule = replace(rule, scale=1 / n_trees) if target.classes else replace(rule, divisor=n_trees)
    if thresholds is not None and len(set(thresholds)) > 1:
        refusal = "treeviz cannot apply a forest's thresholds. Clear them, or predict with Spark."
        return replace(rule, refusal=refusal)
    return rule
