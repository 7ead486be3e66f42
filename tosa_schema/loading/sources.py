"""A file that has been opened: one graph, or the partitions of an ExecuTorch program."""

import os
import sys
from pathlib import Path

from tosa_schema.codec.binary_reader import is_binary
from tosa_schema.codec.programs import Partition, is_program, listing, partitions_in
from tosa_schema.codec.reading import (
    Reading,
    as_text_or_binary,
    check_file_size,
    naming_the_file,
    read_content,
    read_stream,
)
from tosa_schema.errors import ReadError, UsageError
from tosa_schema.limits import Limits
from tosa_schema.loading.numbering import weigh_type_rows
from tosa_schema.models.mapping import MappedFile, check_unchanged, exit_on_bus_error
from tosa_schema.text import counted, printable
from tosa_schema.validator.later import needs_later


class Source:
    def __init__(self, name: str, content: bytes | memoryview | str, limits: Limits) -> None:
        self.name = printable(name)
        self._limits = limits
        self._binaries: dict[Partition, memoryview] = {}
        with naming_the_file(name):
            check_file_size(len(content), limits)
            # The bytes of a text are not kept: a dump is the largest thing in memory.
            self._content = as_text_or_binary(content) if isinstance(content, bytes) else content
            if not isinstance(self._content, str) and is_program(self._content):
                self._binaries = partitions_in(memoryview(self._content), limits)
        self.partitions = tuple(self._binaries)
        """Empty unless the file is an ExecuTorch program."""

    @property
    def text(self) -> str | None:
        """None if the file is a binary."""
        return self._content if isinstance(self._content, str) else None

    def name_of(self, partition: Partition | None) -> str:
        """What messages call a graph of this file."""
        return ", ".join(str(part) for part in (self.name, partition) if part)

    def read(self, version: str | None = None, partition: int | None = None) -> Reading:
        """`version` overrides the stamp. A program with one partition needs no number."""
        reading = self.read_even_in_doubt(version, partition)
        if reading.doubt:
            with naming_the_file(self.name_of(reading.partition)):
                raise ReadError(reading.doubt)
        return reading

    def read_even_in_doubt(self, version: str | None, partition: int | None) -> Reading:
        """To describe a draft whose types may be other than they seem, and for nothing else."""
        chosen = self._choose(partition)
        content = self._content if chosen is None else self._binaries[chosen]
        try:
            with naming_the_file(self.name_of(chosen)):
                reading = read_content(content, version, self._limits)
                if reading.doubt:
                    reading = weigh_type_rows(reading, self._limits)
                if reading.stamped and not reading.doubt:
                    reading = self._as_needed(reading, content)
        finally:
            check_unchanged(content)
        return reading._replace(partition=chosen)

    def _as_needed(self, reading: Reading, content: bytes | memoryview | str) -> Reading:
        """The stamp's own version, for a graph that fits the tables but not the rules of 1.0."""
        stamped = reading.graph.version.stamp.version
        if stamped == reading.graph.VERSION:
            return reading
        if not needs_later(reading.graph, self._limits):
            return reading
        return reading._replace(graph=read_content(content, stamped, self._limits).graph)

    def _choose(self, number: int | None) -> Partition | None:
        partitions, subject = self.partitions, self.name or "the content"
        if number is None and len(partitions) <= 1:
            return partitions[0] if partitions else None
        if not partitions:
            raise UsageError(f"{subject} is no ExecuTorch program, so it has no partitions")
        held = f"{counted(len(partitions), 'TOSA partition')}: {listing(partitions)}"
        if number is None:
            raise ReadError(
                f"{subject} holds {held}. Choose one with --partition N, or partition=N in Python"
            )
        if number not in range(len(partitions)):
            raise UsageError(f"{subject} has no partition {number!r}; it holds {held}")
        return partitions[int(number)]


def open_file(path: str | os.PathLike[str], limits: Limits, *, mapped: bool) -> Source:
    return Source(os.fspath(path), _content_of(path, limits, mapped), limits)


def open_input(
    path: str | os.PathLike[str], limits: Limits, *, mapped: bool = False, stdin: bool = False
) -> Source:
    """For a command. With `stdin`, the path `-` is standard input.

    Should a mapped file be cut short, the process ends with a message, and not with SIGBUS.
    """
    if stdin and os.fspath(path) == "-":
        with naming_the_file("standard input"):
            if sys.stdin is None:
                raise ReadError("it is closed")
            piped = as_text_or_binary(read_stream(sys.stdin.buffer, limits))
        return Source("standard input", piped, limits)
    content = _content_of(path, limits, mapped)
    if isinstance(content, memoryview):
        exit_on_bus_error()
    return Source(os.fspath(path), content, limits)


def _content_of(
    path: str | os.PathLike[str], limits: Limits, mapped: bool
) -> bytes | memoryview | str:
    with naming_the_file(path), (path if isinstance(path, Path) else Path(path)).open("rb") as file:
        if mapped and (is_binary(head := file.peek(8)) or is_program(head)):
            mapping = MappedFile.of(file.fileno(), os.fspath(path))
            if mapping is not None:
                return memoryview(mapping)
        return as_text_or_binary(read_stream(file, limits))
