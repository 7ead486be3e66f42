"""From a call of a method to checked nodes. The builder and the editor share this."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers
from tosa_schema.builder.checking import Request, declaration_faults, refuse
from tosa_schema.builder.scope import Scope, blank, unnamed
from tosa_schema.errors import InputError, UsageError
from tosa_schema.executor.inputs import as_array
from tosa_schema.ir import Node, Value
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST
from tosa_schema.text import listed

UNCOPYABLE = (
    "INT4", "INT48", "UINT8", "UINT16", "FP6E2M3", "FP6E3M2", "FP4E2M1", "MXINT8", "FP8UE8M0",
)  # fmt: skip
"""The types that IDENTITY lacks in some version."""


class Recorder(ABC):
    """Nothing is recorded before a call has passed its checks."""

    def __init__(self) -> None:
        self._open = [Scope()]
        """The main scope, and the branches that are being described."""

    def const(self, values: ArrayLike, type: str | None = None, *, name: str = "") -> Value:
        """A constant with a copy of `values`. It is written only where it is used.

        Without `type` the dtype decides; Python's numbers and 64-bit arrays give INT32 or FP32.
        Floats are rounded, and for a block-scaled type given scales as CAST would. A number that
        the type cannot hold raises `InputError`.
        """
        array = as_array("the constant", values)
        chosen = arguments.likely_type(array) if type is None else arguments.tensor_type(type)
        tensor = self._constant("the constant", array, chosen)
        if name != "":
            self._require_main("const with a name")
            self._give_name(tensor, name)
        return self._value(tensor)

    def _require_main(self, method: str) -> None:
        if len(self._open) > 1:
            raise UsageError(f"{method} belongs to the whole graph; call it outside of branches")

    @abstractmethod
    def _give_name(self, tensor: Value, name: str) -> None: ...

    @abstractmethod
    def _value(self, tensor: Value) -> Value:
        """What the caller gets for a recorded value."""

    @abstractmethod
    def _owned(self, value: Value) -> Value:
        """The recorded value for one that the caller passes."""

    def _declared(self, what: str, type: str, shape: Integers) -> Value:
        sizes = arguments.integers("the shape", shape)
        return self._checked(unnamed(arguments.tensor_type(type), sizes), what)

    def _new_variable(self, type: str, shape: Integers, initial: ArrayLike | None) -> Value:
        tensor = self._declared("the variable", type, shape)
        if initial is not None:
            array = as_array("the initial value", initial)
            if array.ndim and array.shape != tensor.shape:
                sizes = f"{listed(array.shape)}, expected {listed(tensor.shape)}"
                raise InputError(f"the initial value has shape {sizes}")
            filled = np.broadcast_to(array, tensor.shape)
            first = arguments.constant("the initial value", filled, tensor.type)
            tensor.data, tensor.scale_data = first.data, first.scale_data
        return tensor

    def _constant(self, what: str, array: Array, type: str) -> Value:
        return self._checked(arguments.constant(what, array, type), what)

    def _checked(self, tensor: Value, what: str) -> Value:
        if faults := declaration_faults(tensor, what):
            refuse(faults, "CONST" if tensor.constant else "declaration", self._next_index())
        return tensor

    def _next_index(self) -> int:
        return len(self._open[-1].recorded)

    def _tensor(self, value: Value, reads: list[Node]) -> Value:
        """A variable is read here and now, so that later writes do not reach its user."""
        tensor = self._owned(value)
        if tensor.variable is None and value.variable is None:
            return tensor
        reads.append(self._copy(tensor))
        return reads[-1].outputs[0]

    def _copy(self, tensor: Value) -> Node:
        source = tensor.producer
        if tensor.type in UNCOPYABLE and source and _is_repeatable(source):
            return source.copy(outputs=[blank(tensor)])
        return Request("IDENTITY", [tensor], {}, [unnamed()]).node(self._next_index())

    def _record(self, *nodes: Node) -> None:
        self._open[-1].add(*nodes)

    def _apply_all(
        self,
        op: str,
        operands: Sequence[object],
        parameters: Mapping[str, object],
        outputs: Sequence[Value],
    ) -> tuple[Value, ...]:
        reads: list[Node] = []
        taken = {name: arguments.parameter(op, name, given) for name, given in parameters.items()}
        taken |= {name: self._tensor(v, reads) for name, v in taken.items() if isinstance(v, Value)}
        tensors = [self._tensor(v, reads) if isinstance(v, Value) else unnamed() for v in operands]
        request = Request(op, tensors, taken, outputs)
        self._add_constants(request, operands)
        return self._submit(request, reads)

    def _submit(self, request: Request, reads: Sequence[Node] = ()) -> tuple[Value, ...]:
        """Check a call, record it after the nodes that lead to it, and hand out its results."""
        self._record(*reads, request.node(self._next_index()))
        return tuple(map(self._value, request.outputs))

    def _add_constants(self, request: Request, operands: Sequence[object]) -> None:
        """Make a constant of each operand that is given as numbers."""
        slots = request.signature(NEWEST).operands
        arrays = {
            index: as_array(f"operand {index} of {request.op}", given)
            for index, given in enumerate(operands)
            if not isinstance(given, Value)
        }
        for index, array in sorted(arrays.items(), key=lambda item: _follows(item[1])):
            slot = slots[index] if index < len(slots) else "input"
            type = _operand_type(request, slot, array)
            if "input2" in slots:  # the operator broadcasts, but adds no axes
                ranks = [len(t.shape) for t in request.operands] + [a.ndim for a in arrays.values()]
                array = array.reshape((1,) * (max(ranks) - array.ndim) + array.shape)
            request.operands[index] = self._constant(f"{slot} of {request.op}", array, type)

    def _apply(
        self, op: str, /, *operands: object, out_type: object = None, **parameters: object
    ) -> Value:
        output = unnamed() if out_type is None else unnamed(arguments.tensor_type(out_type))
        return self._apply_all(op, operands, parameters, [output])[0]

    def _type_and_shape(self, operand: object) -> tuple[str, tuple[int, ...]]:
        """For defaults that depend on an operand."""
        if isinstance(operand, Value):
            return operand.type, operand.shape
        array = as_array("an operand", operand)
        if array.dtype == object:
            raise InputError("an operand is neither a Value nor an array of numbers")
        return arguments.likely_type(array), array.shape


def _operand_type(request: Request, slot: str, array: Array) -> str:
    """The array's own type, or else the one that goes with the other operands."""
    is_selected = request.op == "SELECT" and slot != "input1"
    peers = request.operands[1:] if is_selected else request.operands
    known = [tensor.type for tensor in peers if tensor.type != "UNKNOWN"]
    if arguments.own_type(array) or not known:
        return arguments.likely_type(array)
    fitting = known[0] if request.op == "CONCAT" else request.types().get(slot)
    return fitting or arguments.likely_type(array)


def _follows(array: Array) -> tuple[bool, bool]:
    """Plain numbers take their type from arrays that have one, and integers from floats."""
    return not arguments.own_type(array), array.dtype.kind != "f"


def _is_repeatable(node: Node) -> bool:
    has_state = any(tensor.variable for tensor in node.inputs + node.outputs)
    return not (has_state or node.branches or node.op == "CUSTOM" or len(node.outputs) > 1)
