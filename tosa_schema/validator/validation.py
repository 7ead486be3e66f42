"""The walk over a graph: structure first, then each operator in dependency order."""

from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.ops.checks import Fault
from tosa_schema.ops.registry import exists
from tosa_schema.report import Diagnostic, Report
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.locating import diagnose, locate
from tosa_schema.validator.shapes import captured_shape_faults, check_with_shapes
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
            call, faults = check_with_shapes(node, shapes)
            if faults:
                found += diagnostics(faults, node, block)
            target.add_call(call, block)
    if captured := [d for faults in captured_shape_faults(graph) for d in diagnostics(*faults)]:
        found = list(dict.fromkeys(found + captured))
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
