"""From the content of a file to a graph."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from tosa_schema.codec.binary_reader import BinaryReader, is_binary
from tosa_schema.codec.detection import Detected, Reader, detect
from tosa_schema.codec.faults import Fault
from tosa_schema.codec.json_reader import JsonReader
from tosa_schema.codec.json_syntax import decode_text, parse_json
from tosa_schema.codec.json_writer import JsonStyle
from tosa_schema.errors import LimitError, ReadError
from tosa_schema.limits import Limits
from tosa_schema.models import Graph, graph_class
from tosa_schema.text import printable

Format = Literal["binary", "flatc", "json"]


class Reading(NamedTuple):
    """A graph, and what else its file showed."""

    graph: Graph
    format: Format
    style: JsonStyle
    """How to write the graph in flatc's layout so that the least changes."""
    evidence: str
    stamped: bool
    warnings: tuple[str, ...]


@contextmanager
def naming_the_file(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (ReadError, LimitError) as error:
        kind = LimitError if isinstance(error, LimitError) else ReadError
        raise kind(f"{printable(os.fspath(path))}: {error}") from None


def read_file(path: str | os.PathLike[str], version: str | None, limits: Limits) -> Reading:
    with naming_the_file(path):
        # The bytes of a text are dropped once decoded: a dump is the largest thing in memory.
        return read_content(as_text_or_binary(read_bytes(Path(path), limits)), version, limits)


def read_bytes(path: Path, limits: Limits) -> bytes:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        limits.check("file_bytes", size, f"the file's size of {size:,} bytes")
        parts = [file.read(size)]
        while part := file.read(1 << 16):  # a pipe has no size, and need not end
            parts.append(part)
            limits.check("file_bytes", size := size + len(part), "the size of the stream")
    return b"".join(parts)


def as_text_or_binary(content: bytes) -> bytes | str:
    return content if is_binary(content) else decode_text(content)


def read_content(content: bytes | str, version: str | None, limits: Limits) -> Reading:
    limits.check("file_bytes", len(content), f"the file's size of {len(content):,} bytes")
    if isinstance(content, bytes):
        content = as_text_or_binary(content)
    warnings: list[str] = []
    if isinstance(content, bytes):
        found, graph = _read(BinaryReader(content, limits), version, content, limits, warnings)
        return Reading(graph, "binary", JsonStyle(), found.evidence, found.stamped, (*warnings,))
    document = parse_json(content.removeprefix("\ufeff"))
    warnings += document.warnings
    reader = JsonReader(document.root, limits)
    found, graph = _read(reader, version, None, limits, warnings)
    style = JsonStyle(document.quoted_keys, reader.defaults_spelled > reader.defaults_omitted)
    format: Format = "json" if document.one_line and document.quoted_keys else "flatc"
    return Reading(graph, format, style, found.evidence, found.stamped, (*warnings,))


def _read(
    reader: Reader, version: str | None, binary: bytes | None, limits: Limits, warnings: list[str]
) -> tuple[Detected, Graph]:
    found = detect(reader, version)
    if found.version == "1.0":
        from tosa_schema.codec import drafts  # imports the models of 1.0

        doubtful = binary is not None and found.stamped and found.stamp.draft
        if doubtful and not drafts.shows_final_layout(found.fields):
            drafts.refuse_earlier_layouts(found.fields)
            warnings.append(
                f"drafts stamped {found.stamp} numbered the types in two ways, and this file does "
                "not show which; read with those of 1.0, so check its input and output types"
            )
        drafts.drop_appended_fields(found.fields, binary, limits)
    try:
        fields = {**found.fields, "version": found.stamp._asdict()}
        return found, graph_class(found.version).model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise Fault(first["msg"].removeprefix("Value error, "), *first["loc"]) from None
