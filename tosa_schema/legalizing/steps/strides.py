"""A stride that leaves a remainder, which frameworks drop."""

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step, each_operator
from tosa_schema.legalizing.steps.mending import has_only, where_possible
from tosa_schema.ops.evaluate import call_of
from tosa_schema.ops.fitting import STRIDED, exact_stride
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE

_CODES = ("ConvOutputShapeNonInteger", "PoolingOutputShapeNonInteger")


@where_possible
def _drop_remainder(node: Node, e: Editor, goal: Goal) -> tuple[Value, ...] | None:
    if node.op.removesuffix("_ADAPTIVE") not in STRIDED or not has_only(node, goal, *_CODES):
        return None
    trimmed = exact_stride(node.op, [value.shape for value in node.inputs], node.parameters)
    if trimmed is None or not _is_rounded_down(node):
        return None
    if trimmed.input != (source := node.inputs[0]).shape:
        node.replace_input(0, e.slice(source, [0] * len(source.shape), trimmed.input))
    e.set_parameter(node, "pad", trimmed.pad)
    return node.outputs


def _is_rounded_down(node: Node) -> bool:
    """A larger output, as of `ceil_mode` or SAME, does not say at which end it is padded."""
    (shape,) = call_of(node).output_shapes()
    axes = zip(node.inputs[0].shape[1:-1], shape[1:-1], node.outputs[0].shape[1:-1], strict=False)
    return all(size == stated or UNKNOWN_IN_FILE in (old, stated) for old, size, stated in axes)


DROP_REMAINDER = Step(
    "strides",
    "meaning",
    "a stride's remainder was dropped from the end of the padding and the input, as frameworks do",
    _CODES,
    each_operator(_drop_remainder),
)
