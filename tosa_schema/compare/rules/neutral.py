"""Operators that give one of their operands back, bit for bit."""

import numpy as np

from tosa_schema.compare.rules.moves import is_plain
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.numerics.reals import bits_of

_NEUTRAL: dict[str, float] = {
    "ADD": -0.0,  # -0 + 0 is 0
    "SUB": 0,
    "MUL": 1,
    "INTDIV": 1,
    "ARITHMETIC_RIGHT_SHIFT": 0,
    "LOGICAL_LEFT_SHIFT": 0,
    "LOGICAL_RIGHT_SHIFT": 0,
    "BITWISE_AND": -1,
    "BITWISE_OR": 0,
    "BITWISE_XOR": 0,
    "LOGICAL_AND": True,
    "LOGICAL_OR": False,
    "LOGICAL_XOR": False,
}
"""As the second operand, and as the first too if the operator commutes."""


def _is_all(term: Term, number: float) -> bool:
    array = term.value.array() if term.kind == "constant" else None
    if array is None:
        return False
    bits, wanted = bits_of(array.reshape(-1)), bits_of(np.array([number]).astype(array.dtype))[0]
    return bool(bits[0] == wanted and bits.min() == bits.max())


@rule("a neutral element", *_NEUTRAL)
def neutral_element(term: Term, new: Build) -> Term | None:
    if not is_plain(term) or term.parameters.get("shift"):
        return None
    orders = [term.operands, term.operands[::-1]] if term.declaration.commutes else [term.operands]
    for kept, other in orders:
        if kept.form == term.form and _is_all(other, _NEUTRAL[term.op]):
            new.covers(term)
            return kept
    return None


@rule("a SELECT without a choice", "SELECT")
def idle_select(term: Term, new: Build) -> Term | None:
    condition, then, otherwise = term.operands
    if then.key == otherwise.key or _is_all(condition, True):
        kept = then
    elif _is_all(condition, False):
        kept = otherwise
    else:
        return None
    return kept if kept.form == term.form else None
