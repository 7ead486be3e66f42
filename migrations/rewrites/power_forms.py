"""Expressions that give the value of one version's POW in another version.

Up to 0.90, a NaN operand gives NaN, and so does a base below 0 with an exponent that is not whole.
0 to the power 0 is NaN up to 0.80, and 1 in 0.90. All else is as in IEEE 754.
"""

from functools import reduce
from math import inf, nan
from typing import NamedTuple

import numpy as np

from tosa_schema.migrations.expressions import Term, apply, cast, scalar
from tosa_schema.spec.tensors import Array

ANY_NUMBER = np.array([nan, *(sign * size for sign in (1.0, -1.0) for size in (0, 0.5, 1, 2, inf))])
"""One number of each kind that the forms tell apart. They stand for any operand."""

# For a base near 1, 0.90 allows POW one ulp of error, which two products or a reciprocal use up.
_MULTIPLIED_OUT = range(-1, 4)


class Power(NamedTuple):
    """The operands of a POW, and the numbers that each can hold."""

    x: Term
    y: Term
    bases: Array
    exponents: Array

    @property
    def plain(self) -> Term:
        return apply("POW", self.x, self.y)


def with_zero_to_zero(power: Power, value: float) -> Term:
    """A POW of 0.90 or earlier that gives this value for 0 to the power 0."""
    x, y, bases, exponents = power
    if bases.all() or exponents.all():
        return power.plain
    zero = scalar(x, 0)
    tests: list[Term] = [apply("EQUAL", x, zero)]
    if exponents.any():
        tests.append(apply("EQUAL", y, zero))
    return apply("SELECT", _all_of(tests), scalar(x, value), power.plain)


def in_1_0(power: Power, zero_to_zero: float) -> Term:
    """Any POW in it gets only operands that 1.0 defines: one other would void the whole graph."""
    x, y, bases, exponents = power
    if (exponents == exponents[0]).all() and float(exponents[0]) in _MULTIPLIED_OUT:
        return _multiplied_out(power, int(exponents[0]), zero_to_zero)
    result = _magnitude(power, zero_to_zero)
    zero, floor = scalar(x, 0), apply("FLOOR", y)
    is_odd = np.abs(np.fmod(exponents[np.isfinite(exponents)], 2)) == 1
    if np.signbit(bases).any() and is_odd.any():
        # The reciprocal shows the sign of a zero.
        tests: list[Term] = [apply("GREATER", zero, apply("ADD", x, apply("RECIPROCAL", x)))]
        if is_odd.sum() < exponents.size:
            half = apply("MUL", y, scalar(y, 0.5))
            tests += apply("EQUAL", y, floor), apply("GREATER", half, apply("FLOOR", half))
        result = apply("SELECT", _all_of(tests), apply("MUL", result, scalar(x, -1)), result)
    is_fraction = exponents > np.floor(exponents)
    if (bases < 0).any() and is_fraction.any():
        tests = [apply("GREATER", zero, x)]
        if not is_fraction.all():
            tests.append(apply("GREATER", y, floor))
        result = apply("SELECT", _all_of(tests), scalar(x, nan), result)
    return result


def _all_of(tests: list[Term]) -> Term:
    return reduce(lambda a, b: apply("LOGICAL_AND", a, b), tests)


def _absolute(operand: Term, numbers: Array) -> Term:
    return apply("ABS", operand) if np.signbit(numbers).any() else operand


def _magnitude(power: Power, zero_to_zero: float) -> Term:
    """The power of the base's absolute value."""
    x, y, bases, exponents = power
    size = base = _absolute(x, bases)
    one, infinity = scalar(x, 1), scalar(x, inf)
    tests: list[Term] = []
    if not np.isfinite(bases).all():
        tests.append(apply("GREATER", infinity, size))
    if not bases.all() and not (np.isfinite(exponents) & (exponents > 0)).all():
        tests.append(apply("GREATER", size, scalar(x, 0)))
    if tests:
        base = apply("SELECT", _all_of(tests), size, one)
    if not np.isfinite(exponents).all():
        tests.append(apply("GREATER", infinity, _absolute(y, exponents)))
        y = apply("SELECT", tests[-1], y, one)
    result = apply("POW", base, y)
    if not tests:
        return result
    return apply("SELECT", _all_of(tests), result, _at_the_edge(power, size, zero_to_zero))


def _at_the_edge(power: Power, size: Term, zero_to_zero: float) -> Term:
    """The magnitude where the base is 0, or an operand is infinite or NaN."""
    x, y, bases, exponents = power
    if np.isfinite(exponents).all() and (exponents > 0).all():
        return size
    if np.isfinite(exponents).all() and (exponents < 0).all():
        return apply("RECIPROCAL", size)
    if np.isfinite(bases).all() and (np.abs(bases) > 1).all():
        return apply("EXP", y)
    if bases.all() and (np.abs(bases) < 1).all():
        return apply("EXP", apply("MUL", y, scalar(y, -1)))
    zero, one = scalar(x, 0), scalar(x, 1)
    growth = apply("MUL", apply("SUB", size, one), y)  # it has the sign of y * log(size)
    level = _one_or_nan(apply("ADD", size, _absolute(y, exponents)), one, zero_to_zero)
    shrunk = apply("SELECT", apply("GREATER", zero, growth), zero, level)
    return apply("SELECT", apply("GREATER", growth, zero), scalar(x, inf), shrunk)


def _one_or_nan(size: Term, one: Term, at_zero: float) -> Term:
    test = apply("GREATER_EQUAL" if at_zero == 1 else "GREATER", size, scalar(size, 0))
    return apply("SELECT", test, one, scalar(size, nan))


def _multiplied_out(power: Power, exponent: int, zero_to_zero: float) -> Term:
    x = power.x
    ones = scalar(x, 1)._replace(dims=power.y.dims)
    if exponent == 0:
        return _one_or_nan(apply("ABS", x), ones, zero_to_zero)
    factor = cast(x, "FP32") if exponent == 3 else x  # so that a half rounds only once
    product = apply("RECIPROCAL", x) if exponent == -1 else factor
    for _ in range(1, exponent):
        product = apply("MUL", product, factor)
    product = cast(product, x.type)
    stretched = apply("MUL", product, ones)
    return product if stretched.dims == x.dims else stretched
