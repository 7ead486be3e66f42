"""Constant propagation of SHAPE values, so that their users are checked like any other node."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Block, Node, NormalizedGraph
from tosa_schema.ops.call import NOTHING_KNOWN, Call, Known
from tosa_schema.ops.checks import check
from tosa_schema.ops.declaration import Fault
from tosa_schema.ops.evaluate import call_of, fold_shape, known_array
from tosa_schema.ops.facts import UnknownError
from tosa_schema.ops.registry import exists
from tosa_schema.ops.unknown_size import UNKNOWN_SIZE
from tosa_schema.validator.unknown_sizes import with_unknown_sizes

_MOST_CONTEXTS = 32  # per branch; nested sharing could multiply them, and a run checks the rest


def propagate(
    nodes: Iterable[Node], given: Known = NOTHING_KNOWN, *, dynamic: bool = False
) -> Known:
    """The `given` values, and each SHAPE that a sound node works out from what is known before."""
    known = dict(given)
    for node in nodes:
        gives_shape = node.inputs and node.outputs and node.outputs[0].type == "SHAPE"
        if not gives_shape or not exists(node.op, node.version):
            continue
        call, faults = check_node(node, known, dynamic=dynamic)
        is_sound = all(fault.code.severity != "error" for fault in faults)
        # A run reports the one, and `specialize` knows the other.
        with suppress(UnpredictableError, UnknownError):
            if is_sound and _can_fold(call.node) and (entries := fold_shape(call)) is not None:
                known[node.outputs[0]] = entries
    return known


def _can_fold(node: Node) -> bool:
    """Whether the declarations are whole. Only the tensor that DIM reads may have unknown sizes."""
    return node.outputs[0].size is not UNKNOWN_SIZE and all(
        value.has_shape
        and value.type != "UNKNOWN"
        and not any(size < (0 if value.type == "SHAPE" else 1) for size in value.shape)
        for value in node.inputs + node.outputs
    )


def check_node(node: Node, known: Known, *, dynamic: bool) -> tuple[Call, list[Fault]]:
    """The faults of a node of a known operator, and the call with the facts that are sound."""
    call = with_unknown_sizes(call_of(node, known), dynamic=dynamic)
    call.is_static = not dynamic
    return call, check(call)


def branch_shape_faults(
    graph: NormalizedGraph, *, dynamic: bool
) -> Iterator[tuple[list[Fault], Node, Block]]:
    """Check the branches again with the shapes that each caller passes or lends to them."""
    branches = [block for block in graph.blocks if block.depth]
    taken = (v for block in branches for v in block.values.values() if v.captured or v.is_input)
    if not any(value.type == "SHAPE" for value in taken):
        return
    contexts: dict[Block | None, dict[object, Known]] = {graph.entry: {(): {}}}
    for block in sorted(graph.blocks, key=lambda block: block.depth):
        for context in list(islice(contexts.get(block, {}).values(), _MOST_CONTEXTS)):
            known = propagate(block.nodes, context, dynamic=dynamic)
            for branch, given in _branch_contexts(block, known):
                key = tuple((inner, array.tobytes()) for inner, array in given.items())
                contexts.setdefault(branch, {})[key] = given
            for node in block.nodes:
                uses_shapes = any(value.type == "SHAPE" for value in node.inputs + node.outputs)
                if uses_shapes and exists(node.op, node.version):
                    yield check_node(node, known, dynamic=dynamic)[1], node, block


def _branch_contexts(block: Block, known: Known) -> Iterator[tuple[Block, Known]]:
    """For each call of a branch, the SHAPE values that are known as it is first entered."""
    entered = set()
    for node in block.nodes:
        for branch in node.branches.values():
            pairs = zip(branch.inputs, node.inputs[len(node.operands) :], strict=False)
            passed = tuple(pair for pair in pairs if pair[0].type == "SHAPE")
            if (branch, passed) in entered:
                continue
            entered.add((branch, passed))
            given = {
                inner: array
                for inner, outer in (*node.branch_captures.get(branch, ()), *passed)
                if inner.type == outer.type == "SHAPE"
                and (array := known_array(outer, known)) is not None
                and array.shape == inner.shape
            }
            yield branch, given
