"""Shapes as values: inferred sizes, and shapes that cannot be folded."""

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import reshape
from tosa_schema.migrations.needs import error_if
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.tensors import Shape

SHAPE_OPERATORS = ("DIM", "CONCAT_SHAPE", "ADD_SHAPE", "SUB_SHAPE", "MUL_SHAPE", "DIV_SHAPE")
"""The operators of 0.90 that compute shapes."""


def resolve_inferred_sizes(draft: Draft) -> None:
    """Replace RESHAPE's -1. Where it has no solution it stays, and is a fault in any version."""
    pending = [op for op in draft.having("Reshape") if infers_a_size(op)]
    if not pending:
        return
    links = Links(draft)
    while pending:
        op = pending.pop()
        size, result = op.input(0).size, op.output()
        new_shape = _resolved(op["new_shape"] or (), size)
        if new_shape is None or not infers_a_size(op):
            continue
        if max(new_shape, default=0) > RANGES["INT32"][1]:
            draft.refuse(op, "a -1 for a size that does not fit in 32 bits")
            continue
        op["new_shape"] = new_shape
        if -1 in result.dims and (declared := _resolved(result.dims, size)):
            result.shape = declared
            pending += [user for user in links.users[result] if user.has("Reshape")]
        draft.note("RESHAPE's -1 was worked out")


def infers_a_size(op: DraftOperator) -> bool:
    return -1 in (*(op["new_shape"] or ()), *op.output().dims)


def _resolved(shape: Shape, size: int) -> Shape | None:
    if -1 not in shape:
        return shape
    known = DraftTensor(None, "", tuple(other for other in shape if other != -1)).size
    if shape.count(-1) > 1 or known <= 0 or size <= 0 or size % known:
        return None
    return tuple(size // known if other == -1 else other for other in shape)


NO_CONCAT_OF_SCALARS = error_if(
    lambda op: op["axis"] == 0 and op.input(0).is_scalar, "an input of rank 0"
)


def give_concat_inputs_rank_one(draft: Draft) -> None:
    for op in draft.operators("CONCAT"):
        inputs = list(map(op.block.tensor, op.inputs))
        if op["axis"] != 0 or any(tensor.rank for tensor in inputs):
            continue
        if any(tensor.is_scalar for tensor in inputs):
            for index, tensor in enumerate(inputs):
                if tensor.is_declared:
                    Emitter(draft, op).feed(index, reshape(tensor, (1,), "item"))
                    draft.note("an input of CONCAT was reshaped from rank 0 to [1]")
        elif op.output().rank < 2 and any(tensor.is_unranked for tensor in inputs):
            draft.refuse_unknown(op, "inputs whose rank may be 0")


def unknown_shapes(draft: Draft) -> set[DraftTensor]:
    """The shapes that follow from a DIM of an unknown size."""
    pending = [op for op in draft.operators("DIM") if op.input(0).is_unsized]
    found: set[DraftTensor] = set()
    users = Links(draft).users if pending else {}
    for op in pending:
        if op.kind in SHAPE_OPERATORS and op.output() not in found:
            found.add(op.output())
            pending += users[op.output()]
    return found


def refuse_unfolded(draft: Draft, operators: list[DraftOperator]) -> None:
    """Refuse shape operators that the target lacks and that could not be folded."""
    unknown = unknown_shapes(draft) if operators else set()
    for op in operators:
        refuse = draft.refuse_unknown if op.output() in unknown else draft.refuse
        refuse(op, f"a {op.kind} whose result cannot be worked out")


def shape_value(links: Links, tensor: DraftTensor) -> Shape | None:
    """The value of a well-formed constant shape of 0.90 or 1.0."""
    values = links.numbers(tensor) if (tensor.type, tensor.rank) == ("SHAPE", 1) else None
    return None if values is None else tuple(map(int, values))
