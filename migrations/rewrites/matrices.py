"""MATMUL_T, and matrix products with any number of batch axes."""

from collections.abc import Iterator
from math import prod

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import fits
from tosa_schema.migrations.rewrites.composing import (
    become,
    computed,
    constant,
    flaw_in,
    hoisted,
    is_well_formed,
    refuse_as_new,
    reshaped,
    set_aside,
)
from tosa_schema.spec.tensors import MAX_RANK, Shape


class AddMatMulT(Change):
    """MATMUL_T is new: a MATMUL that takes its second operand transposed.

    Down, it becomes TRANSPOSE and MATMUL.
    """

    def down(self, draft: Draft) -> None:
        for op in draft.operators("MATMUL_T"):
            if not is_well_formed(draft, op, 4):
                continue
            b = op.input(1)
            if b.is_unranked:
                set_aside(op)
            elif b.rank < 2:
                draft.refuse_fault(op, f"an operand of rank {b.rank}")
            else:
                perms = (*range(b.rank - 2), b.rank - 1, b.rank - 2)
                form = b.type, tuple(b.dims[axis] for axis in perms)
                op.inputs[1] = computed(
                    draft, op, "b_transposed", form, "TRANSPOSE", op.inputs[1], perms=perms
                )
                become(op, "MATMUL", op.inputs)
                draft.note("MATMUL_T became TRANSPOSE and MATMUL")


class BroadcastMatMul(Change):
    """MATMUL takes any rank from 2, and broadcasts the axes before the last two.

    Down, TILE and RESHAPE bring the operands to rank 3. If all batches share the second operand,
    they become more rows of the first instead. RESHAPE takes no INT48, so such a result is refused
    unless it has rank 3.
    """

    def up(self, draft: Draft) -> None:
        for op in _beyond_1_0(draft):
            tensors = a, b, result = op.input(0), op.input(1), op.output()
            if any(tensor.is_unsized for tensor in tensors) or _is_product(
                a.dims, b.dims, result.dims
            ):
                refuse_as_new(draft, op, f"operands of {list(a.dims)} and {list(b.dims)}")

    def down(self, draft: Draft) -> None:
        for op in _beyond_1_0(draft):
            tensors = a, b, result = op.input(0), op.input(1), op.output()
            sound = not flaw_in(op, 4) and _is_product(a.dims, b.dims, result.dims)
            unsized = any(tensor.is_unsized for tensor in tensors)
            if (sound or unsized) and result.type == "INT48" and result.rank not in (0, 3):
                draft.refuse(op, f"an INT48 result of rank {result.rank}")
            elif unsized:
                set_aside(op)
            elif sound:  # any other is just as faulty in 1.0
                _to_rank_3(draft, op)


def _beyond_1_0(draft: Draft) -> Iterator[DraftOperator]:
    """Each MATMUL with a known rank other than 3, or with two batch sizes."""
    for op in draft.operators("MATMUL"):
        tensors = a, b, _ = op.input(0), op.input(1), op.output()
        ranks = {tensor.rank for tensor in tensors if not tensor.is_unranked}
        if ranks - {3} or len({*a.dims[:1], *b.dims[:1]} - {-1}) > 1:
            yield op


def _padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _is_product(a: Shape, b: Shape, result: Shape) -> bool:
    rank = len(result)
    if not 2 <= min(len(a), len(b)) <= max(len(a), len(b)) == rank <= MAX_RANK or min(a + b) < 1:
        return False
    batches = zip(_padded(a, rank), _padded(b, rank), result[:-2], strict=False)
    broadcasts = all({x, y} <= {1, size} and size == max(x, y) for x, y, size in batches)
    return broadcasts and a[-1] == b[-2] and result[-2:] == (a[-2], b[-1])


def _to_rank_3(draft: Draft, op: DraftOperator) -> None:
    result = op.output()
    batch, (rows, columns), depth = result.dims[:-2], result.dims[-2:], op.input(0).dims[-1]
    count = prod(batch)
    shares_b = prod(op.input(1).dims[:-2]) == 1 and result.type != "INT48"
    if shares_b and fits([count * rows], "INT32"):
        count, rows = 1, count * rows
    elif fits([count], "INT32"):
        op.inputs[:2] = _tiled(draft, op, 0, "a", batch), _tiled(draft, op, 1, "b", batch)
    else:
        draft.refuse(op, f"{count:,} batches, more than one axis can hold")
        return
    op.inputs[0] = reshaped(draft, op, "a_3d", op.inputs[0], (count, rows, depth))
    op.inputs[1] = reshaped(draft, op, "b_3d", op.inputs[1], (count, depth, columns))
    if result.dims != (count, rows, columns):
        product = hoisted(draft, op, "3d", result.type, (count, rows, columns))
        become(op, "RESHAPE", [product, constant(draft, op, "shape", "SHAPE", result.dims)])
    draft.note("a MATMUL was brought to rank 3")


def _tiled(draft: Draft, op: DraftOperator, index: int, role: str, batch: Shape) -> str:
    """An operand with one matrix for each of the result's."""
    tensor = op.input(index)
    own, wanted = _padded(tensor.dims, len(batch) + 2), batch + tensor.dims[-2:]
    if own == wanted:
        return op.inputs[index]
    source = reshaped(draft, op, f"{role}_padded", op.inputs[index], own)
    times = [size // present for size, present in zip(wanted, own, strict=True)]
    multiples = constant(draft, op, f"{role}_multiples", "SHAPE", times)
    return computed(draft, op, f"{role}_tiled", (tensor.type, wanted), "TILE", source, multiples)
