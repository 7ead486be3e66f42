"""Differences between the two sides of a part that can be seen, though samples may miss them."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import numpy as np

from tosa_schema.compare.contents import digest
from tosa_schema.compare.cutting import Cutout
from tosa_schema.compare.differences import parameter_change
from tosa_schema.compare.narrow_sums import count_narrow_sums
from tosa_schema.compare.terms import Term
from tosa_schema.ir import Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import bits_of, numbers_of
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import quoted

# A rewrite into other operators may share these out anew, and a wrong one changes most results.
_REDISTRIBUTED = ("_zp", "_unsigned", "acc_type", "axis", "perms")
_BYTES_PER_PAIR = 96


def is_rewritten(first: Cutout, second: Cutout) -> bool:
    """Whether the sides have other operators, and not just other parameters or constants."""
    return [term.op for term in first.operators] != [term.op for term in second.operators]


def known_difference(first: Cutout, second: Cutout, limits: Limits) -> str | None:
    rewritten = is_rewritten(first, second)
    narrow = [count_narrow_sums(term.node for term in side.operators) for side in (first, second)]
    sums = any(term.declaration.dot_product for term in first.operators)
    if sums and narrow[1] and not narrow[0]:
        return "only the second may round a sum to FP16 after every term"
    for position, a in enumerate(first.operators):
        others = second.operators if rewritten else [second.operators[position]]
        changes = [_parameter_change(a, b, rewritten) for b in others if b.op == a.op]
        if changes and all(changes):
            return f"{a.op}'s {changes[0]}"
    return _constant_change(first, second, rewritten, limits)


def _constant_change(first: Cutout, second: Cutout, rewritten: bool, limits: Limits) -> str | None:
    these, those = first.constants(), second.constants()
    contents = {term: (term.form[0], digest(term.value)) for term in these + those}
    changed: Iterable[Term]
    if rewritten or len(these) != len(those):
        shared = {contents[a] for a in these} & {contents[b] for b in those}
        these, those = ([t for t in side if contents[t] not in shared] for side in (these, those))
        changed = _with_near_copies(these, those, limits)
    else:
        changed = (
            a
            for a, b in zip(these, those, strict=True)
            if contents[a] != contents[b] and not _equal_in_place(*_numbers(a, b, limits))
        )
    return next((f"the constant {quoted(a.value.name)} has other values" for a in changed), None)


def _parameter_change(a: Term, b: Term, rewritten: bool) -> str | None:
    for name in {**a.parameters, **b.parameters}:
        may_differ = rewritten and name.endswith(_REDISTRIBUTED)
        if not may_differ and a.parameters.get(name) != b.parameters.get(name):
            return parameter_change(a, b, name)
    return None


def _with_near_copies(these: list[Term], those: list[Term], limits: Limits) -> Iterator[Term]:
    """The constants that a rewrite has almost kept. Samples show any greater change.

    A rewrite also drops constants and brings its own, so nothing else says which belong together.
    """
    pairs = [(a, b) for a in these for b in those if _fit(a.value, b.value)]
    kept = {t for a, b in pairs if _equal_in_any_order(*_numbers(a, b, limits)) for t in (a, b)}
    for a, b in pairs:
        if kept.isdisjoint((a, b)) and _near(*_numbers(a, b, limits)):
            yield a


def _fit(a: Value, b: Value) -> bool:
    alike = (a.type in RANGES) == (b.type in RANGES)
    return alike and (a.size == b.size or _broadcast(a.shape, b.shape))


def _broadcast(a: Shape, b: Shape) -> bool:
    """Whether one shape stretches to the other."""
    pairs = list(zip_longest(a[::-1], b[::-1], fillvalue=1))
    return all(x in (y, 1) for x, y in pairs) or all(y in (x, 1) for x, y in pairs)


def _numbers(a: Term, b: Term, limits: Limits) -> tuple[Array, Array]:
    """The elements of two constants, both as INT64 or both as FP64."""
    size = max(a.value.size, b.value.size)
    limits.check("memory_bytes", _BYTES_PER_PAIR * size, "comparing its constants")
    these, those = a.value.array(), b.value.array()
    assert these is not None
    assert those is not None
    if a.value.type in RANGES and b.value.type in RANGES:
        return these.astype(np.int64), those.astype(np.int64)
    return np.asarray(numbers_of(these), np.float64), np.asarray(numbers_of(those), np.float64)


def _equal_in_place(these: Array, those: Array) -> bool:
    return _broadcast(these.shape, those.shape) and bool((bits_of(these) == bits_of(those)).all())


def _equal_in_any_order(these: Array, those: Array) -> bool:
    if these.size != those.size:
        return _equal_in_place(these, those)
    return np.array_equal(np.sort(bits_of(these), None), np.sort(bits_of(those), None))


def _near(these: Array, those: Array) -> bool:
    """Whether most elements are in both, or all floats are close."""
    if these.size != those.size:
        these, those = np.broadcast_arrays(these, those)
    these, those = np.sort(these, None), np.sort(those, None)
    if min(np.isin(these, those).mean(), np.isin(those, these).mean()) > 0.5:
        return True
    return these.dtype.kind == "f" and np.allclose(these, those, 2**-2, 2**-10, equal_nan=True)
