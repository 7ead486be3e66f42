"""A version's FlatBuffers schema, generated from its models."""

from tosa_schema.codec.layout import Field, tables_under, written_fields
from tosa_schema.models import graph_class
from tosa_schema.models.wire import Table
from tosa_schema.spec.stamps import Stamp, parse_version, release_stamp

_LAST_PATCH = 1 << 31


def fbs_schema(version: str) -> str:
    """`version` may be a stamp, for the field names that JSON files with that stamp have."""
    version, stamp = parse_version(version)
    root = graph_class(version)
    stamp = stamp or release_stamp(version)._replace(patch=_LAST_PATCH, draft=False)
    tables = tables_under(root, written_fields)
    fields = [field for table in tables for field in written_fields(table)]
    declarations = [
        f"// TOSA {version}. Generated from the models of tosa-schema; do not edit.",
        'namespace tosa;\n\nfile_identifier "TOSA";\nfile_extension "tosa";',
        *dict.fromkeys(_enum(field) for field in fields if field.kind == "enum"),
        *(_union(field) for field in fields if field.kind == "union"),
        *(_table(table, stamp) for table in tables),
        f"root_type {root.__name__};\n",
    ]
    return "\n\n".join(declarations)


def _declare(heading: str, lines: list[str]) -> str:
    return "\n".join([f"{heading} {{", *(f"  {line}" for line in lines), "}"])


def _enum(field: Field) -> str:
    values = [f"{name} = {number}," for number, name in field.names_by_number().items()]
    return _declare(f"enum {field.wire}: uint32", values)


def _union(field: Field) -> str:
    return _declare(f"union {field.wire}", [f"{name}," for name in field.tables])


def _table(table: type[Table], stamp: Stamp) -> str:
    # flatc makes the tag's slot itself, from the union.
    fields = [_field(field, stamp) for field in written_fields(table) if field.kind != "tag"]
    return _declare(f"table {table.__name__}", fields)


def _field(field: Field, stamp: Stamp) -> str:
    text = f"{field.key_under(stamp)}: {f'[{field.wire}]' if field.repeated else field.wire}"
    if field.kind in ("integer", "bool") and field.default:
        text += f" = {str(field.default).lower()}"
    if field.alignment:
        text += f" (force_align: {field.alignment})"
    if field.name == "version" and stamp.is_required:
        text += " (required)"
    return f"{text};"
