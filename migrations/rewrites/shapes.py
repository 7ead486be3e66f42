"""Shapes as values: inferred sizes, and the arithmetic of 0.90."""

import operator
from collections import OrderedDict
from collections.abc import Callable

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused, encode, reshape_input
from tosa_schema.migrations.rewrites.composing import LONGEST_SHAPE
from tosa_schema.spec.dtypes import FLOATS, INTS, RANGES
from tosa_schema.spec.tensors import Shape

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "ADD_SHAPE": operator.add,
    "SUB_SHAPE": operator.sub,
    "MUL_SHAPE": operator.mul,
    "DIV_SHAPE": operator.floordiv,
}
SHAPE_OPERATORS = ("DIM", "CONCAT_SHAPE", *_ARITHMETIC)
_MEASURABLE = ("BOOL", *INTS, *FLOATS)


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


def refuse_concat_of_scalars(draft: Draft) -> None:
    """For a source version in which that is a fault."""
    for op in draft.operators("CONCAT"):
        if op["axis"] == 0 and op.input(0).is_scalar:
            draft.refuse_fault(op, "an input of rank 0")


def give_concat_inputs_rank_one(draft: Draft) -> None:
    for op in draft.operators("CONCAT"):
        inputs = list(map(op.block.tensor, op.inputs))
        if op["axis"] != 0 or any(tensor.rank for tensor in inputs):
            continue
        if any(tensor.is_scalar for tensor in inputs):
            for index, tensor in enumerate(inputs):
                if tensor.is_declared:
                    reshape_input(draft, op, index, "item", (1,))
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


def fold_shape_operators(draft: Draft, *, keep_final_dims: bool) -> None:
    """Turn into CONST_SHAPE each well-formed shape operator whose result is known."""
    pending = OrderedDict.fromkeys(draft.operators(*SHAPE_OPERATORS))
    if not pending:
        return
    links, freed = Links(draft), []
    while pending:
        op, _ = pending.popitem(last=False)
        result = op.output()
        if op.kind not in SHAPE_OPERATORS or links.producer(result) is not op:
            continue
        if keep_final_dims and op.kind == "DIM" and not links.users[result]:
            continue
        values = _evaluate(op, links)
        if values is None or (result.type, result.dims) != ("SHAPE", (len(values),)):
            continue
        freed += [tensor for tensor in op.operands()[:-1] if tensor.type == "SHAPE"]
        draft.note(f"{op.kind} was folded into a constant")
        result.data = encode(values, "SHAPE", "0.90")
        op.kind, op.inputs = "CONST_SHAPE", []
        op.set_table("NONE")
        pending.update(dict.fromkeys(links.users[result]))
    drop_unused(draft, freed)


def _evaluate(op: DraftOperator, links: Links) -> list[int] | None:
    inputs = op.operands()[:-1]
    if op.kind == "DIM":
        source = op.input(0)
        sound = op.has("Axis") and len(inputs) == 1 and source.type in _MEASURABLE
        known = sound and 0 <= op["axis"] < source.rank and source.dims[op["axis"]] > 0
        return [source.dims[op["axis"]]] if known else None
    if sum(max(tensor.size, 0) for tensor in inputs) > LONGEST_SHAPE:
        return None
    operands = [values for tensor in inputs if (values := shape_value(links, tensor)) is not None]
    if not inputs or len(operands) != len(inputs):
        return None
    if op.kind == "CONCAT_SHAPE":
        return [value for values in operands for value in values]
    if len(operands) != 2 or len(operands[0]) != len(operands[1]):
        return None
    left, right = operands
    if op.kind == "DIV_SHAPE" and (min(left, default=0) < 0 or min(right, default=1) <= 0):
        return None
    results = list(map(_ARITHMETIC[op.kind], left, right))
    return results if all(abs(value) < 1 << 63 for value in results) else None


def shape_value(links: Links, tensor: DraftTensor) -> Shape | None:
    """The value of a well-formed constant shape of 0.90 or 1.0."""
    values = links.numbers(tensor) if (tensor.type, tensor.rank) == ("SHAPE", 1) else None
    return None if values is None else tuple(map(int, values))
