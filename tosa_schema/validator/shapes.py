"""The shapes that constants decide, so that their users are checked like any other."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.graph import Captures, rebindable
from tosa_schema.ops.checks import Fault, apply_rules, check
from tosa_schema.ops.declaration import Call, UnknownError
from tosa_schema.ops.registry import exists, operator
from tosa_schema.ops.unknown_size import UNKNOWN_SIZE
from tosa_schema.spec.tensors import MAX_RANK, Array
from tosa_schema.validator.unknown_sizes import with_unknown_sizes

_MOST_CONTEXTS = 32  # per branch; nested sharing could multiply them, and a run checks the rest


def check_with_shapes(
    node: Node, shapes: dict[Value, Array], *, dynamic: bool = False
) -> tuple[Call, list[Fault]]:
    """Bind the node's operands that `shapes` has, check it, and add the shape that it computes."""
    bind_shapes(node, shapes)
    call = Call(operator(node.op, node.version), with_unknown_sizes(node, dynamic=dynamic))
    call.is_static = not dynamic
    faults = check(call)
    if not faults and node.inputs and node.outputs and node.outputs[0].type == "SHAPE":
        _work_out_shape(call, shapes)
    if call.node is not node:
        _strike_unknown(call)
    return call, faults


def branch_shape_faults(
    graph: NormalizedGraph, *, dynamic: bool
) -> Iterator[tuple[list[Fault], Node, Block]]:
    """Check the branches again with the shapes that each caller passes or lends to them."""
    branches = [block for block in graph.blocks if block.depth]
    taken = (v for block in branches for v in block.values.values() if v.captured or v.is_input)
    if not any(value.type == "SHAPE" for value in taken):
        return
    contexts: dict[Block | None, dict[object, dict[Value, Array]]] = {graph.entry: {(): {}}}
    for block in sorted(graph.blocks, key=lambda block: block.depth):
        for context in list(islice(contexts.get(block, {}).values(), _MOST_CONTEXTS)):
            shapes, entered = dict(context), set[object]()
            for node in block.nodes:
                for branch in node.branches.values():
                    passed = _passed_shapes(node, branch)
                    if (branch, passed) not in entered:
                        entered.add((branch, passed))
                        given = _known_inside(
                            [*node.branch_captures.get(branch, ()), *passed], shapes
                        )
                        key = tuple((inner, array.tobytes()) for inner, array in given.items())
                        contexts.setdefault(branch, {})[key] = given
                uses_shapes = any(value.type == "SHAPE" for value in node.inputs + node.outputs)
                if uses_shapes and exists(node.op, node.version):
                    yield (
                        check_with_shapes(rebindable(node), shapes, dynamic=dynamic)[1],
                        node,
                        block,
                    )


def _passed_shapes(node: Node, branch: Block) -> tuple[tuple[Value, Value], ...]:
    """The SHAPE inputs of a branch, and what a call first enters it with."""
    pairs = zip(branch.inputs, node.inputs[len(node.operands) :], strict=False)
    return tuple(pair for pair in pairs if pair[0].type == "SHAPE")


def _known_inside(pairs: Captures, shapes: dict[Value, Array]) -> dict[Value, Array]:
    return {
        inner: array
        for inner, outer in pairs
        if inner.type == outer.type == "SHAPE"
        and (array := _known(outer, shapes)) is not None
        and array.shape == inner.shape
    }


def _known(value: Value, shapes: dict[Value, Array]) -> Array | None:
    return value.array() if value.constant else shapes.get(value)


def bind_shapes(node: Node, shapes: dict[Value, Array]) -> None:
    for name in node.unbound() if shapes else ():
        if (value := node.operands.get(name)) in shapes:
            node.bind(name, tuple(shapes[value].ravel().tolist()))


def _work_out_shape(call: Call, shapes: dict[Value, Array]) -> None:
    node, result = call.node, call.node.outputs[0]
    values = node.inputs + node.outputs
    if call.operator.kernel is None or result.variable is not None:
        return
    if any(not v.has_shape or v.type == "UNKNOWN" or any(n < 1 for n in v.shape) for v in values):
        return
    if result.size is UNKNOWN_SIZE or result.size > 2 * MAX_RANK:  # longer than any parameter
        return
    if node.unbound():
        return
    inputs = []
    data = node.inputs[: len(node.inputs) - len(node.signature.parameters)]
    for value in data if call.operator.reads_elements else ():
        if (array := _known(value, shapes)) is None:
            return
        inputs.append(array)
    call.arrays = dict(zip(node.operands, inputs, strict=False))
    broken: list[Fault] = []
    apply_rules(call.operator.requires, call, broken)
    try:
        if not broken:
            shapes[result] = np.asarray(call.operator.kernel(call, *inputs))
    except (UnpredictableError, UnknownError):
        return  # a run reports the one, and `specialize` knows the other


def _strike_unknown(call: Call) -> None:
    """The checks of a level are not written for unknown sizes."""
    for name in [n for n, shape in call.shapes.items() if any(s is UNKNOWN_SIZE for s in shape)]:
        del call.shapes[name]
