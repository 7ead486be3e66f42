"""Rewrites that are exact by the definitions of their operators, and so need no test."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tosa_schema.compare.contents import number_digest
from tosa_schema.compare.terms import Term
from tosa_schema.numerics.reals import holds


class _Numbers(NamedTuple):
    source: Hashable
    """Equal for two terms only if they hold the same numbers, in whichever type."""
    types: frozenset[str]
    """Each number is of one of these."""


def same_numbers(a: Term, b: Term, names: tuple[Mapping[int, str], Mapping[int, str]]) -> bool:
    """Whether two terms differ only by conversions that lose nothing, where those have no effect.

    `names` has, for each side, the names of its borders by their keys.
    """
    return a.form == b.form and _numbers(a, names[0]).source == _numbers(b, names[1]).source


def _numbers(term: Term, borders: Mapping[int, str], depth: int = 4) -> _Numbers:
    own = frozenset([term.form[0]])
    if term.key in borders or not depth:
        return _Numbers(borders.get(term.key, term.key), own)
    if term.kind == "constant" and not term.value.block_shape:
        return _Numbers((term.form[1], number_digest(term.value)), own)
    product = term.declaration.dot_product
    widens, looks_up = product and product.widens, term.operand_name(1) == "indices"
    if not (widens or looks_up or term.op == "CAST"):
        return _Numbers(term.key, own)
    operands = [_numbers(operand, borders, depth - 1) for operand in term.operands]
    source = (term.head, term.form[1], *[operand.source for operand in operands])
    if looks_up:  # it copies the elements of all operands but the indices
        return _Numbers(source, frozenset().union(*[x.types for x in operands[::2]]))
    if widens:
        return _Numbers((term.form[0], source), own)
    if not term.parameters and all(holds(term.form[0], type) for type in operands[0].types):
        return operands[0]
    return _Numbers((term.form[0], term.operands[0].form[0], source), own)
