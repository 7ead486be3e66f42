"""An operator's parameters, wherever its version keeps them."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, MutableMapping
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from tosa_schema.errors import UsageError
from tosa_schema.ir.attributes import element_type, parameter_fields, unstorable
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted

if TYPE_CHECKING:
    from tosa_schema.ir.node import Node


class ParameterView(MutableMapping[str, Any]):
    """A node's attributes and constant operands, by their 1.0 names. It stores nothing itself.

    Assigning to an operand gives the node a new constant, as others may share the old one.
    """

    def __init__(self, node: Node) -> None:
        self._node = node

    def copy(self) -> dict[str, Any]:
        """The present values. A parameter whose operand is no constant is left out."""
        node = self._node
        found = node.attributes.copy()
        for name in node.signature.parameters:
            if (value := self._from_operand(name)) is not None:
                found[name] = value
        return found

    def _from_operand(self, name: str) -> object:
        operand = self._node.operands.get(name)
        if operand is None or name not in self._node.signature.scalars:
            return operand and operand.items()
        items = operand.items() if operand.constant and prod(operand.shape) == 1 else None
        return items[0] if items else None

    def __getitem__(self, name: str) -> Any:
        is_operand = name in self._node.signature.parameters
        value = self._from_operand(name) if is_operand else None
        return self._node.attributes[name] if value is None else value

    def __setitem__(self, name: str, given: object) -> None:
        node = self._node
        if name in node.signature.parameters:
            self._set_operand(name, given)
            return
        value = given.tolist() if isinstance(given, np.ndarray | np.generic) else given
        value = tuple(value) if isinstance(value, list) else value
        type = element_type(node.inputs, node.outputs)
        if name in node.branches and value != node.attributes.get(name):
            raise UsageError(f"the {name} of {node.op} is changed with `set_branch`")
        needs_field = name == "acc_type" or node.table != node.signature.table
        if needs_field and name not in parameter_fields(node.table, node.version):
            raise UsageError(f"this {node.op} has no attribute table that holds its {name}")
        if unstorable(node.op, {name: value}, type, node.version):
            shown = quoted(str(value))
            raise UsageError(f"{node.version} cannot hold {node.op} with the {name} {shown}")
        node.attributes[name] = value
        node.undecodable = tuple(other for other in node.undecodable if other != name)

    def _set_operand(self, name: str, given: object) -> None:
        node = self._node
        if node.block is None or name not in node.operands:
            raise UsageError(f"{node.op} needs a block and an operand to hold its {name}")
        type = node.operands[name].type
        array = _elements(given, type)
        if array is None or (name in node.signature.scalars and array.size != 1):
            shown = quoted(str(given))
            raise UsageError(f"the {name} of {node.op} is {type}, which cannot hold {shown}")
        constant = node.block.add_constant(name, type, array)
        node.replace_input(node.signature.inputs.index(name), constant)

    def __delitem__(self, name: str) -> None:
        raise UsageError(f"the {name} of {self._node.op} can be changed, but not removed")

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def items(self) -> ItemsView[str, Any]:
        return self.copy().items()

    def __repr__(self) -> str:
        return repr(self.copy())


def _elements(given: Any, type: str) -> Array | None:
    """Numbers as a vector of a type, or None if that would change more than a float's rounding."""
    try:
        numbers = np.ravel(given)
        with np.errstate(all="ignore"):
            array = numbers.astype(dtype_of(type))
        if type in ALL_FLOATS:
            return array if np.array_equal(np.isfinite(array), np.isfinite(numbers)) else None
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    is_beyond_int48 = DTYPES[type].bits == 48 and ((array >> 47) != (array >> 63)).any()
    return array if array.tolist() == numbers.tolist() and not is_beyond_int48 else None
