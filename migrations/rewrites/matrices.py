"""MATMUL_T, and matrix products with any number of batch axes."""

from math import prod

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import fits
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import Term, apply, constant, reshape
from tosa_schema.migrations.needs import (
    LEGAL_IN_1_1,
    Unmet,
    each,
    error_if,
    flaw_in,
    known_sizes,
    refuse_if,
    require,
    well_formed,
)
from tosa_schema.spec.tensors import MAX_RANK, Shape


class AddMatMulT(Change):
    """MATMUL_T is new: a MATMUL that takes its second operand transposed.

    Down, it becomes TRANSPOSE and MATMUL.
    """

    @each(
        "MATMUL_T",
        well_formed(4),
        lambda op: Unmet("blocked") if op.input(1).is_unranked else None,
        error_if(lambda op: op.input(1).rank < 2, "an operand of rank {1.rank}"),
    )
    def down(self, draft: Draft, op: DraftOperator) -> None:
        a, b, a_zp, b_zp, _ = op.operands()
        perms = (*range(b.rank - 2), b.rank - 1, b.rank - 2)
        dims = tuple(b.dims[axis] for axis in perms)
        transposed = apply("TRANSPOSE", b, role="b_transposed", dims=dims, perms=perms)
        Emitter(draft, op).replace(apply("MATMUL", a, transposed, a_zp, b_zp))
        draft.note("MATMUL_T became TRANSPOSE and MATMUL")


class BroadcastMatMul(Change):
    """MATMUL takes any rank from 2, and broadcasts the axes before the last two.

    Down, TILE and RESHAPE bring the operands to rank 3. If all batches share the second operand,
    they become more rows of the first instead. RESHAPE takes no INT48, so such a result is refused
    unless it has rank 3.
    """

    def up(self, draft: Draft) -> None:
        fault = "operands of {0.sizes} and {1.sizes}" + LEGAL_IN_1_1
        require(draft, draft.operators("MATMUL"), error_if(_is_new_product, fault))

    def down(self, draft: Draft) -> None:
        matmuls = draft.operators("MATMUL")
        # Any other MATMUL is just as faulty in 1.0.
        products = [op for op in matmuls if _is_new_product(op) and not flaw_in(op, 4)]
        no_int48 = refuse_if(
            lambda op: op.output().type == "INT48" and op.output().rank not in (0, 3),
            "an INT48 result of rank {output.rank}",
        )
        for op in require(draft, products, no_int48, known_sizes):
            _to_rank_3(draft, op)


def _is_new_product(op: DraftOperator) -> bool:
    """Whether it may be valid in 1.1, with a known rank other than 3 or with two batch sizes."""
    tensors = a, b, _ = op.input(0), op.input(1), op.output()
    ranks = {tensor.rank for tensor in tensors if not tensor.is_unranked}
    if ranks <= {3} and len({*a.dims[:1], *b.dims[:1]} - {-1}) < 2:
        return False
    return any(t.is_unsized for t in tensors) or _is_product(*(t.dims for t in tensors))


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
    emit, result = Emitter(draft, op), op.output()
    batch, (rows, columns), depth = result.dims[:-2], result.dims[-2:], op.input(0).dims[-1]
    count = prod(batch)
    shares_b = prod(op.input(1).dims[:-2]) == 1 and result.type != "INT48"
    if shares_b and fits([count * rows], "INT32"):
        count, rows = 1, count * rows
    elif fits([count], "INT32"):
        emit.feed(0, _tiled(op.input(0), batch, "a"))
        emit.feed(1, _tiled(op.input(1), batch, "b"))
    else:
        draft.refuse(op, f"{count:,} batches, more than one axis can hold")
        return
    emit.feed(0, reshape(op.input(0), (count, rows, depth), "a_3d"))
    emit.feed(1, reshape(op.input(1), (count, depth, columns), "b_3d"))
    if result.dims != (count, rows, columns):
        product = emit.divert(emit.declare("3d", result.type, (count, rows, columns)))
        emit.follow(result.name or "", reshape(product, result.dims))
    draft.note("a MATMUL was brought to rank 3")


def _tiled(x: DraftTensor, batch: Shape, role: str) -> Term:
    """An operand with one matrix for each of the result's."""
    own, wanted = _padded(x.dims, len(batch) + 2), batch + x.dims[-2:]
    if own == wanted:
        return x
    times = tuple(size // present for size, present in zip(wanted, own, strict=True))
    inputs = reshape(x, own, f"{role}_padded"), constant(f"{role}_multiples", "SHAPE", times)
    return apply("TILE", *inputs, role=f"{role}_tiled", type=x.type, dims=wanted)
