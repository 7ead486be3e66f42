"""`--allow int64`: INT64 becomes INT32, if nothing that the graph computes then wraps around."""

from collections.abc import Sequence

from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.legalizing.steps.int64_ranges import first_too_wide
from tosa_schema.legalizing.steps.mending import LACKING, where_possible
from tosa_schema.legalizing.steps.retyping import (
    keeping,
    lacks,
    operators_on,
    retype,
    tensors_of,
    without_idle_cast,
)
from tosa_schema.spec.dtypes import ALL_FLOATS
from tosa_schema.validator.locating import locate


def _narrow(e: Editor, goal: Goal) -> int:
    if not lacks(goal, "INT64") or not (values := tensors_of(e, ["INT64"])):
        return 0
    if obstacle := keeping(e, goal, "INT64", "int64"):
        raise MigrationError(str(obstacle), [obstacle])
    if wide := first_too_wide(e.graph):
        raise _refusal(wide)
    touched = set(operators_on(e, ["INT64"]))
    retype(values, "INT32")
    e.rewrite(lambda node, _: _adapt(node, e, goal) if node in touched else None)
    return len(values)


def _refusal(value: Value) -> MigrationError:
    if value.data:
        what, remedy = "holds a number that INT32 cannot", "keep the numbers within 32 bits"
    elif (cast := value.producer) and cast.op == "CAST" and cast.inputs[0].type in ALL_FLOATS:
        what, remedy = "is cast from floats that INT32 may not hold", "cast them to INT32"
    else:
        what = "may have other numbers in INT32, where it would wrap around"
        remedy = "bound its operands with MAXIMUM and MINIMUM, or compute it in INT32"
    place = locate(value.block, None, value)
    obstacle = Obstacle(str(place), f"--allow int64 was not taken, as this tensor {what}", remedy)
    return MigrationError(str(obstacle), [obstacle])


@where_possible
def _adapt(node: Node, e: Editor, goal: Goal) -> Value | Sequence[Value] | None:
    if node.op == "CAST":
        return without_idle_cast(node, e, goal)
    if node.op in ("ARGMAX", "ARGMIN") and (x := node.inputs[0]).type == "INT32":
        # Only with an INT64 result do these take INT32, so search for the first match instead.
        axis = node.parameters["axis"]
        best = e.reduce_max(x, axis) if node.op == "ARGMAX" else e.reduce_min(x, axis)
        return e.argmax(e.cast(e.equal(x, best), "INT8"), axis)
    return None


NARROW = Step(
    "int64",
    "allowed",
    "INT64 tensors became INT32, so the inputs, and sums of them, must fit 32 bits",
    LACKING,
    _narrow,
)
