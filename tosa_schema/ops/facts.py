"""What is known of a node, by name. A misspelt name is an error, never an unknown fact."""

from typing import TYPE_CHECKING, Any, TypeVar, overload

from tosa_schema.ir import Node
from tosa_schema.ops.tables import parameter_names
from tosa_schema.spec.signatures import (
    Element,
    Flag,
    Integer,
    Parameter,
    Slot,
    Untyped,
    Vector,
    Word,
)

_Fact = TypeVar("_Fact")


class UnknownError(Exception):
    """A rule needs something that is missing, faulty or known only at run time, and is skipped."""


def _lack(name: str, node: Node, is_own: bool) -> Exception:
    if is_own:
        return UnknownError(name)
    return KeyError(f"{node.op} has no {name!r} in {node.version}")


class OperandFacts(dict[Slot, _Fact]):
    """One fact for each input and output. Use `get` for one that the operator may not have."""

    __slots__ = ("node",)
    node: Node

    def __missing__(self, name: Slot) -> _Fact:
        raise _lack(name, self.node, name in self.node.signature.names())


class Parameters(dict[Parameter, Any]):
    """The parameters' values. Use `get` for one that the operator may not have."""

    __slots__ = ("node",)
    node: Node

    def __missing__(self, name: Parameter) -> Any:
        raise _lack(name, self.node, name in parameter_names(self.node.op, self.node.version))

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, name: Vector) -> tuple[int, ...]: ...
        @overload
        def __getitem__(self, name: Integer) -> int: ...
        @overload
        def __getitem__(self, name: Element) -> float: ...
        @overload
        def __getitem__(self, name: Flag) -> bool: ...
        @overload
        def __getitem__(self, name: Word) -> str: ...
        @overload
        def __getitem__(self, name: Untyped) -> Any: ...
        def __getitem__(self, name: Parameter) -> Any: ...
