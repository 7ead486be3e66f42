"""Whether the INT64 tensors of a graph fit INT32, by arithmetic on their ranges.

The caller vouches for the graph's INT64 inputs, and for sums of them: where a sum overflows INT32,
TOSA calls the result unpredictable, and a run stops. A product or a shift would wrap around
unseen, so it must fit whatever the inputs are. So must all that other tensors lead to, since a
graph that casts them to INT64 does so for the room.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.ops.registry import declaration
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.spec.dtypes import RANGES

Range: TypeAlias = tuple[int, int]
"""The least and the greatest value."""

_NARROW, _WIDE = RANGES["INT32"], RANGES["INT64"]
_SUMS = ("ADD", "SUB", "NEGATE", "ABS", "REDUCE_SUM", "INTDIV")
"""These never wrap around. INTDIV overflows only as NEGATE does."""
_CHOICES = ("REDUCE_MAX", "REDUCE_MIN", "SELECT")
_BITWISE = ("BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "BITWISE_NOT")


def first_too_wide(graph: NormalizedGraph) -> Value | None:
    """An INT64 tensor that INT32 may not hold, or whose operator would give other numbers there."""
    ranges: dict[Value, Range] = {}
    vouched = {value for value in graph.inputs if value.type == "INT64"}
    for block in graph.blocks:
        for value in block.values.values():
            if value.type == "INT64" and (array := value.array()) is not None and array.size:
                if not _within(found := (int(array.min()), int(array.max())), _NARROW):
                    return value
                if value.constant:
                    ranges[value] = found
        for node in block.nodes:
            if node.inputs and not node.branches and (wide := _follow(node, ranges, vouched)):
                return wide
    return None


def _follow(node: Node, ranges: dict[Value, Range], vouched: set[Value]) -> Value | None:
    """Note the range of an operator's result, or return the result if it is too wide."""
    for value in node.outputs:
        if value.type != "INT64" and not (node.op == "CAST" and value.type == "INT32"):
            continue
        # Any other INT64 tensor, as of a loop or a variable, is checked where it is computed.
        known = [ranges.get(x) or _whole(x.type) for x in node.inputs]
        found = _range(node, known)
        data = (x for x in node.inputs if x is not node.operands.get("indices"))
        if value.type == "INT64" and not vouched.isdisjoint(data):
            vouched.add(value)
            if node.op in _SUMS and found[0] <= _NARROW[1] and found[1] >= _NARROW[0]:
                found = max(found[0], _NARROW[0]), min(found[1], _NARROW[1])
        if not _within(found, _NARROW):
            if value.type == "INT64":
                return value
        elif value.variable is None:
            ranges[value] = found
    return None


def _whole(type: str) -> Range:
    return _NARROW if type == "INT64" else RANGES.get(type, _WIDE)


def _range(node: Node, known: list[Range]) -> Range:
    if node.op == "CAST":
        return _WIDE if node.parameters.get("input_unsigned") and known[0][0] < 0 else known[0]
    if node.op in ("MAXIMUM", "MINIMUM"):
        low, high = map(max if node.op == "MAXIMUM" else min, *known)
        return low, high
    if node.op in _CHOICES or declaration(node.op).moves_data:
        pairs = zip(node.inputs, known, strict=True)
        return _hull(end for x, ends in pairs if x.type == "INT64" for end in ends)
    if node.op in ("ARGMAX", "ARGMIN", "REDUCE_SUM"):
        return _along_axis(node, known[0])
    if node.op in _BITWISE:  # the upper bits repeat the sign before, and so they do after
        masks = [high for low, high in known if low >= 0 and node.op == "BITWISE_AND"]
        return (0, min(masks)) if masks else _NARROW
    if node.op in ("ABS", "NEGATE", "INTDIV"):
        return _hull([*known[0], *(-end for end in known[0])])
    return _arithmetic_range(node, known)


def _arithmetic_range(node: Node, known: list[Range]) -> Range:
    if node.op.endswith("_SHIFT") and not _within(known[1], (0, 31)):
        return _WIDE
    if node.op == "ARITHMETIC_RIGHT_SHIFT":  # rounding may add 1
        shifted = [a >> b for a in known[0] for b in known[1]]
        return min(shifted), min(max(shifted) + 1, _NARROW[1])
    if node.op == "LOGICAL_RIGHT_SHIFT" and known[0][0] < 0:
        return _WIDE
    if node.op not in _MONOTONIC or (node.op == "MUL" and node.parameters.get("shift") != 0):
        return _WIDE
    return _hull(_MONOTONIC[node.op](a, b) for a in known[0] for b in known[1])


def _along_axis(node: Node, ends: Range) -> Range:
    x = node.inputs[0]
    size = x.shape[node.parameters["axis"]] if x.has_shape else UNKNOWN_IN_FILE
    size = _NARROW[1] if size == UNKNOWN_IN_FILE else size
    return (
        _hull([*ends, *(end * size for end in ends)]) if node.op == "REDUCE_SUM" else (0, size - 1)
    )


_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "ADD": lambda a, b: a + b,
    "SUB": lambda a, b: a - b,
    "MUL": lambda a, b: a * b,
    "LOGICAL_LEFT_SHIFT": lambda a, b: a << b,
    "LOGICAL_RIGHT_SHIFT": lambda a, b: a >> b,
}
"""The extremes of these come from the extremes of their operands."""


def _hull(numbers: Iterable[int]) -> Range:
    ordered = sorted(numbers) or _WIDE  # a faulty graph may give none
    return ordered[0], ordered[-1]


def _within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
