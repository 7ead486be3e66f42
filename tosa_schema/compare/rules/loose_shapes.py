"""Shapes that only older versions take, in the form that all versions take."""

from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.versions import between

_ELEMENTWISE = [name for name, op in declarations().items() if op.elementwise]


@rule("a PAD of rank 0", "PAD")
def scalar_pad(term: Term, new: Build) -> Term | None:
    """There is no axis to pad."""
    return None if term.form[1] else term.operands[0]


@rule("a CONCAT of rank 0", "CONCAT")
def scalar_concat(term: Term, new: Build) -> Term | None:
    """In 0.80 and 0.90, an input of rank 0 counts as one of shape [1]."""
    if all(x.form[1] for x in term.operands):
        return None
    form = term.form[0], (1,)
    items = (x if x.form[1] else new.op("RESHAPE", form, x, shape=(1,)) for x in term.operands)
    return new.like(term, *items)


@rule("an output larger than all inputs", *_ELEMENTWISE)
def stretched_output(term: Term, new: Build) -> Term | None:
    """Up to 0.60, an output may be larger in an axis where each input repeats its one element."""
    first, *others = term.operands
    if first.form[1] == term.form[1] or between(term.version, "0.70"):
        return None
    axes = zip(term.value.shape, *(x.value.shape for x in term.operands), strict=False)
    multiples = tuple(size // max(given) for size, *given in axes)
    if all(count == 1 for count in multiples):
        return None
    shape = tuple(size * count for size, count in zip(first.value.shape, multiples, strict=True))
    new.covers(term)
    tiled = new.op("TILE", (first.form[0], shape), first, multiples=multiples)
    return new.like(term, tiled, *others)
