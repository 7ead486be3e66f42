"""Terms: the values of a graph as plain data flow, each with a key that says what it computes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from tosa_schema.compare.contents import digest
from tosa_schema.compare.meaning import form_of, meant_operator
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ops.declaration import Operator
from tosa_schema.ops.registry import declaration
from tosa_schema.report import Location
from tosa_schema.validator.locating import locate

Kind = Literal["constant", "free", "operator", "opaque"]
_NO_PARAMETERS: Mapping[str, Any] = {}


class Keys(dict[Hashable, int]):
    """A small number for each description. Two graphs that are compared share one."""

    def __missing__(self, description: Hashable) -> int:
        number = self[description] = len(self)
        return number


class Term:
    """A value. Terms with equal keys are equal, in one graph or in two.

    A "free" term can hold anything: a graph input, a variable at the start of a run, or what a loop
    carries. An "opaque" one is the work of control flow or of CUSTOM, and cannot be run alone.
    """

    __slots__ = (
        "block",
        "fixed",
        "form",
        "head",
        "height",
        "index",
        "inner",
        "inputs",
        "key",
        "kind",
        "node",
        "operands",
        "parameters",
        "stands_for",
        "value",
    )

    def __init__(self, kind: Kind, block: Block, node: Node | None, value: Value) -> None:
        self.kind = kind
        self.block = block
        self.node = node
        self.value = value
        self.form = form_of(value)
        self.index = 0
        """Which result of the node this is."""
        self.inputs: tuple[Term, ...] = ()
        self.operands: tuple[Term, ...] = ()
        """The inputs, less the constants that are among the `parameters`."""
        self.parameters: Mapping[str, Any] = _NO_PARAMETERS
        self.inner: tuple[Term, ...] = ()
        """If this ends a form of another operator, the terms between it and the operands."""
        self.stands_for = ""
        """The operator whose form this term ends."""
        self.head = -1
        """The number of the operator with its parameters."""
        self.key = -1
        """Of a constant, it is worked out only when the constant is used as data."""
        self.fixed = kind == "constant"
        """Whether constants alone decide the value."""
        self.height = 0
        """The most operators between a free term and this one."""

    @property
    def op(self) -> str:
        if self.kind == "constant":
            return "CONST"
        return self.stands_for or (meant_operator(self.node) if self.node else "")

    @property
    def declaration(self) -> Operator:
        """The declaration of `op`. It claims nothing for a term that no operator works out."""
        return declaration(self.op)

    @property
    def is_assertion(self) -> bool:
        """Whether this stands for an operator without outputs, which can only fail."""
        return self.kind == "operator" and self.node is not None and not self.node.outputs

    def location(self) -> Location:
        return locate(self.block, self.node, self.value if self.value.name else None)

    def operand_name(self, position: int) -> str:
        if self.kind != "operator" or self.node is None:
            return "value"
        names = [name for name in self.node.signature.inputs if name not in self.node.parameters]
        return names[position] if position < len(names) else f"input {position}"

    def keyed(self, keys: Keys) -> Term:
        """Itself, with its key."""
        if self.key < 0:
            self.head = keys["constant"]
            self.key = keys[self.form, digest(self.value)]
        return self

    def define(self, keys: Keys, head: int, operands: Iterable[Term]) -> Term:
        self.head, self.operands = head, tuple(operands)
        self.fixed = self.kind == "operator"
        description = [head, self.form]
        for operand in self.operands:
            description.append(operand.key if operand.key >= 0 else operand.keyed(keys).key)
            if not operand.fixed:
                self.fixed = False
                if operand.height >= self.height:
                    self.height = operand.height + 1
        self.key = keys[tuple(description)]
        return self


class BlockWork:
    """All that one run of a block works out, whether or not an output depends on it."""

    __slots__ = ("branches", "terms", "unset_reads")

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.unset_reads: list[Term] = []
        """What was read from variables that have no initial value."""
        self.branches: list[tuple[Term, str, BlockWork]] = []
        """The condition or loop that decides whether a branch runs, its role, and its scope."""


class Flow(NamedTuple):
    """A whole graph as terms."""

    outputs: list[Term]
    state: dict[str, Term]
    """The variables at the end of a run."""
    scopes: list[BlockWork]
    """The work of each block, the entry block's first."""

    def terms(self) -> Iterator[Term]:
        return (term for scope in self.scopes for term in scope.terms)


def ancestors(roots: Iterable[Term]) -> set[Term]:
    """The terms, and all that they are made from."""
    found = set(roots)
    pending = list(found)
    while pending:
        for operand in pending.pop().operands:
            if operand not in found:
                found.add(operand)
                pending.append(operand)
    return found
