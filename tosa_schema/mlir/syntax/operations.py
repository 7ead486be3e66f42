"""The grammar of regions, blocks and the generic form of an operation."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from tosa_schema.mlir.syntax.attributes import AttributeParser
from tosa_schema.mlir.syntax.scanner import SPACE, STRING, SUFFIX, WORD
from tosa_schema.mlir.syntax.source import Span
from tosa_schema.mlir.syntax.tree import Argument, Attribute, BasicBlock, Operation, Region
from tosa_schema.mlir.syntax.values import Type

VALUE = re.compile(rf"%{SUFFIX}")
USE = re.compile(rf"%{SUFFIX}(?:#[0-9]++)?")
RESULTS = rf"%{SUFFIX}(?:\s*+:\s*+[0-9]++)?(?:{SPACE},{SPACE}%{SUFFIX}(?:\s*+:\s*+[0-9]++)?)*+"
_LABEL = re.compile(rf"\^{SUFFIX}")
_REGION = re.compile(
    rf'\{{{SPACE}(?:\^|{RESULTS}{SPACE}={SPACE}["A-Za-z_]|{STRING}{SPACE}\('
    rf"|{WORD}{SPACE}[^=,}}:]|tosa\.yield{SPACE}}})"
)


class OperationParser(AttributeParser, ABC):
    """Parses the parts that all forms of operations share."""

    foreign = 0
    """How many operations of unknown form stand around the cursor."""

    @abstractmethod
    def operation(self) -> Operation:
        """Take an operation in any form."""

    def at_region(self) -> bool:
        """Tell whether a brace is next that opens a region and not a dictionary."""
        return bool(self.peek(_REGION))

    def region(self, arguments: Sequence[Argument] = ()) -> Region:
        """Take a region. `arguments` are those of its first block, unless that has a label."""
        start = self.pos
        self.expect("{")
        self.descend()
        blocks = [] if self.at("^") else [BasicBlock(list(arguments), [])]
        while not self.at("}"):
            if self.at("^"):
                blocks.append(self._label())
            elif self.pos == len(self.text):
                self.fail("this '{' is not closed", start)
            else:
                blocks[-1].operations.append(self.operation())
        self.expect("}")
        self.depth -= 1
        return Region(blocks, Span(start, self.last))

    def _label(self) -> BasicBlock:
        start = self.pos
        self.take(_LABEL, "the name of a block")
        arguments = [self.argument() for _ in self.items("(", ")")] if self.at("(") else []
        self.expect(":")
        return BasicBlock(arguments, [], Span(start, self.last))

    def argument(self, *, named: bool = True) -> Argument:
        """Take `%x: T {attributes} loc(...)`."""
        start, name = self.pos, ""
        if named:
            name = self.take(VALUE, "an argument")[0]
            self.expect(":")
        return Argument(name, self.type(), start, self.dictionary(), self.location())

    def use(self) -> str:
        """Take an operand."""
        return self.take(USE, "an operand")[0].removesuffix("#0")

    def uses(self) -> list[str]:
        """Take `%a, %b`, or nothing."""
        uses = [self.use()] if self.at("%") else []
        while uses and self.accept(","):
            uses.append(self.use())
        return uses

    def generic(self, operation: Operation, written: list[Attribute]) -> None:
        """Take `(%a) [^successor] <{properties}> ({regions}) {attributes} : (A) -> R`."""
        operation.operands = [self.use() for _ in self.items("(", ")")]
        if self.at("["):
            self.brackets()
        if self.accept("<"):
            operation.form = "properties"
            written += self.entries("properties")
            self.expect(">")
        if self.at("("):
            operation.regions = [self.region() for _ in self.items("(", ")")]
        if self.at("{"):
            written += self.entries("dictionary")
        self.signature(operation)

    def colon(self, operation: Operation) -> None:
        """Take the `:` before the types of an operation."""
        operation.types_start = self.pos
        self.expect(":")

    def signature(self, operation: Operation) -> None:
        """Take `: (A, B) -> R`."""
        self.colon(operation)
        types = self.function_type() if self.at("(") else self.type()
        if types.name != "function":
            self.fail("expected types of the form (A, B) -> R", operation.types_start)
        self.set_types(operation, types.inputs, types.results)

    def set_types(
        self, operation: Operation, operands: Sequence[Type] | None, results: Sequence[Type]
    ) -> None:
        """Give an operation its types, which have to be as many as its values."""
        name, count = ascii(operation.name), len(operation.operands)
        if operands is not None and len(operands) != count:
            reason = f"{name} has {count} operands, but types for {len(operands)}"
            self.fail(reason, operation.name_start)
        if operation.results and len(results) != len(operation.results):
            reason = f"{name} has {len(operation.results)} results, but types for {len(results)}"
            self.fail(reason, operation.name_start)
        operation.operand_types = operands or ()
        operation.result_types = results
