"""From a graph to a file."""

from collections.abc import Iterable
from pathlib import Path

from tosa_schema.codec.binary_writer import write_binary
from tosa_schema.codec.json_writer import STRICT, JsonStyle, write_json
from tosa_schema.codec.placing import would_overwrite, write_atomically
from tosa_schema.codec.reading import Format
from tosa_schema.codec.suffixes import refuse_misleading_name
from tosa_schema.codec.walking import interface_names
from tosa_schema.errors import UsageError
from tosa_schema.models import Graph, version_of
from tosa_schema.stand_ins import refuse_stand_ins

__all__ = ["FORMATS", "SUFFIXES", "encode", "format_for", "would_overwrite", "write_atomically"]

FORMATS: tuple[Format, ...] = ("binary", "flatc", "json")
"""The formats that hold the models field by field, and that this module writes."""
SUFFIXES: dict[Format, str] = {
    "binary": ".tosa",
    "flatc": ".json",
    "json": ".json",
    "mlir": ".mlir",
}
"""Of every format that the library writes."""
_BY_SUFFIX: dict[str, Format] = {
    ".tosa": "binary",
    ".json": "flatc",
    ".json5": "flatc",
    ".jsonc": "flatc",
    ".mlir": "mlir",
}


def format_for(path: Path) -> Format | None:
    """The format that an output's extension asks for. One that we do not write is refused."""
    format = _BY_SUFFIX.get(path.suffix.lower())
    if format is None:
        advice = "name it .tosa, .json or .mlir, or give --format, or format= in Python"
        refuse_misleading_name(path, "a TOSA file", advice)
    return format


def encode(graph: Graph, format: Format, style: JsonStyle | None = None) -> Iterable[bytes]:
    version_of(graph)  # refuses anything but a graph
    if format not in FORMATS:
        raise UsageError(f"{format!r} is not a format; choose from {', '.join(SUFFIXES)}")
    refuse_stand_ins(interface_names(graph), "be written as a binary or as JSON")
    if format == "binary":
        return write_binary(graph)
    return write_json(graph, STRICT if format == "json" else style or JsonStyle())


def dumps(graph: Graph, format: Format = "binary") -> bytes:
    """The content of a file: "binary", "flatc" for flatc's layout, or strict, compact "json"."""
    return b"".join(encode(graph, format))
