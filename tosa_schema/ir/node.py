"""An operator of the normalized graph: its operands, parameters and branches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from tosa_schema.ir.parameters import ParameterView
from tosa_schema.models.wire import Table
from tosa_schema.spec.signatures import OPTIONAL_SCALES, Signature, has_scales, signature

if TYPE_CHECKING:
    from tosa_schema.ir.graph import Block, Captures
    from tosa_schema.ir.value import Value


class Node:
    """One use of an operator. It needs no block, so a single node can be built and checked."""

    __slots__ = (
        "attributes",
        "block",
        "branch_captures",
        "branches",
        "index",
        "inputs",
        "location",
        "op",
        "operands",
        "outputs",
        "signature",
        "stored",
        "table",
        "undecodable",
        "version",
    )

    def __init__(
        self,
        op: str,
        version: str,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        attributes: Mapping[str, Any],
        index: int = 0,
    ) -> None:
        self.op = op
        self.version = version
        self.outputs = tuple(outputs)
        self.index = index
        """The position among the operators of its block in the file."""
        self.location: str | None = None
        """Where the operator came from in the source model, in the converter's own words."""
        self.signature: Signature = signature(op, version)
        if op in OPTIONAL_SCALES:
            scales = has_scales(attributes.get("block_size"), len(self.outputs))
            self.signature = signature(op, version, scales)
        self.attributes: dict[str, Any] = {**attributes}
        """The parameters that its attribute table holds, by their 1.0 names."""
        for name in self.signature.parameters:
            self.attributes.pop(name, None)  # the operand wins over a leftover attribute
        self.table = self.signature.table
        """The attribute table that the file gives the operator."""
        self.stored: tuple[Table, Mapping[str, object]] | None = None
        """That table and the parameters read from it. What no edit changes is written back."""
        self.undecodable: tuple[str, ...] = ()
        """Attributes whose bytes are not those of one value."""
        self.branches: dict[str, Block] = {}
        """The blocks that were found, by the parameter that names them."""
        self.branch_captures: dict[Block, Captures] = {}
        """By branch. The callers in one block share each list, so it need be visited only once."""
        self.block: Block | None = None
        self.inputs = tuple(inputs)
        """Changed with `replace_input` or `set_inputs`, which keep the uses true."""
        self.operands: dict[str, Value] = {}
        """The inputs by name. Those of a list, such as CONCAT's, are in `inputs` alone."""
        if inputs:
            self.operands.update(zip(self.signature.inputs, inputs, strict=False))

    def __repr__(self) -> str:
        return f"<Node {self.index} {self.op}>"

    @property
    def captures(self) -> Captures:
        """What all its branches capture."""
        return [pair for pairs in self.branch_captures.values() for pair in pairs]

    @property
    def parameters(self) -> ParameterView:
        """Attributes and constant operands, by their 1.0 names. Unknown ones are left out."""
        return ParameterView(self)

    def unbound(self) -> list[str]:
        """The parameters whose operands are not constants."""
        return [name for name in self.signature.parameters if name not in self.parameters]

    def reads(self) -> list[Value]:
        """The inputs, and what the branches capture."""
        return [*self.inputs, *(outer for _, outer in self.captures)]

    def copy(
        self, inputs: Sequence[Value] | None = None, outputs: Sequence[Value] | None = None
    ) -> Node:
        """The same operator outside any block, on the same values or on others."""
        node = copy(self)
        node.block, node.attributes = None, dict(self.attributes)
        node.branches, node.branch_captures = dict(self.branches), dict(self.branch_captures)
        node.set_inputs(self.inputs if inputs is None else inputs)
        node.outputs = self.outputs if outputs is None else tuple(outputs)
        return node

    def replace_input(self, index: int, value: Value) -> None:
        index = range(len(self.inputs))[index]
        if self.block:
            uses = self.block.links.uses
            self.block.declare(value)
            del uses[self.inputs[index]][self, index]
            uses[value][self, index] = None
        self.inputs = (*self.inputs[:index], value, *self.inputs[index + 1 :])
        self.operands = dict(zip(self.signature.inputs, self.inputs, strict=False))

    def set_inputs(self, inputs: Sequence[Value]) -> None:
        self._reconnect(tuple(inputs), self.outputs)
        self.operands = dict(zip(self.signature.inputs, inputs, strict=False))

    def set_outputs(self, outputs: Sequence[Value]) -> None:
        self._reconnect(self.inputs, tuple(outputs))

    def _reconnect(self, inputs: tuple[Value, ...], outputs: tuple[Value, ...]) -> None:
        if self.block is None:
            self.inputs, self.outputs = inputs, outputs
            return
        for value in (*inputs, *outputs):
            self.block.declare(value)
        kept = [value for value in outputs if value.producer is self]
        self.block._detach(self)
        self.inputs, self.outputs = inputs, outputs
        for value in kept:
            value.producer = self
        self.block._attach(self)

    def set_branch(self, role: str, name: str, branch: Block, captures: Captures) -> None:
        """Call another block, which the file finds under `name`."""
        old = self.branches.get(role)
        self.attributes[role], self.branches[role] = name, branch
        self.branch_captures[branch] = captures
        if old and old not in self.branches.values():
            self.branch_captures.pop(old, None)
            old.callers.pop(self, None)
        if self.block:
            self.block._attach(self)
