"""Replacements in a text, and the layout of the lines around them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tosa_schema.mlir.syntax import Span

_DEEPEST_INDENTATION = 512
_BLANK_REST = re.compile(r"[ \t]*+(\r?\n)?")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|(//[^\r\n]*+)')


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class Edits:
    """Replacements that do not overlap, in any order. The text itself never changes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._edits: list[_Edit] = []

    def __len__(self) -> int:
        return len(self._edits)

    def replace(self, span: Span, text: str) -> None:
        self._edits.append(_Edit(*span, text))

    def insert(self, offset: int, text: str) -> None:
        self.replace(Span(offset, offset), text)

    def remove_statement(self, span: Span) -> None:
        """Remove a span, and its line if nothing else stands there. Its comments stay."""
        start, end = span
        separator, rest = self.separator(start), _BLANK_REST.match(self.text, end)
        assert rest
        comments = self.comments(span)
        if rest[1] and separator != " " and not comments:
            self.replace(Span(start - len(separator.lstrip("\r\n")), rest.end()), "")
        else:
            self.replace(Span(start, rest.start(1) if rest[1] else rest.end()), comments)

    def take(self, span: Span, since: int = 0) -> str:
        """The edited text of a span. Its edits, all after the first `since`, are used up."""
        inside, outside = list[_Edit](), list[_Edit]()
        for edit in self._edits[since:]:
            (inside if span.start <= edit.start and edit.end <= span.end else outside).append(edit)
        self._edits[since:] = outside
        parts, at = list[str](), span.start
        for start, end, text in sorted(inside, key=lambda edit: edit[:2]):
            parts += (self.text[at:start], text)
            at = end
        return "".join([*parts, self.text[at : span.end]])

    def separator(self, offset: int) -> str:
        """The line end and indentation before an offset; a space if other text stands there."""
        text = self.text
        end = text.rfind("\n", max(offset - _DEEPEST_INDENTATION, 0), offset)
        if end < 0 or text[end:offset].strip():
            return " "
        return text[end - (text[end - 1 : end] == "\r") : offset]

    def comments(self, span: Span, kept: Sequence[Span] = ()) -> str:
        """The comments in a span but outside `kept`, as lines to stand before it."""
        text, found = self.text, list[re.Match[str]]()
        if text.find("//", span.start, span.end) < 0:
            return ""
        bounds = [span.start, *(offset for part in sorted(kept) for offset in part), span.end]
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            found += [m for m in _STRING_OR_COMMENT.finditer(text, start, end) if m[1]]
        if not found:
            return ""
        indentation = self.separator(span.start).lstrip("\r\n")
        line_end = "\r\n" if text.startswith("\r", found[0].end()) else "\n"
        return "".join(match[0] + line_end + indentation for match in found)
