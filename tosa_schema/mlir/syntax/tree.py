"""The operations of an MLIR text, each with the spans that an edit needs."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from tosa_schema.mlir.syntax.source import Position, SourceText, Span, TextError
from tosa_schema.mlir.syntax.values import Record, Type, Value

_LOCATION_PART = re.compile(r'"(?:[^"\\]++|\\.)*+"|#[\w$.]++|//.*|[^"#/]++|.')
_LONGEST_LOCATION = 1 << 16

Form: TypeAlias = Literal["generic", "properties", "custom", "clauses", "skipped"]
"""`"x"(%a) {k = v}`; `"x"(%a) <{k = v}>`; `x %a {k = v}`; `x %a k(v)`; an unknown custom form.

An operation without attributes is "generic" or "custom". Of a "skipped" one only the
results, the values that it mentions (as operands) and the regions are known.
"""

Place: TypeAlias = Literal["dictionary", "properties", "clause", "syntax"]
"""Where an attribute stands. "syntax" is a part of a custom form, such as `@name`."""


class Attribute(NamedTuple):
    """One attribute as it is written."""

    name: str
    value: Value
    span: Span
    """From the key to the end of the value or clause."""
    value_span: Span
    place: Place


class Argument(NamedTuple):
    """An argument of a block or a function."""

    name: str
    """With its `%`. Empty in a function without a body."""
    type: Type | None
    """None only in a region of a skipped operation."""
    start: int
    attributes: Mapping[str, Value] = {}
    location: Span | None = None


@dataclass(slots=True, eq=False)
class BasicBlock:
    """Operations in order. Arguments that a custom form binds before the region are here too."""

    arguments: list[Argument]
    operations: list["Operation"]
    label: Span | None = None
    """`^bb0(%x: T):`, if it is written."""


@dataclass(slots=True, eq=False)
class Region:
    """What stands in braces. It has at least one block, which may be empty."""

    blocks: list[BasicBlock]
    span: Span
    """With the braces."""


@dataclass(slots=True, eq=False)
class Operation:
    """One operation. Custom forms come out with the attributes of the generic form.

    `@name` is `sym_name` on a function, a module and `tosa.variable` (which also has `type`
    and `initial_value`), `callee` on a call, and `name` on a variable's read or write.
    A function has `function_type`, and `sym_visibility`, `arg_attrs` and `res_attrs` if written.
    """

    name: str
    """As written, without quotes: `tosa.add`, `func`, `std.return`. See `kind`."""
    form: Form
    start: int
    """Where the results start, or the name if there are none."""
    name_start: int
    """Where the name starts, with its quote."""
    results: Sequence[str] = ()
    """As uses spell them: `%0:2` gives `%0` and `%0#1`. A use of `%0#0` is given as `%0`.

    Empty if the text does not name the results.
    """
    operands: Sequence[str] = ()
    attributes: Mapping[str, Value] = field(default_factory=dict)
    """Properties, clauses and the dictionary together. Operations of equal text share it."""
    operand_types: Sequence[Type] = ()
    """One for each operand, or none if the form does not give them."""
    result_types: Sequence[Type] = ()
    """One for each result, or none if the form does not give them."""
    types_start: int = 0
    """Where the `:` before the types stands; `body_end` if there is none."""
    body_end: int = 0
    """The end of the operation without its location."""
    end: int = 0
    """The end with its location."""
    regions: Sequence[Region] = ()
    written: Sequence[Attribute] = ()
    """The attributes with their spans, which are `shift` too low. See `entries`."""
    shift: int = 0

    @property
    def kind(self) -> str:
        """The name in today's spelling: `func`, `builtin.func` and `func.func` are `func.func`."""
        return KINDS.get(self.name, self.name)

    @property
    def span(self) -> Span:
        """The whole operation, from its results to its location."""
        return Span(self.start, self.end)

    @property
    def name_span(self) -> Span:
        """The name, with its quotes."""
        quotes = 2 * (self.form in ("generic", "properties"))
        return Span(self.name_start, self.name_start + len(self.name) + quotes)

    @property
    def location(self) -> Span | None:
        """The trailing `loc(...)` with the space before it. `Split.location` resolves it."""
        return Span(self.body_end, self.end) if self.end > self.body_end else None

    @property
    def entries(self) -> dict[str, Attribute]:
        """The attributes in their written order, each with its spans."""
        by, values = self.shift, self.attributes
        return {
            name: Attribute(name, values[name], Span(a + by, b + by), Span(c + by, d + by), place)
            for name, _, (a, b), (c, d), place in self.written
        }

    def walk(self) -> Iterator["Operation"]:
        """Yield this operation and all inside it, in the order of the text."""
        pending = [self]
        while pending:
            operation = pending.pop()
            yield operation
            for region in reversed(operation.regions):
                for block in reversed(region.blocks):
                    pending.extend(reversed(block.operations))


KINDS = {
    "module": "builtin.module",
    "func": "func.func",
    "builtin.func": "func.func",
    "return": "func.return",
    "std.return": "func.return",
    "call": "func.call",
    "std.call": "func.call",
    "constant": "arith.constant",
    "std.constant": "arith.constant",
}


@dataclass(slots=True, eq=False)
class Function:
    """A function, the same for every spelling."""

    operation: Operation
    name: str
    visibility: str
    """`public`, `private` or `nested`."""
    arguments: list[Argument]
    result_types: Sequence[Type]
    result_attributes: Sequence[Mapping[str, Value]]
    """One for each result."""
    body: Region | None
    """None for a declaration."""
    parents: tuple[Operation, ...]
    """The modules and other operations around it, outermost first."""


class Alias(NamedTuple):
    """`#name = attribute` or `!name = type`."""

    value: Value
    span: Span
    value_span: Span
    keyword: Span | None = None
    """The word `type` with the space after it, which releases up to 14 put before a type."""


@dataclass(slots=True, eq=False)
class Split:
    """One of the independent parts of a file, which `// -----` lines separate."""

    source: SourceText
    span: Span
    operations: list[Operation] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    """At any depth, in the order of the text."""
    aliases: dict[str, Alias] = field(default_factory=dict)
    """By name, with the `#` or `!`."""
    resources: dict[str, Span] = field(default_factory=dict)
    """The blobs of `dense_resource` by name: the span of `"0x..."`, with its quotes."""

    def walk(self) -> Iterator[Operation]:
        """Yield every operation, in the order of the text."""
        for operation in self.operations:
            yield from operation.walk()

    def location(self, span: Span | None) -> str | None:
        """Return the `loc(...)` at a span with its aliases written out.

        Return None if there is no span, an alias is not defined, or the result is endless.
        """
        if span is None:
            return None
        text = self.source.text
        written = text[span.start : span.end].strip()
        parts, budget = [], len(written) + _LONGEST_LOCATION
        pending = _LOCATION_PART.findall(written)[::-1]
        while pending:
            part = pending.pop()
            if part.startswith("//"):
                continue
            if part[0] != "#" or "." in part:
                parts.append(part)
                continue
            alias = self.aliases.get(part)
            if alias is None or (budget := budget - alias.span.end + alias.span.start) < 0:
                return None
            value = alias.value
            inner = isinstance(value, Record) and value.name == "loc" and value.body
            pending += _LOCATION_PART.findall(inner or text[slice(*alias.value_span)])[::-1]
        return "".join(parts).strip()


@dataclass(slots=True, eq=False)
class Document:
    """A parsed file. Every span is an offset into `text`, which keeps its BOM and line ends."""

    source: SourceText
    splits: list[Split]
    decoded: dict[Hashable, Any] = field(default_factory=dict)
    """For `spellings.decode`, which reads operations of equal text once."""
    literals: dict[Hashable, Any] = field(default_factory=dict)
    """For `Constants`, likewise. An edited text may take over those of its original."""

    @property
    def text(self) -> str:
        """The text that was parsed."""
        return self.source.text

    def position(self, offset: int) -> Position:
        """Return the line and column of an offset."""
        return self.source.position(offset)

    def error(self, offset: int, reason: str) -> TextError:
        """Return an error at an offset, for the caller to raise."""
        return self.source.error(offset, reason)
