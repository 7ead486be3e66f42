"""Rewrites that are exact by the definitions of their operators, and so need no test."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tosa_schema.compare.contents import number_digest
from tosa_schema.compare.terms import Term, operator_names
from tosa_schema.numerics.reals import holds

# These convert each operand to the accumulator's type, so only its numbers count.
_PRODUCTS = operator_names("CONV2D CONV3D DEPTHWISE_CONV2D MATMUL MATMUL_T TRANSPOSE_CONV2D")
# These copy the elements of all operands but the second, which has the indices.
_LOOKUPS = operator_names("GATHER SCATTER")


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
    if term.op not in _PRODUCTS | _LOOKUPS | {"CAST"}:
        return _Numbers(term.key, own)
    operands = [_numbers(operand, borders, depth - 1) for operand in term.operands]
    source = (term.head, term.form[1], *[operand.source for operand in operands])
    if term.op in _LOOKUPS:
        return _Numbers(source, frozenset().union(*[x.types for x in operands[::2]]))
    if term.op in _PRODUCTS:
        return _Numbers((term.form[0], source), own)
    if not term.parameters and all(holds(term.form[0], type) for type in operands[0].types):
        return operands[0]
    return _Numbers((term.form[0], term.operands[0].form[0], source), own)
