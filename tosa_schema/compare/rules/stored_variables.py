"""A variable that one graph stores in other types: in a wider one, or byte by byte.

If the parts start as those of one value, and are only ever written together as those of one value,
that value may be kept instead. A read of a part becomes that part of it, and rules do the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.interface import declared_variables
from tosa_schema.compare.meaning import form_of, is_unsized
from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.write import write
from tosa_schema.models import Graph
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.ops.registry import exists
from tosa_schema.spec.dtypes import FP8, dtype_of
from tosa_schema.spec.tensors import Array

_STORAGE = {
    "BOOL": ("INT8", ("int8",)),
    "INT16": ("INT8", ("byte0", "byte1")),
    "INT32": ("INT8", ("byte0", "byte1", "byte2", "byte3")),
    **dict.fromkeys(("BF16", *FP8), ("FP32", ("fp32",))),
}
"""The type of the parts, and how their names end. The names only say where to look."""
_COPIES = ("IDENTITY", "VARIABLE_READ", "VARIABLE_WRITE")


class _NotStoredError(Exception):
    """The parts are used in another way."""


class _Part(NamedTuple):
    whole: Value
    """The other graph's declaration."""
    place: int
    total: int


def with_whole_variables(
    model: Graph, graph: NormalizedGraph, other: NormalizedGraph
) -> Graph | None:
    """A valid graph with the variables of `other` in place of their parts. None if it has none."""
    own = _variables(graph)
    parts = dict(_parts(own, _variables(other))) if own else {}
    if not parts or not exists("VARIABLE", graph.version):
        return None
    graph = normalize(model)
    assert graph.entry
    wholes = {part.whole.variable: part.whole for part in parts.values()}
    try:
        for block in graph.blocks:
            _Rejoining(block, parts).run()
        for whole in wholes.values():
            declared = _declare(graph.entry, whole)
            declared.set_array(_initial([own[name] for name in _part_names(whole)], whole.type))
            declared.constant = False
    except _NotStoredError:
        return None
    return write(graph)


def _variables(graph: NormalizedGraph) -> dict[str, Value]:
    return {value.variable or "": value for value in declared_variables(graph)}


def _part_names(whole: Value) -> list[str]:
    return [f"{whole.variable}_{ending}" for ending in _STORAGE[whole.type][1]]


def _parts(own: Mapping[str, Value], others: Mapping[str, Value]) -> Iterator[tuple[str, _Part]]:
    for name, whole in others.items():
        if name not in own and whole.type in _STORAGE and not is_unsized(whole):
            names, form = _part_names(whole), (_STORAGE[whole.type][0], whole.shape)
            if all(n in own and form_of(own[n]) == form for n in names):
                yield from ((n, _Part(whole, place, len(names))) for place, n in enumerate(names))


def _initial(parts: Sequence[Value], type: str) -> Array | None:
    """The value of which the parts' initial values are the parts."""
    arrays = [array for part in parts if (array := part.array()) is not None]
    if not arrays:
        return None
    if len(arrays) < len(parts):
        raise _NotStoredError
    if len(arrays) > 1:
        return np.stack(arrays, axis=-1).view(f"<i{len(arrays)}").reshape(parts[0].shape)
    with np.errstate(all="ignore"):
        whole = arrays[0].astype(dtype_of(type))
    if unequal(whole.astype(arrays[0].dtype), arrays[0]).any():
        raise _NotStoredError
    return whole


def _declare(block: Block, whole: Value) -> Value:
    value = block.add_value("variable", whole.type, whole.shape)
    value.variable = whole.variable
    return value


class _Rejoining:
    """Takes the parts out of one block."""

    def __init__(self, block: Block, parts: Mapping[str, _Part]) -> None:
        self.block = block
        values = block.values.values()
        self.parts = {v: parts[v.variable] for v in values if v.variable and v.variable in parts}
        self.written: list[tuple[_Part, Value]] = []
        """The parts of a write that is under way, each with the value that it is a part of."""

    def run(self) -> None:
        if not self.parts.keys().isdisjoint((*self.block.inputs, *self.block.outputs)):
            raise _NotStoredError
        for node in tuple(self.block.nodes):
            self._visit(node)
        if self.written:
            raise _NotStoredError
        for value in self.parts:
            del self.block.values[value.name]

    def _visit(self, node: Node) -> None:
        ends = [value for value in (*node.inputs, *node.outputs) if value in self.parts]
        if self.written and (node.branches or not self.parts.keys().isdisjoint(node.inputs)):
            raise _NotStoredError  # it could see half a write
        if not ends:
            return
        if node.op == "VARIABLE" and len(node.outputs) == 1:
            self.block.remove(node)
        elif node.op not in _COPIES or len(ends) > 1:
            raise _NotStoredError
        elif ends[0] is node.inputs[0]:
            self._read(node, self.parts[ends[0]])
        else:
            self._write(node, self.parts[ends[0]])

    def _read(self, node: Node, part: _Part) -> None:
        whole = part.whole
        source = _declare(self.block, whole)
        if part.place:
            amount = np.full((1,) * len(whole.shape), 8 * part.place, dtype_of(whole.type))
            inputs = source, self.block.add_constant("amount", whole.type, amount)
            source = self.block.add_value("shifted", whole.type, whole.shape)
            shift = Node("ARITHMETIC_RIGHT_SHIFT", node.version, inputs, [source], {"round": False})
            self.block.insert_before(node, shift)
        self.block.insert_before(node, Node("CAST", node.version, [source], node.outputs, {}))
        self.block.remove(node)

    def _write(self, node: Node, part: _Part) -> None:
        steps = _splitting(node.inputs[0], part)
        source = steps[-1].inputs[0]
        expected = [(part._replace(place=place), source) for place in range(part.place)]
        if self.written != expected:
            raise _NotStoredError
        self.written.append((part, source))
        if len(self.written) == part.total:
            store = Node("IDENTITY", node.version, [source], [_declare(self.block, part.whole)], {})
            self.block.insert_before(node, store)
            self.written = []
        self.block.remove(node)
        for step in steps:  # none of them can fail
            if not (result := step.outputs[0]).users and result not in self.block.outputs:
                self.block.remove(step)
                del self.block.values[result.name]


def _splitting(value: Value, part: _Part) -> list[Node]:
    """The operators that make a value a part of another, the last first."""
    steps = [_producer(value, "CAST")]
    if part.place:
        steps.append(_producer(steps[0].inputs[0], "ARITHMETIC_RIGHT_SHIFT"))
        if steps[1].inputs[1].items() != (8 * part.place,):
            raise _NotStoredError
    source = steps[-1].inputs[0]
    if source.variable is not None or form_of(source) != form_of(part.whole):
        raise _NotStoredError
    return steps


def _producer(value: Value, op: str) -> Node:
    """The operator must have no flag set."""
    node = value.producer
    if value.variable is not None or not node or node.op != op or any(node.attributes.values()):
        raise _NotStoredError
    return node
