"""Faults in the data of a constant, or of a variable's initial value."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from tosa_schema.ir import Block, Value
from tosa_schema.ops.arithmetic import first_index
from tosa_schema.ops.declaration import Code
from tosa_schema.spec.dtypes import BLOCK, DTYPES
from tosa_schema.text import counted
from tosa_schema.validator.codes import graph_code

DATA_TOO_SHORT = graph_code(
    "ConstantDataTooShort",
    "A constant or an initial value has fewer bytes than its type and shape need.",
    "Write all elements. BF16 has 4 bytes before 1.0 and 2 in it; SHAPE has 6 in 0.80, then 8.",
)
DATA_TOO_LONG = graph_code(
    "ConstantDataTooLong",
    "A constant or an initial value has more bytes than its elements and padding to 8 explain.",
    "Write the elements in the declared type and shape. numpy's defaults are float64 and int64.",
)
DATA_OUT_OF_RANGE = graph_code(
    "ConstantDataOutOfRange",
    "A constant holds an INT4 of -8, or before 1.0 a BF16 whose low 16 bits are not 0.",
    "Clip INT4 to -7..7, and round to BF16 before writing.",
)

_ALIGNMENT = 8


def data_faults(value: Value) -> Iterator[tuple[Code, str]]:
    """Too few bytes, or a bit pattern that is no value. `surplus_faults` finds too many."""
    if (needed := value.bytes_needed()) is None:
        return
    if len(value.data) < needed:
        yield DATA_TOO_SHORT, _mismatch(value, value.data, needed, "data")
    elif has_spare_patterns(value.type, value.version) and (fault := _spare_pattern(value)):
        yield DATA_OUT_OF_RANGE, fault


def surplus_faults(block: Block) -> Iterator[tuple[Value, str]]:
    """The values that have more than padding behind their elements, each with a message."""
    not_zero_points = cache(lambda: _used_as_other_than_zero_point(block))
    for value in block.values.values():
        if not value.data or value.captured or not (value.constant or value.variable is not None):
            continue
        needed = value.bytes_needed()
        if needed is None or (value.block_shape and (value.shape or (1,))[-1] % BLOCK):
            continue  # the declaration is at fault
        if _has_surplus(value.data, needed):
            if value in not_zero_points() or not _repeats_one_element(value, needed):
                yield value, _mismatch(value, value.data, needed, "data")
        elif value.block_shape and _has_surplus(value.scale_data, scales := value.size // BLOCK):
            yield value, _mismatch(value, value.scale_data, scales, "scale_data")


def _has_surplus(data: bytes, needed: int) -> bool:
    """Padding is zeros, which tells it from the rest of one float64. An empty shape has it too."""
    if len(data) <= needed:
        return False
    return len(data) > max(needed + -needed % _ALIGNMENT, _ALIGNMENT) or any(data[needed:])


def _repeats_one_element(value: Value, needed: int) -> bool:
    """ExecuTorch declares one zero point, and writes it for each channel."""
    if not value.constant or value.size != 1:
        return False
    data = bytes(value.data)
    return (data[:needed] * (len(data) // needed)).startswith(data.rstrip(b"\0"))


def _used_as_other_than_zero_point(block: Block) -> set[Value]:
    used = set(block.outputs)
    for node in block.nodes:
        zero_points = [at for at, name in enumerate(node.signature.inputs) if name.endswith("_zp")]
        used.update(value for at, value in enumerate(node.inputs) if at not in zero_points)
        used.update(outer for _, outer in node.captures)
    return used


def _mismatch(value: Value, data: bytes, needed: int, field: str) -> str:
    return f"has {counted(len(data), 'byte')} of {field}, but {value.describe()} needs {needed:,}"


@cache
def has_spare_patterns(type: str, version: str) -> bool:
    """Whether some bit patterns of an element are no value. Other data need not be read."""
    dtype = DTYPES[type]
    if dtype.kind == "signed":
        return dtype.least == -dtype.greatest
    return dtype.stored_bits(version) > dtype.bits


def _spare_pattern(value: Value) -> str | None:
    dtype = DTYPES[value.type]
    if dtype.kind == "float":  # in the upper half of an FP32
        at = first_index(np.frombuffer(value.data, "<u4", value.size), lambda x: x << 16 != 0)
        return None if at is None else f"element {at} is no {value.type} value"
    packed = np.frombuffer(value.data, np.uint8, (value.size + 1) // 2)  # two elements to a byte
    low = first_index(packed, lambda x: x & 0xF == 8)
    high = first_index(packed[: value.size // 2], lambda x: x >> 4 == 8)
    if low is None and high is None:
        return None
    return f"holds {dtype.least - 1}, but {value.type} holds {dtype.least} to {dtype.greatest}"
