"""The part of the builder that is about no operator in particular."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers
from tosa_schema.builder.checking import Draft, declaration_faults, refuse
from tosa_schema.builder.program import NEW, Scope, Step, Tensor, Value
from tosa_schema.builder.writing import write
from tosa_schema.errors import InputError, UsageError
from tosa_schema.executor.inputs import as_array
from tosa_schema.models import Graph
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted
from tosa_schema.validator import validate

UNCOPYABLE = ("INT4", "INT48", "UINT8", "UINT16")
"""The types that IDENTITY lacks in some version."""


class Recorder:
    """Nothing is recorded before a call has passed its checks."""

    def __init__(self) -> None:
        self._main = Scope()
        self._open = [self._main]
        """The main scope, and the branches that are being described."""
        self._names: set[str] = set()

    def input(self, name: str, type: str, shape: Integers) -> Value:
        """Add an input of the graph."""
        self._require_main("input")
        tensor = self._declared("the input", type, shape)
        self._give_name(tensor, name)
        tensor.scope = self._main
        self._main.inputs.append(tensor)
        return self._value(tensor)

    def const(self, values: ArrayLike, type: str | None = None, *, name: str = "") -> Value:
        """A constant with a copy of `values`. It is written only where it is used.

        Without `type` the dtype decides; Python's numbers and 64-bit arrays give INT32 or FP32.
        Floats are rounded. A number that the type cannot hold raises `InputError`.
        """
        array = as_array("the constant", values)
        chosen = arguments.likely_type(array) if type is None else arguments.tensor_type(type)
        tensor = self._constant("the constant", array, chosen)
        if name != "":
            self._require_main("const with a name")
            self._give_name(tensor, name)
        return self._value(tensor)

    def output(self, name: str, value: Value) -> None:
        """Add an output of the graph. A value that has another name already is copied."""
        self._require_main("output")
        if not isinstance(value, Value):
            raise UsageError(f"the output is a {type(value).__name__}, expected a Value")
        reads: list[Step] = []
        tensor = self._tensor(value, reads)
        if not tensor.name or tensor.name != name or tensor in self._main.outputs:
            self._require_free(name)
            if tensor.constant:
                tensor = tensor.twin()
            elif tensor.name:
                reads.append(self._copy(tensor))
                tensor = reads[-1].outputs[0]
            self._give_name(tensor, name)
        self._record(reads)
        self._main.outputs.append(tensor)

    def build(self, version: str = "1.0") -> Graph:
        """The graph as a valid one of a version, or of a stamp such as "0.80.1".

        Raises `MigrationError`, which lists every obstacle, if the version cannot hold it. The
        builder stays as it is, so it can be extended and built again.
        """
        self._require_main("build")
        if not self._main.outputs and not any(
            tensor.variable for step in self._main.steps for tensor in step.outputs
        ):
            raise UsageError("the graph has no output; add one with output(name, value)")
        graph = write(self._main, self._names, version)
        validate(graph).raise_for_errors()
        return graph

    def _require_main(self, method: str) -> None:
        if len(self._open) > 1:
            raise UsageError(f"{method} belongs to the whole graph; call it outside of branches")

    def _require_free(self, name: str) -> None:
        if not arguments.text("the name", name):
            raise UsageError("the name is empty")
        if name in self._names:
            raise UsageError(f"the name {quoted(name)} is taken")

    def _give_name(self, tensor: Tensor, name: str) -> None:
        self._require_free(name)
        tensor.name = str(name)
        self._names.add(tensor.name)

    def _value(self, tensor: Tensor) -> Value:
        return Value(self._main, tensor)

    def _declared(self, what: str, type: str, shape: Integers) -> Tensor:
        sizes = arguments.integers("the shape", shape)
        return self._checked(Tensor(arguments.tensor_type(type), sizes), what)

    def _constant(self, what: str, array: Any, type: str) -> Tensor:
        return self._checked(arguments.constant(what, array, type), what)

    def _checked(self, tensor: Tensor, what: str) -> Tensor:
        if faults := declaration_faults(tensor, what):
            refuse(faults, "CONST" if tensor.constant else "declaration", self._next_index())
        return tensor

    def _next_index(self) -> int:
        return len(self._open[-1].steps)

    def _owned(self, value: Value) -> Tensor:
        if value._owner is not self._main:
            raise UsageError(f"{value!r} belongs to another Builder")
        if value._tensor.scope not in (None, *self._open):
            raise UsageError(f"{value!r} belongs to a branch that has ended; return it from there")
        return value._tensor

    def _tensor(self, value: Value, reads: list[Step]) -> Tensor:
        """A variable is read here and now, so that later writes do not reach its user."""
        tensor = self._owned(value)
        if tensor.variable is None:
            return tensor
        reads.append(self._copy(tensor))
        return reads[-1].outputs[0]

    def _copy(self, tensor: Tensor) -> Step:
        step = tensor.step
        if tensor.type in UNCOPYABLE and step and not tensor.variable and _is_repeatable(step):
            return step._replace(outputs=(tensor.blank(),))
        return Draft("IDENTITY", [tensor], {}, [Tensor()]).step(self._next_index())

    def _record(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self._open[-1].add(step)

    def _draft(
        self,
        op: str,
        operands: Sequence[Any],
        parameters: Mapping[str, Any],
        outputs: Sequence[Tensor],
        reads: list[Step],
    ) -> Draft:
        taken = {
            name: self._tensor(given, reads) if isinstance(given, Value) else given
            for name, given in parameters.items()
            for given in [arguments.attribute(name, given)]
        }
        draft = Draft(op, [], taken, outputs)
        draft.operands = [
            self._tensor(given, reads) if isinstance(given, Value) else Tensor()
            for given in operands
        ]
        slots = signature(op, NEW).operands
        arrays = {
            index: as_array(f"operand {index} of {op}", given)
            for index, given in enumerate(operands)
            if not isinstance(given, Value)
        }
        for index, array in sorted(arrays.items(), key=lambda item: _follows(item[1])):
            slot = slots[index] if index < len(slots) else "input"
            type = arguments.own_type(array) or self._fitting_type(draft, slot)
            if "input2" in slots:  # the operator broadcasts, but adds no axes
                ranks = [len(t.shape) for t in draft.operands] + [a.ndim for a in arrays.values()]
                array = array.reshape((1,) * (max(ranks) - array.ndim) + array.shape)
            what = f"{slot} of {op}"
            draft.operands[index] = self._constant(
                what, array, type or arguments.likely_type(array)
            )
        return draft

    def _fitting_type(self, draft: Draft, slot: str) -> str | None:
        known = [tensor.type for tensor in draft.operands if tensor.type != "UNKNOWN"]
        if draft.op == "SELECT" and slot != "input1":
            known = [tensor.type for tensor in draft.operands[1:] if tensor.type != "UNKNOWN"]
        if draft.op == "CONCAT" and known:
            return known[0]
        return draft.types().get(slot) if known else None

    def _apply_all(
        self,
        op: str,
        operands: Sequence[Any],
        parameters: Mapping[str, Any],
        outputs: Sequence[Tensor],
    ) -> tuple[Value, ...]:
        reads: list[Step] = []
        step = self._draft(op, operands, parameters, outputs, reads).step(self._next_index())
        self._record([*reads, step])
        return tuple(map(self._value, step.outputs))

    def _apply(
        self, op: str, /, *operands: Any, out_type: str | None = None, **parameters: Any
    ) -> Value:
        output = Tensor() if out_type is None else Tensor(arguments.tensor_type(out_type))
        return self._apply_all(op, operands, parameters, [output])[0]

    def _type_and_shape(self, operand: Any) -> tuple[str, tuple[int, ...]]:
        """For defaults that depend on an operand."""
        if isinstance(operand, Value):
            return operand.type, operand.shape
        array = as_array("an operand", operand)
        if array.dtype == object:
            raise InputError("an operand is neither a Value nor an array of numbers")
        return arguments.likely_type(array), array.shape


def _follows(array: Array) -> tuple[bool, bool]:
    """Plain numbers take their type from arrays that have one, and integers from floats."""
    return not arguments.own_type(array), array.dtype.kind != "f"


def _is_repeatable(step: Step) -> bool:
    reads_state = any(tensor.variable for tensor in step.form.inputs)
    return not (reads_state or step.branches or step.form.op == "CUSTOM")
