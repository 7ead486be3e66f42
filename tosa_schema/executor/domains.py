"""Which values a graph input must have for the operators that it reaches to be defined."""

from collections.abc import Callable, Iterator

from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.numerics.samples import ANY, Domain
from tosa_schema.ops import rescale
from tosa_schema.ops.declaration import Call, UnknownError
from tosa_schema.ops.indexing import greatest_index
from tosa_schema.ops.registry import operator

_ZERO, _POSITIVE, _COUNTER = Domain(0, 0), Domain(least=2**-4), Domain(1, 6)


def _shift(call: Call) -> Domain:
    return Domain(0, int(call.types["input1"].removeprefix("INT")) - 1)


def _indices(call: Call) -> Domain:
    return Domain(0, greatest_index(call))


def _rescaled(call: Call) -> Domain:
    shift = min(rescale.scales(call)[1])
    if not 2 <= shift <= 32 or not call.params["scale32"]:
        return ANY
    least, greatest = rescale.value_range(call, "input")
    middle, reach = rescale.zero_point(call, "input"), 2 ** (shift - 1)
    if middle - reach <= least and greatest < middle + reach:
        return ANY
    if call.types["input"].startswith("INT") and rescale.is_unsigned(call, "input"):
        # The same bits, read as signed: keep to the side of the sign bit that `middle` is on.
        half = (greatest + 1) // 2
        if middle >= half:
            return Domain(
                max(middle - reach, half) - 2 * half, min(middle + reach, 2 * half) - 2 * half - 1
            )
        greatest = half - 1
    return Domain(max(least, middle - reach), min(greatest, middle + reach - 1))


def _growth(call: Call) -> Iterator[tuple[int, int]]:
    return zip(call.shapes["input"], call.shapes["output"], strict=False)


def _padding(call: Call) -> Domain:
    return Domain(
        exactly=tuple(n for a, b in _growth(call) for n in ((b - a) // 2, (b - a + 1) // 2))
    )


_BY_OPERAND: dict[tuple[str, str], Callable[[Call], Domain]] = {
    ("ARITHMETIC_RIGHT_SHIFT", "input2"): _shift,
    ("LOGICAL_LEFT_SHIFT", "input2"): _shift,
    ("LOGICAL_RIGHT_SHIFT", "input2"): _shift,
    ("MUL", "shift"): lambda call: Domain(0, 31) if call.types["input1"] == "INT32" else _ZERO,
    ("INTDIV", "input2"): lambda call: Domain(not_zero=True),
    ("DIV_SHAPE", "input2"): lambda call: Domain(not_zero=True),
    ("POW", "input1"): lambda call: _POSITIVE,
    ("LOG", "input"): lambda call: _POSITIVE,
    ("RSQRT", "input"): lambda call: _POSITIVE,
    ("GATHER", "indices"): _indices,
    ("ROW_GATHER", "indices"): _indices,
    ("ROW_GATHER_BLOCK_SCALED", "indices"): _indices,
    ("SCATTER", "indices"): lambda call: _indices(call)._replace(distinct=True),
    ("RESCALE", "input"): _rescaled,
    ("RESCALE", "multiplier"): lambda call: Domain(0, 2 ** (31 if call.params["scale32"] else 15)),
    ("RESCALE", "shift"): lambda call: Domain(32, 40) if call.params["scale32"] else Domain(15, 24),
    ("TABLE", "table"): lambda call: Domain(-(2**14), 2**14 - 1),
    ("PAD", "padding"): _padding,
    ("RESHAPE", "shape"): lambda call: Domain(exactly=call.shapes["output"]),
    ("SLICE", "start"): lambda call: Domain(exactly=tuple((a - b) // 2 for a, b in _growth(call))),
    ("SLICE", "size"): lambda call: Domain(exactly=call.shapes["output"]),
    ("TILE", "multiples"): lambda call: Domain(exactly=tuple(b // a for a, b in _growth(call))),
}


def _demands(node: Node) -> Iterator[tuple[Value, Domain]]:
    for name, value in node.operands.items():
        if name.endswith("_zp") and value.type != "INT8":
            yield value, _ZERO
        elif (domain := _BY_OPERAND.get((node.op, name))) and not value.constant:
            try:
                yield value, domain(Call(operator(node.op, node.version), node))
            except UnknownError:
                continue
    if node.op == "WHILE_LOOP":
        yield from ((v, _COUNTER) for v in node.inputs if v.size == 1 and v.type != "BOOL")


def _copies(node: Node) -> Iterator[tuple[Value, Value]]:
    """Pairs of a value and another that receives its elements."""
    if node.branches:
        for branch in node.branches.values():
            yield from zip(node.inputs[len(node.operands) :], branch.inputs, strict=True)
        yield from ((outer, inner) for inner, outer in node.captures)
    elif node.op == "CAST" or (operator(node.op, node.version).moves_data and node.op != "DIM"):
        steering = {node.operands.get(n) for n in ("indices", "input1", *node.signature.parameters)}
        yield from ((value, node.outputs[0]) for value in node.inputs if value not in steering)


def domains(graph: NormalizedGraph) -> dict[Value, Domain]:
    """What the operators demand of each value, directly or through copies of its elements."""
    found: dict[Value, Domain] = {}
    for block in sorted(graph.blocks, key=lambda block: -block.depth):
        for node in reversed(block.nodes):
            passed = [(source, found[copy]) for source, copy in _copies(node) if copy in found]
            for value, domain in (*passed, *_demands(node)):
                found[value] = found.get(value, ANY).meet(domain)
    return found
