"""The shape of a variable that is read before it is written: that of what will be written."""

from collections.abc import Mapping, Sequence

from tosa_schema.ir import Node, Value
from tosa_schema.ops.evaluate import call_of
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, for_file
from tosa_schema.sizes.operators import ShapeError, inferred_shapes, resized, resolved
from tosa_schema.spec.tensors import Shape
from tosa_schema.validator.unknown_sizes import is_open, with_unknown_sizes


def written_shapes(
    nodes: Sequence[Node],
    inferred: Mapping[Value, Value],
    variables: Mapping[str, Shape],
    *,
    resizing: bool,
) -> dict[str, Shape]:
    """What `nodes` write to each variable, with -1 where that depends on the state itself.

    A state that is added to an input, say, comes out with the input's sizes. The walk that
    follows checks the result.
    """
    known = dict(inferred)

    def so_far(value: Value) -> Value:
        if value.variable is not None and value.variable in variables:
            return resized(value, variables[value.variable])
        if value.variable is None and value in known:
            return known[value]
        if resizing and not value.constant and value.type != "SHAPE":
            return resized(value, (UNKNOWN_IN_FILE,) * len(value.shape))
        return value

    written: dict[str, Shape] = {}
    for node in nodes:
        inputs = list(map(so_far, node.inputs))
        if node.op == "WHILE_LOOP":
            shapes = [value.shape for value in inputs if value.has_shape]
        else:
            shapes = _partly_inferred(node, inputs) if inputs and not node.branches else []
        for value, shape in zip(node.outputs, shapes, strict=False):
            if value.variable is None:
                known[value] = resized(value, shape)
            else:
                written.setdefault(value.variable, shape)
    return written


def _partly_inferred(node: Node, inputs: list[Value]) -> list[Shape]:
    call = call_of(node.copy(inputs))
    try:
        if not is_open(inputs[0]):
            call = call.restated(parameters=resolved(call))
        shapes = inferred_shapes(with_unknown_sizes(call, dynamic=True))
    except ShapeError:
        return []
    shapes = list(map(for_file, shapes or ()))
    return shapes if all(n > 0 or n == UNKNOWN_IN_FILE for s in shapes for n in s) else []
