"""The grammar of attributes."""

import re
from typing import Literal, cast

from tosa_schema.mlir.syntax.scanner import SPACE, WORD
from tosa_schema.mlir.syntax.source import Span
from tosa_schema.mlir.syntax.tree import Attribute, Place
from tosa_schema.mlir.syntax.types import BUILTIN_TYPE, TypeParser
from tosa_schema.mlir.syntax.values import (
    Array,
    Elements,
    Keyword,
    Number,
    Record,
    Symbol,
    Type,
    Unit,
    Value,
)

_NUMBER = re.compile(r"(-?)[ \t]*+(0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?)")
_NAME = re.compile(rf"#?{WORD}")
_FIELDS = re.compile(rf"<{SPACE}{WORD}{SPACE}=")
_LOCATION = re.compile(r"loc\s*+\(")
_PLAIN_LOCATION = re.compile(r'loc\((?:#\w++|"[^"\\\n]*+"[:0-9]*+|unknown)\)')
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "unit": Unit()}
_Kind = Literal["dense", "sparse", "dense_resource", "opaque"]
_KINDS = ("dense", "sparse", "dense_resource", "opaque")
_OTHER_BRACKETS = (("loc", "("), ("distinct", "["))


class AttributeParser(TypeParser):
    """Parses values and dictionaries."""

    literals = 0
    """How many `Elements` have been parsed."""

    def value(self) -> Value:
        """Take the value of an attribute."""
        first = self.text[self.pos : self.pos + 1]
        if first == "-" or first.isdigit():
            return Number("".join(self.take(_NUMBER, "a number").groups()), self._type_suffix())
        if first == '"':
            string = self.string()
            self._type_suffix()
            return string
        if first == "@":
            return Symbol(self.symbol())
        if first in ("(", "!"):
            return self.type()
        self.descend()
        value: Value
        if first == "[":
            value = self._list()
        else:
            value = self.dictionary() if first == "{" else self._named_value()
        self.depth -= 1
        return value

    def symbol(self) -> str:
        """Take `@name` or `@outer::@name`."""
        parts: list[str] = []
        while not parts or self.accept("::"):
            self.expect("@")
            parts.append(self.name("the name of a symbol"))
        return "::".join(parts)

    def entries(self, place: Place, opener: str = "{", closer: str = "}") -> list[Attribute]:
        """Take `{key = value, key}`."""
        entries = []
        for _ in self.items(opener, closer):
            start = self.pos
            name = self.name("the name of an attribute")
            value: Value = Unit()
            value_start = self.last
            if self.accept("="):
                value_start = self.pos
                value = self.value()
            spans = Span(start, self.last), Span(value_start, self.last)
            entries.append(Attribute(name, value, *spans, place))
        return entries

    def by_name(self, entries: list[Attribute]) -> dict[str, Value]:
        """Return the values of attributes, none of which may be given twice."""
        values = {}
        for entry in entries:
            if entry.name in values:
                self.fail(f"the attribute {entry.name!a} is given twice", entry.span.start)
            values[entry.name] = entry.value
        return values

    def dictionary(self) -> dict[str, Value]:
        """Take `{key = value}` if it is next."""
        return self.by_name(self.entries("dictionary")) if self.at("{") else {}

    def location(self) -> Span | None:
        """Take `loc(...)` if it is next."""
        start = self.pos
        if not self.text.startswith("loc", start):
            return None
        if match := self.peek(_PLAIN_LOCATION):
            self.advance(match.end())
        elif match := self.peek(_LOCATION):
            self.advance(self.brackets_end(match.end() - 1))
        return Span(start, self.last) if match else None

    def _type_suffix(self) -> Type | None:
        return self.type() if self.accept(":") else None

    def _list(self) -> Value:
        if self.text.startswith("[:", self.pos):  # How LLVM 15 spells `array<...>`.
            self.accept("[:")
            return Array(self.type(), tuple([self.value() for _ in self.items("", "]")]))
        return tuple([self.value() for _ in self.items("[", "]")])

    def _named_value(self) -> Value:
        start = self.pos
        name = (self.peek(_NAME) or self.expected("a value"))[0]
        if BUILTIN_TYPE.fullmatch(name):
            return self.type()
        self.advance(start + len(name))
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in _KINDS:
            return self._elements(cast(_Kind, name), start)
        if name == "array":
            return self._array()
        if self.at("<") or (name, self.text[self.pos : self.pos + 1]) in _OTHER_BRACKETS:
            return self._record(name)
        if name[0] != "#":
            return Keyword(name)
        return self._record(name) if "." in name else self.alias(name, start)

    def _array(self) -> Array:
        self.expect("<")
        element = self.type()
        if self.accept(">"):
            return Array(element, ())
        return Array(element, tuple([self.value() for _ in self.items(":", ">")]))

    def _record(self, name: str) -> Record:
        if name == "distinct" and self.at("["):
            self.brackets()
        start, body, fields = self.pos, "", {}
        if name.startswith("#tosa.") and self.peek(_FIELDS):
            fields = self.by_name(self.entries("dictionary", "<", ">"))
            body = self.text[start + 1 : self.last - 1]
        elif self.at("(" if name == "loc" else "<"):
            body = self.text[slice(*self.brackets())]
        self._type_suffix()
        return Record(name.removeprefix("#"), body.strip(), fields)

    def _elements(self, kind: _Kind, start: int) -> Elements:
        self.literals += 1
        opener = self.pos
        self.expect("<")
        leading = self.type() if kind == "dense" and self.at(("tensor", "vector", "!")) else None
        if leading:
            self.expect(":")
        first = self.pos
        end = self.literal_end(opener)
        last = end - 1
        while last > first and self.text[last - 1] in " \t\r\n":
            last -= 1
        self.advance(end)
        if not leading:
            self.expect(":")
        type_ = leading or self.type()
        span = Span(start, self.last)
        return Elements(kind, self.source, Span(first, last), type_, span, bool(leading))

    def literal_end(self, opener: int) -> int:
        """Return the end of `<...>`, without a look at each bracket of a list of numbers."""
        end = -1 if self.text.startswith('"', opener + 1) else self.text.find(">", opener)
        if end < 0 or any(self.text.find(mark, opener + 1, end) >= 0 for mark in '"/<'):
            return self.brackets_end(opener)
        return end + 1
