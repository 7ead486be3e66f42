"""INT64 and block-scaled tensors whose readers would do the same with INT32 and FP32."""

import numpy as np

from tosa_schema.codec.arrays import block_scales
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.numerics.reals import scaled
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SCALED, DTYPES, RANGES
from tosa_schema.spec.tensors import Array

_PLAIN = {"INT64": "INT32"} | dict.fromkeys(BLOCK_SCALED, "FP32")
_READS = {
    "CAST": (0,),
    **dict.fromkeys(("GATHER", "ROW_GATHER", "ROW_GATHER_BLOCK_SCALED", "SCATTER"), (1,)),
    **dict.fromkeys(("CONV2D", "CONV3D", "TRANSPOSE_CONV2D", "MATMUL_T"), (0, 1)),
}
"""The operands of which only the numbers count."""
_MOST_TERMS = 128  # behind one reader, which keeps the work linear in the graph
_BYTES_PER_ELEMENT = 24  # of the copies that are made of a constant


def _fits_int32(numbers: Array) -> bool:
    least, greatest = RANGES["INT32"]
    return bool(least <= numbers.min() and numbers.max() <= greatest)


def _has_room(term: Term, new: Build) -> bool:
    return _BYTES_PER_ELEMENT * term.value.size <= new.limits.memory_bytes


@np.errstate(all="ignore")
def _dequantized(values: Array, scales: Array, element: str, new: Build) -> Term:
    """Each value times its scale. FP32 holds that exactly, unless it overflows."""
    numbers = scaled(values, scales, element)
    numbers.reshape(-1, BLOCK)[np.isnan(scales).ravel()] = np.nan
    return new.constant("FP32", numbers)


class _Plain:
    """Makes terms again in the plain type, or gives None where that would lose something.

    An INT64 is its INT32, extended with the sign or with zeros. No reader can tell which: both have
    the same low half, are 0 together, and are a valid index together.
    """

    def __init__(self, new: Build) -> None:
        self.new = new
        self.made: dict[Term, Term | None] = {}

    def __call__(self, term: Term) -> Term | None:
        if term.form[0] not in _PLAIN:
            return term
        if term not in self.made:
            self.made[term] = None
            if len(self.made) <= _MOST_TERMS:
                self.made[term] = self._make(term)
        return self.made[term]

    def _make(self, term: Term) -> Term | None:
        form = _PLAIN[term.form[0]], term.form[1]
        if term.kind == "constant":
            return self._constant(term) if _has_room(term, self.new) else None
        if term.op == "CAST" and form[0] == "INT32":  # from BOOL or INT32
            x = term.operands[0]
            return x if x.form == form else self.new.op("CAST", form, x)
        if term.op in ("ARGMAX", "ARGMIN"):
            return self.new.like(term, *term.operands, form=form)
        padding = np.array(term.parameters.get("pad_const", 0))
        if term.kind != "operator" or not term.declaration.moves_data or not _fits_int32(padding):
            return None
        operands = [x for x in map(self, term.operands) if x]
        if len(operands) < len(term.operands):
            return None
        return self.new.like(term, *operands, form=form)

    def _constant(self, term: Term) -> Term | None:
        array = term.value.array()
        assert array is not None
        if element := DTYPES[term.form[0]].element:
            return _dequantized(array["value"], block_scales(array), element, self.new)
        return self.new.constant("INT32", array) if _fits_int32(array) else None


@rule("INT32 for INT64, or FP32 for blocks", *_READS, as_written=True)
def plain_operands(term: Term, new: Build) -> Term | None:
    operands, used = list(term.operands), list[Term]()
    for place in _READS[term.op]:
        plain = _Plain(new)
        if operand := plain(operands[place]):
            operands[place] = operand
            used += plain.made
    if not used:
        return None
    new.covers(term, *used)
    if term.op == "CAST" and operands[0].form == term.form:
        return operands[0]
    return new.like(term, *operands)


@rule("constants with separate scales", "CAST_FROM_BLOCK_SCALED")
def separate_scales(term: Term, new: Build) -> Term | None:
    """The product is taken in FP32, and then rounded."""
    if any(x.kind != "constant" for x in term.operands) or not _has_room(term, new):
        return None
    values, scales = (x.value.array() for x in term.operands)
    assert values is not None
    assert scales is not None
    numbers = _dequantized(values, scales, term.operands[0].form[0], new)
    return numbers if numbers.form == term.form else new.op("CAST", term.form, numbers)
