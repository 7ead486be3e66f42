"""The vocabulary in which tables are declared.

As in a `.fbs` file, a field's slot is its position in the class, and the number of an enum value
or union member is its position in the list. A subclass appends slots, or narrows a slot's type.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    model_serializer,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from tosa_schema.models.abridging import abridged
from tosa_schema.models.mapping import chunks_of


class Wire(NamedTuple):
    """The FlatBuffers type of a scalar, or the name of an enum."""

    name: str


class Aligned(NamedTuple):
    """A byte vector's `force_align`."""

    to: int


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


class ByteVector:
    """A field that is `bytes` in Python, and a list of numbers in JSON."""

    def __get_pydantic_core_schema__(
        self, source: type, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        others = core_schema.no_info_plain_validator_function(self._convert)
        choices: list[Any] = [core_schema.bytes_schema(strict=True), others]
        return core_schema.json_or_python_schema(
            others,
            core_schema.union_schema(choices, mode="left_to_right", custom_error_type="bytes_type"),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda data: list(b"".join(chunks_of(data))), when_used="json"
            ),
        )

    def __get_pydantic_json_schema__(self, *_: object) -> JsonSchemaValue:
        return {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 255}}

    def _convert(self, value: object) -> bytes | memoryview:
        # Pydantic would take a string too, and store base64 text as if it were the data.
        if isinstance(value, bytearray | list):
            with suppress(TypeError):
                return bytes(value)
        raise ValueError("expected bytes, as a list of numbers from 0 to 255")


class Mappable(ByteVector):
    """A byte vector that may be a read-only `memoryview`, which is kept without a copy.

    Only a graph that was loaded with `mapped=True` has any, so the declared type stays `bytes`.
    """

    def _convert(self, value: object) -> bytes | memoryview:
        if (
            isinstance(value, memoryview)
            and value.readonly
            and (value.format, value.strides) == ("B", (1,))
        ):
            return value
        return super()._convert(value)


class Table(BaseModel):
    """A FlatBuffers table. `None` is an absent vector, string or table; `()` is an empty vector."""

    # A run meets few of the tables, and building a validator for each would slow every start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, validate_by_name=True)

    if TYPE_CHECKING:
        APPENDED: ClassVar[type["Table"] | None]
        """The last slots on the wire. The codec deals with those that the model lacks."""
        WRITES_APPENDED: ClassVar[bool]
        """Whether those slots belong to this version, and not to newer writers alone."""

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with `update` validated, so that no file loses or misreads what it sets."""
        copy = super().model_copy(deep=deep)
        return self.model_validate({**vars(copy), **update}) if update else copy

    def appended_slots(self) -> dict[str, Any]:
        """The values that files of this version store for the table beside its fields."""
        return {}

    # Pydantic would put a declared return type in the JSON Schema, in place of the fields.
    @model_serializer(mode="wrap", when_used="json")
    def _serialize(self, handler: SerializerFunctionWrapHandler, info: SerializationInfo):  # type: ignore[no-untyped-def]
        return self._as_in_file(handler(self), info)

    def _as_in_file(self, dump: dict[str, Any], info: SerializationInfo) -> dict[str, Any]:
        """A JSON dump with the keys of the file, and without what is absent."""
        keys = _keys_in_file(type(self))
        return {keys.get(name, name): value for name, value in dump.items() if value is not None}

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        """The fields, and the other keys that the table has in `dumps(graph, "json")`."""
        described = handler(schema)
        properties = handler.resolve_ref_schema(described).get("properties", {})
        for name, field in cls.model_fields.items():
            if name in properties and field.alias:  # `by_alias=False` changes no key of a dump
                properties[field.alias] = properties.pop(name)
            for mark in field.metadata:
                if isinstance(mark, Renamed):
                    properties[mark.before] = properties[name]
        if cls.APPENDED and cls.WRITES_APPENDED:
            for name, field in cls.APPENDED.model_fields.items():
                properties.setdefault(
                    name, {"const": 0} if field.default == 0 else {"type": "object"}
                )
        return described

    def __repr_args__(self) -> Iterator[tuple[str, object]]:
        return ((name, abridged(value)) for name, value in vars(self).items())


def any_of(types: list[Any], handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    """The JSON Schema of a union that we validate ourselves, so that Pydantic does not know it."""
    return handler(TypeAdapter(reduce(or_, types)).core_schema)


@cache
def _keys_in_file(table: type[Table]) -> dict[str, str]:
    return {name: field.alias for name, field in table.model_fields.items() if field.alias}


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
# With any length constraint, Pydantic also refuses lone surrogates, which UTF-8 cannot hold.
Text = Annotated[str, Field(min_length=0)]
Bytes = Annotated[bytes, ByteVector()]
Bytes8 = Annotated[Bytes, Aligned(8)]
TensorData = Annotated[bytes, Aligned(8), Mappable()]
I16s = tuple[I16, ...] | None
I32s = tuple[I32, ...] | None
Names = tuple[Text, ...] | None
