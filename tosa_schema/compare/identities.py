"""Rewrites that are exact by the definitions of their operators, and so need no test."""

from collections.abc import Hashable, Mapping

from tosa_schema.compare.terms import Term, operator_names
from tosa_schema.spec.dtypes import ALL_FLOATS

_CONVOLUTIONS = operator_names("CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D")


def same_convolution(a: Term, b: Term, names: tuple[Mapping[int, str], Mapping[int, str]]) -> bool:
    """A convolution to FP32 widens narrow floats itself, so a CAST to FP32 before it is idle.

    `names` has, for each side, the names of its borders by their keys.
    """
    if a.op not in _CONVOLUTIONS or (a.head, a.form) != (b.head, b.form) or a.form[0] != "FP32":
        return False
    these, those = (
        [_unwidened(operand, borders) for operand in term.operands]
        for term, borders in zip((a, b), names, strict=True)
    )
    return these == those


def _unwidened(term: Term, borders: Mapping[int, str]) -> Hashable:
    widens = term.op == "CAST" and term.form[0] == "FP32" and not term.parameters
    if widens and term.key not in borders and term.operands[0].form[0] in ALL_FLOATS:
        term = term.operands[0]
    return borders.get(term.key, term.key)
