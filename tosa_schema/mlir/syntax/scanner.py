"""A cursor over MLIR text. There is no list of tokens, so a long literal is passed in one step."""

import re
from collections.abc import Iterator
from typing import NoReturn

from tosa_schema.errors import LimitError
from tosa_schema.limits import Limits
from tosa_schema.mlir.syntax.names import unquote
from tosa_schema.mlir.syntax.source import SourceText, Span

SPACE = r"(?:[ \t\r\n]++|//[^\r\n]*+)*+"
WORD = r"[A-Za-z_][A-Za-z0-9_$.]*+"
SUFFIX = r"[A-Za-z0-9_$.-]++"
"""What follows `%` or `^`."""
STRING = r'"(?:[^"\\\n]++|\\(?:[\\"nt]|[0-9A-Fa-f]{2}))*+"'
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}

_SPACE = re.compile(SPACE)
_WORD = re.compile(WORD)
_STRING = re.compile(STRING)
_BRACKET = re.compile(r'->|<=|//[^\r\n]*+|["<>(){}\[\]]')
_FOUND = re.compile(r"[%@#!^]?[\w$.]{1,40}|.", re.DOTALL)
_OUTER_LEVELS = 4
"""Modules and a function stand around control flow, and do not count as nesting."""


class Scanner:
    """`pos` is the start of the next token, and `last` the end of the one before it."""

    def __init__(self, source: SourceText, limits: Limits) -> None:
        self.source = source
        self.text = source.text
        self.limits = limits
        self.depth = self.deepest = self.pos = self.last = 0
        self.advance(int(self.text.startswith("\ufeff")))

    def advance(self, end: int) -> None:
        """Take the text up to `end`, and pass the white space and comments after it."""
        self.last = end
        space = _SPACE.match(self.text, end)
        self.pos = space.end() if space else end

    def at(self, token: str | tuple[str, ...]) -> bool:
        """Tell whether the text goes on with `token`."""
        return self.text.startswith(token, self.pos)

    def accept(self, token: str) -> bool:
        """Take punctuation if it is next."""
        if self.text.startswith(token, self.pos):
            self.advance(self.pos + len(token))
            return True
        return False

    def expect(self, token: str) -> None:
        """Take punctuation that has to be next."""
        if not self.accept(token):
            self.expected(f"'{token}'")

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern without taking it."""
        return pattern.match(self.text, self.pos)

    def take(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Take a pattern that has to be next."""
        match = pattern.match(self.text, self.pos) or self.expected(what)
        self.advance(match.end())
        return match

    def keyword(self, *words: str) -> str | None:
        """Take the next word if it is one of `words`."""
        match = self.peek(_WORD)
        if not match or match[0] not in words:
            return None
        self.advance(match.end())
        return match[0]

    def name(self, what: str) -> str:
        """Take a bare word or a string."""
        return self.string() if self.at('"') else self.take(_WORD, what)[0]

    def string(self) -> str:
        """Take a string, and return its content."""
        start = self.pos
        self.advance(self.string_end(start))
        return unquote(self.text[start : self.last])

    def string_end(self, start: int) -> int:
        """Return the end of the string whose quote is at `start`."""
        find = self.text.find
        end = find('"', start + 1)
        if end > 0 and find("\\", start, end) < 0 and find("\n", start, end) < 0:
            return end + 1  # Many times faster than the pattern on megabytes of hex.
        match = _STRING.match(self.text, start)
        if not match:
            self.fail("this string is not closed on its line, or has an unknown escape", start)
        return match.end()

    def items(self, opener: str, closer: str) -> Iterator[None]:
        """Take brackets and commas, and yield wherever the caller is to take an item."""
        self.expect(opener)
        if self.accept(closer):
            return
        yield
        while self.accept(","):
            yield
        if not self.accept(closer):
            self.expected(f"',' or '{closer}'")

    def brackets(self) -> Span:
        """Take the bracket that is next, up to its partner, and return what is inside."""
        start = self.pos
        self.advance(self.brackets_end(start))
        return Span(start + 1, self.last - 1)

    def brackets_end(self, start: int) -> int:
        """Return the end of the partner of the bracket at `start`."""
        closers = [CLOSERS[self.text[start]]]
        at = start + 1
        while closers:
            match = _BRACKET.search(self.text, at)
            if not match:
                self.fail(f"this '{self.text[start]}' is not closed", start)
            token, at = match[0], match.end()
            if token == '"':
                at = self.string_end(match.start())
            elif token in CLOSERS:
                closers.append(CLOSERS[token])
            elif token == closers[-1]:
                closers.pop()
            elif token in (")", "]", "}"):  # A lone `>` compares, as in an affine set.
                self.fail(f"expected '{closers[-1]}', found '{token}'", match.start())
        return at

    def descend(self, levels: int = 1) -> None:
        """Go deeper, within the limit. The caller lowers `depth` again."""
        self.depth += levels
        if self.depth > self.deepest:
            self.deepest = self.depth
            self.check("nesting", self.depth - _OUTER_LEVELS, "the nesting")

    def check(self, limit: str, amount: int, what: str) -> None:
        """Raise `LimitError`, with the place, if `amount` is past a limit."""
        try:
            self.limits.check(limit, amount, what)
        except LimitError as error:
            raise LimitError(f"{self.source.position(self.pos)}: {error}") from None

    def fail(self, reason: str, offset: int) -> NoReturn:
        """Raise an error at an offset."""
        raise self.source.error(offset, reason)

    def expected(self, what: str) -> NoReturn:
        """Raise an error that says what should be next, and what is."""
        found = self.peek(_FOUND)
        if not found:
            self.fail(f"expected {what}, but the text ends", self.last)
        self.fail(f"expected {what}, found {found[0]!a}", self.pos)
