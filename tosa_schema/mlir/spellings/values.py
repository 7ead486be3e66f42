"""The value of one attribute, from the tree and as text."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from tosa_schema.errors import ReadError
from tosa_schema.mlir import syntax
from tosa_schema.mlir.elements import element_named, element_text
from tosa_schema.mlir.numbers import from_list, number_of, scalar_text, storage_of
from tosa_schema.mlir.spellings.spelled import AttributeText
from tosa_schema.mlir.spellings.table import ENUMS, QUANTIZATION, Kind, Place
from tosa_schema.spec.releases import release_traits, releases_with, span

Found: TypeAlias = tuple[Any, frozenset[int]]
"""A value, and the releases that write it so."""

_ALL, _NONE = span(), frozenset[int]()
_OURS = {"NEAREST_NEIGHBOR": "NEAREST"}
_THEIRS = {ours: theirs for theirs, ours in _OURS.items()}


def _expect(value: object, kind: Any, what: str) -> Any:
    if not isinstance(value, kind):
        raise ReadError(f"expected {what}")
    return value


def _of_type(place: Place, type: str | None) -> frozenset[int]:
    """A clause leaves the type out, and a place without one takes any."""
    return _ALL if type is None or place.type in ("", type) else _NONE


def _number(value: object, place: Place, in_clause: bool) -> Found:
    number = _expect(value, syntax.Number, "a number")
    found = number_of(number, place.type or None if in_clause else None)
    if place.type and isinstance(found, float):
        raise ReadError("expected an integer")
    return found, _of_type(place, number.type.name if number.type else None if in_clause else "i64")


@lru_cache(4096)
def _numbers(text: str, type: str) -> tuple[Any, ...]:
    return tuple(from_list(text, storage_of(type)).tolist()) if text else ()


def _list(value: Any, place: Place, in_clause: bool) -> Found:
    is_array, what = isinstance(value, syntax.Array), f"a list of {place.type}"
    items = value.items if is_array else _expect(value, tuple, what)
    text = ",".join([_expect(item, syntax.Number, what).text for item in items])
    stated = value.type if is_array else items[0].type if items else None
    plain = "f64" if "." in text else "i64"
    type = stated.name if stated else place.type if in_clause or not items else plain
    if storage_of(type).dtype.kind != storage_of(place.type).dtype.kind:
        raise ReadError(f"expected {what}")
    releases = _ALL if in_clause else releases_with("dense_arrays", is_array)
    return _numbers(text, type), releases & _of_type(place, type)


def _enum(value: object, place: Place, in_clause: bool) -> Found:
    word = value
    if isinstance(value, syntax.Keyword):
        word = value.name
    elif isinstance(value, syntax.Record) and value.name == f"tosa.{place.type}":
        word = value.body
    if word not in ENUMS[place.type]:
        raise ReadError(f"expected {' or '.join(ENUMS[place.type])}")
    return _OURS.get(str(word), word), releases_with("enum_keywords", not isinstance(value, str))


def _quantization(value: Any, place: Place, in_clause: bool) -> Found:
    is_struct = isinstance(value, syntax.Record) and value.name == place.type
    fields = value.fields if is_struct else _expect(value, Mapping, f"#{place.type}<...>")
    found = number_of(_expect(fields.get(place.key), syntax.Number, f"a number for {place.key}"))
    return _expect(found, int, "integers"), releases_with("quantization_structs", is_struct)


def _flag(value: object, place: Place, in_clause: bool) -> Found:
    if isinstance(value, syntax.Number):  # `1 : i1` is the same attribute as `true`
        value = number_of(value)
    return _expect(value, bool, "true or false"), _ALL


def _double_round(value: object, place: Place, in_clause: bool) -> Found:
    return "DOUBLE_ROUND" if _flag(value, place, in_clause)[0] else "SINGLE_ROUND", _ALL


def _string(value: object, place: Place, in_clause: bool) -> Found:
    text = _expect(value, str, "a string")
    return syntax.string_bytes(text) if place.kind == "bytes" else text, _ALL


def _elements(value: object, place: Place, in_clause: bool) -> Found:
    return _expect(value, syntax.Elements, "a literal such as dense<0> : tensor<i8>"), _ALL


def _type(value: object, place: Place, in_clause: bool) -> Found:
    type = _expect(value, syntax.Type, "a type")
    if place.key != "acc_type":
        return type, _ALL
    return _expect(element_named(type.name), str, "an element type of TOSA"), _ALL


READERS: dict[Kind, Callable[[Any, Place, bool], Found]] = {
    "bytes": _string,
    "double_round": _double_round,
    "elements": _elements,
    "enum": _enum,
    "flag": _flag,
    "list": _list,
    "number": _number,
    "quantization": _quantization,
    "string": _string,
    "symbol": _string,
    "type": _type,
}
"""Each raises a `ReadError` without a place."""


def plain(key: str, text: str, clause: str | None = None) -> AttributeText:
    """An attribute that every dictionary spells alike."""
    return AttributeText(key, text, text, f"({clause or text})")


def _list_text(value: Any, place: Place, release: int) -> AttributeText:
    if place.type == "f32":
        return plain(place.key, f"[{', '.join([scalar_text(item, 'FP32') for item in value])}]")
    items = ", ".join(map(str, value))
    if release_traits(release).dense_arrays:
        return plain(place.key, f"array<{place.type}{': ' * bool(items)}{items}>", f"[{items}]")
    if place.type != "i64":
        items = ", ".join([f"{item} : {place.type}" for item in value])
    return plain(place.key, f"[{items}]")


def _enum_text(value: str, place: Place, release: int) -> AttributeText:
    word = _THEIRS.get(value, value)
    if release_traits(release).enum_keywords:
        record = f"#tosa.{place.type}<{word}>"
        # Not every dictionary of 23 takes a block size as a keyword.
        return AttributeText(
            place.key, record, record if place.type == "block_size" else word, f"<{word}>"
        )
    return plain(place.key, f'"{word}"')


def attribute(value: Any, place: Place, release: int) -> AttributeText:
    """The text of a parameter. Literals, and numbers of no fixed type, come as text already."""
    key = place.key
    match place.kind:
        case "list":
            return _list_text(value, place, release)
        case "enum":
            return _enum_text(value, place, release)
        case "number" if place.type:
            return plain(key, f"{value} : {place.type}", str(value))
        case "flag":
            return plain(key, "true" if value else "false")
        case "double_round":
            return plain(key, "true" if value == "DOUBLE_ROUND" else "false")
        case "string" | "bytes":
            return plain(key, syntax.quote(value))
        case "symbol":
            return AttributeText(key, syntax.quote(value), syntax.symbol_name(value), "")
        case "type" if key == "acc_type":
            return plain(key, element_text(value))
        case "type":
            return AttributeText(key, value[0], value[1], "")
    return plain(key, value)


def quantization(struct: str, fields: Mapping[str, int], release: int) -> AttributeText:
    """The attribute that holds an operator's zero points."""
    if release_traits(release).quantization_structs:
        inner = ", ".join([f"{key} = {value}" for key, value in fields.items()])
        return plain(QUANTIZATION, f"#{struct}<{inner}>")
    inner = ", ".join([f"{key} = {value} : i32" for key, value in fields.items()])
    return plain(QUANTIZATION, f"{{{inner}}}")
