"""Conversions that lose nothing, in the places where only an operand's numbers count."""

from collections.abc import Sequence

import numpy as np

from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.numerics.reals import holds
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES, dtype_of

_NUMBER_TYPES = ("INT8", "INT16", "INT32", "INT64", "FP8E4M3", "FP8E5M2", "FP16", "BF16", "FP32")
"""The narrowest first."""
_WIDENING = [
    name for name, op in declarations().items() if op.dot_product and op.dot_product.widens
]
_REARRANGING = ("RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE")
_MOST_MOVES = 16
_PIECE = 1 << 14  # elements; most constants show in their first piece that they need their type


def unwidened(term: Term) -> Term:
    """The operand of a CAST that keeps every number. Any other term is returned as it is."""
    is_cast = term.op == "CAST" and not term.parameters
    return term.operands[0] if is_cast and holds(term.form[0], term.operands[0].form[0]) else term


def fits(term: Term, type: str) -> bool:
    """Whether a type has all the numbers that a term can hold."""
    if holds(type, term.form[0]):
        return True
    kinds = [(name in ALL_FLOATS, name in RANGES) for name in (type, term.form[0])]
    if term.kind != "constant" or kinds[0] != kinds[1]:
        return False
    array = term.value.array()
    assert array is not None
    pieces = (array.reshape(-1)[at : at + _PIECE] for at in range(0, array.size, _PIECE))
    with np.errstate(all="ignore"):
        return not any(unequal(x.astype(dtype_of(type)).astype(x.dtype), x).any() for x in pieces)


def _narrowest(terms: Sequence[Term], types: Sequence[str]) -> str | None:
    return next((type for type in types if all(fits(term, type) for term in terms)), None)


def _converted(term: Term, type: str, new: Build) -> Term:
    if term.form[0] == type:
        return term
    if term.kind == "constant" and (array := term.value.array()) is not None:
        return new.constant(type, array)
    return new.op("CAST", (type, term.form[1]), term)


def _number_source(term: Term, new: Build) -> Term:
    """One term for all that hold the same numbers."""
    term = unwidened(term)
    if term.op == "CAST" and not term.parameters and fits(term.operands[0], term.form[0]):
        term = term.operands[0]
    type = _narrowest([term], _NUMBER_TYPES) if term.kind == "constant" else None
    return _converted(term, type, new) if type else term


def _factor_source(term: Term, new: Build, depth: int = _MOST_MOVES) -> Term:
    """`_number_source`, also of elements that have been rearranged since."""
    term = _number_source(term, new)
    if not (depth and term.op in _REARRANGING and len(term.operands) == 1):
        return term
    source = _factor_source(term.operands[0], new, depth - 1)
    if source is term.operands[0]:
        return term
    return new.like(term, source, form=(source.form[0], term.form[1]))


@rule("a CAST through a wider type", "CAST", any_sizes=True)
def cast_through_wider(term: Term, new: Build) -> Term | None:
    """A conversion depends on the number alone."""
    source = unwidened(term.operands[0])
    if source is term.operands[0] or term.parameters or term.value.block_shape:
        return None
    new.covers(term)
    return source if source.form == term.form else new.op("CAST", term.form, source)


@rule("widened factors", *_WIDENING, any_sizes=True)
def widened_factors(term: Term, new: Build) -> Term | None:
    """The factors and their zero points are first converted to the type of the accumulator."""
    operands = tuple(
        x if term.operand_name(place) == "bias" else _factor_source(x, new)
        for place, x in enumerate(term.operands)
    )
    if operands == term.operands:
        return None
    new.covers(term)
    return new.like(term, *operands)


@rule("a lookup in a wider type", "GATHER", "SCATTER", any_sizes=True)
def widened_lookup(term: Term, new: Build) -> Term | None:
    """Elements are only copied, so they can be widened afterwards. The indices come second."""
    data = [unwidened(operand) for operand in term.operands[::2]]
    type = _narrowest(data, ("BOOL", *_NUMBER_TYPES))
    if type is None:
        return None
    values, *updates = (_converted(operand, type, new) for operand in data)
    operands = (values, _number_source(term.operands[1], new), *updates)
    if operands == term.operands:
        return None
    new.covers(term)
    return _converted(new.like(term, *operands, form=(type, term.form[1])), term.form[0], new)
