"""Giving all tensors of one type another, which `widen` and `int64` share."""

from collections.abc import Collection, Iterable

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.steps.mending import faults_of, where_possible
from tosa_schema.spec.dtypes import DTYPES, dtype_of
from tosa_schema.spec.versions import between

_OF_TYPES = {"WrongInputType", "WrongOutputType"}


def lacks(goal: Goal, type: str) -> bool:
    """Whether the target's version came before the type, or the target lacks its extension."""
    row = DTYPES[type]
    is_offered = row.extension is None or goal.has(row.extension)
    return not (between(goal.version, row.since) and is_offered)


def tensors_of(e: Editor, types: Collection[str]) -> list[Value]:
    return [x for block in e.graph.blocks for x in block.values.values() if x.type in types]


def operators_on(e: Editor, types: Collection[str]) -> list[Node]:
    return [n for n in e.nodes() if any(x.type in types for x in (*n.inputs, *n.outputs))]


def can_retype(e: Editor, goal: Goal, type: str) -> bool:
    """Not if that could hide a fault, or if a CUSTOM operator's own code expects the type.

    A CAST between types that TOSA does not pair leaves no doubt about either.
    """
    for node in operators_on(e, [type]):
        harmless = _OF_TYPES if node.op == "CAST" else set()
        if node.op == "CUSTOM" or faults_of(node, goal) - harmless:
            return False
    return not any(faults_of(x, goal) - _OF_TYPES for x in tensors_of(e, [type]))


def retype(values: Iterable[Value], type: str) -> None:
    """Change their declarations. The type must hold their constants and initial values."""
    for value in values:
        array, is_constant = value.array(), value.constant
        value.type = type
        if array is not None:
            value.set_array(array.astype(dtype_of(type)))
            value.constant = is_constant


@where_possible
def without_idle_cast(node: Node, e: Editor, _: Goal) -> Value | None:
    """The input of a CAST whose two types have become one."""
    (x,), (output,) = node.inputs, node.outputs
    if x.type != output.type:
        return None
    if x.variable is None and x.shape == output.shape and x.has_shape:
        return x
    copy = e.identity(x)
    copy.set_shape(output.shape if output.has_shape else x.shape)
    return copy
