"""The RESIZE of LLVM 15 and earlier, which has a stride in place of a scale.

Output `i` is taken from the position `i * stride + offset` of the input: in units of `2**-shift`,
or in FP32 if the shift is 0. In 1.0 that position is `(i * d + offset) / n`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tosa_schema.errors import ReadError
from tosa_schema.spec.dtypes import ALL_FLOATS
from tosa_schema.spec.tensors import Array, Shape

_MOST_SHIFT = 30
_NUMERATORS = np.arange(1, 2049)
"""All that TOSA allows."""
_PRINTED = 2e-6
"""How far a fraction may be from a float that was written with six decimals."""
_LARGEST_SIZE = 1 << 14


def _image_sizes(shape: Shape | None) -> Shape:
    return shape[1:3] if shape is not None and len(shape) == 4 else (-1, -1)


def _nearest_rows(stride: float, offset: float, size: int, count: int) -> Array:
    """The rows that NEAREST_NEIGHBOR takes, with the rounding of FP32."""
    steps = np.arange(min(count, _LARGEST_SIZE), dtype=np.float32)
    positions = steps * np.float32(stride) + np.float32(offset)
    below = np.floor(positions)
    rows: Array = np.clip(below + (positions - below >= 0.5), 0, size - 1)
    return rows


def _takes(rows: Array, n: int, d: int, offset: int, size: int) -> bool:
    exact = (2 * (np.arange(len(rows)) * d + offset) + n) // (2 * n)
    return np.array_equal(rows, np.clip(exact, 0, size - 1))


def _fraction(stride: float, offset: float, size: int, count: int, mode: str) -> Shape | None:
    """The n, d and offset that mean what two floats do."""
    if not (abs(stride) < _LARGEST_SIZE and abs(offset) < _LARGEST_SIZE):
        return None
    scaled = np.outer(_NUMERATORS, (stride, offset))
    errors = np.abs(np.rint(scaled) - scaled).max(axis=1) / _NUMERATORS
    # A fraction with a small numerator can pass for the true one: take an exact one first.
    for tolerance in (2.0**-23, _PRINTED):
        for index in np.flatnonzero(errors <= tolerance * max(1, abs(stride), abs(offset)))[:1]:
            n, (d, start) = int(_NUMERATORS[index]), map(int, np.rint(scaled[index]))
            if mode != "NEAREST":
                return n, d, start
            rows = _nearest_rows(stride, offset, size, count)
            choices = (n, d, start), (2 * n, 2 * d, 2 * start - 1)  # FP32 may fall short of a tie
            return next((choice for choice in choices if _takes(rows, *choice, size)), None)
    return None


def from_strides(
    old: Mapping[str, Any], input: Shape | None, output: Shape | None
) -> dict[str, Any]:
    """The parameters of 1.0. Raises a `ReadError` without a place."""
    for name in ("output_size", "stride", "offset", "stride_fp", "offset_fp"):
        if len(old[name]) != 2:
            raise ReadError(f"{name} has {len(old[name])} numbers, expected 2")
    if not 0 <= old["shift"] <= _MOST_SHIFT:
        raise ReadError(f"the shift is {old['shift']}, expected 0 to {_MOST_SHIFT}")
    new: dict[str, Any] = {"scale": (), "offset": (), "border": (), "mode": old["mode"]}
    for axis, (size, count) in enumerate(
        zip(_image_sizes(input), _image_sizes(output), strict=True)
    ):
        if size < 0:
            raise ReadError("a stride gives a scale only if the input's height and width are known")
        count = old["output_size"][axis] if count < 0 else count
        found: Shape | None = (1 << old["shift"], old["stride"][axis], old["offset"][axis])
        if not old["shift"] and any(old["stride_fp"]):
            floats = old["stride_fp"][axis], old["offset_fp"][axis]
            found = _fraction(*floats, size, count, old["mode"])
        if found is None:
            raise ReadError("no scale of TOSA gives the positions that stride_fp and offset_fp do")
        n, d, offset = found
        new["scale"] += (n, d)
        new["offset"] += (offset,)
        new["border"] += ((count - 1) * d + offset - (size - 1) * n,)
    return new


def to_strides(
    new: Mapping[str, Any], type: str, input: Shape | None, output: Shape | None
) -> dict[str, Any] | None:
    """The old parameters that mean the same, if there are any."""
    scale, offsets, sizes = new["scale"], new["offset"], _image_sizes(output)
    if (len(scale), len(offsets)) != (4, 2) or min(*scale, *sizes, *_image_sizes(input)) <= 0:
        return None
    n, zeros = scale[0], (0, 0)
    old: dict[str, Any] = dict.fromkeys(("stride", "offset", "stride_fp", "offset_fp"), zeros)
    old |= {"output_size": sizes, "mode": new["mode"]}
    if type not in ALL_FLOATS and n == scale[2] and n > 1 and n.bit_count() == 1:
        return old | {"shift": n.bit_length() - 1, "stride": scale[1::2], "offset": offsets}
    if type not in ALL_FLOATS and new["mode"] != "NEAREST":
        return None  # the results count in units of 1 / (y_n * x_n)
    axes = list(zip(scale[::2], scale[1::2], offsets, strict=True))
    strides = [float(np.float32(d / n)) for n, d, _ in axes]
    starts = [float(np.float32(offset / n)) for n, _, offset in axes]
    for axis, size in enumerate(_image_sizes(input) if new["mode"] == "NEAREST" else ()):
        rows = _nearest_rows(strides[axis], starts[axis], size, sizes[axis])
        if not _takes(rows, *axes[axis], size):
            return None
    return old | {"shift": 0, "stride_fp": strides, "offset_fp": starts}
