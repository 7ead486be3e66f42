"""The text of a file, places in it, and errors that name a place."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from tosa_schema.errors import ReadError


class Span(NamedTuple):
    """A stretch of the text, `text[start:end]`."""

    start: int
    end: int


class Position(NamedTuple):
    """A line and a column, both counted from 1."""

    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.line}:{self.column}"


class TextError(ReadError):
    """MLIR text cannot be read. The message is `line:column: reason`."""

    def __init__(self, reason: str, position: Position) -> None:
        super().__init__(reason, position)
        self.reason = reason
        self.position = position

    def __str__(self) -> str:
        return f"{self.position}: {self.reason}"


class SourceText:
    """A whole text. Lines are counted only when a position is asked for."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        first = int(self.text.startswith("\ufeff"))
        return [first, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        """Return the line and column of an offset."""
        line = max(bisect_right(self._line_starts, offset), 1)
        return Position(line, max(offset - self._line_starts[line - 1], 0) + 1)

    def error(self, offset: int, reason: str) -> TextError:
        """Return an error at an offset, for the caller to raise."""
        return TextError(reason, self.position(offset))
