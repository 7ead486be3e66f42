"""The grammar of types."""

import re
from dataclasses import replace

from tosa_schema.limits import Limits
from tosa_schema.mlir.syntax.scanner import SPACE, WORD, Scanner
from tosa_schema.mlir.syntax.source import SourceText
from tosa_schema.mlir.syntax.values import Type, Value

BUILTIN_TYPE = re.compile(
    r"[su]?i[0-9]+|(?:b|t)?f[0-9]+(?:E[0-9]\w*)?|mxi8|index|tensor|memref|vector|complex|tuple"
)
_NAME = re.compile(rf"!?{WORD}")
_PLAIN_TENSOR = re.compile(r'tensor<[^<>"/]{1,200}+>')
_SIZE = re.compile(rf"([0-9]++|\?){SPACE}x")
_LARGEST_SIZE = 2**63 - 1


class TypeParser(Scanner):
    """Parses types, each distinct text once."""

    def __init__(self, source: SourceText, limits: Limits) -> None:
        super().__init__(source, limits)
        self.types: dict[str, Type] = {}
        self.aliases: dict[str, tuple[Value, int, int]] = {}
        """For each name the value, and its depth and number of aliases when written out."""
        self.expansions = 0

    def alias(self, name: str, start: int) -> Value:
        """Return what an alias stands for."""
        if name not in self.aliases:
            self.fail(f"the alias {name} is not defined", start)
        value, depth, size = self.aliases[name]
        self.descend(depth)
        self.depth -= depth
        self.expansions += size
        return value

    def type(self) -> Type:
        """Take a type."""
        plain = self.peek(_PLAIN_TENSOR)
        if plain and (known := self.types.get(plain[0])):
            self.advance(plain.end())
            return known
        self.descend()
        found = self.function_type() if self.at("(") else self._named_type()
        self.depth -= 1
        return found

    def type_list(self) -> tuple[Type, ...]:
        """Take `A, B`."""
        types = [self.type()]
        while self.accept(","):
            types.append(self.type())
        return tuple(types)

    def result_types(self) -> tuple[Type, ...]:
        """Take `A` or `(A, B)`."""
        return (
            tuple([self.type() for _ in self.items("(", ")")]) if self.at("(") else (self.type(),)
        )

    def function_type(self) -> Type:
        """Take `(A, B) -> R`."""
        start = self.pos
        inputs = tuple([self.type() for _ in self.items("(", ")")])
        self.expect("->")
        results = self.result_types()
        return Type(self.text[start : self.last], "function", inputs=inputs, results=results)

    def _named_type(self) -> Type:
        start = self.pos
        name = self.take(_NAME, "a type")[0]
        if name[0] != "!" and name != "none" and not BUILTIN_TYPE.fullmatch(name):
            self.fail(f"expected a type, found '{name[:40]}'", start)
        if name == "tensor" and not self.at("<"):
            self.expected("'<'")
        if not self.at("<"):
            if name[0] != "!" or "." in name:
                return Type(name, name)
            aliased = self.alias(name, start)
            assert isinstance(aliased, Type)
            return replace(aliased, text=name)
        opener = self.pos
        end = self.brackets_end(opener)
        text = self.text[start:end]
        if text not in self.types:
            body = self.text[opener + 1 : end - 1].strip()
            tensor = name == "tensor"
            self.types[text] = self._tensor(text, body, end) if tensor else Type(text, name, body)
        self.advance(end)
        return self.types[text]

    def _tensor(self, text: str, body: str, end: int) -> Type:
        self.expect("<")
        shape = self._shape()
        start = self.pos
        element = self.type()
        if element.name in ("tensor", "function"):
            self.fail(f"a {element.name} cannot be the element of a tensor", start)
        encoding = ""
        if self.accept(","):
            encoding = self.text[self.pos : end - 1].strip()
        elif self.pos != end - 1:
            self.expected("'>'")
        return Type(text, "tensor", body, shape, element, encoding)

    def _shape(self) -> tuple[int | None, ...] | None:
        if self.accept("*"):
            self.expect("x")
            return None
        sizes: list[int | None] = []
        while size := self.peek(_SIZE):
            digits = size[1]
            if digits != "?" and (len(digits) > 19 or int(digits) > _LARGEST_SIZE):
                self.fail("this size does not fit in 64 bits", self.pos)
            sizes.append(None if digits == "?" else int(digits))
            self.advance(size.end())
        return tuple(sizes)
