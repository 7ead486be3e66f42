"""Types and the values of attributes. Equal text may share one object: change none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tosa_schema.mlir.syntax.source import SourceText, Span


@dataclass(frozen=True, slots=True)
class Type:
    """A type, with aliases resolved."""

    text: str
    """As written where it is used, so possibly an alias."""
    name: str
    """`tensor`, `i8`, `index`, `memref`, `!quant.uniform`, `!tosa.shape`, `function`, ..."""
    body: str = ""
    """What stands between its angle brackets: `2` for `!tosa.shape<2>`."""
    shape: tuple[int | None, ...] | None = None
    """The sizes of a tensor, with None for `?`. None if it is unranked, or no tensor."""
    element: "Type | None" = None
    """The element type of a tensor."""
    encoding: str = ""
    """What follows the element type of a tensor, after a comma."""
    inputs: tuple["Type", ...] = ()
    """The arguments of a function type."""
    results: tuple["Type", ...] = ()
    """The results of a function type."""


@dataclass(frozen=True, slots=True)
class Number:
    """`-3 : i32`, `1.5e+00` or `0x7FC00000 : f32`, not converted."""

    text: str
    type: Type | None = None


@dataclass(frozen=True, slots=True)
class Keyword:
    """A bare word such as `BILINEAR`. A word that names a type, such as `i32`, is a `Type`."""

    name: str


@dataclass(frozen=True, slots=True)
class Symbol:
    """`@name` or `@"name"`. The parts of a nested reference are joined by `::`."""

    name: str


@dataclass(frozen=True, slots=True)
class Unit:
    """The value of a key that stands alone."""


@dataclass(frozen=True, slots=True)
class Array:
    """`array<i64: 1, 2>`. Its numbers carry no type."""

    type: Type
    items: tuple["Value", ...]


@dataclass(frozen=True, slots=True)
class Record:
    """Any other attribute: `#tosa.conv_quant<input_zp = 1>`, `affine_map<...>`, `loc(...)`."""

    name: str
    """Without the `#`: `tosa.conv_quant`, `tosa.nan_mode`, `affine_map`."""
    body: str
    """What stands between its brackets, stripped: `IGNORE` for `#tosa.nan_mode<IGNORE>`."""
    fields: Mapping[str, "Value"] = field(default_factory=dict)
    """The `key = value` pairs of the body, for the attributes of the TOSA dialect."""


@dataclass(frozen=True, slots=True)
class Elements:
    """The literal of a tensor, not decoded. `dense<"0xAB"> : T` has the payload `"0xAB"`."""

    kind: Literal["dense", "sparse", "dense_resource", "opaque"]
    source: SourceText
    payload: Span
    """What stands between the angle brackets, less a leading type and outer white space."""
    type: Type
    span: Span
    """The whole literal with its type. For an alias, that is where the alias is defined."""
    type_first: bool = False
    """Whether it is spelled `dense<T : [1 : i8, 2 : i8]>`."""

    @property
    def text(self) -> str:
        """A copy of the payload."""
        return self.source.text[self.payload.start : self.payload.end]


Value: TypeAlias = (
    "bool | str | Number | Keyword | Symbol | Unit | Type | Array | Record | Elements"
    " | tuple[Value, ...] | Mapping[str, Value]"
)
"""A string is a `str`, unescaped; `[...]` is a tuple; `{...}` is a dict. Aliases are resolved."""
