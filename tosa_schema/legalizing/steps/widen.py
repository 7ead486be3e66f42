"""`--allow widen`: the narrow floats that the target lacks become FP32."""

from collections.abc import Sequence

from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.legalizing.steps.mending import LACKING
from tosa_schema.legalizing.steps.retyping import (
    keeping,
    lacks,
    operators_on,
    retype,
    tensors_of,
    without_idle_cast,
)
from tosa_schema.ops.evaluate import call_of
from tosa_schema.ops.type_matching import match_types
from tosa_schema.spec.dtypes import FP8
from tosa_schema.spec.versions import between

_NARROW = ("FP16", "BF16", *FP8)
_HALVES_SINCE = "0.50"
"""Before it, only the last drafts had FP16 and BF16, and no CAST between them and FP32."""


def _widen(e: Editor, goal: Goal) -> int:
    if not goal.has("PRO-FP"):
        return 0
    lacking = [type for type in _NARROW if _lacks(goal, type) and not _has_scales(e, type)]
    kept = {type: why for type in lacking if (why := keeping(e, goal, type, "widen"))}
    types = [type for type in lacking if type not in kept]
    if not (values := tensors_of(e, types)):
        if obstacles := list(kept.values()):
            raise MigrationError(str(obstacles[0]), obstacles)
        return 0
    touched = set(operators_on(e, types))
    retype(values, "FP32")
    e.rewrite(lambda node, _: _adapt(node, e, goal) if node in touched else None)
    return len(values)


def _lacks(goal: Goal, type: str) -> bool:
    return lacks(goal, type) or not between(goal.version, _HALVES_SINCE)


def _has_scales(e: Editor, type: str) -> bool:
    """FP8 values that come with block scales have no form in FP32."""
    sizes = (node.parameters.get("block_size") for node in operators_on(e, [type]))
    return type in FP8 and "BLOCK_SIZE_32" in sizes


def _adapt(node: Node, e: Editor, goal: Goal) -> Value | Sequence[Value] | None:
    """Make an operator go with its tensors, some of which have become FP32."""
    if node.op == "CAST":
        return without_idle_cast(node, e, goal)
    if node.parameters.get("acc_type") in _NARROW:
        e.set_parameter(node, "acc_type", "FP32")
    for name in ("min_val", "max_val", "pad_const"):
        if name in node.attributes:  # these are stored in the tensor's type
            e.set_parameter(node, name, node.attributes[name])
    if match_types(call_of(node)).faults and all(x.has_shape for x in node.inputs + node.outputs):
        return _in_fp32(node, e)
    return None


def _in_fp32(node: Node, e: Editor) -> list[Value]:
    """For one that also has a narrow type which stays, such as the FP16 result of an FP8 CONV2D."""
    assert node.block
    inputs = [_widened(x, node, e) if x.type in _NARROW else x for x in node.inputs]
    results = [node.block.add_value(x.name, "FP32", x.shape) for x in node.outputs]
    node.block.insert_before(node, node.copy(inputs, results))
    pairs = zip(results, node.outputs, strict=True)
    return [new if old.type == "FP32" else e.cast(new, old.type) for new, old in pairs]


def _widened(x: Value, user: Node, e: Editor) -> Value:
    """A constant stays one, as a zero point must."""
    assert user.block
    if x.constant and (array := x.array()) is not None:
        return user.block.add_constant(x.name, "FP32", array.astype("float32"))
    return e.cast(x, "FP32")


WIDEN = Step(
    "widen",
    "allowed",
    "tensors of a narrow float type that the target lacks became FP32, inputs and outputs too",
    LACKING,
    _widen,
)
