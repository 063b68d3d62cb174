"""An ONNX graph as a model: its trees, and what it does to their scores."""

from dataclasses import replace

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import About, Combining, Ensemble, Model, Schema, Tree
from treeviz.model.arrays import Array
from treeviz.model.notes import Note

try:
    import onnx
    from google.protobuf.message import DecodeError
except ImportError:
    raise ModelError("An ONNX file needs the onnx package: pip install 'treeviz[onnx]'.") from None

from treeviz.sources.onnx_graph import FRACTIONAL, WHOLE, GraphInputs, attributes_of
from treeviz.sources.onnx_trees import OPERATORS, Operator, refusing

LINKS = {"Exp": "exp", "Sigmoid": "sigmoid"}


def read(data: bytes) -> Model:
    try:
        graph = onnx.ModelProto.FromString(data).graph
    except DecodeError:
        raise ModelError("The ONNX file is cut off or damaged. Copy or convert it again.") from None
    if not (nodes := [node for node in graph.node if node.op_type in OPERATORS]):
        raise ModelError("This ONNX graph has no tree operator. Convert a model of trees.")
    inputs = GraphInputs(graph)
    first, *later = operators = [Operator(node, inputs) for node in nodes]
    schema, about = Schema(tuple(inputs.features), inputs.n_columns or None), About(first.name)
    if obstacle := next(filter(None, (own.obstacle for own in operators)), None):
        cause = f"Rows cannot be followed through the graph's {obstacle}."
        schema = replace(schema, refusal=f"{cause} Use onnxruntime, or convert the trees alone.")
        about = replace(about, notes=(Note("derived_features", (obstacle,)),))
    members = [(own, at) for own in operators for at in range(len(own.rule.weights))]
    rule = _with_later_steps(first.rule, graph, nodes[0], inputs.constants)
    if later:
        rule = Combining("sum", rule.base, (1.0,) * len(members))
        rule = refusing(rule, f"its {len(operators)} tree operators")
    is_alone = rule == Combining("sum", (0.0,) * len(rule.base), (1.0,))
    is_alone &= first.has_shares or not first.targets[0].classes

    def convert(at: int) -> Tree:
        operator, at = members[at]
        is_answer = is_alone or operator.has_shares or rule.divisor > 1
        return operator.tree(at, schema, about if is_answer else replace(about, leaves="margin"))

    return convert(0) if is_alone else Ensemble(schema, first.targets, rule, convert, first.name)


def _with_later_steps(
    rule: Combining, graph: onnx.GraphProto, trees: onnx.NodeProto, constants: dict[str, Array]
) -> Combining:
    """Steps that only pass answers on are followed, and so are a regressor's scale and link."""
    has_labels = trees.op_type == OPERATORS[0]
    harmless: list[tuple[int, ...]] = [WHOLE, FRACTIONAL] if has_labels else [FRACTIONAL]
    casts = dict(zip(trees.output, harmless, strict=True))
    for node in graph.node:
        if casts.keys().isdisjoint(node.input):
            continue
        name, number = node.op_type, constants.get(node.input[-1], np.empty(0))
        kinds = casts.get(node.input[0], ()) if has_labels else casts.pop(node.input[0], ())
        is_raw = kinds and not has_labels and rule.link == "identity"
        is_kept = name == "Cast" and attributes_of(node)["to"] in kinds
        if is_raw and name in ("Mul", "Div") and number.size == 1:
            factor = float(number.item()) ** (1 if name == "Mul" else -1)
            rule = replace(rule, scale=rule.scale * factor)
        elif is_raw and name in LINKS:
            rule = replace(rule, link=LINKS[name])
        elif not is_kept and name not in ("Identity", "ZipMap"):
            return refusing(rule, f"the {name} that follows its trees")
        casts[node.output[0]] = kinds
    if casts.keys().isdisjoint(own.name for own in graph.output):
        return refusing(rule, "its outputs, which are not the last of its steps")
    return rule
