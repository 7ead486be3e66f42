"""Binaries as other writers make them, put together slot by slot."""

import flatbuffers

import tosa_schema as ts


def binary(root, tail=b"", identifier=b"TOSA"):
    """A table is a dict by slot; a value is an int, ("u8" or "u64", int), str, bytes or list."""
    builder, written = flatbuffers.Builder(), {}

    def offset(value):
        if id(value) not in written:  # one object that is used twice is shared in the file
            written[id(value)] = write(value)
        return written[id(value)]

    def write(value):
        if isinstance(value, str):
            return builder.CreateString(value)
        if isinstance(value, bytes):
            return builder.CreateByteVector(value)
        if isinstance(value, list):
            items = [item if isinstance(item, int) else offset(item) for item in value]
            builder.StartVector(4, len(items), 4)
            for given, item in zip(reversed(value), reversed(items), strict=True):
                is_number = isinstance(given, int)
                (builder.PrependInt32 if is_number else builder.PrependUOffsetTRelative)(item)
            return builder.EndVector()
        children = {s: offset(v) for s, v in value.items() if not isinstance(v, int | tuple)}
        builder.StartObject(max(value, default=0) + 1)
        for slot, item in value.items():
            if slot in children:
                builder.PrependUOffsetTRelativeSlot(slot, children[slot], None)
            elif isinstance(item, int):
                builder.PrependInt32Slot(slot, item, None)
            elif item[0] == "u8":
                builder.PrependUint8Slot(slot, item[1], None)
            else:
                builder.PrependUint64Slot(slot, item[1], None)
        return builder.EndObject()

    builder.Finish(offset(root), identifier)
    return bytes(builder.Output()) + tail


def stamp(major, minor, patch=0, draft=False):
    return {0: major, 1: minor, 2: patch, 3: ("u8", int(draft))}


def without_stamp(graph):
    """The binary with an empty version table, as the writers up to 0.60 leave it."""
    content = bytearray(ts.dumps(graph))
    root = flatbuffers.Table(content, int.from_bytes(content[:4], "little"))
    version = root.Indirect(root.Pos + root.Offset(4))
    vtable = version - root.Get(flatbuffers.number_types.SOffsetTFlags, version)
    content[vtable + 4 : vtable + 12] = bytes(8)
    return bytes(content)
