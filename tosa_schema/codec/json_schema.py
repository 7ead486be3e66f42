"""A version's JSON Schema, generated from its models. It describes strict JSON."""

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tosa_schema.codec.faults import path_text
from tosa_schema.codec.json_syntax import SCHEMA_KEY
from tosa_schema.codec.layout import (
    Field,
    fields_of,
    readable_fields,
    tables_under,
    wire_only_fields,
)
from tosa_schema.models import graph_class
from tosa_schema.models.numbers import FLOAT_SCHEMA
from tosa_schema.models.root import Version
from tosa_schema.models.wire import INTEGER_RANGES, Table
from tosa_schema.spec.stamps import BORROWED_STAMPS, parse_version, release_stamp
from tosa_schema.text import printable

Schema = dict[str, Any]


def json_schema(version: str) -> Schema:
    version, _ = parse_version(version)
    root, stamp = graph_class(version), release_stamp(version)
    tables = tables_under(root, readable_fields)
    fields = [field for table in tables for field in readable_fields(table)]
    definitions = {field.wire: _enum(field) for field in fields if field.values}
    definitions |= {table.__name__: _table(table) for table in tables}
    numbers = definitions[Version.__name__]["properties"]
    numbers["_major"] = {"const": stamp.major}
    borrowed = [other.minor for other, borrower in BORROWED_STAMPS.items() if borrower == version]
    numbers["_minor"] = {"enum": [stamp.minor, *borrowed]}
    definitions[root.__name__]["properties"][SCHEMA_KEY] = {"type": "string"}
    if stamp.is_required:
        definitions[root.__name__]["required"] = ["version"]
        definitions[Version.__name__]["required"] = ["_major", "_minor"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"TOSA {version}",
        "description": "Generated from the models of tosa-schema; do not edit.",
        **definitions.pop(root.__name__),
        "$defs": definitions,
    }


def json_schema_text(version: str) -> str:
    return json.dumps(json_schema(version), indent=1) + "\n"


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _enum(field: Field) -> Schema:
    greatest = INTEGER_RANGES["uint32"][1] if field.is_open else field.numbers[-1]
    numbers: Schema = {"type": "integer", "minimum": 0, "maximum": greatest}
    if greatest >= len(field.values) and not field.is_open:
        numbers = {"enum": [*field.numbers]}
    return {"anyOf": [{"enum": [*field.values, *field.synonyms]}, numbers]}


def _table(table: type[Table]) -> Schema:
    properties = {key: _field(field) for field in readable_fields(table) for key in field.keys}
    for field in wire_only_fields(table):
        # Holding a value, such a field is of a later version or points behind a binary.
        if field.kind != "table":
            properties[field.key] = {"enum": [0, [] if field.kind == "bytes" else field.default]}
    schema: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    for field in fields_of(table):
        if field.kind == "union":
            schema["dependentSchemas"] = {field.key: _union(field)}
    return schema


def _union(field: Field) -> Schema:
    tag = f"{field.key}_type"
    members = [
        {
            "if": {"properties": {tag: {"enum": [name, number]}}},
            "then": {"properties": {field.key: _reference(name)}},
        }
        for number, name in enumerate(field.tables, 1)
    ]
    return {
        "required": [tag],
        "properties": {tag: {"not": {"enum": ["NONE", 0]}}},
        "allOf": members,
    }


def _field(field: Field) -> Schema:
    return {"type": "array", "items": _item(field)} if field.repeated else _item(field)


def _item(field: Field) -> Schema:
    match field.kind:
        case "bool":
            return {"enum": [False, True, 0, 1]}
        case "integer":
            low, high = INTEGER_RANGES[field.wire]
            return {"type": "integer", "minimum": low, "maximum": high}
        case "float":
            return dict(FLOAT_SCHEMA)
        case "text":
            return {"type": "string"}
        case "bytes":
            return {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 255}}
        case "union":
            return {"type": "object"}
        case "enum" | "tag" | "table":
            return _reference(field.wire)


def violations(document: object, version: str) -> Iterator[str]:
    """What `jsonschema` finds wrong with a parsed document, each with its path."""
    for error in Draft202012Validator(json_schema(version)).iter_errors(_plain(document)):
        message = (best_match([error]) or error).message
        if len(message) > 200:
            message = f"{message[:120]} ... {message[-60:]}"
        yield printable(f"{path_text(error.absolute_path) or 'the root'}: {message}")


def _plain(value: object) -> Any:
    """The parser has checked the bytes that it lifted out, and `jsonschema` would take minutes."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return list(value[:1])
    return [_plain(item) for item in value] if isinstance(value, list) else value
