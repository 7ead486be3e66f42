"""A graph as text, at about a line for each operator.

Nothing in it depends on the file's name, format or order of declarations, and only a fault or
`numbered` shows an operator's number, so that two listings differ only where the graphs do.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ir.lookup import block_title
from tosa_schema.render import constants, words
from tosa_schema.render.outline import BlockView, Outline, Place
from tosa_schema.text import quoted

_DEEPEST_INDENT = 64  # beyond it the listing would grow with the square of the nesting


class _Call(NamedTuple):
    heading: str
    block: Block


def listing(outline: Outline, *, numbered: bool = False) -> Iterator[str]:
    yield outline.heading()
    lister = _Lister(outline, numbered)
    yield from lister.faults(None, "  ")
    for block in outline.blocks():
        if block not in lister.listed:
            is_idle = outline.chosen is None and block is not outline.graph.entry
            heading = f"block {words.name(block_title(block))}{' (never called)' * is_idle}"
            yield from lister.nested(_Call(heading, block))


class _Lister:
    def __init__(self, outline: Outline, numbered: bool) -> None:
        self._outline, self._numbered = outline, numbered
        self._unreported = dict(outline.faults)
        self.listed: set[Block] = set()

    def nested(self, first: _Call) -> Iterator[str]:
        """A block and its branches. No recursion: a faulty graph may nest without end."""
        stack: list[Iterator[str | _Call]] = [iter([first])]
        while stack:
            item = next(stack[-1], None)
            depth = min(max(4 * len(stack) - 6, 0), _DEEPEST_INDENT)
            if item is None:
                stack.pop()
            elif isinstance(item, str):
                yield " " * depth + item
            else:
                heading = " " * (depth + 2 * (len(stack) > 1)) + item.heading
                if item.block in self.listed:
                    yield f"{heading} (listed above)"
                elif len(stack) > 1 and self._outline.chosen is not None:
                    yield f"{heading} ..."
                else:
                    yield heading
                    self.listed.add(item.block)
                    stack.append(self._block(item.block))

    def faults(self, place: Place, indent: str = "    ") -> Iterator[str]:
        for fault in self._unreported.pop(place, ()):
            at = fault.location
            where = [at.in_text] if at.in_text else []
            where += [] if at.operator is None else [f"operator {at.operator_index}"]
            where += [] if at.tensor is None else [f"tensor {quoted(at.tensor)}"]
            parts = f"{fault.severity} {fault.code}", ", ".join(where), fault.message
            yield f"{indent}^ {': '.join(filter(None, parts))}"

    def _block(self, block: Block) -> Iterator[str | _Call]:
        view = self._outline.view(block)
        yield from self.faults(block, "")
        for kind, value in (*(("input", value) for value in view.inputs), *view.declarations()):
            yield f"{kind} {_declaration(value)}{_state(value)}"
            yield from self.faults(value)
        shown, pending, in_gap = set(view.operators), dict(view.attached), False
        for node in view.all_operators:
            if node not in shown:
                yield from () if in_gap else ["..."]
            else:
                for value in node.inputs:
                    if value not in view.inline and value in pending:
                        yield self._operator(pending.pop(value), view)
                yield self._operator(node, view)
                yield from self.faults(node)
                for value in node.outputs:
                    yield from self.faults(value)
                for role in words.branches(node):
                    yield _Call(f"{role} {words.name(node.parameters[role])}", node.branches[role])
            in_gap = node not in shown
        for value in view.outputs:
            yield f"output {_declaration(value)}"

    def _operator(self, node: Node, view: BlockView) -> str:
        arguments = [
            words.operand(node, role, value, view.inline)
            for role, value in zip(words.operand_roles(node), node.inputs, strict=True)
        ]
        arguments += [f"{key}={text}" for key, text in words.attributes(node).items()]
        if node.op in CONSTANTS:
            arguments += [constants.contents(value) for value in node.outputs if value.constant]
        line = f"{node.op}({', '.join(arguments)})"
        if node.outputs:
            line = f"{', '.join(map(_declaration, node.outputs))} = {line}"
        if source := words.source(node):
            line += f"  # {source}"
        return f"[{node.index}] {line}" if self._numbered else line


def _declaration(value: Value) -> str:
    return f"{words.name(value.name)}: {words.type_of(value)}"


def _state(value: Value) -> str:
    """Of a variable, the name of its state and its initial value."""
    if value.variable is None:
        return ""
    alias = "" if value.variable == value.name else f" as {words.name(value.variable)}"
    return alias + (f" = {{{constants.contents(value)}}}" if value.data else "")
