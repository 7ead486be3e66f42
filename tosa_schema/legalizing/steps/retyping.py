"""Giving all tensors of one type another, which `widen` and `int64` share."""

from collections.abc import Collection, Iterable

from tosa_schema.editing.editor import Editor
from tosa_schema.errors import Obstacle
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.steps.mending import faults_of, where_possible
from tosa_schema.spec.dtypes import DTYPES, dtype_of
from tosa_schema.spec.versions import between
from tosa_schema.validator.locating import locate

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


def keeping(e: Editor, goal: Goal, type: str, step: str) -> Obstacle | None:
    """Why the type must stay: a change could hide a fault, or a CUSTOM operator's code expects it.

    A CAST between types that TOSA does not pair leaves no doubt about either.
    """
    not_taken = f"--allow {step} leaves {type}"
    fault = f"{not_taken}, as a change of type could hide the fault here", "mend that first"
    for node in operators_on(e, [type]):
        assert node.block
        if node.op == "CUSTOM":
            reason = f"{not_taken}, as this operator's own code expects it"
            return Obstacle(str(locate(node.block, node)), reason, "give the operator another type")
        harmless = _OF_TYPES if node.op == "CAST" else set()
        if faults_of(node, goal) - harmless:
            return Obstacle(str(locate(node.block, node)), *fault)
    for x in tensors_of(e, [type]):
        if faults_of(x, goal) - _OF_TYPES:
            return Obstacle(str(locate(x.block, None, x)), *fault)
    return None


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
