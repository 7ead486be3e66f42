"""Works out an expression around a POW for each kind of base and of exponent.

A *kind* is a set of numbers, such as the odd ones below -1, and one of them stands for all. A step
gives a result only if that holds for the whole kind; otherwise it gives None.
"""

import operator
from collections.abc import Callable, Sequence
from math import copysign, floor, inf, isfinite, isnan, nan
from typing import NamedTuple, TypeAlias

import numpy as np

from tosa_schema.spec.tensors import Array

# Zero, fractions below 1, one, fractions above 1, even numbers, odd numbers above 1, infinity.
_SIZES = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, inf)
KINDS = (*_SIZES, *(-size for size in _SIZES), nan)


class Estimate(NamedTuple):
    """A float of which the sign is known, and what `size` says."""

    value: float
    size: str = "exact"
    """Unless "exact", it is no NaN. "x" and "y": that of an operand. "half": half that of a whole
    one. "finite": neither 0 nor infinite. "nonzero". "any". With "^": a power of two sizes."""


class Instruction(NamedTuple):
    """An operator on the results of earlier steps. The base and the exponent are 0 and 1."""

    op: str
    operands: tuple[int, ...] = ()
    number: float = 0.0
    """The value of a constant, or what a POW gives for 0 to the power 0."""


Result: TypeAlias = Estimate | bool | None
_OPERANDS = ("x", "y")
_FINITE = (*_OPERANDS, "finite")
_NONZERO = (*_FINITE, "nonzero")


def kinds_of(numbers: Array) -> tuple[int, ...]:
    """The places in `KINDS` of the kinds of these numbers."""
    size = np.abs(numbers)
    with np.errstate(invalid="ignore"):
        tests = [size == 0, size < 1, size == 1, size % 1 > 0, size % 2 == 0, size < inf]
    places = np.select(tests, range(len(tests)), len(tests)) + len(_SIZES) * np.signbit(numbers)
    return tuple(np.unique(np.where(np.isnan(numbers), len(KINDS) - 1, places)).tolist())


def operand(name: str, kind: int) -> Estimate:
    return Estimate(KINDS[kind], "exact" if _is_alone(KINDS[kind]) else name)


def _is_alone(value: float) -> bool:
    """Whether the number is a kind of its own."""
    return value in (0, 1, -1) or not isfinite(value)


def _is_special(a: Estimate) -> bool:
    return a.size == "exact" and _is_alone(a.value)


def _has_kind(a: Estimate) -> bool:
    return a.size in _OPERANDS or _is_special(a)


def equal(a: Result, b: Result) -> bool:
    """Whether both are known, and are the same number. NaN is itself, and -0 is not 0."""
    return isinstance(a, Estimate) and repr(a) == repr(b)


def power(x: Estimate, y: Estimate, zero_to_zero: float) -> Estimate | None:
    """POW up to 0.90: NaN where the specification demands it, and otherwise as in IEEE 754."""
    if not (_has_kind(x) and _has_kind(y)):
        return None
    base, exponent = x.value, y.value
    if isnan(base) or isnan(exponent) or (base < 0 and exponent % 1 > 0):
        return Estimate(nan)
    if base == exponent == 0:
        return Estimate(zero_to_zero)
    size = inf if base == 0 and exponent < 0 else abs(base) ** exponent
    value = copysign(size, base) if exponent % 2 == 1 else size
    return Estimate(value, "exact" if _is_alone(size) else f"{x.size}^{y.size}")


def is_in_domain(x: Result, y: Result) -> bool:
    """Whether 1.0 defines a POW of these."""
    if not (isinstance(x, Estimate) and isinstance(y, Estimate) and _has_kind(x) and _has_kind(y)):
        return False
    return 0 <= x.value < inf and isfinite(y.value) and (x.value > 0 or y.value > 0)


def _add(a: Estimate, b: Estimate) -> Estimate | None:
    total = a.value + b.value
    if any(n.size == "exact" and isnan(n.value) for n in (a, b)):
        return Estimate(nan)
    if a.size == b.size == "exact" and all(map(_is_alone, (a.value, b.value, total))):
        return Estimate(total)
    if copysign(1, a.value) == copysign(1, b.value):
        is_nonzero = any(n.size in _NONZERO or (_is_special(n) and n.value) for n in (a, b))
        return Estimate(total, "nonzero" if is_nonzero else "any")
    return None


def _subtract(a: Estimate, b: Estimate) -> Estimate | None:
    if a.size in _OPERANDS and b == Estimate(1.0):
        return Estimate(a.value - 1, "finite")
    return _add(a, b._replace(value=-b.value))


def _multiply(a: Estimate, b: Estimate) -> Estimate | None:
    product = a.value * b.value
    for one, other in ((a, b), (b, a)):
        if _is_special(one) and abs(one.value) == 1:
            return other._replace(value=product)
        if _is_special(one) and other.size in ("exact", *_FINITE):
            return Estimate(product)
        if one == Estimate(0.5) and other.size in _OPERANDS and other.value % 1 == 0:
            return Estimate(product, "half")
    return None


def _reciprocal(a: Estimate) -> Estimate:
    if a.size == "exact" and not 0 < abs(a.value) < inf:
        return Estimate(1 / a.value if a.value else copysign(inf, a.value))
    return Estimate(copysign(1, a.value), "any")


def _exp(a: Estimate) -> Estimate | None:
    if a.size != "exact" or isfinite(a.value):
        return None
    return Estimate(0.0) if a.value < 0 else a


def _comparison(holds: Callable[[float, float], bool]) -> Callable[[Estimate, Estimate], Result]:
    def is_bound(bound: Estimate, a: Estimate) -> bool:
        if not _is_special(bound):
            return False
        return a.size in ("exact", *_OPERANDS) or (a.size in _NONZERO and bound.value == 0)

    return lambda a, b: holds(a.value, b.value) if is_bound(a, b) or is_bound(b, a) else None


def _against_floor(holds: Callable[[float, float], bool]) -> Callable[[Estimate], Result]:
    def compare(a: Estimate) -> Result:
        if a.size not in ("exact", "half", *_OPERANDS):
            return None
        return holds(a.value, floor(a.value) if isfinite(a.value) else a.value)

    return compare


COMPARISONS = {"EQUAL": operator.eq, "GREATER": operator.gt, "GREATER_EQUAL": operator.ge}
ARITHMETIC: dict[str, Callable[..., Result]] = {
    "ABS": lambda a: a._replace(value=abs(a.value)),
    "ADD": _add,
    "SUB": _subtract,
    "MUL": _multiply,
    "RECIPROCAL": _reciprocal,
    "EXP": _exp,
    **{name: _comparison(holds) for name, holds in COMPARISONS.items()},
    **{f"{name} FLOOR": _against_floor(holds) for name, holds in COMPARISONS.items()},
}
"""The steps on floats. "EQUAL FLOOR" and the like compare a number with its own FLOOR."""


def _result(step: Instruction, operands: Sequence[Result]) -> Result:
    if step.op == "CONST":
        return Estimate(step.number)
    if step.op == "SELECT":
        return None if operands[0] is None else operands[1 if operands[0] else 2]
    if step.op == "LOGICAL_AND":
        return False if False in operands else None if None in operands else True
    numbers = [a for a in operands if isinstance(a, Estimate)]
    if len(numbers) < len(operands):
        return None
    if step.op == "POW":
        return power(numbers[0], numbers[1], step.number)
    return ARITHMETIC[step.op](*numbers)


def results(steps: Sequence[Instruction], x: Estimate, y: Estimate) -> list[Result]:
    """The base, the exponent, and what each step gives."""
    found: list[Result] = [x, y]
    for step in steps:
        found.append(_result(step, [found[place] for place in step.operands]))
    return found
