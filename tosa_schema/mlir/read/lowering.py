"""From steps to the normalized graph of one version."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from tosa_schema.codec.arrays import block_scales, pack
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.graph import BRANCHES, CONSTANTS, constant_node
from tosa_schema.mlir.read.interface import storable
from tosa_schema.mlir.read.meanings import Setting, is_old, restated
from tosa_schema.mlir.read.parameters import SIGNED, UnheldError, placed
from tosa_schema.mlir.read.program import CAST, Routine, Statement, Tensor
from tosa_schema.mlir.syntax import Operation, Split
from tosa_schema.names import FreshNames
from tosa_schema.ops.facts import UnknownError
from tosa_schema.ops.registry import declaration, exists
from tosa_schema.ops.unknown_size import for_file
from tosa_schema.spec.dtypes import DTYPES, SCALE_TYPE
from tosa_schema.spec.versions import between, traits
from tosa_schema.validator.propagation import check_node


class Lowering:
    """The graph of a function in one version. Raises `TextError` if that cannot hold it."""

    def __init__(
        self, main: Routine, variables: Iterable[Tensor], split: Split, context: Setting
    ) -> None:
        self.split, self.context, self.version = split, context, context.version
        self.traits, self.is_old = traits(context.version), is_old(context.era)
        self.operations: dict[str, list[Operation]] = {}
        self.faults = 0
        """How many operators have an error of their own. Those of equal types count once."""
        self.blocks: list[Block] = []
        self.fresh = FreshNames(())
        self.names: dict[Tensor, str] = {}
        self.interface = {*main.inputs, *main.outputs}
        self._checked: set[object] = set()
        for tensor in (*main.inputs, *main.outputs, *(variables := list(variables))):
            self.name_of(tensor)
        entry = _BlockWriter(self, "main", None)
        for variable in variables:
            entry.value(variable)
        entry.write(main)
        regions = [self.blocks] if self.traits.branch_blocks else list(zip(self.blocks))
        self.graph = NormalizedGraph(self.version, regions, entry.block)

    def name_of(self, tensor: Tensor) -> str:
        if (name := self.names.get(tensor)) is None:
            name = self.names[tensor] = self.fresh(tensor.name)
        return name

    def type_of(self, tensor: Tensor) -> str:
        type = tensor.type if self.traits.unsigned_types else SIGNED.get(tensor.type, tensor.type)
        if type in DTYPES and not between(self.version, DTYPES[type].since):
            raise self.split.source.error(tensor.offset, f"TOSA {self.version} has no {type}")
        return type

    def examine(self, node: Node, step: Statement) -> None:
        """Count the node if it is at fault, and work out what the text leaves out of its shapes."""
        is_vague = not all(tensor.is_static for tensor in step.outputs)
        key = (node.op, *[(v.type, v.shape) for v in node.inputs + node.outputs])
        if key in self._checked and not is_vague:
            return
        call, faults = check_node(node, {}, dynamic=True)
        is_faulty = any(fault.code.severity == "error" for fault in faults)
        if key not in self._checked:
            self._checked.add(key)
            self.faults += is_faulty or any(v.type == "UNKNOWN" for v in node.outputs)
        if is_vague and not is_faulty:
            is_static = all(tensor.is_static for tensor in step.inputs)
            with suppress(UnknownError):
                shapes = call.output_shapes()
                for tensor, value, shape in zip(step.outputs, node.outputs, shapes, strict=False):
                    if (is_static or tensor.shape is None) and not tensor.is_variable:
                        tensor.refine(for_file(shape))
                        value.set_shape(tensor.shape or ())


class _BlockWriter:
    def __init__(self, owner: Lowering, name: str, caller: "_BlockWriter | None") -> None:
        self.owner, self.caller, self.version = owner, caller, owner.version
        region = "main" if owner.traits.branch_blocks else name
        self.block = Block(name, region if owner.traits.regions else None)
        self.values: dict[Tensor, Value] = {}
        self.nodes: list[Node] = []
        self.operations = owner.operations[name] = []
        owner.blocks.append(self.block)

    def write(self, scope: Routine) -> None:
        self.block.inputs = tuple(map(self._declare, scope.inputs))
        for step in scope.steps:
            try:
                self._step(step)
            except UnheldError as error:
                reason = f"TOSA {self.version} has no {step.op} with {error}"
                raise self.owner.split.source.error(step.operation.start, reason) from None
        self.block.outputs = tuple(map(self.value, scope.outputs))
        self.block.nodes = self.nodes

    def value(self, tensor: Tensor) -> Value:
        """Constants and variables are declared in each block that uses them, on first use."""
        if (value := self.values.get(tensor)) is None:
            value = self._declare(tensor)
            if tensor.is_variable:
                value.variable, value.names_variable = tensor.name, self.owner.traits.own_tables
            if tensor.array is not None and (tensor.constant or not self.caller):
                self._fill(value, tensor)
            if tensor.constant:
                self._append(constant_node(value), tensor.constant)
        return value

    def _fill(self, value: Value, tensor: Tensor) -> None:
        assert tensor.array is not None
        value.constant, array = not tensor.is_variable, tensor.array
        tensor.refine(array.shape)
        value.set_shape(array.shape)
        if value.block_shape:
            value.scale_data = pack(block_scales(array), SCALE_TYPE, self.version)
            array = array["value"]
        if value.type != "UNKNOWN":
            value.data = pack(array, tensor.type, self.version)

    def _declare(self, tensor: Tensor) -> Value:
        name = self.owner.name_of(tensor)
        value = Value(name, self.owner.type_of(tensor), tensor.shape, None, self.version)
        self.values[tensor] = self.block.values[name] = value
        value.block = self.block
        return value

    def _append(self, node: Node, operation: Operation) -> None:
        if self.owner.traits.locations and operation.end > operation.body_end:
            location = self.owner.split.location(operation.location)
            node.location = storable(location) if location not in (None, "loc(unknown)") else None
        self.nodes.append(node)
        self.operations.append(operation)

    def _step(self, step: Statement) -> None:
        if step.op in CONSTANTS:
            if not step.outputs[0].is_used:
                self.value(step.outputs[0])
        elif step.op == CAST:
            self._cast(step)
        elif step.op in BRANCHES:
            self._control_flow(step)
        elif step.branches:
            raise UnheldError("regions")
        else:
            for part in restated(step, self.owner.context):
                self._operator(part)

    def _cast(self, step: Statement) -> None:
        (source,), (result,) = step.inputs, step.outputs
        value = self.value(source)
        result.refine(source.shape)
        is_same = (source.type, source.shape) == (result.type, result.shape)
        if is_same and result not in self.owner.interface:
            self.values[result] = value
            result.array, result.constant = source.array, source.constant
        else:
            self._operator(step._replace(op="IDENTITY"))

    def _operator(self, step: Statement) -> None:
        if not exists(step.op, self.version):
            reason = f"TOSA {self.version} has no {step.op}"
            raise self.owner.split.source.error(step.operation.start, reason)
        operands, attributes = placed(step, self.version, is_old=self.owner.is_old)
        node = self._node(step, [*step.inputs, *operands], attributes)
        if not self.owner.traits.unsigned_types and _loses_sign(step):
            for value in node.outputs:
                value.type = "UNKNOWN"
        self.owner.examine(node, step)

    def _node(self, step: Statement, inputs: Sequence[Tensor], attributes: dict[str, Any]) -> Node:
        values = list(map(self.value, inputs))
        node = Node(step.op, self.version, values, list(map(self.value, step.outputs)), attributes)
        self._append(node, step.operation)
        return node

    def _control_flow(self, step: Statement) -> None:
        """What a branch takes from around it becomes an operand. A loop carries that along."""
        if len(step.branches) != len(BRANCHES[step.op]):
            raise UnheldError(f"{len(step.branches)} regions")
        is_loop, taken = step.op == "WHILE_LOOP", _captures(step)
        given = step.inputs if is_loop else step.inputs[1:]
        names = {}
        for role, scope in zip(BRANCHES[step.op], step.branches, strict=True):
            for inner, outer in zip(scope.inputs, given, strict=False):
                inner.refine(outer.shape if outer.is_static else None)
            names[role] = self.owner.fresh(role)
            inputs = [*scope.inputs, *taken]
            outputs = [*scope.outputs, *(taken if role == "body_graph" else ())]
            _BlockWriter(self.owner, names[role], self).write(Routine(inputs, outputs, scope.steps))
        sources = [given] if is_loop else [scope.outputs for scope in step.branches]
        for result, *these in zip(step.outputs, *sources, strict=False):
            if these[0].is_static and these[0].shape == these[-1].shape:
                result.refine(these[0].shape)
        carried = [tensor.like(tensor.shape) for tensor in taken if is_loop]
        self._node(step._replace(outputs=[*step.outputs, *carried]), [*step.inputs, *taken], names)


def _captures(step: Statement) -> list[Tensor]:
    """The tensors that the branches use and do not define, but for constants and variables."""
    used: list[Tensor] = []
    own: set[Tensor] = set()
    for inner in (step, *(inner for scope in step.branches for inner in scope.walk())):
        for scope in inner.branches:
            own.update(scope.inputs)
            used += scope.outputs
        if inner is not step:
            own.update(inner.outputs)
            used += (*inner.inputs, *(p for p in inner.parameters.values() if type(p) is Tensor))
    return [t for t in dict.fromkeys(used) if not (t in own or t.constant or t.is_variable)]


def _loses_sign(step: Statement) -> bool:
    """Whether a step would compute something else on signed tensors with the same bits."""
    tensors = step.outputs if step.op == "CAST" else (*step.inputs, *step.outputs)
    is_unsigned = any(tensor.type in SIGNED for tensor in tensors)
    return (
        is_unsigned and step.op not in ("RESCALE", "CUSTOM") and not declaration(step.op).moves_data
    )
