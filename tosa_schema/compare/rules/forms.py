"""Groups of operators that are, by the specification, one operator as some version defines it.

The last term of such a form gets the key of that operator, so a form is proved like a match.
"""

from collections.abc import Callable, Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.compare.rules.powers import is_filled_with
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import DTYPES, FLOATS


class Folded(NamedTuple):
    op: str
    operands: tuple[Term, ...]
    parameters: Mapping[str, Any]
    inner: tuple[Term, ...]
    """The other operators of the form."""


_Pattern = Callable[[Term, list[Term]], bool]
"""Says whether a term fits, and adds the operators that it went through to the list."""


def fold(term: Term) -> Folded | None:
    matcher = _FOLDS.get(term.op)
    return matcher(term) if matcher and len(term.operands) == 1 else None


def _op(op: str, *operands: _Pattern, **parameters: int) -> _Pattern:
    def fits(term: Term, inner: list[Term]) -> bool:
        if term.op != op or len(term.operands) != len(operands) or term.inner:
            return False
        inner.append(term)
        return term.parameters == parameters and all(
            pattern(operand, inner)
            for pattern, operand in zip(operands, term.operands, strict=True)
        )

    return fits


def _same(wanted: Term) -> _Pattern:
    return lambda term, inner: term.key == wanted.key


def _number(number: float) -> _Pattern:
    def fits(term: Term, inner: list[Term]) -> bool:
        numbers = term.numbers() if term.value.size == 1 else None
        return numbers is not None and bool(numbers.item() == number)

    return fits


class _Search:
    """The patterns that search `x` along an axis. None of their results can hold a NaN."""

    def __init__(self, x: Term, axis: int) -> None:
        self.shape, self.axis = x.value.shape, axis
        values = _same(x)
        ok = _op("EQUAL", values, values)
        numbers = _op("SELECT", ok, values, _number(-np.inf))
        nans = _op("SELECT", ok, _number(0), _number(1))
        largest = _op("EQUAL", values, self._reduced("REDUCE_MAX", numbers))
        last_nan = self._reduced("REDUCE_MAX", _op("SELECT", ok, _number(-1), self._indices))
        behind = _op("GREATER", self._indices, last_nan)
        best = self._reduced("REDUCE_MAX", _op("SELECT", behind, values, _number(-np.inf)))
        wins = _op("LOGICAL_AND", behind, _op("EQUAL", values, best))
        self.by_nan_mode = {
            "SKIP": numbers,
            "PROPAGATE": _op("SELECT", self._reduced("REDUCE_ALL", ok), values, nans),
            "IGNORE": _op("SELECT", largest, _number(1), _number(0)),
            "RESTART": _op("SELECT", wins, _number(self.shape[axis]), self._indices),
        }

    def _indices(self, term: Term, inner: list[Term]) -> bool:
        size = self.shape[self.axis]
        if term.form[1] != (1,) * self.axis + (size,) + (1,) * (len(self.shape) - self.axis - 1):
            return False
        numbers = term.numbers()
        return numbers is not None and np.array_equal(numbers.ravel(), np.arange(size))

    def _reduced(self, op: str, operand: _Pattern) -> _Pattern:
        """A reduction along the axis, or along the middle one of three."""
        before, (size, *after) = self.shape[: self.axis], self.shape[self.axis :]

        def shaped(pattern: _Pattern, *shape: int) -> _Pattern:
            return lambda term, inner: term.form[1] == shape and pattern(term, inner)

        direct = _op(op, operand, axis=self.axis)
        rows = shaped(_op("RESHAPE", operand), prod(before), size, prod(after))
        by_rows = shaped(_op("RESHAPE", _op(op, rows, axis=1)), *before, 1, *after)
        return lambda term, inner: (direct if term.op == op else by_rows)(term, inner)


def _searched(key: Term, axis: int) -> tuple[str, Term, list[Term]] | None:
    """If an ARGMAX of `key` is one of other values: how it ranks NaN, the values, and the way."""
    if key.op != "SELECT" or len(key.operands) != 3:
        return None
    test = key.operands[0]
    if test.op == "LOGICAL_AND" and test.operands:
        test = test.operands[-1]
    for x in (key.operands[1], *test.operands[:1]):
        if x.form[0] in FLOATS and x.form[1] == key.form[1] and 0 <= axis < len(x.form[1] or ()):
            for nan_mode, fits in _Search(x, axis).by_nan_mode.items():
                inner: list[Term] = []
                if fits(key, inner):
                    return nan_mode, x, inner
    return None


def _fold_argmax(term: Term) -> Folded | None:
    axis, folded = term.parameters.get("axis"), None
    source, passed = term.operands[0], list[Term]()
    while isinstance(axis, int) and (found := _searched(source, axis)):
        nan_mode, source, inner = found
        passed += inner
        folded = Folded("ARGMAX", (source,), {"axis": axis, "nan_mode": nan_mode}, tuple(passed))
    return folded


def _fold_shift(term: Term) -> Folded | None:
    """A shift in INT32 whose result is cut to 8 or 16 bits takes the amounts 0 to 31."""
    type, shift = term.form[0], term.operands[0]
    if (
        shift.op not in ("LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")
        or type not in ("INT8", "INT16")
        or shift.form[0] != "INT32"
    ):
        return None
    if len(shift.operands) != 2 or term.parameters:
        return None
    widened, amounts = shift.operands
    inner, is_masked = [shift], widened.op == "BITWISE_AND" and len(widened.operands) == 2
    if is_masked:
        if not _number(2 ** DTYPES[type].bits - 1)(widened.operands[1], inner):
            return None
        inner.append(widened)
        widened = widened.operands[0]
    casts = (widened, amounts)
    if not all(_op("CAST", lambda x, _: x.form[0] == type)(cast, inner) for cast in casts):
        return None
    operands = tuple(cast.operands[0] for cast in casts)
    if shift.op == "LOGICAL_RIGHT_SHIFT" and not is_masked:
        numbers = operands[0].numbers()
        if numbers is None or (numbers < 0).any():  # the sign would be shifted in
            return None
    return Folded(shift.op, operands, {}, tuple(inner))


def fold_power(term: Term) -> Folded | None:
    """Up to 0.90, a SELECT can give a POW the other version's value for 0 to the power 0."""
    if term.op != "SELECT" or term.operands[2].op != "POW":
        return None
    condition, chosen, power = term.operands
    value = chosen.numbers() if chosen.value.size == 1 else None
    if value is None or term.form != power.form or not (np.isnan(value) | (value == 1)).all():
        return None
    base, exponent = (_op("EQUAL", _same(operand), _number(0)) for operand in power.operands)
    patterns = [_op("LOGICAL_AND", base, exponent)]
    if is_filled_with(power.operands[1], 0):
        patterns.append(base)
    for fits in patterns:
        if fits(condition, inner := [power, *power.inner]):
            parameters = {"zero_to_zero": "1" if value.item() == 1 else "NaN"}
            return Folded("POW", power.operands, parameters, tuple(inner))
    return None


_FOLDS: dict[str, Callable[[Term], Folded | None]] = {"ARGMAX": _fold_argmax, "CAST": _fold_shift}
ENDS_OF_FORMS = tuple(_FOLDS)
