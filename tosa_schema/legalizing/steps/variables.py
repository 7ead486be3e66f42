"""Variables of types that 1.0 does not list, stored in those that it does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.ops.registry import exists
from tosa_schema.spec.dtypes import FP8, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.choices import ANY_TARGET

_WIDER = {"BOOL": "INT8"} | dict.fromkeys(("BF16", *FP8), "FP32")
_BYTES = {"INT16": 2, "INT32": 4}


def _storable(e: Editor, goal: Goal) -> list[list[Value]]:
    """The variables to store, each as its declarations in all blocks."""
    values = [value for block in e.graph.blocks for value in block.values.values()]
    declarations = defaultdict(list)
    for value in values:
        if value.variable is not None:
            declarations[value.variable].append(value)
    taken = {*declarations, *(value.name for value in values)}
    return [
        group
        for group in declarations.values()
        if all(_can_store(value, goal) for value in group) and taken.isdisjoint(_names(group[0]))
    ]


def _store_variables(e: Editor, goal: Goal) -> int:
    if goal.choice == ANY_TARGET or not exists("VARIABLE", e.graph.version):
        return 0
    chosen = _storable(e, goal)
    parts = {group[0].variable: _declare_parts(group, e) for group in chosen}
    outputs = [pair for group in chosen for value in group for pair in _copy_at_each_use(value)]
    for value in (value for group in chosen for value in group):
        _redirect(value, parts[value.variable], e)
    e.remove_variable(*(group[0] for group in chosen))
    for copy, name in outputs:
        e.rename(copy, name)
    return len(chosen)


def _can_store(value: Value, goal: Goal) -> bool:
    """A variable with an error of its own, such as a missing extension, would gain nothing."""
    if value.type not in _WIDER | _BYTES or goal.codes(value):
        return False
    if value.is_input or not value.has_shape or -1 in value.shape:
        return False
    return all(node.op != "CONST" for node in value.writers)


def _names(value: Value) -> list[str]:
    if value.type in _WIDER:
        return [f"{value.variable}_{_WIDER[value.type].lower()}"]
    return [f"{value.variable}_byte{place}" for place in range(_BYTES[value.type])]


def _declare_parts(group: Sequence[Value], e: Editor) -> list[Value]:
    first = next((value for value in group if value.data), group[0])
    type, array = _WIDER.get(first.type, "INT8"), first.array()
    operators = any(node.op == "VARIABLE" for value in group for node in value.writers)
    return [
        e.variable(name, type, first.shape, _initial(array, place, type), operators=operators)
        for place, name in enumerate(_names(first))
    ]


def _initial(array: Array | None, place: int, type: str) -> Array | None:
    if array is None:
        return None
    return np.asarray(array >> 8 * place if place else array).astype(dtype_of(type))


def _copy_at_each_use(value: Value) -> list[tuple[Value, str]]:
    """Leave only plain copies to and from a variable. Returns the output that it was, if any."""
    block = value.block
    assert block is not None

    def new() -> Value:
        return block.add_value(value.name, value.type, value.shape)

    def copy(source: Value, result: Value) -> Node:
        return Node("IDENTITY", value.version, [source], [result], {})

    for node, index in value.uses:
        if not _is_plain_copy(node):
            block.insert_before(node, copy(value, read := new()))
            node.replace_input(index, read)
    for node in value.writers:
        if node.op != "VARIABLE" and not _is_plain_copy(node):
            written = new()
            node.set_outputs([written if x is value else x for x in node.outputs])
            block.insert_after(node, copy(written, value))
    if value not in block.outputs:
        return []
    block.append(copy(value, last := new()))
    block.outputs = tuple(last if x is value else x for x in block.outputs)
    return [(last, value.name)]


def _is_plain_copy(node: Node) -> bool:
    """Whether it is an IDENTITY with a variable on one side only."""
    return node.op == "IDENTITY" and None in (node.inputs[0].variable, node.outputs[0].variable)


def _redirect(value: Value, parts: Sequence[Value], e: Editor) -> None:
    for node in value.users:
        with e.before(node):
            e.set_input(node, 0, _joined([e.variable_read(part) for part in parts], value.type, e))
    for node in value.writers:
        if node.op != "VARIABLE":
            with e.before(node):
                for place, part in enumerate(parts):
                    x = node.inputs[0]
                    x = e.arithmetic_right_shift(x, 8 * place) if place else x
                    e.variable_write(part, e.cast(x, part.type))
        e.remove(node)


def _joined(parts: Sequence[Value], type: str, e: Editor) -> Value:
    """The parts come lowest byte first. The highest brings the sign."""
    *lower, whole = (e.cast(part, type) for part in parts)
    for byte in reversed(lower):
        whole = e.bitwise_or(e.logical_left_shift(whole, 8), e.bitwise_and(byte, 0xFF))
    return whole


STORED_VARIABLES = Step(
    "variables",
    "exact",
    "a variable is stored in the types of 1.0, as NAME_int8, NAME_fp32 or NAME_byte0 and on",
    ("UnsupportedVariableType",),
    _store_variables,
)
