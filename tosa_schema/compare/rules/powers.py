"""Which operands a POW can meet, as far as constants tell."""

import numpy as np

from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import FLOATS, INTS, dtype_of
from tosa_schema.spec.tensors import Array


def can_leave_domain(power: Term) -> bool:
    """Whether it can meet operands that 1.0 does not define."""
    bases, exponents = map(_possible_numbers, power.operands)
    positive = (bases > 0).all() or ((bases >= 0).all() and (exponents > 0).all())
    return not (positive and np.isfinite(bases).all() and np.isfinite(exponents).all())


def can_meet_zeros(power: Term) -> bool:
    """Whether it can raise 0 to the power 0."""
    return all(map(can_hold_zero, power.operands))


def can_hold_zero(term: Term) -> bool:
    return not _possible_numbers(term).all()


def _possible_numbers(term: Term) -> Array:
    """Its numbers, or else some that are enough to leave the domain and to meet 0."""
    is_absolute = term.op == "ABS"
    numbers = fixed_numbers(term.operands[0] if is_absolute else term)
    if numbers is None:
        return np.array([np.nan, 0])
    return np.abs(numbers) if is_absolute else numbers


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
