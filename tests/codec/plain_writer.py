"""A binary made by one call of the `flatbuffers` runtime per value, to hold the writer to."""

import struct

import flatbuffers

from tosa_schema.codec.appended import wire_values
from tosa_schema.codec.binary_reader import IDENTIFIER, STRUCT_CODES
from tosa_schema.codec.layout import written_fields
from tosa_schema.models.root import Version
from tosa_schema.models.wire import float32_bits
from tosa_schema.models.writer import SoftwareVersion

_SCALAR_WRITERS = {
    "bool": flatbuffers.Builder.PrependBoolSlot,
    "int32": flatbuffers.Builder.PrependInt32Slot,
    "uint32": flatbuffers.Builder.PrependUint32Slot,
    "uint64": flatbuffers.Builder.PrependUint64Slot,
    "tag": flatbuffers.Builder.PrependUint8Slot,
    "offset": flatbuffers.Builder.PrependUOffsetTRelativeSlot,
}


def written_by_the_runtime(graph):
    builder = flatbuffers.Builder()
    builder.Finish(_table(builder, graph), IDENTIFIER)
    return bytes(builder.Output())


def _table(builder, table):
    fields = written_fields(type(table))
    # Old schemas have the version as its default, and a stamp left out tells a reader nothing.
    keep_defaults = isinstance(table, Version | SoftwareVersion)
    stored, values = [], wire_values(table)
    for slot, field in enumerate(fields):
        if (value := values[field.name]) is not None:
            wire, number = _inline(builder, field, value)
            if number or keep_defaults:
                stored.append((slot, wire, number))
    builder.StartObject(len(fields))
    for slot, wire, number in stored:
        _SCALAR_WRITERS[wire](builder, slot, number, None)
    return int(builder.EndObject())


def _inline(builder, field, value):
    """What a table stores for a field: a scalar, or the offset of what this writes first."""
    if field.repeated:
        return "offset", _vector(builder, field, value)
    match field.kind:
        case "bool" | "integer":
            return field.wire, value
        case "float":
            return "uint32", float32_bits(value)
        case "enum":
            return "uint32", field.number_of(value)
        case "tag":
            return "tag", field.values.index(value)
        case "text":
            return "offset", builder.CreateString(value)
        case "bytes":
            builder.Prep(field.alignment or 1, len(value))
            return "offset", builder.CreateByteVector(value)
        case "table" | "union":
            return "offset", _table(builder, value)


def _vector(builder, field, items):
    if field.kind == "integer":
        code = STRUCT_CODES[field.wire]
        offset = builder.CreateByteVector(struct.pack(f"<{len(items)}{code}", *items))
        struct.pack_into("<I", builder.Bytes, builder.Head(), len(items))  # items, not bytes
        return offset
    offsets = [
        builder.CreateString(item) if field.kind == "text" else _table(builder, item)
        for item in items
    ]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())
