"""The shape of a variable that is read before it is written: that of what will be written."""

from collections.abc import Mapping, Sequence

from tosa_schema.ir import Node, Value
from tosa_schema.ops.declaration import Call
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, for_file
from tosa_schema.passes.operator_sizes import (
    MisfitError,
    call_with,
    inferred_shapes,
    resolved,
    twin,
    with_parameters,
)
from tosa_schema.spec.tensors import Shape
from tosa_schema.validator.unknown_sizes import is_open, with_unknown_sizes


def foresee(
    nodes: Sequence[Node],
    twins: Mapping[Value, Value],
    variables: Mapping[str, Shape],
    *,
    resizing: bool,
) -> dict[str, Shape]:
    """What `nodes` write to each variable, with -1 where that depends on the state itself.

    A state that is added to an input, say, comes out with the input's sizes. This is a forecast:
    the walk that follows checks it.
    """
    known = dict(twins)

    def so_far(value: Value) -> Value:
        if value.variable is not None and value.variable in variables:
            return twin(value, variables[value.variable])
        if value.variable is None and value in known:
            return known[value]
        if resizing and not value.constant and value.type != "SHAPE":
            return twin(value, (UNKNOWN_IN_FILE,) * len(value.shape))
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
                known[value] = twin(value, shape)
            else:
                written.setdefault(value.variable, shape)
    return written


def _partly_inferred(node: Node, inputs: list[Value]) -> list[Shape]:
    call = call_with(node, inputs)
    try:
        if not is_open(inputs[0]):
            call = with_parameters(call, resolved(call))
        shapes = inferred_shapes(Call(call.operator, with_unknown_sizes(call.node, dynamic=True)))
    except MisfitError:
        return []
    shapes = list(map(for_file, shapes or ()))
    return shapes if all(n > 0 or n == UNKNOWN_IN_FILE for s in shapes for n in s) else []
