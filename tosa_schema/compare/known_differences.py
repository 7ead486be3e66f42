"""Differences between the two sides of a part that can be seen, though samples may miss them."""

import numpy as np

from tosa_schema.compare.contents import bits_of, digest
from tosa_schema.compare.cutting import Cutout
from tosa_schema.compare.differences import parameter_change
from tosa_schema.compare.terms import Term
from tosa_schema.limits import Limits
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted

# A rewrite into other operators may share these out anew, and a wrong one changes most results.
_REDISTRIBUTED = ("_zp", "_unsigned", "acc_type", "axis", "perms")


def is_rewritten(first: Cutout, second: Cutout) -> bool:
    """Whether the sides have other operators, and not just other parameters or constants."""
    return [term.op for term in first.operators] != [term.op for term in second.operators]


def known_difference(first: Cutout, second: Cutout, limits: Limits) -> str | None:
    rewritten = is_rewritten(first, second)
    for position, a in enumerate(first.operators):
        others = second.operators if rewritten else [second.operators[position]]
        changes = [_parameter_change(a, b, rewritten) for b in others if b.op == a.op]
        if changes and all(changes):
            return f"{a.op}'s {changes[0]}"
    these, those = first.constants(), second.constants()
    contents = {term: (term.form[0], digest(term.value)) for _, term in these + those}
    if rewritten:
        shared = {contents[t] for _, t in these} & {contents[t] for _, t in those}
        these, those = (
            [c for c in side if contents[c[1]] not in shared] for side in (these, those)
        )
    for position, (name, a) in enumerate(these):
        if rewritten or len(these) != len(those):
            others = [b for role, b in those if role == name or a.value.size == b.value.size > 1]
        else:
            others = [those[position][1]]
        if others and not any(
            contents[a] == contents[b] or _same_numbers(a, b, rewritten, limits) for b in others
        ):
            return f"the constant {quoted(a.value.name)} has other values"
    return None


def _parameter_change(a: Term, b: Term, rewritten: bool) -> str | None:
    for name in {**a.parameters, **b.parameters}:
        excused = rewritten and name.endswith(_REDISTRIBUTED)
        if not excused and a.parameters.get(name) != b.parameters.get(name):
            return parameter_change(a, b, name)
    return None


def _same_numbers(a: Term, b: Term, in_any_order: bool, limits: Limits) -> bool:
    """Whether one constant is the other repeated, in another type, or rearranged."""
    limits.check("memory_bytes", 24 * (a.value.size + b.value.size), "comparing its constants")
    these, those = _numbers(a), _numbers(b)
    if in_any_order and these.size == those.size:
        return bool((np.sort(these, None) == np.sort(those, None)).all())
    try:
        return bool((these == those).all())
    except ValueError:  # they do not broadcast
        return False


def _numbers(term: Term) -> Array:
    array = term.value.array()
    assert array is not None
    with np.errstate(invalid="ignore"):
        return bits_of(array.astype(np.float64))
