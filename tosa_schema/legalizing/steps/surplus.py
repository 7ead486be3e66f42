"""Bytes behind the elements of a constant, where they cannot stand for anything else."""

from collections.abc import Iterator

import numpy as np

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.spec.dtypes import DTYPES, RANGES
from tosa_schema.spec.tensors import Array

_CODE = "ConstantDataTooLong"
_ALIGNMENT = 8


def _cut_surplus(e: Editor, goal: Goal) -> int:
    values = (value for block in e.graph.blocks for value in block.values.values())
    padded = [value for value in values if _CODE in goal.codes(value) and _has_one_meaning(value)]
    for value in padded:
        value.data = value.data[: value.bytes_needed()]
    return len(padded)


def _has_one_meaning(value: Value) -> bool:
    """Other bytes than zeros or copies may be elements, of a tensor whose shape is misdeclared."""
    if value.block_shape or (elements := value.array()) is None:
        return False
    if readings := list(_wider_readings(value)):
        return all(np.array_equal(wider, elements.ravel()) for wider in readings)
    data, needed = bytes(value.data).rstrip(b"\0"), value.bytes_needed() or 1
    copies = -(-len(data) // needed) if value.size == 1 else 1
    return (bytes(value.data[:needed]) * copies).startswith(data)


def _wider_readings(value: Value) -> Iterator[Array]:
    """What the data holds if it was written in a wider type, such as numpy's float64 or int64."""
    is_integer = value.type in RANGES
    for code in ("i1", "i2", "i4", "i8", "f2", "f4", "f8") if is_integer else ("f2", "f4", "f8"):
        dtype = np.dtype(f"<{code}")
        length = value.size * dtype.itemsize
        is_wider = 8 * dtype.itemsize > DTYPES[value.type].stored_bits(value.version)
        if not is_wider or len(value.data) not in (length, length + -length % _ALIGNMENT):
            continue
        numbers = np.frombuffer(value.data, dtype, value.size)
        if not any(value.data[length:]) and (not is_integer or _may_be_meant(numbers, value.type)):
            yield numbers


def _may_be_meant(numbers: Array, type: str) -> bool:
    """Whether they are integers of the type's width, be it with a sign or without."""
    least, greatest = RANGES[type]
    with np.errstate(invalid="ignore"):
        reals = numbers.astype(np.float64)
        return bool(np.all((least <= reals) & (reals <= greatest - least) & (reals % 1 == 0)))


CUT_SURPLUS = Step(
    "surplus",
    "meaning",
    "zeros or repeats behind a constant's elements were taken for padding, and cut off",
    (_CODE,),
    _cut_surplus,
)
