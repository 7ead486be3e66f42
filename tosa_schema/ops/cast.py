"""CAST."""

from itertools import permutations, product

import numpy as np

from tosa_schema.ops.declaration import Call, rows
from tosa_schema.ops.numerics import saturated
from tosa_schema.ops.unary import unary
from tosa_schema.spec.dtypes import ALL_FLOATS, FLOATS, FP8, INTS, dtype_of
from tosa_schema.spec.tensors import Array


def _cast(call: Call, input: Array) -> Array:
    source, target = call.types["input"], call.types["output"]
    if target not in ALL_FLOATS:
        if source not in ALL_FLOATS:
            return input.astype(dtype_of(target))
        # The specification leaves NaN open; 0 is what Arm's processors give.
        return saturated(np.nan_to_num(np.rint(input.astype(np.float64))), target)
    if (source, target) == ("INT32", "BF16"):
        # Rounding to FP32 first could land on a tie; a sticky bit keeps it on the right side.
        large = (input >= 2**24) | (input <= -(2**24))
        input = np.where(large & (input & 0xFF != 0), input & ~0xFF | 0x100, input)
    return input.astype(np.float32)


def _both_ways(these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
    return [text for a, b in product(these, those) for text in (f"{a} {b}", f"{b} {a}")]


OPERATORS = (
    unary(
        "CAST",
        (
            *rows(*(f"{a} {b}" for a, b in permutations(("BOOL", *INTS), 2))),
            *rows(*_both_ways(INTS, FLOATS), *_both_ways(FLOATS, FP8)),
            *rows(*_both_ways(("FP32",), ("FP16", "BF16")), since="0.50"),
        ),
        _cast,
    )._replace(
        columns=("input", "output"),
    ),
)
