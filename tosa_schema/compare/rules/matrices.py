"""Every matrix product as a MATMUL of rank 3 whose factors have one batch size."""

from math import prod

from tosa_schema.compare.rules.rule import Build, reshaped, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.tensors import Shape


def _reshaped(x: Term, shape: Shape, new: Build) -> Term:
    return x if x.form[1] == shape else reshaped(x, shape, new)


def _broadcast(x: Term, batch: Shape, new: Build) -> Term:
    """A factor with a matrix for each of the result's. Axes are paired from the right."""
    shape = batch + x.value.shape[-2:]
    own = (1,) * (len(shape) - len(x.value.shape)) + x.value.shape
    if own == shape:
        return x
    multiples = tuple(size // present for size, present in zip(shape, own, strict=True))
    return new.op("TILE", (x.form[0], shape), _reshaped(x, own, new), multiples=multiples)


@rule("MATMUL_T as MATMUL", "MATMUL_T", any_sizes=True)
def transposed_product(term: Term, new: Build) -> Term | None:
    a, b, *zero_points = term.operands
    if b.value.block_shape:  # a TRANSPOSE cannot part a block
        return None
    rank = len(b.value.shape)
    perms = (*range(rank - 2), rank - 1, rank - 2)
    shape = tuple(b.value.shape[axis] for axis in perms)
    transposed = new.op("TRANSPOSE", (b.form[0], shape), b, perms=perms)
    new.covers(term)
    return new.like(term, a, transposed, *zero_points, op="MATMUL")


@rule("MATMUL with one batch axis", "MATMUL")
def batched_product(term: Term, new: Build) -> Term | None:
    """Each row of the result has its own sums, so batches that share `b` are just more rows."""
    a, b, *zero_points = term.operands
    type, shape = term.form[0], term.value.shape
    batch, (rows, columns), depth = shape[:-2], shape[-2:], a.value.shape[-1]
    if len(batch) == 1 and a.value.shape[:-2] == b.value.shape[:-2] == batch:
        return None
    count = prod(batch)
    if prod(b.value.shape[:-2]) == 1 and type != "INT48":  # no graph can RESHAPE that type
        count, rows = 1, count * rows
    else:
        a, b = _broadcast(a, batch, new), _broadcast(b, batch, new)
    a, b = _reshaped(a, (count, rows, depth), new), _reshaped(b, (count, depth, columns), new)
    product = new.like(term, a, b, *zero_points, form=(type, (count, rows, columns)))
    new.covers(term)
    return _reshaped(product, shape, new)
