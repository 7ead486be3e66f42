"""The forms that give an ARGMAX another version's way of ranking NaN."""

from math import prod

import numpy as np

from tosa_schema.compare.rules.patterns import (
    Captures,
    Pattern,
    either,
    match,
    number,
    op,
    same,
    shaped,
)
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import FLOATS


class _Search:
    """The patterns that search `x` along an axis. None of their results can hold a NaN."""

    def __init__(self, x: Term, axis: int) -> None:
        self.shape, self.axis = x.value.shape, axis
        values = same(x)
        ok = op("EQUAL", values, values)
        numbers = op("SELECT", ok, values, number(-np.inf))
        nans = op("SELECT", ok, number(0), number(1))
        largest = op("EQUAL", values, self._reduced("REDUCE_MAX", numbers))
        last_nan = self._reduced("REDUCE_MAX", op("SELECT", ok, number(-1), self._indices))
        behind = op("GREATER", self._indices, last_nan)
        best = self._reduced("REDUCE_MAX", op("SELECT", behind, values, number(-np.inf)))
        wins = op("LOGICAL_AND", behind, op("EQUAL", values, best))
        self.by_nan_mode = {
            "SKIP": numbers,
            "PROPAGATE": op("SELECT", self._reduced("REDUCE_ALL", ok), values, nans),
            "IGNORE": op("SELECT", largest, number(1), number(0)),
            "RESTART": op("SELECT", wins, number(self.shape[axis]), self._indices),
        }

    def _indices(self, term: Term, found: Captures) -> bool:
        size = self.shape[self.axis]
        if term.form[1] != (1,) * self.axis + (size,) + (1,) * (len(self.shape) - self.axis - 1):
            return False
        numbers = term.numbers()
        return numbers is not None and np.array_equal(numbers.ravel(), np.arange(size))

    def _reduced(self, name: str, operand: Pattern) -> Pattern:
        """A reduction along the axis, or along the middle one of three."""
        before, (size, *after) = self.shape[: self.axis], self.shape[self.axis :]
        if -1 in self.shape:  # equal declarations then need not be equal shapes
            return op(name, operand, axis=self.axis)
        rows = shaped((prod(before), size, prod(after)), op("RESHAPE", operand))
        by_rows = shaped((*before, 1, *after), op("RESHAPE", op(name, rows, axis=1)))
        return either(op(name, operand, axis=self.axis), by_rows)


def _searched(key: Term, axis: int) -> tuple[str, Term] | None:
    """If an ARGMAX of `key` is one of other values: how it ranks NaN, and the values."""
    if key.op != "SELECT" or len(key.operands) != 3:
        return None
    test = key.operands[0]
    if test.op == "LOGICAL_AND" and test.operands:
        test = test.operands[-1]
    for x in (key.operands[1], *test.operands[:1]):
        if x.form[0] in FLOATS and x.form[1] == key.form[1]:
            for nan_mode, fits in _Search(x, axis).by_nan_mode.items():
                if match(fits, key) is not None:
                    return nan_mode, x
    return None


@rule("a guarded ARGMAX", "ARGMAX", as_written=True, any_sizes=True)
def guarded_argmax(term: Term, new: Build) -> Term | None:
    """What a guard gives has no NaN, so of several guards only the innermost counts."""
    axis, source, nan_mode = term.parameters["axis"], term.operands[0], None
    while found := _searched(source, axis):
        nan_mode, source = found
    if nan_mode is None:
        return None
    new.covers(term)
    return new.op("ARGMAX", term.form, source, axis=axis, nan_mode=nan_mode)
