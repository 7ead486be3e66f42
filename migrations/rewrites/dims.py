"""A result of DIM that leaves its block: it has rank 0 in 0.80, and the shape [1] in 0.90."""

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, undeclare
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import apply


def keep_rank_one(draft: Draft, dim: DraftOperator) -> None:
    """Make a DIM of 0.90 one of 0.80, with a CONCAT of that one size behind it."""
    emit, result = Emitter(draft, dim), dim.outputs[0]
    size = emit.divert(emit.declare("size", "SHAPE", ()))
    emit.follow(result, apply("CONCAT", size, axis=0))
    draft.note("a DIM that is an output got a CONCAT, which keeps its shape")


def drop_lone_concats(draft: Draft) -> None:
    """Undo `keep_rank_one`, in a draft that has the operators of 0.90."""
    if not (concats := [op for op in draft.operators("CONCAT_SHAPE") if len(op.operands()) == 2]):
        return
    links, sizes = Links(draft), set[DraftTensor]()
    for op in concats:
        size, result = op.operands()
        dim = links.producer(size)
        if not (dim and dim.kind == "DIM" and dim.block is op.block and links.is_private(size)):
            continue
        if size.dims == result.dims == (1,) and result in links.outputs and not result.is_variable:
            dim.outputs = op.outputs
            op.drop()
            sizes.add(size)
    undeclare(draft, sizes)
