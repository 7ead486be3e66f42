"""Passes over an operation whose custom form is unknown.

MLIR has no separator between operations, so one ends where the next is seen to start.
"""

import re

from tosa_schema.mlir.syntax.operations import RESULTS, USE, OperationParser
from tosa_schema.mlir.syntax.scanner import CLOSERS, SPACE, STRING, WORD
from tosa_schema.mlir.syntax.tree import Argument, Attribute, Operation, Region

_KNOWN = r"(?:return|call|constant|func|module)(?![\w$.])"
_DOTTED = r"[A-Za-z_]\w*+\.[A-Za-z_]"
# `affine.for %i = max ...` and the like bind a value, and start no operation.
_DEFINITION = rf'{RESULTS}{SPACE}={SPACE}(?:"|(?!(?:max|min|affine_map)\b)[A-Za-z_])'
_STARTS_ON_NEW_LINE = re.compile(rf"{_DEFINITION}|{_DOTTED}|{_KNOWN}|{STRING}\s*+\(|\^")
_STARTS_ANYWHERE = re.compile(
    rf"{RESULTS}{SPACE}={SPACE}(?:{_DOTTED}|{_KNOWN}|{STRING}\s*+\()"
    rf'|(?:tosa|func)\.[a-z]|return(?![\w$.])|"(?:tosa|func)\.\w++"\((?![^():]*+:)'
    rf"|[#!]{WORD}{SPACE}=|\{{-#|\}}|\Z"
)
_OPERATOR = re.compile(r"tosa\.\w++\s++%")
_TOKEN = re.compile(rf"[#!@^]?{WORD}|[0-9][\w.]*+|->|.", re.DOTALL)
_CONTINUES = (",", "=", ":", "->")
"""No operation ends with one of these."""


def skip(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take an unknown custom form, and note the values that it mentions and its regions.

    A name before `=` is an argument of its regions. Other names that it binds, as in
    `(%i, %j) in (4, 4)`, cannot be told from operands, and stand among them.
    """
    skipper = _Skipper(parser)
    while not skipper.ended():
        skipper.step()
    operation.form = "skipped"
    operation.operands = list(skipper.operands)
    operation.regions = skipper.regions


class _Skipper:
    def __init__(self, parser: OperationParser) -> None:
        self.parser = parser
        self.operands: dict[str, None] = {}
        self.bound: list[Argument] = []
        self.regions: list[Region] = []
        self.openers: list[int] = []
        self.token = ""

    def ended(self) -> bool:
        parser = self.parser
        if self.openers or (self.token in _CONTINUES and not parser.at("}")):
            return False
        # A location is that of the operation only if nothing follows; else an argument has it.
        last = parser.last
        parser.location()
        ended = self._at_next_operation()
        if ended:
            parser.advance(last)
        return ended

    def _at_next_operation(self) -> bool:
        parser = self.parser
        if parser.peek(_STARTS_ANYWHERE):
            return True
        new_line = parser.text.find("\n", parser.last, parser.pos) >= 0
        return new_line and bool(parser.peek(_STARTS_ON_NEW_LINE))

    def step(self) -> None:
        parser, self.token = self.parser, ""
        if parser.at("%"):
            self._value()
        elif parser.at('"'):
            parser.advance(parser.string_end(parser.pos))
        elif parser.at_region():
            parser.foreign += 1
            self.regions.append(parser.region(self.bound))
            parser.foreign -= 1
            self.bound = []
        elif parser.peek(_OPERATOR):
            parser.fail("the operation before this one is not complete", parser.pos)
        elif parser.at("dense<"):
            parser.advance(parser.literal_end(parser.pos + len("dense")))
        else:
            self._punctuation()

    def _value(self) -> None:
        match = self.parser.take(USE, "the name of a value")
        last = self.parser.last
        location = self.parser.location()
        if self.parser.at("="):
            self.bound.append(Argument(match[0], None, match.start(), location=location))
        else:
            self.parser.advance(last)
            self.operands[match[0].removesuffix("#0")] = None

    def _punctuation(self) -> None:
        parser, start = self.parser, self.parser.pos
        closer = CLOSERS[parser.text[self.openers[-1]]] if self.openers else None
        if parser.at((")", "]", "}")) or start == len(parser.text):
            if not closer or not parser.at(closer):
                parser.expected(f"'{closer}'" if closer else "an operation")
            self.openers.pop()
        elif parser.at(("(", "[", "{")):
            self.openers.append(start)
        self.token = parser.take(_TOKEN, "an operation")[0]
