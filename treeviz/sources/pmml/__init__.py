"""PMML's trees, and its ensembles of trees."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from treeviz.errors import ModelError, listed
from treeviz.model import About, Combining, Ensemble, Model, Schema, Target, Tree
from treeviz.model.notes import Note
from treeviz.model.shape import check_size
from treeviz.sources.decoding import decode
from treeviz.sources.pmml.fields import FieldTable, listed_in, typed
from treeviz.sources.pmml.segments import Uncombined, combining_of, rescaling
from treeviz.sources.pmml.trees import read_tree

DECLARED = rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w.-]+)"""
REMEDY = "Use a PMML evaluator."


def read(data: bytes, encoding: str | None = None) -> Model:
    root = _parsed(data, encoding)
    models = [own for own in root if "functionName" in own.attrib or own.tag.endswith("Model")]
    model = next((own for own in models if own.find(".//Node") is not None), None)
    if model is None or model.tag not in ("TreeModel", "MiningModel"):
        raise ModelError(
            f"This PMML file holds {listed(own.tag for own in models) or 'no model'}, and treeviz "
            "reads a TreeModel or a MiningModel of trees. Export a tree, a forest or a booster."
        )
    fields, trees = FieldTable(root, model), list(model.iter("TreeModel"))
    target, kind = _target(model, fields)
    source, refusal = model.get("algorithmName", model.tag).rpartition(".")[2], None
    rule = Combining("sum", (0.0,) * target.width, (1.0,) * len(trees))
    try:
        _check_plain(model, trees)
        factor, constant = rescaling(model)
        rule = rule if model is trees[0] else combining_of(model, target, kind)
    except Uncombined as error:
        refusal = f"treeviz cannot predict with this file, because of {error}. {REMEDY}"
    schema, notes = Schema(tuple(fields.features)), tuple[Note, ...]()
    if names := listed(fields.unfollowed):
        cause = f"Rows cannot be followed through what the file does to {names}. {REMEDY}"
        schema = replace(schema, refusal=cause)
        if any(fields.declared[name].tag == "DerivedField" for name in fields.unfollowed):
            notes = (Note("derived_features", ("DerivedField",)),)
    is_margin = rule.method == "sum" and rule.divisor == rule.scale == 1 and len(trees) > 1

    def convert(at: int) -> Tree:
        has_classes = bool(target.classes) and trees[at].get("functionName") == "classification"
        is_part = not has_classes and bool(is_margin or rule.columns or any(rule.base))
        about = About(source, "margin" if is_part else "prediction", notes=notes)
        own = target if has_classes or not (is_part or target.classes) else Target()
        return read_tree(trees[at], fields, schema, own, kind, about)

    if model is not trees[0]:
        return Ensemble(schema, (target,), replace(rule, refusal=refusal), convert, source)
    tree = convert(0)
    if refusal:
        return replace(tree, schema=replace(schema, refusal=refusal))
    return tree if target.classes else replace(tree, value=tree.value * factor + constant)


def _parsed(data: bytes, encoding: str | None) -> Element:
    declared = re.match(DECLARED, data)
    text = decode(data, encoding or (declared[1].decode() if declared else None)).lstrip()
    check_size(text.count("<Node"))
    parser = DefusedXMLParser(target=TreeBuilder())
    try:
        parser.feed(text)
        root: Element = parser.close()
    except DefusedXmlException:
        raise ModelError("The XML defines entities, which are refused. Remove them.") from None
    except ParseError as error:
        raise ModelError(f"The XML is cut off or damaged ({error}). Export it again.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "Extension":
            element.clear()
    return root


def _target(model: Element, fields: FieldTable) -> tuple[Target, str | None]:
    """Also gives the data type of its values."""
    name = _predicted(model)
    field = fields.declared.get(name or "", Element(""))
    name, kind = None if name == "_target" else name, field.get("dataType")
    if model.get("functionName") != "classification":
        return Target(name), kind
    scored = [own.get("value") for own in model.iter("ScoreDistribution")]
    scored += (own.get("score") for own in model.iter("Node"))
    texts = listed_in(field) or filter(None, scored)
    shown = {own.get("value"): own.get("displayValue") for own in field.findall("Value")}
    names = {typed(text, kind): shown.get(text) or text for text in texts}
    return Target(name, tuple(names), tuple(names.values()) if any(shown.values()) else None), kind


def _check_plain(model: Element, trees: list[Element]) -> None:
    if model.get("isScorable") == "false":
        raise Uncombined("its mark isScorable=false")
    if any(tree.find("Node/True") is None for tree in trees):
        raise Uncombined("a predicate on a tree's root")
    if [*model.iter("Regression"), *model.iter("DecisionTree")]:
        raise Uncombined("the models within its nodes")
    if not _predicted(model) and model.find("Output/*/Apply") is not None:
        raise Uncombined("the formulas of its Output")


def _predicted(model: Element) -> str | None:
    uses, roles = model.iter("MiningField"), ("predicted", "target")
    return next((use.get("name") for use in uses if use.get("usageType") in roles), None)
