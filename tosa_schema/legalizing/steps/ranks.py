"""Operands of unequal rank, which frameworks broadcast as numpy does."""

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step, each_operator
from tosa_schema.legalizing.steps.mending import has_only, where_possible
from tosa_schema.ops.fitting import BROADCASTING, equal_ranks
from tosa_schema.ops.unknown_size import (
    UNKNOWN_IN_FILE,
    broadcast,
    for_file,
    for_rules,
    may_be_equal,
)


@where_possible
def _equalize_ranks(node: Node, e: Editor, goal: Goal) -> tuple[Value, ...] | None:
    if node.op not in BROADCASTING or not has_only(node, goal, "RankMismatch"):
        return None
    operands = node.inputs[: len(node.signature.operands)]
    if len({len(value.shape) for value in operands}) < 2:
        return None
    shapes = equal_ranks([value.shape for value in operands])
    result, (output,) = broadcast(zip(*map(for_rules, shapes), strict=True)), node.outputs
    # With another output, the axes may have been meant to line up in another way.
    if result is None or (output.has_shape and not may_be_equal(for_file(result), output.shape)):
        return None
    pairs = list(zip(operands, shapes, strict=True))
    if not all(x.shape == shape or _can_reshape(x) for x, shape in pairs):
        return None
    reshaped = [x if x.shape == shape else e.reshape(x, shape) for x, shape in pairs]
    node.set_inputs([*reshaped, *node.inputs[len(operands) :]])
    return node.outputs


def _can_reshape(x: Value) -> bool:
    """RESHAPE can work out one unknown size, and no more."""
    return x.has_shape and x.shape.count(UNKNOWN_IN_FILE) < 2


EQUAL_RANKS = Step(
    "ranks",
    "meaning",
    "operands of unequal rank got axes of size 1 in front, as numpy broadcasts them",
    ("RankMismatch",),
    each_operator(_equalize_ranks),
)
