"""Patterns, with which a rule says what it applies to."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tosa_schema.compare.terms import Term


class Captures(dict[str, Term]):
    """The terms that `named` patterns stood for."""

    def __init__(self) -> None:
        self.operators: list[Term] = []
        """Those that `op` patterns went through, the outermost first."""


Pattern: TypeAlias = Callable[[Term, Captures], bool]


def match(pattern: Pattern, term: Term) -> Captures | None:
    """What the pattern found. Test it with `is None`: a match may have no names."""
    found = Captures()
    return found if pattern(term, found) else None


def op(name: str, *operands: Pattern, **parameters: Any) -> Pattern:
    """An operator with these operands, and with exactly these parameters beside its defaults."""

    def fits(term: Term, found: Captures) -> bool:
        if term.op != name or len(term.operands) != len(operands) or term.parameters != parameters:
            return False
        found.operators.append(term)
        return all(pattern(x, found) for pattern, x in zip(operands, term.operands, strict=True))

    return fits


def either(*patterns: Pattern) -> Pattern:
    """The first of the patterns that fits."""

    def fits(term: Term, found: Captures) -> bool:
        names, count = dict(found), len(found.operators)
        for pattern in patterns:
            if pattern(term, found):
                return True
            found.clear()
            found.update(names)
            del found.operators[count:]
        return False

    return fits


def unordered(name: str, first: Pattern, second: Pattern, **parameters: Any) -> Pattern:
    """`op`, with its two operands in either order."""
    return either(op(name, first, second, **parameters), op(name, second, first, **parameters))


def anything(term: Term, found: Captures) -> bool:
    return True


def named(name: str, pattern: Pattern = anything) -> Pattern:
    """Notes the term under a name. A name that comes again must stand for an equal term."""
    return lambda term, found: found.setdefault(name, term).key == term.key and pattern(term, found)


def same(wanted: Term) -> Pattern:
    return lambda term, found: term.key == wanted.key


def where(condition: Callable[[Term], object], pattern: Pattern = anything) -> Pattern:
    return lambda term, found: bool(condition(term)) and pattern(term, found)


def typed(type: str, pattern: Pattern = anything) -> Pattern:
    return where(lambda term: term.form[0] == type, pattern)


def shaped(shape: tuple[int, ...], pattern: Pattern = anything) -> Pattern:
    return where(lambda term: term.form[1] == shape, pattern)


def number(wanted: float) -> Pattern:
    """A constant of one element. NaN is itself, and -0 is not 0."""

    def fits(term: Term) -> bool:
        numbers = term.numbers() if term.kind == "constant" and term.value.size == 1 else None
        if numbers is None or not np.array_equal(numbers.item(), wanted, equal_nan=True):
            return False
        return bool(wanted) or np.signbit(numbers.item()) == np.signbit(wanted)

    return where(fits)
