"""The slots of 1.x files that graphs have no field for: where data lies, and who wrote the file."""

from collections.abc import Callable

from tosa_schema.codec.faults import FileFault, draft_feature
from tosa_schema.codec.layout import Fields, wire_only_fields
from tosa_schema.models.wire import Table
from tosa_schema.models.writer import check_features

OUTLYING = {"data": ("offset", "size"), "scale_data": ("scale_offset", "scale_size")}
"""What may lie behind the FlatBuffer, and the fields that say where."""

_BLOCK_SCALING = ("scale_type", "scale_data", "block_shape", "scale_size")


def absorb_appended(
    table: type[Table], fields: Fields, fetch: Callable[[int, int], bytes | memoryview]
) -> None:
    """Take those slots out: refuse what the version lacks, and `fetch` data by offset and size."""
    if table.APPENDED is None:
        return
    added = {f.name: fields.pop(f.name) for f in wire_only_fields(table) if f.name in fields}
    if not any(added.values()):
        return
    if not table.WRITES_APPENDED:
        if added.get("input_unsigned"):
            raise draft_feature("input_unsigned on CAST")
        for name in _BLOCK_SCALING:
            if added.get(name) not in (None, 0, b"", "UNKNOWN"):
                raise draft_feature(f"a block-scaled tensor ({name})")
    demands = added.get("compatibility", {})  # a table from a binary, a dict from JSON
    features = (demands if isinstance(demands, dict) else vars(demands)).get("features", 0)
    try:
        check_features(features)
    except ValueError as error:
        raise FileFault(str(error), "compatibility") from None
    for name, (offset, size) in OUTLYING.items():
        if added.get(offset, 0) > 1 and name in table.model_fields:
            fields[name] = fetch(added[offset], added.get(size, 0))


def wire_values(table: Table) -> Fields:
    """A table's values by name, with those that only its file has."""
    return vars(table) | table.appended_slots()
