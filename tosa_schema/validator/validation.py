"""The walk over a graph: structure first, then each operator in dependency order."""

from collections.abc import Hashable
from operator import attrgetter

from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.ops.call import Known, parameters_of
from tosa_schema.ops.declaration import Fault
from tosa_schema.ops.evaluate import known_array
from tosa_schema.ops.registry import exists
from tosa_schema.report import Diagnostic, Report
from tosa_schema.validator.catalogue import find_code
from tosa_schema.validator.choices import Names, words
from tosa_schema.validator.locating import diagnose, locate, traced_through_users
from tosa_schema.validator.propagation import branch_shape_faults, check_node, propagate
from tosa_schema.validator.structure import UNKNOWN_OPERATOR, check_graph
from tosa_schema.validator.target import Target
from tosa_schema.validator.unknown_sizes import is_dynamic, open_values, report_open

# All that the rules of an operator can learn of an input or output, but for its elements.
_facts = attrgetter("type", "shape", "has_shape", "constant", "declared", "variable")


def code_names(names: Names) -> set[str]:
    """Codes as diagnostics spell them. An unknown one raises `UsageError`, with the nearest."""
    return {find_code(word).name for word in words(names)}


def examine(graph: NormalizedGraph, limits: Limits, target: Target | None = None) -> Report:
    """`validate` for a normalized graph, which it leaves as it is."""
    target = target or Target(graph.version)
    left_open = open_values(graph)
    found = [*report_open(graph, left_open), *check_graph(graph, limits)]
    dynamic = bool(left_open) and is_dynamic(graph)
    sound: set[Hashable] = set()
    for block in graph.blocks:
        target.add_block(block)
        known = propagate(block.nodes, dynamic=dynamic)
        for node in block.nodes:
            if (key := _cache_key(node, known)) not in sound:
                if not exists(node.op, node.version):
                    message = f"{node.op} is not an operator of {node.version}"
                    found.append(diagnose(UNKNOWN_OPERATOR, locate(block, node), message))
                    continue
                before = len(target.diagnostics)
                call, faults = check_node(node, known, dynamic=dynamic)
                target.add_call(call, block)
                if faults:
                    found += diagnostics(faults, node, block)
                elif key and not call.read_data and len(target.diagnostics) == before:
                    sound.add(key)
            if node.signature.parameters:
                target.add_parameters(node, block)
            elif node.outputs and (result := node.outputs[0]).type == "SHAPE":
                target.add_shape(known_array(result, known), block, node)
    in_branches = branch_shape_faults(graph, dynamic=dynamic)
    if more := [d for faults in in_branches for d in diagnostics(*faults)]:
        found = list(dict.fromkeys(found + more))
    found += target.diagnostics
    found.sort(key=lambda diagnostic: diagnostic.severity != "error")
    return Report(tuple(traced_through_users(found, graph)), target.needs())


def _cache_key(node: Node, known: Known) -> Hashable:
    """A key that nodes share if they get the same verdict, unless a rule reads a constant's data.

    Networks repeat themselves, so most nodes need no check of their own, which saves a third of
    `validate` on a long graph. None for a node that has branches to check.
    """
    if node.signature.more_outputs:
        return None
    return (
        node.op,
        node.table,
        node.undecodable,
        tuple(parameters_of(node, known).items()),
        len(node.inputs),
        *map(_facts, node.inputs + node.outputs),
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
