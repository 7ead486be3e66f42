"""One use of an operator, as its rules and its kernel see it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from tosa_schema.ir import Node, Value
from tosa_schema.ops.facts import OperandFacts, Parameters, UnknownError
from tosa_schema.spec.dtypes import BLOCK
from tosa_schema.spec.signatures import Operand, Parameter, Slot
from tosa_schema.spec.tensors import Array, Shape

if TYPE_CHECKING:
    from tosa_schema.ops.declaration import Operator

Known: TypeAlias = Mapping[Value, Array]
"""The elements of values that are no constants, as one check or one run knows them."""

NOTHING_KNOWN: Known = MappingProxyType({})


def parameters_of(node: Node, known: Known = NOTHING_KNOWN) -> dict[str, Any]:
    """The node's parameters, and those that the `known` values of its operands give."""
    parameters = (node.parameters if node.signature.parameters else node.attributes).copy()
    for name in node.signature.parameters if known else ():
        if name not in parameters and (value := node.operands.get(name)) and value in known:
            items = tuple(known[value].ravel().tolist())
            if name not in node.signature.scalars:
                parameters[name] = items
            elif len(items) == 1:
                parameters[name] = items[0]
    return parameters


class Call:
    """What is known of one node, by the names of its operands, outputs and parameters."""

    def __init__(self, operator: Operator, node: Node, known: Known = NOTHING_KNOWN) -> None:
        self.operator = operator
        self.node = node
        self.known = known
        self.parameters = parameters_of(node, known)
        """The parameters as they are given."""
        self.params = Parameters(cast("dict[Parameter, Any]", self.parameters))
        """The parameters that rules may rely on: a check strikes those that are at fault."""
        self.types: OperandFacts[str] = OperandFacts()
        self.shapes: OperandFacts[Shape] = OperandFacts()
        self.params.node = self.types.node = self.shapes.node = node
        self.arrays: Mapping[str, Array] = {}
        """The operands' values, during a run."""
        self.is_static = False
        """Whether the graph's inputs are known to have every size, as its branches then must."""
        self.read_data = False
        """Whether a rule has asked for the elements of a constant."""
        self.working = ""
        """The arithmetic behind an output's size, if a rule has spelled it out."""
        for name, value in zip(node.signature.inputs, node.inputs, strict=False):
            self._learn(name, value)
        for name, value in zip(node.signature.outputs, node.outputs, strict=False):
            self._learn(name, value)
        if node.inputs and not node.operands:
            self._learn("input", node.inputs[0])  # the first of a list stands for it

    def _learn(self, name: Slot, value: Value) -> None:
        if value.type != "UNKNOWN":
            self.types[name] = value.type
        if value.has_shape:
            self.shapes[name] = value.shape

    def restated(
        self,
        inputs: Sequence[Value] | None = None,
        outputs: Sequence[Value] | None = None,
        parameters: Mapping[str, Any] = MappingProxyType({}),
    ) -> Call:
        """The call on other values or parameters, with nothing struck. Its node is in no block."""
        call = Call(self.operator, self.node.copy(inputs, outputs), self.known)
        call.parameters = {**self.parameters, **parameters}
        call.params.update(cast("dict[Parameter, Any]", call.parameters))
        return call

    @property
    def unbound(self) -> list[str]:
        """The parameters whose operands are neither constant nor known."""
        return [name for name in self.node.signature.parameters if name not in self.parameters]

    @property
    def data_inputs(self) -> tuple[Value, ...]:
        """The inputs that carry no parameter."""
        return self.node.inputs[: len(self.node.inputs) - len(self.node.signature.parameters)]

    def input_shapes(self) -> list[Shape]:
        """The shapes of all inputs that hold data."""
        inputs = self.data_inputs
        if not inputs or not all(value.has_shape for value in inputs):
            raise UnknownError("inputs")
        return [value.shape for value in inputs]

    def output_shapes(self) -> list[Shape]:
        """The shape of each output, as the inputs and parameters of a sound call give it."""
        if self.operator.infer is None:
            raise UnknownError("output")
        shape = self.operator.infer(self)
        return [
            (*shape[:-1], *(size // BLOCK for size in shape[-1:]))
            if name == "output_scale"
            else shape
            for name in self.node.signature.outputs
        ]

    def length(self, name: Parameter) -> int:
        """The number of entries of a vector parameter, even if their values are unknown."""
        if name in self.node.operands:
            return prod(self.shapes[name])
        return len(cast("Shape", self.params[name]))

    def array(self, name: Operand) -> Array:
        """The value of a data operand: during a run any, before it that of a constant."""
        if name in self.arrays:
            return self.arrays[name]
        value = self.node.operands[name]
        self.read_data |= value.constant
        if not value.constant or (array := value.array()) is None:
            raise UnknownError(name)
        return array
