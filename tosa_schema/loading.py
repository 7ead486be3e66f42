"""Loading a graph from a file or its content: a binary, JSON, MLIR or an ExecuTorch program.

This is above the validator because a draft's types can tell its layout.
"""

import os
import re
import sys
import warnings
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

from tosa_schema import mlir
from tosa_schema.codec.binary_reader import is_binary
from tosa_schema.codec.drafts import EARLIER_TYPES, earlier_layout
from tosa_schema.codec.json_syntax import NotTextError
from tosa_schema.codec.layout import fields_of
from tosa_schema.codec.programs import Partition, is_program, listing, partitions_in
from tosa_schema.codec.reading import (
    Reading,
    as_text_or_binary,
    check_file_size,
    naming_the_file,
    read_content,
    read_stream,
)
from tosa_schema.errors import ReadError, TosaWarning, UsageError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.models.mapping import MappedFile, check_unchanged, exit_on_bus_error
from tosa_schema.models.wire import Table
from tosa_schema.report import Location
from tosa_schema.text import counted, printable
from tosa_schema.validator import validate
from tosa_schema.validator.later import needs_later

__all__ = ["Partition", "Reading", "Source", "load", "loads", "open_input", "opened_content"]

_Table = TypeVar("_Table", bound=Table)
_Content: TypeAlias = "bytes | memoryview | str | mlir.MlirFile"

_JSON_START = re.compile(r"\ufeff?\s*+\{(?!-#)")

_TYPE_FAULTS = ("WrongInputType", "WrongOutputType", "WrongBiasType", "WrongAccumulatorType")
# 1.0 keeps unsigned values in the signed types, and has no rows for the others.
_AS_EARLIER = {now: then.replace("UINT", "INT") for now, then in EARLIER_TYPES.items()}


class Source:
    """A file that has been opened: one graph, or several partitions.

    Those are the TOSA parts of an ExecuTorch program, or the functions of MLIR text.
    """

    def __init__(self, name: str, content: _Content, limits: Limits) -> None:
        self.name = printable(name)
        self._limits = limits
        self._binaries: dict[Partition, memoryview] = {}
        self._content: bytes | memoryview | str = b""
        self.mlir: mlir.MlirFile | None = None
        if isinstance(content, bytes | memoryview | str):
            self._content = content
        else:
            self.mlir = content
        if not isinstance(self._content, str) and is_program(self._content):
            with naming_the_file(name):
                self._binaries = partitions_in(memoryview(self._content), limits)

    @cached_property
    def partitions(self) -> tuple[Partition, ...]:
        """Empty unless the file is an ExecuTorch program or MLIR text, which this parses."""
        with naming_the_file(self.name):
            return tuple(self.mlir.functions if self.mlir else self._binaries)

    @property
    def text(self) -> str | None:
        """The file's text, if it may be JSON."""
        return self._content if isinstance(self._content, str) else None

    @property
    def program(self) -> bytes | memoryview | None:
        """The file's bytes, if it is an ExecuTorch program with a TOSA partition."""
        return self._content if self._binaries and not isinstance(self._content, str) else None

    def name_of(self, partition: Partition | None) -> str:
        """What messages call a graph of this file."""
        return ", ".join(str(part) for part in (self.name, partition) if part)

    def read(self, version: str | None = None, partition: int | str | None = None) -> Reading:
        """Read one graph. `version` overrides the stamp; a lone partition needs no number."""
        reading = self.read_even_in_doubt(version, partition)
        if reading.doubt:
            with naming_the_file(self.name_of(reading.partition)):
                raise ReadError(reading.doubt)
        return reading

    def read_even_in_doubt(self, version: str | None, partition: int | str | None) -> Reading:
        """Read a draft whose types may be other than they seem, only in order to describe it."""
        chosen = self.choose(partition)
        if self.mlir and chosen:
            from tosa_schema.mlir_guards import guarded

            with naming_the_file(self.name):
                reading = self.mlir.read(chosen, version, self.name, guarded)
            return reading._replace(partition=chosen if len(self.partitions) > 1 else None)
        content = self._content if chosen is None else self._binaries[chosen]
        try:
            with naming_the_file(self.name_of(chosen)):
                reading = read_content(content, version, self._limits)
                if reading.doubt:
                    reading = _settle_type_numbers(reading, self._limits)
                if reading.stamped and not reading.doubt:
                    reading = self._as_needed(reading, content)
        finally:
            check_unchanged(content)
        return reading._replace(partition=chosen)

    def _as_needed(self, reading: Reading, content: bytes | memoryview | str) -> Reading:
        """The stamp's own version, for a graph that fits the tables but not the rules of 1.0."""
        stamped = reading.graph.version.stamp.version
        if stamped == reading.graph.VERSION or not needs_later(reading.graph, self._limits):
            return reading
        return reading._replace(graph=read_content(content, stamped, self._limits).graph)

    def choose(self, wanted: int | str | None) -> Partition | None:
        """The partition of a number or name, or the one that is meant without either."""
        partitions, subject = self.partitions, self.name or "the content"
        if wanted is None and len(partitions) <= 1:
            return partitions[0] if partitions else None
        if not partitions:
            raise UsageError(
                f"{subject} is no ExecuTorch program and no MLIR text, so it has no partitions"
            )
        if isinstance(wanted, str):
            found = [part for part in partitions if part.method == wanted.removeprefix("@")]
        elif wanted is not None:
            found = [partitions[int(wanted)]] if wanted in range(len(partitions)) else []
        else:
            found = [default] if self.mlir and (default := self.mlir.default()) else []
        if len(found) == 1:
            return found[0]
        kind = partitions[0].kind
        held = f"{counted(len(partitions), f'TOSA {kind}')}: {listing(partitions)}"
        if wanted is None:
            raise ReadError(
                f"{subject} holds {held}. Choose one with --partition N, or partition=N in Python"
            )
        what = f"several of the name {wanted!r}" if found else f"no {kind} {wanted!r}"
        raise UsageError(f"{subject} has {what}; it holds {held}")


def open_input(
    path: str | os.PathLike[str], limits: Limits, *, mapped: bool = False, stdin: bool = False
) -> Source:
    """Open a command's input. With `stdin`, the path `-` is standard input.

    Should a mapped file be cut short, the process ends with a message, and not with SIGBUS.
    """
    if stdin and os.fspath(path) == "-":
        with naming_the_file("standard input"):
            if sys.stdin is None:
                raise ReadError("it is closed")
            piped = _decoded(read_stream(sys.stdin.buffer, limits), limits)
        return Source("standard input", piped, limits)
    content = _content_of(path, limits, mapped)
    if isinstance(content, memoryview):
        exit_on_bus_error()
    return Source(os.fspath(path), content, limits)


def opened_content(content: bytes | str, limits: Limits) -> Source:
    """Open what a file holds."""
    return Source("", _decoded(content, limits), limits)


def _content_of(path: str | os.PathLike[str], limits: Limits, mapped: bool) -> _Content:
    with naming_the_file(path), (path if isinstance(path, Path) else Path(path)).open("rb") as file:
        if mapped and (is_binary(head := file.peek(8)) or is_program(head)):
            mapping = MappedFile.of(file.fileno(), os.fspath(path))
            if mapping is not None:
                check_file_size(len(mapping), limits)
                return memoryview(mapping)
        return _decoded(read_stream(file, limits), limits)


def _decoded(content: bytes | str, limits: Limits) -> _Content:
    """The bytes of JSON are not kept: a dump is the largest thing in memory."""
    check_file_size(len(content), limits)
    try:
        text = as_text_or_binary(content) if isinstance(content, bytes) else content
    except NotTextError:
        assert isinstance(content, bytes)
        # LLVM takes any bytes in comments and strings.
        if not mlir.looks_like_mlir(text := content.decode(errors="surrogateescape")):
            raise
        return mlir.MlirFile(text, content, limits)
    # The plain case comes first, so that reading JSON does not import the reader of MLIR.
    if isinstance(text, bytes) or _JSON_START.match(text) or not mlir.looks_like_mlir(text):
        return text
    return mlir.MlirFile(text, content if isinstance(content, bytes) else None, limits)


def load(
    path: str | os.PathLike[str],
    version: str | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
    partition: int | str | None = None,
    mapped: bool = False,
) -> Graph:
    """Read a binary or JSON file, a function of MLIR text, or a partition of an ExecuTorch program.

    `partition` chooses one of several, by its number or name.
    `version` overrides the stamp. With `mapped`, the large `data` of a large binary is a read-only
    `memoryview` of the file; if that changes, whatever then uses the data raises `ReadError`.
    Raises `ReadError` for the file's content, and `OSError` if it cannot be opened.
    """
    source = Source(os.fspath(path), _content_of(path, limits, mapped), limits)
    return _graph_of(source, version, partition)


def loads(
    content: bytes | bytearray | memoryview | str,
    version: str | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
    partition: int | str | None = None,
) -> Graph:
    """Read the content of a file, as `load` does."""
    content = content if isinstance(content, str | bytes) else bytes(content)
    return _graph_of(opened_content(content, limits), version, partition)


def _graph_of(source: Source, version: str | None, partition: int | str | None) -> Graph:
    reading = source.read(version, partition)
    name = source.name_of(reading.partition)
    for warning in reading.warnings:
        warnings.warn(f"{name}: {warning}" if name else warning, TosaWarning, stacklevel=3)
    return reading.graph


def _settle_type_numbers(reading: Reading, limits: Limits) -> Reading:
    """Tell how a draft binary numbers its types, if its operators suit one numbering only."""
    now, then = (_misfits(graph, limits) for graph in (reading.graph, _renumbered(reading.graph)))
    if now.keys() > then.keys():
        first = next(location for operator, location in now.items() if operator not in then)
        sign = f"the types of {first} fit the old type numbers only"
        raise earlier_layout(sign, "second")
    return reading._replace(doubt=None) if now.keys() < then.keys() else reading


def _misfits(graph: Graph, limits: Limits) -> dict[tuple[object, ...], Location]:
    """The operators that have types which they do not take."""
    found = (d.location for d in validate(graph, limits=limits).errors if d.code in _TYPE_FAULTS)
    return {(at.region, at.block, at.operator_index): at for at in found}


def _renumbered(table: _Table) -> _Table:
    """The table as a writer of the second draft layout would have meant it."""
    changes: dict[str, object] = {}
    for field in fields_of(type(table)):
        if (value := getattr(table, field.name)) is None:
            continue
        if field.wire == "DType":
            changes[field.name] = _AS_EARLIER[value]
        elif field.tables:
            inner = tuple(map(_renumbered, value)) if field.repeated else _renumbered(value)
            changes[field.name] = inner
    return table.model_copy(update=changes)
