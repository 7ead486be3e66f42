"""What the functions of one split share: symbols, decoded operators, and the era of the text."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

from tosa_schema.mlir.read.loose import inside, is_tosa, loose_functions
from tosa_schema.mlir.spellings import Spelled, decode
from tosa_schema.mlir.syntax import (
    Document,
    Elements,
    Function,
    Operation,
    Split,
    Symbol,
    TextError,
)
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.releases import releases_with, span


def has_no_graph(operation: Operation) -> bool:
    """Whether it is an `apply_scale` of scalars or vectors, as lowerings leave them."""
    is_scaling = operation.name == "tosa.apply_scale"
    return is_scaling and any(type.name != "tensor" for type in operation.result_types)


def is_constant(operation: Operation) -> bool:
    """Whether it is `arith.constant` of a tensor."""
    value = operation.attributes.get("value") if operation.kind == "arith.constant" else None
    return isinstance(value, Elements) and value.type.name == "tensor"


def symbol_of(operation: Operation, *keys: str) -> str | None:
    """The first of these attributes that is a symbol or a string."""
    for value in map(operation.attributes.get, keys):
        if isinstance(value, Symbol | str):
            return value if isinstance(value, str) else value.name
    return None


class Inventory(NamedTuple):
    """What an operation holds, the functions that it calls included."""

    has_tosa: bool
    foreign: frozenset[str]
    """The operators that no graph has."""
    size: int
    """The number of operations, with each call inlined."""


Fit: TypeAlias = tuple[frozenset[int], frozenset[int]]
"""The releases that read an operation as it stands, and those nearest to it."""


class Module:
    """One split. All is worked out on first use, and once."""

    def __init__(self, document: Document, split: Split) -> None:
        self.document, self.split = document, split
        self._spelled: dict[Operation, Spelled] = {}
        self._spellings: dict[Function, set[Fit]] = {}
        self._variables: dict[tuple[Operation, ...], list[Operation]] = {}
        self.all_functions = [*split.functions, *loose_functions(split)]
        self._functions = {(f.parents[-1:], f.name): f for f in reversed(split.functions)}

    def spelled(self, operation: Operation) -> Spelled:
        """What a TOSA operation says. Raises `TextError`."""
        if (found := self._spelled.get(operation)) is None:
            found = self._spelled[operation] = decode(operation, self.document)
        return found

    def callee(self, call: Operation, caller: Function) -> Function | None:
        """The function that a call names, if it has a body of one block."""
        found = self._functions.get((caller.parents[-1:], symbol_of(call, "callee") or ""))
        return found if found and found.body and len(found.body.blocks) == 1 else None

    def variables(self, function: Function) -> list[Operation]:
        """The `tosa.variable`s beside a function."""
        if (parent := function.parents[-1:]) not in self._variables:
            beside = inside(parent[0]) if parent else self.split.operations
            self._variables[parent] = [op for op in beside if op.name == "tosa.variable"]
        return self._variables[parent]

    @cached_property
    def functions(self) -> Mapping[Function, Inventory]:
        """The contents of each function. A call that closes a cycle adds nothing to them."""
        calls = {
            function: [op for op in function.operation.walk() if op.kind == "func.call"]
            for function in self.all_functions
        }
        ordered, _ = dependencies_first(
            self.all_functions,
            lambda f: [callee for call in calls[f] if (callee := self.callee(call, f))],
        )
        found: dict[Function, Inventory] = {}
        for function in ordered:
            found[function] = self._contents(function.operation, function, found)
        return found

    def contents_of(self, function: Function) -> Inventory:
        """The contents of a function, which may be one that an edit has put together."""
        return self.functions.get(function) or self.contents(function.operation, function)

    def contents(self, operation: Operation, function: Function) -> Inventory:
        """The contents of an operation of `function`."""
        return self._contents(operation, function, self.functions)

    def _contents(
        self, operation: Operation, function: Function, known: Mapping[Function, Inventory]
    ) -> Inventory:
        has_tosa, foreign, size = False, set[str](), 0
        for inner in operation.walk():
            size += 1
            if is_tosa(inner):
                has_tosa = True
                if has_no_graph(inner):
                    foreign.add(inner.name)
            elif inner.kind == "func.call" and (callee := self.callee(inner, function)):
                called = known.get(callee, Inventory(False, frozenset(), 0))
                has_tosa, size = has_tosa or called.has_tosa, size + called.size
                foreign |= called.foreign
            elif inner is not function.operation and not _is_plain(inner):
                foreign.add(inner.kind)
        return Inventory(has_tosa, frozenset(foreign), size)

    def spellings(self, function: Function) -> set[Fit]:
        """How the operations of a function, and the variables beside it, are spelled."""
        if (found := self._spellings.get(function)) is None:
            found = self._spellings[function] = {_fit(function.operation)}
            operations = (*self.variables(function), *function.operation.walk())
            for operation in filter(is_tosa, operations):
                try:
                    spelled = self.spelled(operation)
                except TextError:
                    continue  # reading the function raises it
                found.add((spelled.releases, spelled.era))
        return found

    @cached_property
    def era(self) -> frozenset[int]:
        """The releases that the whole split may be meant for. None if it mixes them."""
        functions = self.all_functions
        return span().intersection(*{era for f in functions for _, era in self.spellings(f)})


def _fit(function: Operation) -> Fit:
    fits = releases_with("func_dialect", function.name == "func.func") if function.name else span()
    fits &= releases_with("properties") if function.form == "properties" else fits
    return fits, fits or span()


def _is_plain(operation: Operation) -> bool:
    return operation.kind in ("func.return", "tensor.cast") or is_constant(operation)
