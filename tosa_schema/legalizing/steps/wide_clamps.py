"""CLAMP on INT32 or INT64, which LLVM accepts and no version of TOSA has."""

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step, each_operator
from tosa_schema.legalizing.steps.mending import has_only, where_possible
from tosa_schema.ops.unknown_size import may_be_equal
from tosa_schema.spec.dtypes import RANGES


@where_possible
def _expand_clamp(node: Node, e: Editor, goal: Goal) -> Value | None:
    if node.op != "CLAMP" or not has_only(node, goal, "WrongInputType"):
        return None
    (x,), (output,) = node.inputs, node.outputs
    if x.type not in ("INT32", "INT64") or output.type != x.type:
        return None
    if output.has_shape and not may_be_equal(x.shape, output.shape):
        return None
    low, high = node.parameters.get("min_val"), node.parameters.get("max_val")
    if low is None or high is None or low > high:
        return None
    least, greatest = RANGES[x.type]
    if low > least:
        x = e.maximum(x, low)
    if high < greatest or x is node.inputs[0]:
        x = e.minimum(x, high)
    if output.has_shape:
        x.set_shape(output.shape)  # it may know sizes that the input leaves open
    return x


EXPAND_CLAMP = Step(
    "clamp",
    "meaning",
    "CLAMP on INT32 or INT64 became MAXIMUM with its lower bound and MINIMUM with its upper",
    ("WrongInputType",),
    each_operator(_expand_clamp),
)
