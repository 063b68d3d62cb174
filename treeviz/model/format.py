"""Reading treeviz's own file format, which docs/file-format.md describes."""

from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.model.arrays import Array
from treeviz.model.codec import codec_of, damaged, expect, expect_fields
from treeviz.model.combining import LINKS, Combining
from treeviz.model.ensemble import Ensemble, Model
from treeviz.model.finishing import Cutoff
from treeviz.model.migration import migrated
from treeviz.model.nodes import STATISTICS, About
from treeviz.model.notes import Note
from treeviz.model.schema import Schema
from treeviz.model.shape import Shape
from treeviz.model.splits import Splits, StandIn, VariantCuts
from treeviz.model.survival import SurvivalCurve
from treeviz.model.tree import Tree
from treeviz.model.verdict import CAUSES, TRUSTED, Verdict
from treeviz.model.writing import OTHER_SPLITS, SPLIT_COLUMNS, VERSION, Targets, splits_codec

TREE_NEEDS = {"parent", "feature", "threshold"}
TREE_FIELDS = {*TREE_NEEDS, *SPLIT_COLUMNS, *OTHER_SPLITS, *STATISTICS}
TREE_FIELDS |= {"about", "targets", "value", "ids", "chosen", "variants", "survival", "stand_ins"}


def is_document(parsed: Any) -> bool:
    tag = parsed.get("format") if isinstance(parsed, dict) else None
    return type(tag) is str and tag == "treeviz"


def from_document(parsed: Any) -> Model:
    """The model in a parsed file. An ensemble's members are read when first asked for."""
    expect(parsed, "the document", is_document(parsed), "a treeviz model")
    version = codec_of(int).read(parsed.get("version"), "version")
    if expect(version, "version", version > 0, "a positive number") > VERSION:
        raise ModelError(
            f"The file is in version {version} of treeviz's format, and this treeviz reads up to "
            f"version {VERSION}. Upgrade treeviz."
        )
    parsed = migrated(parsed)
    fields = {"format", "version", "schema", "targets"}
    fields |= {"source", "combining", "trees"} if "trees" in parsed else {"tree"}
    expect_fields(parsed, "the document", fields, fields | {"fault"})
    schema = codec_of(Schema).read(parsed["schema"], "schema")
    targets = codec_of(Targets).read(parsed["targets"], "targets")
    _check_names(schema, targets)
    verdict = TRUSTED
    if "fault" in parsed:
        fault = codec_of(Note).read(parsed["fault"], "fault")
        is_known = fault.kind in CAUSES and len(fault.values) == 2
        verdict = Verdict(expect(fault, "fault", is_known, "a known fault"))
    if "trees" in parsed:
        return _read_ensemble(parsed, schema, targets).relabelled(verdict=verdict)
    return _read_tree(parsed["tree"], "tree", schema, targets).relabelled(verdict=verdict)


def _check_names(schema: Schema, targets: Targets) -> None:
    width = np.inf if schema.n_columns is None else schema.n_columns
    for at, feature in enumerate(schema.features):
        if feature.column is not None and not 0 <= feature.column < width:
            damaged(f"schema.features[{at}].column", "is not a column of the data")
        if feature.clock and not feature.clock.is_valid:
            damaged(f"schema.features[{at}].clock", "has no type of dates or durations")
    named = [at for own in schema.variants for at in (*own.float32, *(gap[0] for gap in own.gaps))]
    if len(schema.fitted) > len(schema.variants) or not all(0 <= f < len(schema) for f in named):
        damaged("schema.variants", "does not fit the features")
    if len({target.classes is None for target in targets}) != 1:
        damaged("targets", "is empty, or mixes classes and numbers")
    for at, target in enumerate(targets):
        if not target.width or len(target.class_names) != len(target.classes or ()):
            damaged(f"targets[{at}]", "has no classes, or not one name for each")


def _read_ensemble(parsed: dict[str, Any], schema: Schema, targets: Targets) -> Ensemble:
    rule: Combining = codec_of(Combining).read(parsed["combining"], "combining")
    trees = parsed["trees"]
    expect(trees, "trees", isinstance(trees, list) and bool(trees), "a list of trees")
    for name in "weights", "columns", "rounds":
        if getattr(rule, name) is not None and len(getattr(rule, name)) != len(trees):
            damaged(f"combining.{name}", "does not have one entry for each tree")
    expect(rule.link, "combining.link", rule.link in LINKS, "a known link")
    expect(rule.divisor, "combining.divisor", rule.divisor > 0, "a positive number")
    widths = {sum(target.width for target in targets)}
    widths |= {len(targets)} if all(target.width == 2 for target in targets) else set()
    if len(rule.base) not in widths:
        damaged("combining.base", "does not have one entry for each class or output")
    if not all(0 <= column < len(rule.base) for column in rule.columns or ()):
        damaged("combining.columns", "names a column that the raw score lacks")
    _check_further_steps(rule, targets)

    def convert(at: int) -> Tree:
        tree = _read_tree(trees[at], f"trees[{at}]", schema, targets)
        end = (rule.columns[at] if rule.columns else 0) + tree.value.shape[1]
        if (
            (end > len(rule.base) and not rule.refusal)
            or (tree.is_classifier and tree.targets is not targets)
            or (rule.method == "vote" and not tree.is_classifier)
            or (rule.method == "median" and (tree.is_classifier or len(rule.base) > 1))
        ):
            damaged(f"trees[{at}]", "does not predict what the ensemble combines")
        return tree

    return Ensemble(schema, targets, rule, convert, codec_of(str).read(parsed["source"], "source"))


def _check_further_steps(rule: Combining, targets: Targets) -> None:
    width = targets[0].width if len(targets) == 1 else 0
    curves = [*rule.inverse, *(own for fold in rule.folds for own in fold.calibration.curves)]
    if not all(step.is_valid for curve in curves for step in curve):
        damaged("combining", "has a step of an unknown kind, or with the wrong numbers")
    if rule.inverse and (targets[0].classes or len(rule.inverse) != len(targets)):
        damaged("combining.inverse", "does not have one entry for each numeric output")
    if rule.folds and sum(fold.size for fold in rule.folds) != len(rule.weights):
        damaged("combining.folds", "does not hold each tree once")
    for size, base, calibration, _, divisor in rule.folds:
        fits = len(base) == len(rule.base) and len(calibration.curves) == width - (width == 2)
        if not fits or min(size, divisor, width - 1) < 1:
            damaged("combining.folds", "does not fit the classes and the raw score")
    _check_cutoff(rule.cutoff, "combining.cutoff", targets)
    if rule.cutoff and rule.cutoff.score is not None and rule.folds:
        damaged("combining.cutoff", "is on a score, which a calibrated model lacks")


def _check_cutoff(cutoff: Cutoff | None, place: str, targets: Targets) -> None:
    if cutoff and ([own.width for own in targets] != [2] or cutoff.position not in (0, 1)):
        damaged(place, "does not name one of two classes")


def _read_tree(raw: Any, place: str, schema: Schema, targets: Targets) -> Tree:
    body = expect_fields(raw, place, TREE_NEEDS, TREE_FIELDS)
    if "targets" in body:
        targets = codec_of(Targets).read(body["targets"], f"{place}.targets")
        _check_names(Schema(()), targets)
    shape = Shape(_read_column(body["parent"], f"{place}.parent", int))

    def column(name: str, kind: type, *width: int) -> Any:
        if name not in body:
            return None
        return _read_column(body[name], f"{place}.{name}", kind, len(shape), *width)

    width = sum(target.width for target in targets)
    if "value" not in body and ("chosen" not in body or targets[0].classes is None):
        damaged(place, "lacks 'value'")
    unknown = np.broadcast_to(np.nan, (len(shape), width))
    splits = _read_splits(body, place, column("feature", int), len(schema.variants))
    value = column("value", float, width) if "value" in body else unknown
    ids = column("ids", int) if "ids" in body else np.arange(len(shape))
    known = {name: column(name, float) for name in STATISTICS}
    known["chosen"] = column("chosen", int, len(targets))
    about = codec_of(About).read(body.get("about", {}), f"{place}.about")
    _check_cutoff(about.cutoff, f"{place}.about.cutoff", targets)
    if "survival" in body:
        curves = codec_of(tuple[SurvivalCurve, ...]).read(body["survival"], f"{place}.survival")
        if about.leaves != "risk" or width > 1 or not all(curve.is_valid for curve in curves):
            damaged(f"{place}.survival", "does not hold falling curves beside one risk score")
        known["survival"] = np.array(curves, object)
    tree = Tree(schema, targets, shape, splits, value, ids, about=about, **known)
    if "value" in body and tree.is_classifier and (np.abs(tree.value) > 1e6).any():
        damaged(f"{place}.value", "has a number far too large to be a share")
    if tree.rows is not None and (tree.rows < 0).any():
        damaged(f"{place}.rows", "has a negative number of rows")
    return tree


def _read_splits(body: dict[str, Any], place: str, feature: Array, n_variants: int) -> Splits:
    others: dict[int, Any] = {}
    for name, kind in OTHER_SPLITS.items():
        others.update(splits_codec(kind).read(body.get(name, []), f"{place}.{name}"))
    if not all(0 <= node < len(feature) for node in others):
        damaged(place, "has a split on a node that it lacks")
    numeric = feature >= 0
    numeric[list(others)] = False
    columns: dict[str, Any] = {}
    for name, dtype in SPLIT_COLUMNS.items():
        if name in body:
            raw, at = body[name], f"{place}.{name}"
            columns[name] = np.zeros(len(feature), dtype)
            columns[name][numeric] = (
                _read_column(raw, at, dtype, int(numeric.sum()))
                if isinstance(raw, list)
                else codec_of(dtype).read(raw, at)
            )
    variants = codec_of(tuple[VariantCuts, ...]).read(body.get("variants", []), f"{place}.variants")
    if len(variants) != n_variants or not all(own.fits(numeric) for own in variants):
        damaged(f"{place}.variants", "does not fit the schema's variants and the numeric splits")
    pairs = splits_codec(tuple[StandIn, ...]).read(body.get("stand_ins", []), f"{place}.stand_ins")
    splits = Splits.of_columns(feature, **columns, others=others)
    return replace(splits, variants=variants, stand_ins=dict(pairs))


def _read_column(raw: Any, place: str, kind: type, *shape: int) -> Array:
    expect(raw, place, isinstance(raw, list), "a list")
    if shape and len(raw) != np.prod(shape):
        damaged(place, f"has {len(raw):,} entries, not {np.prod(shape):,}")
    plain: set[type] = {float, int, type(None)} if kind is float else {kind}
    if set(map(type, raw)) <= plain:
        try:
            return np.array(raw, kind).reshape(shape or -1)
        except OverflowError:
            pass  # the slow way names the entry
    read = codec_of(kind).read
    items = [read(item, f"{place}[{at}]") for at, item in enumerate(raw)]
    return np.array(items, kind).reshape(shape or -1)
