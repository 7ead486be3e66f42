"""The element types: one row for each, and the groups that follow from the rows."""

from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from tosa_schema.spec.versions import NEWEST, OLDEST, between


class DType(NamedTuple):
    name: str
    kind: Literal["bool", "signed", "unsigned", "float", "shape"]
    bits: int
    """The width of an element in `data`, where elements are packed lowest bit first."""
    numpy: str
    """The name of the dtype in memory: numpy's own, or that of `ml_dtypes`."""
    greatest: float
    """The greatest finite value."""
    least: float
    precision: int = 0
    """The bits of a float's significand, the implicit one included."""
    min_exponent: int = 0
    """The power of two of a float's least normal value."""
    has_infinity: bool = False
    has_nan: bool = False
    extension: str | None = None
    """What an implementation must have for any use of the type."""
    since: str = OLDEST
    until: str = NEWEST
    earlier_bits: tuple[str, int] | None = None
    """The last version that stored elements at another width, and that width."""

    @property
    def in_numpy(self) -> bool:
        """Whether numpy has the dtype without `ml_dtypes`, and so can name it in a `.npy` file."""
        return self.kind != "float" or self.numpy in ("float16", "float32")

    def stored_bits(self, version: str) -> int:
        if self.earlier_bits and between(version, until=self.earlier_bits[0]):
            return self.earlier_bits[1]
        return self.bits


def _signed(name: str, bits: int, numpy: str) -> DType:
    return DType(name, "signed", bits, numpy, 2 ** (bits - 1) - 1, -(2 ** (bits - 1)))


def _unsigned(name: str, bits: int, numpy: str) -> DType:
    return DType(name, "unsigned", bits, numpy, 2**bits - 1, 0, until="0.90")


def _float(name: str, bits: int, numpy: str, precision: int, greatest: float) -> DType:
    """A float laid out as those of IEEE 754 are."""
    min_exponent = 2 - 2 ** (bits - precision - 1)
    return DType(
        name, "float", bits, numpy, greatest, -greatest, precision, min_exponent, True, True
    )


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("BOOL", "bool", 8, "bool", 1, 0),
        _signed("INT4", 4, "int8")._replace(least=-7, extension="EXT-INT4"),
        _signed("INT8", 8, "int8"),
        _unsigned("UINT8", 8, "uint8"),
        _signed("INT16", 16, "int16"),
        _unsigned("UINT16", 16, "uint16"),
        _signed("INT32", 32, "int32"),
        _signed("INT48", 48, "int64")._replace(extension="EXT-INT16"),
        _signed("SHAPE", 64, "int64")._replace(
            kind="shape", since="0.80", earlier_bits=("0.80", 48)
        ),
        _float("FP16", 16, "float16", 11, 65504.0),
        _float("BF16", 16, "bfloat16", 8, 255 * 2.0**120)._replace(
            extension="EXT-BF16", earlier_bits=("0.90", 32)
        ),
        _float("FP32", 32, "float32", 24, (2**24 - 1) * 2.0**104),
        _float("FP8E4M3", 8, "float8_e4m3fn", 4, 448.0)._replace(
            has_infinity=False, extension="EXT-FP8E4M3", since="1.0"
        ),
        _float("FP8E5M2", 8, "float8_e5m2", 3, 57344.0)._replace(
            extension="EXT-FP8E5M2", since="1.0"
        ),
    )
}

INTS = ("INT8", "INT16", "INT32")
FLOATS = ("FP16", "BF16", "FP32")
FP8 = ("FP8E4M3", "FP8E5M2")
ALL_FLOATS = frozenset(name for name, dtype in DTYPES.items() if dtype.kind == "float")
RANGES = {
    name: (int(dtype.least), int(dtype.greatest))
    for name, dtype in DTYPES.items()
    if dtype.kind != "float"
}
"""The least and greatest value of each type that is not a float."""


def canonical(type: str) -> str:
    """The name of a file's type in `DTYPES`: 0.41 calls FP32 "FLOAT"."""
    return "FP32" if type == "FLOAT" else type


@cache
def dtype_of(type: str) -> np.dtype[Any]:
    """The dtype in memory of any type but UNKNOWN."""
    row = DTYPES[canonical(type)]
    if row.in_numpy:
        return np.dtype(row.numpy)
    import ml_dtypes  # slow to import, and most graphs do without

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, row.numpy))
    return dtype
