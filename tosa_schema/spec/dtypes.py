"""The element types: one row for each, and the groups that follow from the rows."""

from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from tosa_schema.spec.versions import NEWEST, OLDEST, between


class DType(NamedTuple):
    name: str
    kind: Literal["bool", "signed", "unsigned", "float", "shape", "scaled"]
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
    element: str | None = None
    """Of a block-scaled type, the type of its values. The fields above describe those."""

    @property
    def in_numpy(self) -> bool:
        """Whether numpy has the dtype without `ml_dtypes`, and so can name it in a `.npy` file."""
        return self.kind not in ("float", "scaled") or self.numpy in ("float16", "float32")

    @property
    def epsilon(self) -> float:
        """A float's step from 1 to the next value."""
        return 2.0 ** (1 - self.precision)

    @property
    def least_normal(self) -> float:
        return 2.0**self.min_exponent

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


def _finite(name: str, bits: int, numpy: str, precision: int, greatest: float) -> DType:
    """One of the small floats of 1.1, whose every bit pattern is a number."""
    return _float(name, bits, numpy, precision, greatest)._replace(
        has_infinity=False, has_nan=False, extension=f"EXT-MX-{name}", since="1.1"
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
        _signed("INT64", 64, "int64")._replace(extension="EXT-INT64", since="1.1"),
        _finite("FP6E2M3", 6, "float6_e2m3fn", 4, 7.5),
        _finite("FP6E3M2", 6, "float6_e3m2fn", 3, 28.0),
        _finite("FP4E2M1", 4, "float4_e2m1fn", 2, 6.0),
        # A power of two, with neither sign nor zero.
        _finite("FP8UE8M0", 8, "float8_e8m0fnu", 1, 2.0**127)._replace(
            least=2.0**-127, min_exponent=-127, has_nan=True, extension="EXT-MX-COMMON"
        ),
        _signed("MXINT8", 8, "int8")._replace(extension="EXT-MX-INT8", since="1.1"),
    )
}

MXINT8_UNIT = 2.0**-6
"""In memory and in files, MXINT8 is an integer that counts these."""
BLOCK, BLOCK_SHAPE, SCALE_TYPE = 32, "BLOCK_SHAPE_32", "FP8UE8M0"
"""In a block-scaled tensor, so many neighbours along the last axis share a scale of this type."""
SCALED = {
    element: f"BS{BLOCK}_{SCALE_TYPE}_{element}"
    for element in ("FP8E4M3", "FP8E5M2", "FP6E2M3", "FP6E3M2", "FP4E2M1", "MXINT8")
}
"""The block-scaled types, by the type of their values."""
DTYPES |= {
    name: DTYPES[element]._replace(
        name=name,
        kind="scaled",
        extension=f"EXT-MX-{element.removeprefix('MX')}",
        since="1.1",
        element=element,
    )
    for element, name in SCALED.items()
}

INTS = ("INT8", "INT16", "INT32")
FLOATS = ("FP16", "BF16", "FP32")
FP8 = ("FP8E4M3", "FP8E5M2")
BLOCK_SCALED = tuple(SCALED.values())
ALL_FLOATS = frozenset(name for name, dtype in DTYPES.items() if dtype.kind == "float")
RANGES = {
    name: (int(dtype.least), int(dtype.greatest))
    for name, dtype in DTYPES.items()
    if dtype.kind not in ("float", "scaled")
}
"""The least and greatest value of each type that is not a float."""


def zero_point_type(type: str) -> str:
    """The type of the zero point of an operand of `type`."""
    return "FP32" if type in BLOCK_SCALED else type


def canonical(type: str) -> str:
    """The name of a file's type in `DTYPES`: 0.41 calls FP32 "FLOAT"."""
    return "FP32" if type == "FLOAT" else type


@cache
def dtype_of(type: str) -> np.dtype[Any]:
    """The dtype in memory of any type but UNKNOWN."""
    row = DTYPES[canonical(type)]
    if row.element:  # each element repeats the scale of its block
        return np.dtype([("value", dtype_of(row.element)), ("scale", dtype_of(SCALE_TYPE))])
    if row.in_numpy:
        return np.dtype(row.numpy)
    import ml_dtypes  # slow to import, and most graphs do without

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, row.numpy))
    return dtype
