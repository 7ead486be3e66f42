"""Logical shifts of 8 and 16 bits by up to 31, which only the versions up to 0.90 define."""

from tosa_schema.compare.rules.patterns import either, match, named, number, op, typed
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import DTYPES


@rule("a shift in INT32 as a narrow one", "CAST", as_written=True, any_sizes=True)
def narrow_shift(term: Term, new: Build) -> Term | None:
    """A shift in INT32 whose result is cut to 8 or 16 bits takes the amounts 0 to 31."""
    type, name = term.form[0], term.operands[0].op
    if name not in ("LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT") or type not in ("INT8", "INT16"):
        return None
    widened, amounts = (op("CAST", named(x, typed(type))) for x in ("values", "amounts"))
    masked = named("masked", op("BITWISE_AND", widened, number(2 ** DTYPES[type].bits - 1)))
    found = match(op("CAST", typed("INT32", op(name, either(masked, widened), amounts))), term)
    if found is None:
        return None
    if name == "LOGICAL_RIGHT_SHIFT" and "masked" not in found:
        numbers = found["values"].numbers()
        if numbers is None or (numbers < 0).any():  # the sign would be shifted in
            return None
    new.covers(*found.operators)
    return new.op(name, term.form, found["values"], found["amounts"], version="0.90")
