"""How many operands hold an operator's data, and which type a parameter has as an operand."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from tosa_schema.mlir.spellings.spelled import Ref, Spelled
from tosa_schema.mlir.spellings.table import INPUT, MULTIPLIER, OUTPUT, SECOND, Place
from tosa_schema.spec.dtypes import zero_point_type
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.versions import NEWEST

_SIGNLESS = {"UINT8": "INT8", "UINT16": "INT16"}
_SIGNLESS_STORAGE = 21
"""The release that takes the storage of `!quant.uniform<u8:...>` for `i8`, and not `ui8`."""


class Counts(NamedTuple):
    """None is any number."""

    operands: int | None
    results: int | None
    regions: int = 0


# Where MLIR has other operands than the file format, or the operator is MLIR's own.
_COUNTS = {
    "APPLY_SCALE": Counts(3, 1),
    "COND_IF": Counts(None, None, 2),
    "VARIABLE": Counts(0, 0),
    "VARIABLE_READ": Counts(0, 1),
    "VARIABLE_WRITE": Counts(1, 0),
    "WHILE_LOOP": Counts(None, None, 2),
    "YIELD": Counts(None, 0),
}


@cache
def counts(op: str, scales: bool = True) -> Counts:
    """The numbers of data operands, results and regions."""
    names = signature(op, NEWEST, scales)
    operands = None if names.more_inputs else len(names.operands)
    return _COUNTS.get(op, Counts(operands, None if names.more_outputs else len(names.outputs)))


def fits(operand: Ref, place: Place) -> bool:
    """Whether an operand has the form that a place asks for. Its faults are the validator's."""
    if place.kind != "operand" or (operand.type == "SHAPE") != (place.type == "SHAPE"):
        return False
    is_typed = operand.type == place.type or place.type in (INPUT, SECOND, OUTPUT, MULTIPLIER)
    return is_typed and (operand.shape is None or len(operand.shape) == place.rank)


def stored_type(ref: Ref, release: int) -> str:
    """The type of the zero points, bounds and fill that go with a tensor."""
    if release == _SIGNLESS_STORAGE and "!quant." in ref.text:
        return _SIGNLESS.get(ref.type, ref.type)
    return zero_point_type(ref.type)


def operand_type(place: Place, spelled: Spelled, given: Mapping[str, Any], release: int) -> str:
    """The element type of a new constant for a place."""
    if place.type == MULTIPLIER:
        return "INT32" if given["scale32"] else "INT16"
    if place.type not in (INPUT, SECOND, OUTPUT):
        return place.type
    ref = spelled.results[0] if place.type == OUTPUT else spelled.operands[place.type == SECOND]
    if spelled.op == "RESCALE":  # its flags say what is unsigned
        return _SIGNLESS.get(ref.type, ref.type)
    return stored_type(ref, release)
