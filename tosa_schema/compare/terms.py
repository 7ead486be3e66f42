"""Terms: the values of a graph as plain data flow, each with a key that says what it computes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from tosa_schema.compare.contents import Digests
from tosa_schema.compare.meaning import Form, form_of, meant_operator
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ops.declaration import Operator
from tosa_schema.ops.registry import declaration
from tosa_schema.ordering import dependencies_first
from tosa_schema.report import Location
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.locating import locate

Kind = Literal["constant", "free", "operator", "opaque"]


class Keys(dict[Hashable, int]):
    """A small number for each description. Two graphs that are compared share one."""

    def __init__(self) -> None:
        self.digest = Digests()

    def __missing__(self, description: Hashable) -> int:
        number = self[description] = len(self)
        return number


@dataclass(slots=True, eq=False, repr=False)
class Term:
    """A value. Terms with equal keys are equal, in one graph or in two.

    A "free" term can hold anything: a graph input, a variable at the start of a run, or what a loop
    carries. An "opaque" one is the work of control flow or of CUSTOM, and cannot be run alone.
    """

    kind: Kind
    block: Block
    node: Node | None
    value: Value
    index: int = 0
    """Which result of the node this is."""
    inputs: tuple[Term, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    operands: tuple[Term, ...] = ()
    """The inputs, less the constants that are among the `parameters`."""
    head: int = -1
    """The number of the operator with its parameters."""
    key: int = -1
    """A constant gets its key only when it is used as data."""
    height: int = 0
    """The most operators between a free term and this one."""
    form: Form = field(init=False)
    fixed: bool = field(init=False)
    """Whether constants alone decide the value."""

    def __post_init__(self) -> None:
        self.form, self.fixed = form_of(self.value), self.kind == "constant"

    @property
    def op(self) -> str:
        if self.kind == "constant":
            return "CONST"
        return meant_operator(self.node) if self.node else ""

    @property
    def version(self) -> str:
        """The version that defines its operator."""
        return (self.node or self.value).version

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

    def numbers(self) -> Array | None:
        """The elements in FP64, if this is a constant and not block-scaled."""
        array = (
            self.value.array() if self.kind == "constant" and not self.value.block_shape else None
        )
        with np.errstate(invalid="ignore"):
            return None if array is None else array.astype(np.float64)

    def keyed(self, keys: Keys) -> Term:
        """This term, once it has its key."""
        if self.key < 0:
            self.head = keys["constant"]
            self.key = keys[self.form, keys.digest(self.value)]
        return self

    def define(self, keys: Keys, head: int, operands: Iterable[Term]) -> Term:
        self.head, self.operands = head, tuple(operands)
        self.height, description = 0, [head, self.form]
        for operand in self.operands:
            description.append(operand.keyed(keys).key)
            if not operand.fixed and operand.height >= self.height:
                self.height = operand.height + 1
        self.fixed = self.kind == "operator" and not self.height
        self.key = keys[tuple(description)]
        return self


class BlockWork:
    """All that one run of a block works out, whether or not an output depends on it."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.terms = list(terms)
        self.unset_reads: list[Term] = []
        """What was read from variables that have no initial value."""
        self.branches: list[tuple[Term, str, BlockWork]] = []
        """The condition or loop that decides whether a branch runs, its role, and its scope."""

    def absorb(self, branch: BlockWork) -> None:
        """Count the work of a branch that always runs as the block's own."""
        self.terms += branch.terms
        self.unset_reads += branch.unset_reads
        self.branches += branch.branches

    def drop_repeats(self) -> None:
        """Without this, branches that share their callees would double the lists at each level."""
        self.terms = list(dict.fromkeys(self.terms))
        self.unset_reads = list(dict.fromkeys(self.unset_reads))
        self.branches = list(dict.fromkeys(self.branches))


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
    return set(dependencies_first(roots, lambda term: term.operands)[0])
