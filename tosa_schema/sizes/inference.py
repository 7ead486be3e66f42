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
from tosa_schema.ops.call import Call
from tosa_schema.ops.declaration import Fault
from tosa_schema.ops.evaluate import call_of, evaluate
from tosa_schema.ops.rules import OUTPUT_SHAPE_MISMATCH
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.report import Diagnostic, InvalidGraphError, Needs, Report
from tosa_schema.sizes import operators
from tosa_schema.sizes.built_in import built_in_size
from tosa_schema.sizes.given_shapes import changes_size
from tosa_schema.sizes.operators import ShapeError, resized
from tosa_schema.sizes.variables import written_shapes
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
_MOST_LOOKAHEADS = 3  # per block: each walks all its operators, and the last serves the rest


@dataclass(eq=False)
class BlockSizes:
    """A block under one set of input shapes. Operators go by their index in its `nodes`."""

    values: dict[str, Value] = field(default_factory=dict)
    """By name, a copy of each value with its inferred shape."""
    parameters: dict[int, dict[str, Shape]] = field(default_factory=dict)
    """The parameters that get new values."""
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
    """The sizes in a well-formed graph, given the `shapes` of its inputs and of some variables."""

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
        """For a folded shape, which entries are the result of arithmetic."""
        self._done: dict[Hashable, BlockSizes] = {}
        self._visited = 0
        self._partial: dict[str, Shape] = {}
        self._lookaheads: Counter[Block] = Counter()
        assert graph.entry
        self.entry = self._block(graph.entry, {v: resized(v, shapes[v]) for v in graph.inputs})
        for name in self._declared.keys() - self.variables.keys():
            self._fix_variable(name, None)

    def _block(self, block: Block, given: dict[Value, Value]) -> BlockSizes:
        key = block, *((v, t.shape, t.items(), self._marks(t)) for v, t in given.items())
        if key in self._done:
            return self._done[key]
        self._visited += len(block.nodes) + len(block.values)
        self._limits.check("tables", self._visited, "the graph with a branch for each shape")
        sizes, inferred = BlockSizes(), dict(given)
        for index, node in enumerate(block.nodes):
            if node.op in CONSTANTS or node.op == "VARIABLE":
                continue
            self._infer_read(node.inputs, block, index, inferred)
            inputs = [self._current(value, inferred) for value in node.inputs]
            try:
                if node.op in BRANCHES:
                    results = self._control_flow(node, inputs, inferred, sizes, index)
                else:
                    call = self._operator(node, inputs, sizes, index)
                    results = call.node.outputs
                    if self._resizing and (doubt := built_in_size(node, call)):
                        location = locate(block, node, node.outputs[0])
                        self.built_in[diagnose(SIZE_BUILT_IN, location, doubt)] = None
                for value, result in zip(node.outputs, results, strict=True):
                    self._store(value, result, inferred)
            except ShapeError as error:
                refuse(diagnostics(list(error.faults), node, block))
        self._infer_read(block.outputs, block, len(block.nodes), inferred)
        inferred |= {value: self._current(value, inferred) for value in block.outputs}
        sizes.values = {value.name: result for value, result in inferred.items()}
        self._done[key] = sizes
        return sizes

    def _marks(self, value: Value) -> bytes | None:
        return self._computed[value].tobytes() if value in self._computed else None

    def _current(self, value: Value, inferred: dict[Value, Value]) -> Value:
        if value.variable is not None:
            return resized(value, self.variables[value.variable])
        return inferred.get(value, value)

    def _store(self, value: Value, result: Value, inferred: dict[Value, Value]) -> None:
        if (name := value.variable) is None:
            inferred[value] = result
        elif (shape := self.variables.setdefault(name, result.shape)) != result.shape:
            why = ", the shape of its initial value" if self._declared[name].data else ""
            message = (
                f"writes {listed(result.shape)} to the variable {quoted(name)}, "
                f"which is {listed(shape)}{why}"
            )
            raise ShapeError(Fault(VARIABLE_MISMATCH, message))

    def _infer_read(
        self, values: Sequence[Value], block: Block, index: int, inferred: dict[Value, Value]
    ) -> None:
        """Find the shapes of the variables among `values` that nothing has written yet."""
        for value in values:
            if value.variable is not None and value.variable not in self.variables:
                if self._lookaheads[block] < _MOST_LOOKAHEADS:
                    self._lookaheads[block] += 1
                    self._look_ahead(block.nodes[index:], inferred)
                if value.variable not in self.variables:
                    self._fix_variable(value.variable, self._partial.get(value.variable))

    def _look_ahead(self, nodes: Sequence[Node], inferred: dict[Value, Value]) -> None:
        written = written_shapes(nodes, inferred, self.variables, resizing=self._resizing)
        self._partial |= written
        for name, shape in written.items():
            if UNKNOWN_IN_FILE not in shape:
                self.variables.setdefault(name, shape)

    def _fix_variable(self, name: str, written: Shape | None) -> None:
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

    def _operator(self, node: Node, inputs: list[Value], sizes: BlockSizes, index: int) -> Call:
        call = call_of(node.copy(inputs))
        carrier = call.node.operands.get(OPEN_PARAMETERS.get(node.op, ""))
        changed = operators.resolved(call, self._computed.get(carrier) if carrier else None)
        try:
            call = call.restated(parameters=changed) if changed else call
            call = operators.sized(call, node, resizing=self._resizing)
        except ShapeError as error:
            first, *others = error.faults
            blame = "" if first.code.is_remainder else operators.fixing_constants(node)
            raise ShapeError(first._replace(message=first.message + blame), *others) from None
        if call.params.get("output_shape") != node.parameters.get("output_shape"):
            changed["output_shape"] = call.params["output_shape"]
        if changed:
            sizes.parameters[index] = changed
        if (array := operators.folded(call)) is not None:
            self._computed[call.node.outputs[0]] = self._arithmetic_entries(call, array)
            call.node.outputs[0].set_array(array)
            sizes.folded[index] = [array]
        elif node.op == "ASSERT_EQUAL_SHAPE" and all(value.constant for value in inputs):
            sizes.folded[index] = []  # its rules have compared them
        return call

    def _arithmetic_entries(self, call: Call, array: Array) -> Array:
        if call.node.op not in _SELECTIONS:
            return np.ones_like(array)
        marks = [self._computed.get(v, np.zeros(v.shape, np.int64)) for v in call.data_inputs]
        return evaluate(call, marks, requires=False)[0]

    def _control_flow(
        self,
        node: Node,
        inputs: list[Value],
        inferred: dict[Value, Value],
        sizes: BlockSizes,
        index: int,
    ) -> Sequence[Value]:
        operators.require_sound(call_of(node))
        passed = inputs[len(node.operands) :]
        is_loop = node.op == "WHILE_LOOP"
        for role, branch in node.branches.items():
            given = {
                inner: self._entering(inner, outer, is_known=not is_loop)
                for inner, outer in zip(branch.inputs, passed, strict=True)
            }
            for inner, outer in node.branch_captures.get(branch, ()):
                if outer.variable is None:
                    given[inner] = self._entering(
                        inner, self._current(outer, inferred), is_known=True
                    )
            sizes.branches[index, role] = self._block(branch, given)
        first, second = (
            [sizes.branches[index, role].values[v.name].shape for v in node.branches[role].outputs]
            for role in BRANCHES[node.op]
        )
        shapes = [value.shape for value in passed] if is_loop else first
        for value, shape, other in zip(node.outputs, shapes, second, strict=True):
            if shape != other:
                how = "enters the loop as {}, but its body gives {}"
                how = how if is_loop else "is {} in then_graph, but {} in else_graph"
                message = f"{quoted(value.name)} {how.format(listed(shape), listed(other))}"
                raise ShapeError(Fault(OUTPUT_SHAPE_MISMATCH, message))
            self._check_declared(value, shape)
        return list(map(resized, node.outputs, shapes))

    def _entering(self, inner: Value, outer: Value, *, is_known: bool) -> Value:
        """A value as a branch gets it. A SHAPE that a loop carries may change as it runs."""
        self._check_declared(inner, outer.shape)
        result = resized(inner, outer.shape)
        if is_known and outer.type == "SHAPE" and outer.constant:
            result.set_array(outer.array())
            if outer in self._computed:
                self._computed[result] = self._computed[outer]
        return result

    def _check_declared(self, value: Value, shape: Shape) -> None:
        if not self._resizing and changes_size(value, shape):
            message = f"{quoted(value.name)} is declared {value.describe()}, not {listed(shape)}"
            raise ShapeError(Fault(OUTPUT_SHAPE_MISMATCH, message))
