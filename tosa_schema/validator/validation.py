"""The walk over a graph: structure first, then each operator in dependency order."""

from collections.abc import Hashable
from operator import attrgetter

from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.ops.checks import Fault
from tosa_schema.ops.registry import exists
from tosa_schema.report import Diagnostic, Report
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.catalogue import find_code
from tosa_schema.validator.choices import Names, words
from tosa_schema.validator.locating import diagnose, locate, traced_through_users
from tosa_schema.validator.shapes import bind_shapes, branch_shape_faults, check_with_shapes
from tosa_schema.validator.structure import UNKNOWN_OPERATOR, check_graph
from tosa_schema.validator.target import Target
from tosa_schema.validator.unknown_sizes import is_dynamic, report_open

# All that the rules of an operator can learn of an input or output, but for its elements.
_facts = attrgetter("type", "shape", "has_shape", "constant", "declared", "variable")


def code_names(names: Names) -> set[str]:
    """Codes as diagnostics spell them. An unknown one raises `UsageError`, with the nearest."""
    return {find_code(word).name for word in words(names)}


def examine(graph: NormalizedGraph, limits: Limits, target: Target | None = None) -> Report:
    """`validate` for a normalized graph, which also learns the shapes that constants decide."""
    target = target or Target(graph.version)
    left_open: list[tuple[Block, Value]] = []
    found = list(check_graph(graph, limits, left_open))
    found[:0] = report_open(graph, left_open)
    dynamic = bool(left_open) and is_dynamic(graph)
    sound: set[Hashable] = set()
    for block in graph.blocks:
        target.add_block(block)
        shapes: dict[Value, Array] = {}
        for node in block.nodes:
            if shapes:
                bind_shapes(node, shapes)
            if (likeness := _likeness(node)) not in sound:
                if not exists(node.op, node.version):
                    message = f"{node.op} is not an operator of {node.version}"
                    found.append(diagnose(UNKNOWN_OPERATOR, locate(block, node), message))
                    continue
                before = len(target.diagnostics)
                call, faults = check_with_shapes(node, shapes, dynamic=dynamic)
                target.add_call(call, block)
                if faults:
                    found += diagnostics(faults, node, block)
                elif likeness and not call.read_data and len(target.diagnostics) == before:
                    sound.add(likeness)
            if node.signature.parameters:
                target.add_parameters(node, block)
            elif node.outputs and (result := node.outputs[0]).type == "SHAPE":
                target.add_shape(
                    result.array() if result.constant else shapes.get(result), block, node
                )
    in_branches = branch_shape_faults(graph, dynamic=dynamic)
    if more := [d for faults in in_branches for d in diagnostics(*faults)]:
        found = list(dict.fromkeys(found + more))
    found += target.diagnostics
    found.sort(key=lambda diagnostic: diagnostic.severity != "error")
    return Report(tuple(traced_through_users(found, graph)), target.needs())


def _likeness(node: Node) -> Hashable:
    """Equal for nodes that get the same verdict, unless a rule reads the data of a constant.

    Networks repeat themselves, so most nodes need no check of their own. None for a node that has
    branches to check, or a shape to work out.
    """
    inputs, outputs = node.inputs, node.outputs
    if node.signature.more_outputs or (inputs and outputs and outputs[0].type == "SHAPE"):
        return None
    return (
        node.op,
        node.table,
        node.undecodable,
        tuple(node.parameters.items()),
        len(inputs),
        *map(_facts, inputs + outputs),
    )


def diagnostics(faults: list[Fault], node: Node, block: Block | None = None) -> list[Diagnostic]:
    """The faults of a node, each at the operand that it is about or else at the first output."""
    values: dict[str, Value] = {
        **node.operands,
        **dict(zip(node.signature.outputs, node.outputs, strict=False)),
    }
    first = node.outputs[0] if node.outputs else None
    return [
        diagnose(code, locate(block, node, values.get(operand or "", first)), message)
        for code, message, operand in faults
    ]
