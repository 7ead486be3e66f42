"""The walk over a graph: structure first, then each operator in dependency order."""

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.types import MAX_RANK, Array
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.ops.checks import Fault, apply_rules, check
from tosa_schema.ops.declaration import Call
from tosa_schema.ops.registry import exists, operator
from tosa_schema.validator.report import Diagnostic, Report, diagnose, locate
from tosa_schema.validator.structure import UNKNOWN_OPERATOR, check_graph
from tosa_schema.validator.target import Names, Target


def validate(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """Every fault of a graph under the rules of its own version. A bad graph never raises.

    By default no level, profile or extension restricts the graph. With a profile, only the
    extensions that are named are allowed.
    """
    normalized = normalize(graph)
    return examine(normalized, limits, Target(normalized.version, level, profile, extensions))


def examine(graph: NormalizedGraph, limits: Limits, target: Target | None = None) -> Report:
    """`validate` for a normalized graph, which also learns the shapes that constants decide."""
    target = target or Target(graph.version)
    found = list(check_graph(graph, limits))
    for block in graph.blocks:
        target.add_block(block)
        shapes: dict[Value, Array] = {}
        for node in block.nodes:
            if not exists(node.op, node.version):
                message = f"{node.op} is not an operator of {node.version}"
                found.append(diagnose(UNKNOWN_OPERATOR, locate(block, node), message))
                continue
            if shapes:
                _bind_shapes(node, shapes)
            call = Call(operator(node.op, node.version), node)
            if faults := check(call):
                found += diagnostics(faults, node, block)
            elif node.inputs and node.outputs and node.outputs[0].type == "SHAPE":
                _work_out_shape(call, shapes)
            target.add_call(call, block)
    found += target.diagnostics
    found.sort(key=lambda diagnostic: diagnostic.severity != "error")
    return Report(tuple(found), target.needs())


def diagnostics(faults: list[Fault], node: Node, block: Block | None = None) -> list[Diagnostic]:
    """The faults of a node, each at the operand that it is about or else at the first output."""
    values = {**node.operands, **dict(zip(node.signature.outputs, node.outputs, strict=False))}
    first = node.outputs[0] if node.outputs else None
    return [
        diagnose(code, locate(block, node, values.get(operand or "", first)), message)
        for code, message, operand in faults
    ]


def _bind_shapes(node: Node, shapes: dict[Value, Array]) -> None:
    for name in node.unbound():
        if (value := node.operands.get(name)) in shapes:
            node.bind(name, tuple(shapes[value].ravel().tolist()))


def _work_out_shape(call: Call, shapes: dict[Value, Array]) -> None:
    """Evaluate shape arithmetic on constants, so that its users are checked like any other."""
    node, result = call.node, call.node.outputs[0]
    values = node.inputs + node.outputs
    if call.operator.kernel is None or result.variable is not None:
        return
    if not all(v.has_shape and v.type != "UNKNOWN" and min(v.shape, default=1) > 0 for v in values):
        return
    if result.size > 2 * MAX_RANK:  # longer than any parameter
        return
    inputs = []
    for value in node.inputs if node.op != "DIM" else ():
        array = value.array() if value.constant else shapes.get(value)
        if array is None:
            return
        inputs.append(array)
    call.arrays = dict(zip(node.operands, inputs, strict=False))
    broken: list[Fault] = []
    apply_rules(call.operator.requires, call, broken)
    try:
        if not broken:
            shapes[result] = np.asarray(call.operator.kernel(call, *inputs))
    except UnpredictableError:
        return  # a run reports it
