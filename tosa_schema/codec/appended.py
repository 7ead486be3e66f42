"""The fields that today's writer appends to the tables of 1.0. Graphs lack them."""

from collections.abc import Callable

from tosa_schema.codec.faults import FileFault, draft_feature
from tosa_schema.codec.layout import Fields, fields_of
from tosa_schema.models.wire import Table

_BLOCK_SCALING = ("scale_type", "scale_data", "block_shape", "scale_size")
# Arm's reader passes over the lowest bit. The next two announce block scaling and an unsigned
# CAST, which are refused where they are used.
_KNOWN_FEATURES = 0b111


def absorb_appended(
    table: type[Table], fields: Fields, fetch: Callable[[int, int], bytes | memoryview]
) -> None:
    """Take the appended fields out: refuse features of 1.1, and `fetch` data by offset and size."""
    if table.APPENDED is None:
        return
    added = {f.name: fields.pop(f.name) for f in fields_of(table.APPENDED) if f.name in fields}
    if added.get("input_unsigned"):
        raise draft_feature("input_unsigned on CAST")
    for name in _BLOCK_SCALING:
        if added.get(name) not in (None, 0, b"", "UNKNOWN"):
            raise draft_feature(f"a block-scaled tensor ({name})")
    if unknown := dict(added.get("compatibility", ())).get("features", 0) & ~_KNOWN_FEATURES:
        raise FileFault(
            f"the file demands feature {unknown.bit_length() - 1} of its reader, which is newer "
            "than this release of tosa-schema",
            "compatibility",
        )
    if added.get("offset", 0) > 1:
        fields["data"] = fetch(added["offset"], added.get("size", 0))
