"""Which operands a POW can meet, as far as constants and the SELECTs before it tell."""

from collections.abc import Iterator

import numpy as np

from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import FLOATS, INTS, dtype_of
from tosa_schema.spec.tensors import Array

# Only tests against 0 and infinity are followed, so 1 can stand for every positive number.
_ANY = np.array([np.nan, -np.inf, -1, 0, 1, np.inf])
_DEPTH = 4


def can_leave_domain(power: Term) -> bool:
    """Whether it can meet operands that 1.0 does not define."""
    bases, exponents = map(_possible_numbers, power.operands)
    positive = (bases > 0).all() or ((bases >= 0).all() and (exponents > 0).all())
    return not (positive and np.isfinite(bases).all() and np.isfinite(exponents).all())


def can_meet_zeros(power: Term) -> bool:
    """Whether it can raise 0 to the power 0."""
    return not any(_possible_numbers(operand).all() for operand in power.operands)


def _possible_numbers(term: Term, depth: int = _DEPTH) -> Array:
    """At least one of each kind that the term can hold: NaN, infinite, zero, negative, positive."""
    if (numbers := fixed_numbers(term)) is not None:
        return numbers
    if depth and term.op == "ABS":
        return np.abs(_possible_numbers(term.operands[0], depth - 1))
    if not depth or term.op != "SELECT":
        return _ANY
    condition, chosen, other = term.operands
    numbers = _possible_numbers(chosen, depth - 1)
    for test in _conjuncts(condition):
        numbers = numbers[_may_pass(test, chosen, numbers)]
    return np.concatenate([numbers, _possible_numbers(other, depth - 1)])


def _conjuncts(condition: Term, depth: int = _DEPTH) -> Iterator[Term]:
    """Tests that all hold where the condition does."""
    if depth and condition.op == "LOGICAL_AND":
        for operand in condition.operands:
            yield from _conjuncts(operand, depth - 1)
    else:
        yield condition


def _is_filled_with(term: Term, number: float) -> bool:
    numbers = fixed_numbers(term)
    return numbers is not None and np.array_equal(np.unique(numbers), [number], equal_nan=True)


def _may_pass(test: Term, value: Term, numbers: Array) -> Array:
    if test.op == "GREATER":
        larger, smaller = test.operands
        if larger.key == value.key and _is_filled_with(smaller, 0):
            return numbers > 0
        if smaller.key == value.key and _is_filled_with(larger, np.inf):
            return numbers < np.inf
        if smaller.op == "ABS" and smaller.operands[0].key == value.key:
            return np.isfinite(numbers)  # nothing is greater than infinity or NaN
    return np.ones(numbers.shape, bool)


def fixed_numbers(term: Term) -> Array | None:
    """The numbers of a constant, also behind RESHAPEs and behind CASTs that keep them."""
    types = set()
    while term.fixed and term.op in ("CAST", "RESHAPE") and not term.parameters:
        types.add(term.form[0])
        term = term.operands[0]
    if (numbers := term.numbers()) is None:
        return None
    with np.errstate(all="ignore"):
        for type in types:
            if type not in FLOATS + INTS:
                return None
            # By bits, since an integer drops the sign of a zero.
            if numbers.astype(dtype_of(type)).astype(float).tobytes() != numbers.tobytes():
                return None
    return numbers.ravel()
