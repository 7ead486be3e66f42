"""Integer operators, and the forms that they take where a target lacks their extension."""

from tosa_schema.compare.rules.patterns import (
    Pattern,
    match,
    named,
    number,
    op,
    typed,
    unordered,
    where,
)
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import DTYPES, RANGES

_WIDENED = typed("INT32", op("CAST", named("x", typed("INT16"))))


def _bound(name: str) -> Pattern:
    return named(name, where(lambda term: term.kind == "constant" and term.value.size == 1))


_CLAMPED = unordered("MINIMUM", unordered("MAXIMUM", _WIDENED, _bound("low")), _bound("high"))


@rule("DOUBLE_ROUND with a shift up to 31", "RESCALE", any_sizes=True)
def idle_double_round(term: Term, new: Build) -> Term | None:
    """`apply_scale_32` reads its `double_round` only if the shift is above 31."""
    parameters = dict(term.parameters)
    if len(term.operands) != 1 or parameters.pop("rounding_mode") != "DOUBLE_ROUND":
        return None
    if max(parameters["shift"]) > 31:
        return None
    new.covers(term)
    return new.op("RESCALE", term.form, *term.operands, rounding_mode="SINGLE_ROUND", **parameters)


@rule("an INT16 CLAMP in INT32", "CAST", as_written=True, any_sizes=True)
def wide_clamp(term: Term, new: Build) -> Term | None:
    """With bounds that INT16 holds, the last CAST cuts nothing off."""
    found = match(op("CAST", _CLAMPED), term)
    if found is None or term.form[0] != "INT16":
        return None
    (low,), (high,) = (found[name].value.items() or () for name in ("low", "high"))
    least, greatest = RANGES["INT16"]
    if not least <= low <= high <= greatest:
        return None
    new.covers(*found.operators)
    return new.op("CLAMP", term.form, found["x"], min_val=low, max_val=high)


@rule("an INT16 CONCAT in INT32", "CAST", as_written=True, any_sizes=True)
def wide_concat(term: Term, new: Build) -> Term | None:
    """Each element is widened, copied and narrowed again."""
    joined = term.operands[0]
    if term.form[0] != "INT16" or term.parameters or joined.op != "CONCAT":
        return None
    if any(match(_WIDENED, operand) is None for operand in joined.operands):
        return None
    new.covers(term, *joined.operands)
    parts = (operand.operands[0] for operand in joined.operands)
    return new.op("CONCAT", term.form, *parts, **joined.parameters)


@rule("an INT16 search in a mask", "ARGMAX", as_written=True, any_sizes=True)
def masked_search(term: Term, new: Build) -> Term | None:
    """The first extreme element is the first that equals the extreme. Integers have no NaN."""
    axis = term.parameters["axis"]
    for search, reduction in (("ARGMAX", "REDUCE_MAX"), ("ARGMIN", "REDUCE_MIN")):
        is_extreme = unordered("EQUAL", _WIDENED, op(reduction, _WIDENED, axis=axis))
        if (found := match(typed("INT8", op("CAST", is_extreme)), term.operands[0])) is not None:
            new.covers(term, *found.operators)
            return new.op(search, term.form, found["x"], axis=axis)
    return None


@rule("an integer joined from its bytes", "BITWISE_OR", as_written=True, any_sizes=True)
def joined_bytes(term: Term, new: Build) -> Term | None:
    """A CAST to INT8 keeps the lowest byte, and the CAST back fills the others with its sign."""
    type = term.form[0]
    if type not in ("INT16", "INT32"):
        return None
    x = named("x", where(lambda x: x.form == term.form))
    shifted = (
        op("ARITHMETIC_RIGHT_SHIFT", x, number(bits)) for bits in range(8, DTYPES[type].bits, 8)
    )
    *lower, whole = (op("CAST", typed("INT8", op("CAST", part))) for part in (x, *shifted))
    for byte in reversed(lower):
        higher = op("LOGICAL_LEFT_SHIFT", whole, number(8))
        whole = op("BITWISE_OR", higher, op("BITWISE_AND", byte, number(0xFF)))
    if (found := match(whole, term)) is None:
        return None
    new.covers(*found.operators)
    return found["x"]
