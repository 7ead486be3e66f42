"""POW between versions that define it differently.

Both graphs' POWs are read as those of the older version, which has a value for all operands.
"""

from collections.abc import Iterator
from itertools import product
from math import nan

import numpy as np

from tosa_schema.compare.meaning import is_unsized
from tosa_schema.compare.rules import power_cases as cases
from tosa_schema.compare.rules.power_cases import Instruction
from tosa_schema.compare.rules.powers import can_hold_zero, fixed_numbers
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.compare.version_gaps import zero_to_zero_of
from tosa_schema.ops.binary import ZERO_TO_ZERO
from tosa_schema.spec.dtypes import FLOATS
from tosa_schema.spec.versions import VERSIONS, between

_AT_ZERO = {"1": 1.0, "NaN": nan}
_OPERATORS = ("POW", "SELECT", "LOGICAL_AND", *cases.ARITHMETIC)
_MOST_STEPS = 80
_MOST_SELECTS = 3  # between a POW and the end of its form
_WHOLE_EXPONENTS = range(-1, 4)  # whose products keep within every version's error bound for POW


def _is_total(version: str) -> bool:
    """Whether POW has a value for all operands."""
    return between(version, until=ZERO_TO_ZERO.last)


def _older(new: Build) -> str | None:
    """The older version, if the two define POW differently."""
    older, newer = sorted(new.versions, key=VERSIONS.index)
    differ = _is_total(older) != _is_total(newer) or ZERO_TO_ZERO.lies_between(older, newer)
    return older if differ else None


def _zero_to_zero(power: Term, older: str) -> str:
    return str(power.parameters.get("zero_to_zero", zero_to_zero_of(older)))


def _kinds(term: Term) -> tuple[int, ...]:
    numbers = fixed_numbers(term)
    return tuple(range(len(cases.KINDS))) if numbers is None else cases.kinds_of(numbers)


class _Expression:
    """The steps that lead from a base, an exponent and single numbers to a term."""

    def __init__(self, x: Term, y: Term, older: str) -> None:
        self.older = older
        self.places = {y: 1, x: 0}
        self.steps: list[Instruction] = []
        self.visited = 0

    def add(self, term: Term) -> bool:
        """False if the term is made of anything else."""
        if term in self.places:
            return True
        self.visited += 1
        if self.visited > _MOST_STEPS or not (step := self._step(term)):
            return False
        self.places[term] = 2 + len(self.steps)
        self.steps.append(step)
        return True

    def _step(self, term: Term) -> Instruction | None:
        op, operands = term.op, term.operands
        if term.kind == "constant":
            numbers = term.numbers() if term.value.size == 1 and term.form[0] in FLOATS else None
            return None if numbers is None else Instruction(op, number=numbers.item())
        if op in cases.COMPARISONS and _is_floor(operands[1], operands[0]):
            op, operands = f"{op} FLOOR", operands[:1]
        # A MUL has a further operand if its shift is not a constant.
        if op not in _OPERATORS or (op == "MUL" and len(operands) != 2):
            return None
        if not all(map(self.add, operands)):
            return None
        at_zero = _AT_ZERO[_zero_to_zero(term, self.older)] if op == "POW" else 0
        return Instruction(op, tuple(self.places[operand] for operand in operands), at_zero)


def _is_floor(term: Term, of: Term) -> bool:
    return term.op == "FLOOR" and term.operands[0].key == of.key


def _cases(x: Term, y: Term) -> Iterator[tuple[cases.Estimate, cases.Estimate]]:
    """The kinds of base and exponent that can meet."""
    bases = [cases.operand("x", kind) for kind in _kinds(x)]
    if x is y:
        return zip(bases, bases, strict=True)
    return product(bases, [cases.operand("y", kind) for kind in _kinds(y)])


def _powers_behind(term: Term, depth: int = _MOST_SELECTS) -> Iterator[Term]:
    for operand in term.operands[1:]:
        if operand.op == "POW":
            yield operand
        elif operand.op == "SELECT" and depth > 1:
            yield from _powers_behind(operand, depth - 1)


def _unguarded(term: Term) -> list[Term]:
    """What an operand of a POW may have been before it was masked, the earliest first."""
    found = [term]
    for guard, place in (("SELECT", 1), ("ABS", 0)):
        if found[0].op == guard:
            found.insert(0, found[0].operands[place])
    return found


def _as_power(term: Term, x: Term, y: Term, older: str, new: Build) -> Term | None:
    """One POW of x and y, if the term has its value for every kind of either."""
    expression = _Expression(x, y, older)
    if not expression.add(term):
        return None
    meanings = list(_AT_ZERO)
    defined = {power for power in expression.places if power.op == "POW"} - {x, y}
    for base, exponent in _cases(x, y):
        found = cases.results(expression.steps, base, exponent)
        wanted = {meaning: cases.power(base, exponent, _AT_ZERO[meaning]) for meaning in meanings}
        meanings = [meaning for meaning in meanings if cases.equal(found[-1], wanted[meaning])]
        if not meanings:
            return None
        for power in list(defined):
            if not cases.is_in_domain(*(found[expression.places[a]] for a in power.operands)):
                defined.remove(power)
    new.covers(*defined)
    meets_zeros = all(can_hold_zero(new.restated(operand)) for operand in (x, y))
    if zero_to_zero_of(older) in meanings or not meets_zeros:
        return new.op("POW", term.form, x, y, version=older)
    return new.op("POW", term.form, x, y, version=older, zero_to_zero=meanings[0])


@rule("a guarded POW", "SELECT", as_written=True, any_sizes=True)
def guarded_power(term: Term, new: Build) -> Term | None:
    """SELECTs around a POW that give, in every case, what one POW would.

    All else in the form is a single number, so it has that POW's shape too.
    """
    if not (older := _older(new)):
        return None
    for power in dict.fromkeys(_powers_behind(term)):
        for x, y in product(*map(_unguarded, power.operands)):
            if result := _as_power(term, x, y, older, new):
                return result
    return None


@rule("a whole power", "POW", any_sizes=True)
def whole_power(term: Term, new: Build) -> Term | None:
    """A product is one way to round a power, and has its infinities, signs and NaNs."""
    older, (x, y) = _older(new), term.operands
    if not older or all(map(_is_total, new.versions)) or (numbers := fixed_numbers(y)) is None:
        return None
    if (
        is_unsized(y.value)
        or float(numbers[0]) not in _WHOLE_EXPONENTS
        or (numbers != numbers[0]).any()
    ):
        return None
    if (exponent := int(numbers[0])) == 0:
        return _one_or_nan(term, _zero_to_zero(term, older), new)
    result = _product(x, exponent, new)
    stretches = any(m not in (1, n) for n, m in zip(x.value.shape, y.value.shape, strict=True))
    if result.form == term.form and not stretches:
        return result
    return new.op("MUL", term.form, result, _ones(y, new), shift=0)


def _one_or_nan(power: Term, zero_to_zero: str, new: Build) -> Term:
    """A POW with the exponent 0."""
    x, y = power.operands
    single = (1,) * len(x.value.shape)
    zero, no_number = (new.constant(x.form[0], np.full(single, n)) for n in (0, nan))
    test = "GREATER_EQUAL" if zero_to_zero == "1" else "GREATER"
    is_one = new.op(test, ("BOOL", x.form[1]), new.op("ABS", x.form, x), zero)
    return new.op("SELECT", power.form, is_one, _ones(y, new), no_number)


def _ones(like: Term, new: Build) -> Term:
    return new.constant(like.form[0], np.ones(like.value.shape, np.int8))


def _product(x: Term, exponent: int, new: Build) -> Term:
    """In FP32 if more than one step rounds."""
    if exponent == -1:
        return new.op("RECIPROCAL", x.form, x)
    form = ("FP32", x.form[1]) if exponent == 3 else x.form
    result = factor = x if form == x.form else new.op("CAST", form, x)
    for _ in range(1, exponent):
        result = new.op("MUL", form, result, factor, shift=0)
    return result if form == x.form else new.op("CAST", x.form, result)


@rule("a power without a sign", "POW", any_sizes=True)
def unsigned_power(term: Term, new: Build) -> Term | None:
    """Where the sign of the base makes no difference, the base gets an ABS."""
    x, y = term.operands
    if not _older(new) or x.op == "ABS":
        return None
    signed = [case for case in _cases(x, y) if np.signbit(case[0].value)]
    if not signed or not all(_ignores_sign(*case) for case in signed):
        return None
    return new.like(term, new.op("ABS", x.form, x), y)


def _ignores_sign(x: cases.Estimate, y: cases.Estimate) -> bool:
    return cases.equal(cases.power(x, y, 1), cases.power(x._replace(value=-x.value), y, 1))


@rule("ABS twice", "ABS", any_sizes=True)
def repeated_abs(term: Term, new: Build) -> Term | None:
    """The second changes nothing, and cannot overflow."""
    if term.operands[0].op != "ABS":
        return None
    new.covers(term)
    return term.operands[0]
