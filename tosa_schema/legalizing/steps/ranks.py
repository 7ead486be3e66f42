"""Operands of unequal rank, which frameworks broadcast as numpy does."""

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step, each_operator
from tosa_schema.ops.fitting import equal_ranks
from tosa_schema.ops.registry import declarations


def _equalize_ranks(node: Node, e: Editor, goal: Goal) -> tuple[Value, ...] | None:
    if "RankMismatch" not in goal.codes(node) or not declarations()[node.op].elementwise:
        return None
    operands = node.inputs[: len(node.inputs) - len(node.signature.parameters)]
    shapes = equal_ranks([value.shape for value in operands])
    if shapes == [value.shape for value in operands]:
        return None
    for index, (value, shape) in enumerate(zip(operands, shapes, strict=True)):
        if shape != value.shape:
            node.replace_input(index, e.reshape(value, shape))
    return node.outputs


EQUAL_RANKS = Step(
    "ranks",
    "meaning",
    "operands of unequal rank got axes of size 1 in front, as numpy broadcasts them",
    ("RankMismatch",),
    each_operator(_equalize_ranks),
)
