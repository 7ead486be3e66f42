"""Which values a graph input must have for the operators that it reaches to be defined."""

from collections.abc import Iterator
from contextlib import suppress

from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.numerics.samples import ANY, Domain
from tosa_schema.ops.declaration import Call, UnknownError
from tosa_schema.ops.registry import operator

_ZERO, _COUNTER = Domain(0, 0), Domain(1, 6)


def _demands(node: Node) -> Iterator[tuple[Value, Domain]]:
    declared = operator(node.op, node.version)
    for name, value in node.operands.items():
        if name.endswith("_zp") and value.type != "INT8":
            yield value, _ZERO
    for name, domain in declared.domains.items():
        if name in node.operands and not node.operands[name].constant:
            with suppress(UnknownError):
                yield node.operands[name], domain(Call(declared, node))
    if node.op == "WHILE_LOOP":
        yield from ((v, _COUNTER) for v in node.inputs if v.size == 1 and v.type != "BOOL")


def copies(node: Node) -> Iterator[tuple[Value, Value]]:
    """Pairs of a value and another that receives its elements."""
    declared = operator(node.op, node.version)
    if node.branches:
        for branch in node.branches.values():
            yield from zip(node.inputs[len(node.operands) :], branch.inputs, strict=True)
        yield from ((outer, inner) for inner, outer in node.captures)
    elif declared.is_cast or (declared.moves_data and declared.reads_elements):
        steering = {node.operands.get(n) for n in ("indices", "input1", *node.signature.parameters)}
        yield from ((value, node.outputs[0]) for value in node.inputs if value not in steering)


def domains(graph: NormalizedGraph) -> dict[Value, Domain]:
    """What the operators demand of each value, directly or through copies of its elements."""
    found: dict[Value, Domain] = {}
    for block in sorted(graph.blocks, key=lambda block: -block.depth):
        for node in reversed(block.nodes):
            passed = [(source, found[copy]) for source, copy in copies(node) if copy in found]
            for value, domain in (*passed, *_demands(node)):
                found[value] = found.get(value, ANY).meet(domain)
    return found
