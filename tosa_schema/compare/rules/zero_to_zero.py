"""0 to the power 0, which is NaN up to 0.80 and 1 in 0.90."""

import numpy as np

from tosa_schema.compare.rules.patterns import either, match, number, op, same
from tosa_schema.compare.rules.powers import is_filled_with
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.ops.binary import ZERO_TO_ZERO


@rule("0 to the power 0", "SELECT", as_written=True)
def zero_to_zero(term: Term, new: Build) -> Term | None:
    """Up to 0.90, a SELECT can give a POW the other version's value for 0 to the power 0."""
    condition, chosen, power = term.operands
    if power.op != "POW" or not ZERO_TO_ZERO.lies_between(*new.versions):
        return None
    value = chosen.numbers() if chosen.value.size == 1 else None
    if value is None or term.form != power.form or not (np.isnan(value) | (value == 1)).all():
        return None
    base, exponent = (op("EQUAL", same(operand), number(0)) for operand in power.operands)
    patterns = [op("LOGICAL_AND", base, exponent)] + [base] * is_filled_with(power.operands[1], 0)
    if match(either(*patterns), condition) is None:
        return None
    meaning = "1" if value.item() == 1 else "NaN"
    return new.op("POW", term.form, *power.operands, zero_to_zero=meaning)
