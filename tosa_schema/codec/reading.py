"""From the content of a file to a graph."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from tosa_schema.codec.binary_reader import BinaryReader, is_binary
from tosa_schema.codec.detection import detect, may_be_early_draft
from tosa_schema.codec.drafts import doubt_about_layout
from tosa_schema.codec.faults import FileFault
from tosa_schema.codec.foreign import refuse_foreign_binary, refuse_foreign_text
from tosa_schema.codec.json_reader import JsonReader
from tosa_schema.codec.json_syntax import decode_text, parse_json
from tosa_schema.codec.json_writer import JsonStyle
from tosa_schema.codec.programs import Partition, is_program
from tosa_schema.errors import LimitError, NoTosaError, ReadError, UnpredictableError
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.models.mapping import MappedFile, mapping_of
from tosa_schema.report import InvalidGraphError, Location, Report
from tosa_schema.text import printable

Format = Literal["binary", "flatc", "json", "mlir"]

_MOST_QUOTED = 20


class MlirOrigin(NamedTuple):
    """What MLIR text showed besides the graph of one function."""

    file: str
    releases: frozenset[int]
    """The releases of LLVM that the function's text fits."""
    foreign: tuple[str, ...]
    """The operators of other dialects."""
    position: Callable[[Location], tuple[int, int]]
    """The line and column of a place in the graph."""


class Reading(NamedTuple):
    """A graph, and what else its file showed."""

    graph: Graph
    format: Format
    style: JsonStyle
    """How to write the graph in flatc's layout so that the least changes."""
    evidence: str
    stamped: bool
    warnings: tuple[str, ...] = ()
    doubt: str | None = None
    """Why the types may not be the ones that the writer meant. Only `info` gets to see one."""
    partition: Partition | None = None
    """Which part of an ExecuTorch program the graph is, or which of several functions."""
    mapping: MappedFile | None = None
    mlir: MlirOrigin | None = None

    def locate(self, location: Location) -> Location:
        """A place in the graph, with its file, line and column if that is MLIR text."""
        if self.mlir is None:
            return location
        line, column = self.mlir.position(location)
        return replace(location, file=self.mlir.file, line=line, column=column)

    def located(self, report: Report) -> Report:
        """A report on the graph, with each fault's place as `locate` gives it."""
        return report.relocated(self.locate) if self.mlir else report

    def located_in(self, message: str, report: Report) -> str:
        """A message that quotes the first errors of a report, with the places of `locate`."""
        for error in report.errors[:_MOST_QUOTED] if self.mlir else ():
            place = error.location
            message = message.replace(f": {place}: ", f": {self.locate(place)}: ")
        return message

    @contextmanager
    def locating_faults(self) -> Iterator[None]:
        """Raise an error about a place in the graph anew, with the places of `locate`."""
        try:
            yield
        except InvalidGraphError as error:
            message = self.located_in(str(error), error.report)
            raise InvalidGraphError(message, self.located(error.report)) from None
        except UnpredictableError as error:
            if not (self.mlir and error.tensor):
                raise
            place = self.locate(Location(tensor=error.tensor)).in_text
            raise UnpredictableError(f"{place}, {error}", error.code, error.tensor) from None

    def check_unchanged(self) -> None:
        """Raise `ReadError` if the file is mapped and has changed: what was read may be wrong."""
        if self.mapping is not None:
            self.mapping.check_unchanged()


@contextmanager
def naming_the_file(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (ReadError, LimitError) as error:
        kind = next(k for k in (LimitError, NoTosaError, ReadError) if isinstance(error, k))
        name = printable(os.fspath(path))
        gap = "" if hasattr(error, "position") else " "  # as in "model.mlir:3:14: "
        raise kind(f"{name}:{gap}{error}" if name else str(error)) from None


def read_bytes(path: Path, limits: Limits) -> bytes:
    with path.open("rb") as file:
        return read_stream(file, limits)


def read_stream(file: BinaryIO, limits: Limits) -> bytes:
    size = 0
    with suppress(io.UnsupportedOperation):  # a stream in memory
        size = os.fstat(file.fileno()).st_size
    check_file_size(size, limits)
    parts = [file.read(size)]
    while part := file.read(1 << 16):  # a pipe has no size, and need not end
        parts.append(part)
        limits.check("file_bytes", size := size + len(part), "the size of the stream")
    return b"".join(parts)


def check_file_size(size: int, limits: Limits) -> None:
    limits.check("file_bytes", size, f"the file's size of {size:,} bytes")


def as_text_or_binary(content: bytes) -> bytes | str:
    """A TOSA binary or an ExecuTorch program as it is, and anything else decoded."""
    if is_binary(content) or is_program(content):
        return content
    refuse_foreign_binary(content)
    return decode_text(content)


def read_content(content: bytes | memoryview | str, version: str | None, limits: Limits) -> Reading:
    """The graph in a binary or a text."""
    check_file_size(len(content), limits)
    if isinstance(content, bytes):
        content = as_text_or_binary(content)
    if isinstance(content, str):
        return _read_text(content.removeprefix("\ufeff"), version, limits)
    if not is_binary(content):
        raise FileFault("this is no TOSA binary: bytes 4 to 7 are not 'TOSA'")
    reader = BinaryReader(memoryview(content), limits)
    graph, evidence, stamped = detect(reader, version)
    doubt = None
    if stamped and may_be_early_draft(reader, graph.version.stamp):
        doubt = doubt_about_layout(graph)
    mapping = mapping_of(content)
    return Reading(graph, "binary", JsonStyle(), evidence, stamped, doubt=doubt, mapping=mapping)


def _read_text(text: str, version: str | None, limits: Limits) -> Reading:
    try:
        document = parse_json(text)
        reader = JsonReader(document.root, limits)
        graph, evidence, stamped = detect(reader, version)
    except FileFault:
        refuse_foreign_text(text)
        raise
    style = JsonStyle(document.quoted_keys, reader.defaults_spelled > reader.defaults_omitted)
    format: Format = "json" if document.one_line and document.quoted_keys else "flatc"
    return Reading(graph, format, style, evidence, stamped, document.warnings)
