"""Integer operators that only an extension has, in forms that PRO-INT has."""

from collections.abc import Callable

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step, each_operator
from tosa_schema.legalizing.steps import int16_lookups

_NEEDS_EXTENSION = "ExtensionRequired"
_LAST_IDLE_SHIFT = 31  # only above it does DOUBLE_ROUND add its second term


def _lacks(extension: str, node: Node, goal: Goal) -> bool:
    is_wanted = _NEEDS_EXTENSION in goal.codes(node) and not goal.has(extension)
    return is_wanted and goal.has("PRO-INT")


def _round_once(node: Node, e: Editor, goal: Goal) -> tuple[Value, ...] | None:
    if node.op != "RESCALE" or not _lacks("EXT-DOUBLEROUND", node, goal):
        return None
    if node.parameters["rounding_mode"] != "DOUBLE_ROUND" or node.unbound():
        return None
    if max(node.parameters["shift"]) > _LAST_IDLE_SHIFT:
        return None
    e.set_parameter(node, "rounding_mode", "SINGLE_ROUND")
    return node.outputs


def _widen_weights(e: Editor, goal: Goal) -> int:
    """No CAST takes INT4, so only constants can be widened."""
    widened: dict[Value, Value] = {}

    def widen(node: Node, e: Editor) -> tuple[Value, ...] | None:
        weight = node.operands.get("weight")
        if not weight or weight.type != "INT4" or not _lacks("EXT-INT4", node, goal):
            return None
        factors = weight, node.operands["weight_zp"]
        if not all(_uncopied(value).constant for value in factors):
            return None
        for name, value in zip(("weight", "weight_zp"), factors, strict=True):
            if value not in widened:
                widened[value] = _as_int8(_uncopied(value), e)
            e.set_input(node, node.signature.inputs.index(name), widened[value])
        return node.outputs

    count = e.rewrite(widen)["widen"]
    for old, new in widened.items():
        if old.block is None:
            e.rename(new, old.name)
    return count


def _uncopied(value: Value) -> Value:
    while value.variable is None and value.producer and value.producer.op == "IDENTITY":
        value = value.producer.inputs[0]
    return value


def _as_int8(constant: Value, e: Editor) -> Value:
    array = constant.array()
    assert array is not None
    return e.const(array, "INT8")


def _clamp(node: Node, e: Editor) -> Value:
    wide = e.cast(node.inputs[0], "INT32")
    low, high = node.parameters["min_val"], node.parameters["max_val"]
    return e.cast(e.minimum(e.maximum(wide, low), high), "INT16")


def _concat(node: Node, e: Editor) -> Value:
    wide = {value: e.cast(value, "INT32") for value in dict.fromkeys(node.inputs)}
    return e.cast(e.concat([wide[x] for x in node.inputs], node.parameters["axis"]), "INT16")


def _search(node: Node, e: Editor) -> Value:
    """ARGMAX lacks INT32 too, so it searches an INT8 mask of the extreme elements."""
    wide, axis = e.cast(node.inputs[0], "INT32"), node.parameters["axis"]
    extreme = (e.reduce_max if node.op == "ARGMAX" else e.reduce_min)(wide, axis)
    mask = e.cast(e.equal(wide, extreme), "INT8")
    return e.argmax(mask, axis, out_type=node.outputs[0].type)


_INT16_FORMS: dict[str, Callable[[Node, Editor], Value]] = {
    "ARGMAX": _search,
    "ARGMIN": _search,
    "CLAMP": _clamp,
    "CONCAT": _concat,
}


_STATIC_INT16_FORMS = {
    "AVG_POOL2D": int16_lookups.average_pool,
    "MAX_POOL2D": int16_lookups.max_pool,
    "RESIZE": int16_lookups.resize,
    "TABLE": int16_lookups.table,
}


def _through_int32(node: Node, e: Editor, goal: Goal) -> Value | None:
    if not _lacks("EXT-INT16", node, goal) or not node.inputs or node.unbound():
        return None
    values = (*node.inputs, *node.outputs)
    if node.inputs[0].type != "INT16" or not all(value.has_shape for value in values):
        return None
    if node.op in _INT16_FORMS and node.outputs[0].type != "INT64":
        result = _INT16_FORMS[node.op](node, e)
        result.set_shape(node.outputs[0].shape)  # it may know sizes that the inputs leave open
        return result
    if node.op in _STATIC_INT16_FORMS and all(-1 not in value.shape for value in values):
        return _STATIC_INT16_FORMS[node.op](node, e, goal.limits)
    return None


IDLE_DOUBLE_ROUND = Step(
    "single_round",
    "exact",
    "DOUBLE_ROUND became SINGLE_ROUND, which is the same up to a shift of 31",
    (_NEEDS_EXTENSION,),
    each_operator(_round_once),
)
INT4_WEIGHTS = Step(
    "int4", "exact", "INT4 weights were widened to INT8", (_NEEDS_EXTENSION,), _widen_weights
)
INT16_OPERATORS = Step(
    "int16",
    "exact",
    "an operator of EXT-INT16 was worked out in INT32 or by GATHER",
    (_NEEDS_EXTENSION,),
    each_operator(_through_int32),
)
