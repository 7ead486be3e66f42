"""The vocabulary in which tables are declared.

As in a `.fbs` file, a field's slot is its position in the class, a subclass appends slots, and
the number of an enum value or union member is its position in the list.
"""

import math
import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetCoreSchemaHandler
from pydantic_core import core_schema


class Wire(NamedTuple):
    """The FlatBuffers type of a scalar, or the name of an enum."""

    name: str


class Aligned(NamedTuple):
    """A byte vector's `force_align`."""

    to: int


class Key(NamedTuple):
    """A field's name in the file, where Python cannot use it."""

    name: str


class Added(NamedTuple):
    """A field that writers before a release may lack, although they have the same version.

    JSON under their stamps leaves the field out while it is unused, so that their flatc reads it.
    """

    release: tuple[int, int, int]


class Renamed(NamedTuple):
    """A field that was called `before` until a release of the same version."""

    before: str
    release: tuple[int, int, int]


class Synonym(NamedTuple):
    """A second name that JSON files use for an enum value."""

    name: str
    means: str


class Numbered(NamedTuple):
    """The numbers of an enum whose values do not count up from 0."""

    numbers: tuple[int, ...]
    is_open: bool = False
    """Whether a number without a name is a value too."""


class Mappable:
    """A byte vector that may be a read-only `memoryview`, which is kept without a copy.

    Only a graph that was loaded with `mapped=True` has any, so the declared type stays `bytes`.
    """

    def __get_pydantic_core_schema__(
        self, source: type, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        view = core_schema.no_info_after_validator_function(
            _frozen_bytes, core_schema.is_instance_schema(memoryview)
        )
        plain = handler(source)
        either = core_schema.union_schema(
            [plain, view], custom_error_type="bytes_type", mode="left_to_right"
        )
        return core_schema.json_or_python_schema(plain, either)


def _frozen_bytes(view: memoryview) -> memoryview:
    if not (view.readonly and view.format == "B" and view.strides == (1,)):
        raise ValueError("not a read-only view of plain bytes")
    return view


class Table(BaseModel):
    """A FlatBuffers table. `None` is an absent vector, string or table; `()` is an empty vector."""

    # A run meets few of the tables, and building a validator for each would slow every start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    if TYPE_CHECKING:
        APPENDED: ClassVar[type["Table"] | None]
        """The last slots on the wire. The codec deals with those that the model lacks."""
        WRITES_APPENDED: ClassVar[bool]
        """Whether those slots belong to this version, and not to newer writers alone."""

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with `update` validated, so that no file loses or misreads what it sets."""
        copy = super().model_copy(deep=deep)
        return self.model_validate({**vars(copy), **update}) if update else copy


# Pydantic would evaluate the annotations again for each of some 200 subclasses.
Table.APPENDED, Table.WRITES_APPENDED = None, False


# C's conversions between float and double change a signalling NaN, so NaNs move bit by bit.
def float32_from_bits(bits: int) -> float:
    value: float = struct.unpack("<f", struct.pack("<I", bits))[0]
    if math.isnan(value):
        wide = (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
        value = struct.unpack("<d", struct.pack("<Q", wide))[0]
    return value


def float32_bits(value: float) -> int:
    if math.isnan(value):
        wide = int.from_bytes(struct.pack("<d", value), "little")
        return (wide >> 63) << 31 | 0xFF << 23 | ((wide >> 29) & 0x7FFFFF or 0x400000)
    return int.from_bytes(struct.pack("<f", value), "little")


def _round_to_float32(value: float) -> float:
    try:
        return float32_from_bits(float32_bits(value))
    except OverflowError:
        raise ValueError(f"{value} does not fit a 32-bit float") from None


INTEGER_RANGES = {
    "int16": (-(2**15), 2**15 - 1),
    "int32": (-(2**31), 2**31 - 1),
    "uint32": (0, 2**32 - 1),
    "uint64": (0, 2**64 - 1),
}


def _ranged(wire: str) -> object:
    low, high = INTEGER_RANGES[wire]
    return Field(ge=low, le=high)


I16 = Annotated[int, Wire("int16"), _ranged("int16")]
I32 = Annotated[int, Wire("int32"), _ranged("int32")]
U32 = Annotated[int, Wire("uint32"), _ranged("uint32")]
U64 = Annotated[int, Wire("uint64"), _ranged("uint64")]
F32 = Annotated[float, Wire("float"), AfterValidator(_round_to_float32)]
# With any length constraint, Pydantic also refuses lone surrogates, which UTF-8 cannot hold.
Text = Annotated[str, Field(min_length=0)]
Bytes8 = Annotated[bytes, Aligned(8)]
TensorData = Annotated[bytes, Aligned(8), Mappable()]
I16s = tuple[I16, ...] | None
I32s = tuple[I32, ...] | None
Names = tuple[Text, ...] | None
