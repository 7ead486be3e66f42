"""The slots of 1.x files that graphs have no field for: where data lies, and who wrote the file."""

from collections.abc import Callable

from tosa_schema.codec.faults import FileFault, draft_feature
from tosa_schema.codec.layout import Fields, wire_only_fields
from tosa_schema.codec.walking import items_of
from tosa_schema.models import Graph
from tosa_schema.models.wire import Table

OUTLYING = {"data": ("offset", "size"), "scale_data": ("scale_offset", "scale_size")}
"""What may lie behind the FlatBuffer, and the fields that say where."""
SIGNATURE = "+tosa-schema"
"""Our `_modifier`. Other writers stamp any graph 1.1; in our files the stamp is meant."""

_BLOCK_SCALING = ("scale_type", "scale_data", "block_shape", "scale_size")
# The bits of `features`. Arm's reader passes over the lowest.
_BLOCK_SCALED, _UNSIGNED_CAST = 2, 4
_KNOWN_FEATURES = 1 | _BLOCK_SCALED | _UNSIGNED_CAST
# The releases of Arm's tools: the one whose layout we write, and the first that reads the rest.
_WRITTEN_RELEASE, _OLDEST_READER = (2026, 11), (2026, 8)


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
    if unknown := features & ~_KNOWN_FEATURES:
        raise FileFault(
            f"the file demands feature {unknown.bit_length() - 1} of its reader, which is newer "
            "than this release of tosa-schema",
            "compatibility",
        )
    for name, (offset, size) in OUTLYING.items():
        if added.get(offset, 0) > 1 and name in table.model_fields:
            fields[name] = fetch(added[offset], added.get(size, 0))


def wire_values(table: Table) -> Fields:
    """A table's values by name, with those that only its file has."""
    if not table.WRITES_APPENDED:
        return vars(table)
    if isinstance(table, Graph):
        return vars(table) | vars(_writer_of(table))
    return {field.name: field.default for field in wire_only_fields(type(table))} | vars(table)


def _writer_of(graph: Graph) -> Table:
    """What Arm's reader needs to be told, to take a file or to refuse it in good time."""
    operators = [operator for _, operator in items_of(graph, "operators")]
    is_scaled = any(tensor.block_shape != "UNKNOWN" for _, tensor in items_of(graph, "tensors"))
    is_unsigned = any(
        operator.op == "CAST" and getattr(operator.attribute, "input_unsigned", False)
        for operator in operators
    )
    needs_newest = is_unsigned or any(operator.op == "ARGMIN" for operator in operators)
    reader = _WRITTEN_RELEASE if needs_newest else _OLDEST_READER
    assert graph.APPENDED
    return graph.APPENDED.model_validate(
        {
            "software_version": _release(*_WRITTEN_RELEASE, SIGNATURE),
            "compatibility": {
                "min_reader_version": _release(*reader, ""),
                "features": _BLOCK_SCALED * is_scaled | _UNSIGNED_CAST * is_unsigned,
            },
        }
    )


def _release(year: int, month: int, modifier: str) -> Fields:
    return {"major": year, "minor": month, "micro": 0, "modifier": modifier}
