"""Text to a `Document`."""

import re

from tosa_schema.errors import LimitError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.mlir.syntax.custom import CUSTOM_FORMS, CustomForm, operator
from tosa_schema.mlir.syntax.functions import functions
from tosa_schema.mlir.syntax.operations import VALUE, OperationParser
from tosa_schema.mlir.syntax.scanner import SPACE, STRING, SUFFIX, WORD
from tosa_schema.mlir.syntax.skipping import skip
from tosa_schema.mlir.syntax.source import SourceText, Span
from tosa_schema.mlir.syntax.tree import Alias, Attribute, Document, Operation, Split
from tosa_schema.mlir.syntax.values import Elements

_START = re.compile(
    rf"\ufeff?{SPACE}(?:(?:module|func)\b\s*+(?:[{{@]|attributes|private|public|nested|\.)"
    rf'|[#!]{WORD}\s*+=|%{SUFFIX}\s*+[=:,]|"[\w.]++"\s*+\(|\{{-#'
    r"|[a-z_]++(?:\.[a-z_]++)++\s++(?:[{@%]|attributes|private|public))"
)
_ONLY_COMMENTS = re.compile(rf"\ufeff?\s*+(?=//){SPACE}\Z")
_SPLIT = re.compile(r"(?<![^\n}])[ \t]*+// -----(?:[ \t\r]*+$|// IR Dump.*)", re.MULTILINE)
_LOOSE_SPLIT = re.compile(r"// -----.*")
"""What `--split-input-file` splits at. Without that flag such a line is often a mere rule."""
_ALIAS = re.compile(rf"[#!]{WORD}")
_NAME = re.compile(rf"{WORD}|{STRING}")
_COUNT = re.compile(r"[1-9][0-9]{0,17}")
_ORDINARY = re.compile(
    rf'(%{SUFFIX}) = (tosa\.\w++|"tosa\.\w++")([ (]?)((?:%{SUFFIX}(?:, %{SUFFIX})*+)?)'
    r"([^\r\n]{0,800})"
)
"""The result, name, operands and the rest of the line of an operator as tools print it."""
_LISTING = re.compile(
    r"([\w (){<=]{0,20}?dense<)((?! )[-+\w.,\[\] ]{1,4096}+(?<! ))(>[^\r\n]{0,800})", re.ASCII
)
"""The rest of the line of a small constant: before, of, and after its numbers."""


def parse(text: str, limits: Limits = DEFAULT_LIMITS) -> Document:
    """Parse MLIR text of any release. Raises `TextError` or `LimitError`."""
    limits.check("file_bytes", len(text), "the size of the text")
    try:
        return _Parser(SourceText(text), limits).document()
    except RecursionError:
        raise LimitError("the text is nested deeper than Python's recursion limit") from None


def looks_like_mlir(text: str) -> bool:
    """Tell whether a text, or its start, is meant as MLIR."""
    return bool(_START.match(text) or _ONLY_COMMENTS.match(text))


class _Parser(OperationParser):
    def __init__(self, source: SourceText, limits: Limits) -> None:
        super().__init__(source, limits)
        self.count = 0
        self.seen: dict[tuple[str, str, int, str], tuple[Operation, int]] = {}
        """Ordinary operators by their text less the names of values, with where that ends."""

    def document(self) -> Document:
        splits = [Split(self.source, Span(0, len(self.text)))]
        markers = _LOOSE_SPLIT if "split-input-file" in self.text[: self.pos] else _SPLIT
        while True:
            for marker in markers.finditer(self.text, self.last, self.pos):
                splits[-1].span = Span(splits[-1].span.start, marker.start())
                splits.append(Split(self.source, Span(marker.end(), len(self.text))))
                self.types.clear()  # The same text may name other aliases from here on.
                self.seen.clear()
            if self.pos == len(self.text):
                break
            self._top_level(splits[-1])
        for split in splits:
            split.functions = list(functions(self.source, split.operations))
        return Document(self.source, splits)

    def _top_level(self, split: Split) -> None:
        if self.at(("#", "!")):
            self._alias(split)
        elif self.at("{-#"):
            self._resources(split)
        else:
            split.operations.append(self.operation())

    def _alias(self, split: Split) -> None:
        start = self.pos
        name = self.take(_ALIAS, "the name of an alias")[0]
        if name in split.aliases:
            self.fail(f"the alias {name} is defined twice", start)
        if name in self.aliases:
            self.types.clear()
            self.seen.clear()
        self.expect("=")
        before = self.pos
        keyword = Span(before, self.pos) if name[0] == "!" and self.keyword("type") else None
        value_start, self.deepest, self.expansions = self.pos, 0, 1
        value = self.type() if name[0] == "!" else self.value()
        self.check("tables", self.expansions, "an alias, written out,")
        self.aliases[name] = value, self.deepest, self.expansions
        spans = Span(start, self.last), Span(value_start, self.last)
        split.aliases[name] = Alias(value, *spans, keyword)

    def _resources(self, split: Split) -> None:
        """Take `{-# section: { owner: { name: "0x..." } } #-}`."""
        for _ in self.items("{-#", "#-}"):
            section = self._key()
            for _ in self.items("{", "}"):
                owner = self._key()
                for _ in self.items("{", "}"):
                    self._resource(
                        split, wanted=(section, owner) == ("dialect_resources", "builtin")
                    )

    def _resource(self, split: Split, *, wanted: bool) -> None:
        name, start = self._key(), self.pos
        if self.at('"'):
            self.advance(self.string_end(start))
        else:
            self.value()
        if wanted:
            if name in split.resources:
                self.fail(f"the resource {name!a} is defined twice", start)
            split.resources[name] = Span(start, self.last)

    def _key(self) -> str:
        key = self.name("a key")
        self.expect(":")
        return key

    def operation(self) -> Operation:
        self._count(1)
        match = self.peek(_ORDINARY)
        if not match:
            return self._located(self._parsed())
        # Large graphs repeat few texts, and a look-up is ten times as fast as parsing.
        rest, start, end = match[5], match.start(5), match.end(5)
        if listing := not match[4] and _LISTING.match(self.text, start):
            rest, end = f"{listing[1]}\n{listing[3]}", listing.end()
        rest, mark, location = rest.partition(" loc(")
        end -= len(mark) + len(location)
        key = match[2], match[3], match[4].count("%"), rest
        if key in self.seen:
            return self._located(self._repeated(match, end, *self.seen[key]))
        literals = self.literals
        operation = self._parsed()
        has_literal = bool(listing) or self.literals > literals
        if self.last == end and _repeatable(operation, rest, has_literal=has_literal):
            self.seen[key] = operation, start
        return self._located(operation)

    def _repeated(self, match: re.Match[str], end: int, first: Operation, start: int) -> Operation:
        """Take an operator that differs from an earlier one in names and listed numbers alone."""
        shift, end_shift = match.start(5) - start, end - first.body_end
        attributes, written = first.attributes, first.written
        if literal := _own_literal(first):
            written, shift = [_moved(written[0], literal, shift, end_shift)], 0
            attributes = {written[0].name: written[0].value}
        self.advance(end)
        return Operation(
            first.name,
            first.form,
            match.start(),
            match.start(2),
            [match[1]],
            match[4].split(", ") if match[4] else [],
            attributes,
            first.operand_types,
            first.result_types,
            first.types_start + end_shift,
            written=written,
            shift=shift,
        )

    def _located(self, operation: Operation) -> Operation:
        operation.body_end = self.last
        operation.types_start = operation.types_start or self.last
        self.location()
        operation.end = self.last
        return operation

    def _parsed(self) -> Operation:
        start = self.pos
        results = self._results() if self.at("%") else []
        name = self.take(_NAME, "an operation")
        written: list[Attribute] = []
        if name[0][0] == '"':
            operation = Operation(name[0][1:-1], "generic", start, name.start(), results)
            self.generic(operation, written)
        else:
            operation = Operation(name[0], "custom", start, name.start(), results)
            self._form(operation)(self, operation, written)
        operation.attributes = self.by_name(written)
        operation.written = written
        return operation

    def _form(self, operation: Operation) -> CustomForm:
        name = operation.name
        if known := CUSTOM_FORMS.get(operation.kind):
            return known
        if name.startswith("tosa."):
            return operator
        # Only the standard dialect of old releases, and regions of other dialects, omit a prefix.
        if not ("." in name or self.foreign or operation.results or self.at(("%", "^"))):
            self.fail(f"expected an operation, found '{name[:40]}'", operation.name_start)
        return skip

    def _results(self) -> list[str]:
        results: list[str] = []
        while not results or self.accept(","):
            name = self.take(VALUE, "the name of a result")[0]
            results.append(name)
            if self.accept(":"):
                count = int(self.take(_COUNT, "the number of results")[0])
                self._count(count)
                results += [f"{name}#{index}" for index in range(1, count)]
        self.expect("=")
        return results

    def _count(self, more: int) -> None:
        self.count += more
        if self.count > self.limits.tables:
            self.check("tables", self.count, "the number of operations and results")


def _repeatable(operation: Operation, rest: str, *, has_literal: bool) -> bool:
    """Tell whether the same `rest` of a line means the same anywhere, but for a shift."""
    movable = not has_literal or _own_literal(operation) is not None
    plain = operation.kind not in CUSTOM_FORMS and not operation.regions and "%" not in rest
    return movable and plain and rest.endswith(">") and rest[0] != "#"


def _own_literal(operation: Operation) -> Elements | None:
    """Return the only attribute, if that is a literal which stands in no alias."""
    value = operation.written[0].value if len(operation.written) == 1 else None
    return value if isinstance(value, Elements) and value.span.start > operation.start else None


def _moved(entry: Attribute, literal: Elements, shift: int, end_shift: int) -> Attribute:
    """Return an attribute at another place, where its literal may have another length."""
    payload, span, whole, value_span = [
        Span(start + shift, end + end_shift)
        for start, end in (literal.payload, literal.span, entry.span, entry.value_span)
    ]
    moved = Elements(literal.kind, literal.source, payload, literal.type, span, literal.type_first)
    return Attribute(entry.name, moved, whole, value_span, entry.place)
