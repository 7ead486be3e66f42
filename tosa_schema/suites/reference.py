"""A graph's results as the specification defines them: in FP64, with nothing rounded."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from tosa_schema.executor.execution import compute_step, execute
from tosa_schema.executor.plan import PlannedNode
from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import may_flush, numbers_of
from tosa_schema.ops.declaration import Call
from tosa_schema.ops.evaluate import evaluate
from tosa_schema.ops.registry import declaration
from tosa_schema.spec.dtypes import ALL_FLOATS, BLOCK, BLOCK_SCALED, DTYPES
from tosa_schema.spec.tensors import Array

# A test of one operator may have these around it, and gains some when it is migrated.
_SCAFFOLDING = ("CONST", "IDENTITY", "RESHAPE", "COND_IF", "WHILE_LOOP")
_GROWTH = 8  # from the narrowest float to FP64


class Evaluated(NamedTuple):
    """One run of an operator. Floats, and block-scaled operands, are FP64."""

    call: Call
    inputs: list[Array]
    """The operands as they came."""
    operands: list[Array]
    results: list[Array]
    position: int = 0
    """Which result is of interest."""

    @property
    def node(self) -> Node:
        return self.call.node

    @property
    def type(self) -> str:
        return self.node.outputs[self.position].type

    def scales(self, operand: int) -> Array:
        """For each element of an operand in blocks, its scale."""
        if self.node.inputs[operand].type in BLOCK_SCALED:
            return self.inputs[operand]["scale"].astype(np.float64)
        return self.operands[operand + 1].repeat(BLOCK, -1)


Rounding: TypeAlias = Callable[[Evaluated], Array]
"""Gives a result in its own type, for an operator in which back ends may differ."""


def in_blocks(values: Sequence[Value]) -> bool:
    """Whether the inputs or outputs of a conversion have scales: in one tensor, or in a second."""
    return len(values) == 2 or values[0].type in BLOCK_SCALED


def quantizes(node: Node) -> bool:
    return declaration(node.op).converts and in_blocks(node.outputs)


def _widens(node: Node) -> bool:
    return (
        declaration(node.op).is_cast
        and node.inputs[0].type in ALL_FLOATS
        and node.outputs[0].type == "FP32"
    )


def _is_given(value: Value) -> bool:
    """Whether a value is an input or a constant, so that no rounding has gone into it."""
    while (node := value.producer) and node.op in ("IDENTITY", "RESHAPE") and node.inputs:
        value = node.inputs[0]
    return node is None or node.op == "CONST"


def _counts(node: Node) -> bool:
    is_shape = all(value.type == "SHAPE" for value in node.outputs)
    widens_operand = _widens(node) and _is_given(node.inputs[0])
    return not (node.op in _SCAFFOLDING or is_shape or widens_operand)


def is_network(graph: NormalizedGraph) -> bool:
    """Whether it is plain, without a run, that a graph has more than one operator."""
    return graph.entry is not None and sum(map(_counts, graph.entry.nodes)) > 1


def _wide(array: Array, value: Value) -> Array:
    return array.astype(np.float64) if value.type in ALL_FLOATS else array


class Reference:
    """One run of a graph that is known to be valid and predictable."""

    def __init__(
        self,
        graph: NormalizedGraph,
        inputs: Mapping[str, Array],
        limits: Limits,
        *,
        flush: bool,
        rounding: Rounding | None = None,
    ) -> None:
        """Run the graph. With `flush`, subnormal operands are taken for zero."""
        self._limits, self._flush, self._wanted = limits, flush, set(graph.outputs)
        self._rounding = rounding
        self._makers: dict[Value, Evaluated] = {}
        self._last: Evaluated | None = None
        self.operators = 0
        """How many ran, without the scaffolding."""
        results = execute(graph, inputs, None, None, None, limits, compute=self._compute)
        self.outputs = {value.name: _wide(results[value.name], value) for value in graph.outputs}

    def maker(self, output: Value) -> Evaluated | None:
        """The operator whose result an output is, in its own shape or another."""
        if output in self._makers:
            return self._makers[output]
        elements, last = self.outputs[output.name].ravel(), self._last
        for position, result in enumerate(last.results if last else ()):
            assert last
            same_type = last.node.outputs[position].type == output.type
            if same_type and result.tobytes() == elements.tobytes():
                return last._replace(position=position)
        return None

    def _compute(self, step: PlannedNode, inputs: list[Array]) -> list[Array]:
        node = step.node
        needed = _GROWTH * step.peak_bytes
        self._limits.check("memory_bytes", needed, f"{node.op} in FP64, with {needed:,} bytes,")
        call = step.bind(inputs) if step.unbound else step.call
        count = len(inputs) - len(node.signature.parameters)
        if self._flush and not call.operator.moves_data:
            inputs = list(map(_flushed, inputs, node.inputs))
        operands = list(map(numbers_of, inputs[:count]))
        # Before 1.0 PAD and CLAMP have FP32 parameters, which must be rounded to the tensor's type.
        only_picks = call.operator.moves_data or node.op == "CLAMP"
        unrounded = any(array.dtype == np.float64 for array in inputs)
        to_float = node.outputs and node.outputs[0].type in ALL_FLOATS and not quantizes(node)
        if to_float and (unrounded or not only_picks):
            results = self._exactly(call, operands)
        else:
            results = compute_step(step, inputs)
        evaluated = Evaluated(
            call, inputs[:count], operands, list(map(_wide, results, node.outputs))
        )
        for position, value in enumerate(node.outputs):
            if value in self._wanted and node.op not in _SCAFFOLDING:
                self._makers[value] = evaluated._replace(position=position)
        if _counts(node):
            self._last = evaluated
            self.operators += 1
        is_inexact = node.parameters.get("rounding_mode") == "INEXACT_ROUND"
        if self._rounding and (is_inexact or (to_float and not only_picks)):
            return [self._rounding(evaluated._replace(position=n)) for n in range(len(results))]
        return results

    def _exactly(self, call: Call, operands: list[Array]) -> list[Array]:
        node = call.node
        if call.operator.is_cast:
            (input,) = operands
            unsigned = call.params.get("input_unsigned")
            return [(input.view(f"u{input.itemsize}") if unsigned else input).astype(np.float64)]
        if (product := call.operator.dot_product) and product.by_terms:
            return product.by_terms(call, operands, self._limits)
        (result,) = evaluate(call, operands, requires=False)
        return [np.broadcast_to(result, node.outputs[0].shape)]


def _flushed(array: Array, value: Value) -> Array:
    if not may_flush(value.type):
        return array
    is_normal = ~(np.abs(array.astype(np.float64)) < DTYPES[value.type].least_normal)
    return np.where(is_normal, array, array * array.dtype.type(0))
