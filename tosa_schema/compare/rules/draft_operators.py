"""What 1.1 adds to the operators of 1.0, each spelt out in those."""

import numpy as np

from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FP8

_BYTES_PER_OFFSET = 24  # with the copies that make them a constant


def _cast(x: Term, type: str, new: Build) -> Term:
    return x if x.form[0] == type else new.op("CAST", (type, x.form[1]), x)


def _scalar_for(x: Term, number: int, new: Build) -> Term:
    return new.constant(x.form[0], np.full((1,) * len(x.value.shape), number))


@rule("ARGMIN as ARGMAX", "ARGMIN", any_sizes=True)
def argmin(term: Term, new: Build) -> Term | None:
    """Negation and inversion reverse the order, and keep both ties and NaN."""
    assert term.node
    x = term.operands[0]
    x = _cast(x, "FP16", new) if x.form[0] in FP8 else x
    keys = new.op("NEGATE" if x.form[0] in ALL_FLOATS else "BITWISE_NOT", x.form, x)
    return new.op("ARGMAX", term.form, keys, **term.node.attributes)


@rule("ROW_GATHER as GATHER", "ROW_GATHER", "ROW_GATHER_BLOCK_SCALED")
def row_gather(term: Term, new: Build) -> Term | None:
    """Both fail just where a row is outside the values."""
    if len(term.operands) != 2:  # a third holds scales, or a count that is not constant
        return None
    (values, rows), count = term.operands, term.parameters["row_count"]
    if _BYTES_PER_OFFSET * count > new.limits.memory_bytes:
        return None
    if count > 1:
        type, (batches, width) = rows.form[0], rows.value.shape
        column, flat = (batches, width, 1), (batches, width * count)
        starts = new.op("RESHAPE", (type, column), rows, shape=column)
        offsets = new.constant(type, np.arange(count).reshape(1, 1, count))
        rows = new.op("ADD", (type, (batches, width, count)), starts, offsets)
        rows = new.op("RESHAPE", (type, flat), rows, shape=flat)
    new.covers(term)
    return new.op("GATHER", term.form, values, rows)


@rule("a RESHAPE without scales", "RESHAPE_BLOCK_SCALED")
def reshape_without_scales(term: Term, new: Build) -> Term | None:
    """A second operand holds scales, or a shape that is known only at run time."""
    if len(term.operands) != 1:
        return None
    return new.op("RESHAPE", term.form, term.operands[0], shape=term.parameters["shape"])


@rule("RESIZE of FP8", "RESIZE", any_sizes=True)
def resize_of_fp8(term: Term, new: Build) -> Term | None:
    """The nearest element stays as it is. An interpolation is held to the real result alone."""
    if term.form[0] not in FP8:
        return None
    x, *others = term.operands
    wide = new.like(term, _cast(x, "FP32", new), *others, form=("FP32", term.form[1]))
    new.covers(term)
    return _cast(wide, term.form[0], new)


@rule("a CAST of a float to BOOL", "CAST", any_sizes=True)
def float_to_bool(term: Term, new: Build) -> Term | None:
    """Both zeros are false. NaN equals nothing, and so is true."""
    x = term.operands[0]
    if (x.form[0], term.form[0]) != ("FP32", "BOOL"):
        return None
    return new.op("LOGICAL_NOT", term.form, new.op("EQUAL", term.form, x, _scalar_for(x, 0, new)))


@rule("an unsigned CAST", "CAST")
def unsigned_cast(term: Term, new: Build) -> Term | None:
    """The mask clears the copies of the sign. A CAST that extends nothing has lost its flag."""
    x, type = term.operands[0], term.form[0]
    if not term.parameters.get("input_unsigned"):
        return None
    bits = DTYPES[x.form[0]].bits
    if type in ALL_FLOATS:
        type = "INT32" if bits < 32 else "INT64"
    signed = _cast(x, type, new)
    unsigned = new.op("BITWISE_AND", signed.form, signed, _scalar_for(signed, 2**bits - 1, new))
    return _cast(unsigned, term.form[0], new)
