"""An unsigned RESCALE as a signed one, between RESCALEs that only move by half the range."""

from typing import Any

from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term

_HALF_RANGE = {"INT8": 1 << 7, "INT16": 1 << 15}
_SCALE_OF_1: dict[str, Any] = {
    "multiplier": (1 << 30,),
    "shift": (30,),
    "scale32": True,
    "rounding_mode": "SINGLE_ROUND",
}


def _offset(side: str, type: str) -> dict[str, Any]:
    """The parameters that map all unsigned values of a type to all signed ones, or back."""
    return {**_SCALE_OF_1, f"{side}_unsigned": True, f"{side}_zp": _HALF_RANGE[type]}


def _can_split(term: Term, side: str, type: str) -> bool:
    if len(term.operands) != 1 or type not in _HALF_RANGE:
        return False
    is_offset = term.form == term.operands[0].form and term.parameters == _offset(side, type)
    return f"{side}_unsigned" in term.parameters and not is_offset


def _signed(term: Term, side: str, zero_point: int) -> dict[str, Any]:
    return {**term.parameters, f"{side}_unsigned": False, f"{side}_zp": zero_point}


@rule("an unsigned input", "RESCALE", any_sizes=True)
def unsigned_input(term: Term, new: Build) -> Term | None:
    """x - zp = (x - half) - (zp - half), and x - half is a signed value of the same width."""
    source = term.operands[0]
    type = source.form[0]
    if not _can_split(term, "input", type):
        return None
    centred = new.op("RESCALE", source.form, source, **_offset("input", type))
    zero_point = term.parameters.get("input_zp", 0) - _HALF_RANGE[type]
    new.covers(term)
    return new.op("RESCALE", term.form, centred, **_signed(term, "input", zero_point))


@rule("an unsigned output", "RESCALE", any_sizes=True)
def unsigned_output(term: Term, new: Build) -> Term | None:
    """To clip r + zp to the unsigned range is to clip r + zp - half to the signed one, + half.

    Both sums must fit INT32. With `scale32`, r has 31 bits at most, and so it has for an input of
    16 bits. Otherwise, r is first clipped to 16 bits, which cuts off nothing that 8 would keep.
    """
    source, (type, shape) = term.operands[0], term.form
    if not _can_split(term, "output", type):
        return None
    zero_point = term.parameters.get("output_zp", 0)
    if "scale32" in term.parameters or source.form[0] in _HALF_RANGE:
        new.covers(term)
    elif type == "INT8":
        clipped = new.op("RESCALE", ("INT16", shape), source, **_signed(term, "output", 0))
        parameters = _offset("output", type) | {"output_zp": zero_point}
        return new.op("RESCALE", term.form, clipped, **parameters)
    elif not zero_point:
        return None
    parameters = _signed(term, "output", zero_point - _HALF_RANGE[type])
    centred = new.op("RESCALE", term.form, source, **parameters)
    return new.op("RESCALE", term.form, centred, **_offset("output", type))
