"""ExecuTorch programs, put together slot by slot."""

import struct

from tests.codec.raw import binary

_HEADER_SIZE = 32


def program(*delegates, inline=False):
    """Each delegate is the name of a back end and its data."""
    entries, segments, tail = [], [], b""
    for index, (backend, data) in enumerate(delegates):
        specs = [{0: "output_format", 1: b"tosa"}, {0: "tosa_spec", 1: b"TOSA-1.0+FP"}]
        entries.append({0: backend, 1: {0: ("u8", int(not inline)), 1: index}, 2: specs})
        segments.append({0: ("u64", len(tail)), 1: ("u64", len(data))})
        tail += data + bytes(-len(data) % 16)
    root = {1: [{0: "forward", 7: entries}]}
    if inline:
        return binary(root | {3: [{0: data} for _, data in delegates]}, identifier=b"ET12")
    content = binary(root | {4: segments}, identifier=b"ET12")
    # ExecuTorch inserts its header after the identifier, and moves the root's offset along.
    size = len(content) + _HEADER_SIZE
    root_offset = int.from_bytes(content[:4], "little") + _HEADER_SIZE
    head = struct.pack("<I4s4sIQQQ", root_offset, b"ET12", b"eh00", 32, size, size, len(tail))
    return head + content[8:] + tail
