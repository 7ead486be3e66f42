"""The float fields of 0.41 and 0.50, which keep all of their 32 bits."""

import math
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    SerializationInfo,
    WithJsonSchema,
)

from tosa_schema.models.numbers import FLOAT_SCHEMA, format_float, parse_number
from tosa_schema.models.wire import Table, Wire, float32_bits, float32_from_bits


def _round_to_float32(value: float) -> float:
    try:
        return float32_from_bits(float32_bits(value))
    except OverflowError:
        raise ValueError(f"{value} does not fit a 32-bit float") from None


def _from_json(value: object) -> object:
    return parse_number(value) if isinstance(value, str) else value


def _to_json(value: float) -> float | str:
    text = format_float(value, strict=True)
    return float(text) if math.isfinite(value) else text.strip('"')


F32 = Annotated[
    float,
    Wire("float"),
    BeforeValidator(_from_json),
    AfterValidator(_round_to_float32),
    WithJsonSchema(FLOAT_SCHEMA),
]


class FloatTable(Table):
    """A table whose floats are compared by their bits: a NaN equals itself, and -0.0 is not 0.0."""

    def _bits(self) -> tuple[object, ...]:
        return tuple(float32_bits(v) if isinstance(v, float) else v for v in vars(self).values())

    def _as_in_file(self, dump: dict[str, Any], info: SerializationInfo) -> dict[str, Any]:
        # With `exclude_defaults`, Pydantic leaves out -0.0 as if it were the default 0.0.
        wanted = set(info.include or vars(self)) - set(info.exclude or ())
        for name, value in self:
            if isinstance(value, float) and (
                name in dump or (name in wanted and str(value) == "-0.0")
            ):
                dump[name] = _to_json(value)
        return super()._as_in_file(dump, info)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FloatTable):
            return NotImplemented
        return type(self) is type(other) and self._bits() == other._bits()

    def __hash__(self) -> int:
        return hash(self._bits())
