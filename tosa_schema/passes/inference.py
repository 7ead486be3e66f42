"""The walk that finds the shape of every tensor, through branches too. It changes nothing."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np

from tosa_schema.errors import InputError
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.graph import BRANCHES, CONSTANTS
from tosa_schema.limits import Limits
from tosa_schema.ops.checks import Fault
from tosa_schema.ops.declaration import Call
from tosa_schema.ops.registry import operator
from tosa_schema.ops.rules import OUTPUT_SHAPE_MISMATCH
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.passes import operator_sizes
from tosa_schema.passes.built_in_sizes import built_in_size
from tosa_schema.passes.given_shapes import changes_size
from tosa_schema.passes.operator_sizes import MisfitError, twin
from tosa_schema.passes.variable_sizes import foresee
from tosa_schema.report import Diagnostic, InvalidGraphError, Needs, Report
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import first_of, listed, quoted
from tosa_schema.validator.locating import diagnose, locate
from tosa_schema.validator.structure import VARIABLE_MISMATCH
from tosa_schema.validator.unknown_sizes import (
    OPEN_PARAMETERS,
    SIZE_BUILT_IN,
    declaration,
    is_open,
    variables_of,
)
from tosa_schema.validator.validation import diagnostics

_SELECTIONS = ("CONCAT", "CONCAT_SHAPE", "IDENTITY", "SLICE_SHAPE")
"""The operators on shapes that pass their entries on as they are."""
_FAULTS_SHOWN = 5
_MOST_FORECASTS = 3  # per block: each walks all its operators, and the last serves the rest


@dataclass(eq=False)
class BlockSizes:
    """A block under one set of input shapes. Operators go by their place in its `nodes`."""

    twins: dict[str, Value] = field(default_factory=dict)
    parameters: dict[int, dict[str, Shape]] = field(default_factory=dict)
    """Those that change."""
    folded: dict[int, list[Array]] = field(default_factory=dict)
    """The results of the operators that need not run."""
    branches: dict[tuple[int, str], "BlockSizes"] = field(default_factory=dict)


def refuse(
    errors: Sequence[Diagnostic], heading: str = "the graph cannot have these shapes"
) -> NoReturn:
    lines = [f"{error.code}: {error.location}: {error.message}" for error in errors]
    found = tuple(replace(error, severity="error") for error in errors)
    message = f"{heading}:\n  " + first_of(lines, _FAULTS_SHOWN, "\n  ")
    raise InvalidGraphError(message, Report(found, Needs((), (), None)))


class Inference:
    """For a graph whose structure is sound, and the `shapes` of its inputs and some variables."""

    def __init__(
        self, graph: NormalizedGraph, shapes: Mapping[Value, Shape], limits: Limits
    ) -> None:
        self._limits = limits
        self._resizing = any(map(changes_size, shapes, shapes.values()))
        self._declared = variables_of(graph)
        self.variables = {
            name: shapes.get(value, value.shape)
            for name, value in self._declared.items()
            if value in shapes or (not is_open(value) and (value.data or not self._resizing))
        }
        self.built_in: dict[Diagnostic, None] = {}
        """Where a static graph may have its old sizes built in."""
        self._computed: dict[Value, Array] = {}
        """For the twin of a folded shape, which entries are the result of arithmetic."""
        self._done: dict[Hashable, BlockSizes] = {}
        self._visited = 0
        self._foreseen: dict[str, Shape] = {}
        self._forecasts: Counter[Block] = Counter()
        assert graph.entry
        self.entry = self._block(graph.entry, {v: twin(v, shapes[v]) for v in graph.inputs})
        for name in self._declared.keys() - self.variables.keys():
            self._settle(name, None)

    def _block(self, block: Block, given: dict[Value, Value]) -> BlockSizes:
        key = block, *((v, t.shape, t.items(), self._marks(t)) for v, t in given.items())
        if key in self._done:
            return self._done[key]
        self._visited += len(block.nodes) + len(block.values)
        self._limits.check("tables", self._visited, "the graph with a branch for each shape")
        sizes, twins = BlockSizes(), dict(given)
        for place, node in enumerate(block.nodes):
            if node.op in CONSTANTS or node.op == "VARIABLE":
                continue
            self._settle_read(node.inputs, block, place, twins)
            inputs = [self._twin(value, twins) for value in node.inputs]
            try:
                if node.op in BRANCHES:
                    results = self._control_flow(node, inputs, twins, sizes, place)
                else:
                    call = self._operator(node, inputs, sizes, place)
                    results = call.node.outputs
                    if self._resizing and (doubt := built_in_size(node, call)):
                        location = locate(block, node, node.outputs[0])
                        self.built_in[diagnose(SIZE_BUILT_IN, location, doubt)] = None
                for value, result in zip(node.outputs, results, strict=True):
                    self._store(value, result, twins)
            except MisfitError as misfit:
                refuse(diagnostics(list(misfit.faults), node, block))
        self._settle_read(block.outputs, block, len(block.nodes), twins)
        twins |= {value: self._twin(value, twins) for value in block.outputs}
        sizes.twins = {value.name: result for value, result in twins.items()}
        self._done[key] = sizes
        return sizes

    def _marks(self, value: Value) -> bytes | None:
        return self._computed[value].tobytes() if value in self._computed else None

    def _twin(self, value: Value, twins: dict[Value, Value]) -> Value:
        if value.variable is not None:
            return twin(value, self.variables[value.variable])
        return twins.get(value, value)

    def _store(self, value: Value, result: Value, twins: dict[Value, Value]) -> None:
        if (name := value.variable) is None:
            twins[value] = result
        elif (shape := self.variables.setdefault(name, result.shape)) != result.shape:
            why = ", the shape of its initial value" if self._declared[name].data else ""
            message = (
                f"writes {listed(result.shape)} to the variable {quoted(name)}, "
                f"which is {listed(shape)}{why}"
            )
            raise MisfitError(Fault(VARIABLE_MISMATCH, message))

    def _settle_read(
        self, values: Sequence[Value], block: Block, place: int, twins: dict[Value, Value]
    ) -> None:
        """Find the shapes of the variables among `values` that nothing has written yet."""
        for value in values:
            if value.variable is not None and value.variable not in self.variables:
                if self._forecasts[block] < _MOST_FORECASTS:
                    self._forecasts[block] += 1
                    self._foresee(block.nodes[place:], twins)
                if value.variable not in self.variables:
                    self._settle(value.variable, self._foreseen.get(value.variable))

    def _foresee(self, nodes: Sequence[Node], twins: dict[Value, Value]) -> None:
        written = foresee(nodes, twins, self.variables, resizing=self._resizing)
        self._foreseen |= written
        for name, shape in written.items():
            if UNKNOWN_IN_FILE not in shape:
                self.variables.setdefault(name, shape)

    def _settle(self, name: str, written: Shape | None) -> None:
        value = self._declared[name]
        shape = value.shape if value.has_shape else written
        if shape is not None and written is not None and len(written) == len(shape):
            pairs = zip(written, shape, strict=True)
            shape = tuple(old if new == UNKNOWN_IN_FILE else new for new, old in pairs)
        if shape is None or UNKNOWN_IN_FILE in shape:
            raise InputError(
                f"the shape of the variable {quoted(name)} {declaration(value)} does not follow "
                "from the inputs; give it by name, as that of an input"
            )
        self.variables[name] = shape

    def _operator(self, node: Node, inputs: list[Value], sizes: BlockSizes, place: int) -> Call:
        call = operator_sizes.call_with(node, inputs)
        carrier = call.node.operands.get(OPEN_PARAMETERS.get(node.op, ""))
        try:
            changed = operator_sizes.resolved(
                call, self._computed.get(carrier) if carrier else None
            )
            call = operator_sizes.with_parameters(call, changed)
            call = operator_sizes.sized(call, node, resizing=self._resizing)
        except MisfitError as misfit:
            first, *others = misfit.faults
            if not first.code.name.endswith("NonInteger"):
                first = first._replace(
                    message=first.message + operator_sizes.fixing_constants(node)
                )
            raise MisfitError(first, *others) from None
        if call.params.get("output_shape") != node.parameters.get("output_shape"):
            changed["output_shape"] = call.params["output_shape"]
        if changed:
            sizes.parameters[place] = changed
        if (array := operator_sizes.folded(call)) is not None:
            self._computed[call.node.outputs[0]] = self._arithmetic_entries(call, array)
            call.node.outputs[0].set_array(array)
            sizes.folded[place] = [array]
        elif node.op == "ASSERT_EQUAL_SHAPE" and all(value.constant for value in inputs):
            sizes.folded[place] = []  # its rules have compared them
        return call

    def _arithmetic_entries(self, call: Call, array: Array) -> Array:
        if call.node.op not in _SELECTIONS:
            return np.ones_like(array)
        assert call.operator.kernel
        operands = call.node.inputs[: len(call.node.inputs) - len(call.node.signature.parameters)]
        marks = [
            self._computed.get(v, np.zeros(v.shape, np.int64)) if v.type == "SHAPE" else v.array()
            for v in operands
        ]
        return np.asarray(call.operator.kernel(call, *marks))

    def _control_flow(
        self,
        node: Node,
        inputs: list[Value],
        twins: dict[Value, Value],
        sizes: BlockSizes,
        place: int,
    ) -> Sequence[Value]:
        if faults := operator_sizes.errors_of(Call(operator(node.op, node.version), node)):
            raise MisfitError(*faults)
        passed = inputs[len(node.operands) :]
        is_loop = node.op == "WHILE_LOOP"
        for role, branch in node.branches.items():
            given = {
                inner: self._entering(inner, outer, is_known=not is_loop)
                for inner, outer in zip(branch.inputs, passed, strict=True)
            }
            for inner, outer in node.branch_captures.get(branch, ()):
                if outer.variable is None:
                    given[inner] = self._entering(inner, self._twin(outer, twins), is_known=True)
            sizes.branches[place, role] = self._block(branch, given)
        first, second = (
            [sizes.branches[place, role].twins[v.name].shape for v in node.branches[role].outputs]
            for role in BRANCHES[node.op]
        )
        shapes = [value.shape for value in passed] if is_loop else first
        for value, shape, other in zip(node.outputs, shapes, second, strict=True):
            if shape != other:
                how = "enters the loop as {}, but its body gives {}"
                how = how if is_loop else "is {} in then_graph, but {} in else_graph"
                message = f"{quoted(value.name)} {how.format(listed(shape), listed(other))}"
                raise MisfitError(Fault(OUTPUT_SHAPE_MISMATCH, message))
            self._hold(value, shape)
        return list(map(twin, node.outputs, shapes))

    def _entering(self, inner: Value, outer: Value, *, is_known: bool) -> Value:
        """The twin inside a branch. A SHAPE that a loop carries may change as it runs."""
        self._hold(inner, outer.shape)
        result = twin(inner, outer.shape)
        if is_known and outer.type == "SHAPE" and outer.constant:
            result.set_array(outer.array())
            if outer in self._computed:
                self._computed[result] = self._computed[outer]
        return result

    def _hold(self, value: Value, shape: Shape) -> None:
        if not self._resizing and changes_size(value, shape):
            message = f"{quoted(value.name)} is declared {value.describe()}, not {listed(shape)}"
            raise MisfitError(Fault(OUTPUT_SHAPE_MISMATCH, message))
