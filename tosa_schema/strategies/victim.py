"""An operator of a valid graph, with the edits from which faults are made in any version."""

from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from tosa_schema.ir import Block, Value, normalize
from tosa_schema.ir.edit import make_input
from tosa_schema.models import Graph
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Shape
from tosa_schema.strategies.drawing import integers


class Victim:
    """The last `op` of the main block. Nothing uses its results, so edits reach no other."""

    def __init__(self, draw: st.DrawFn, graph: Graph, op: str) -> None:
        self.draw, self.graph = draw, normalize(graph)
        self.block = self.graph.blocks[0]
        self.node = next(node for node in reversed(self.block.nodes) if node.op == op)
        self.first, self.result = self.node.inputs[0], (self.node.outputs or self.node.inputs)[0]
        self.rank = len(self.first.shape)

    def __getitem__(self, name: str) -> Any:
        return self.node.parameters[name]

    def some(self) -> int:
        """By how much a number is wrong."""
        return self.draw(integers(1, 4))

    def branch(self, role: str) -> Block:
        return self.node.branches[f"{role}_graph"]

    def declare(self, type: str = "", shape: Shape | None = None) -> Value:
        """A tensor that nothing produces, of the first operand's type and shape unless given."""
        shape = self.first.shape if shape is None else shape
        return self.block.add_value("planted", type or self.first.type, shape)

    def new_input(self, type: str = "", shape: Shape | None = None) -> Value:
        return make_input(self.declare(type, shape))

    def add_operand(self, value: Value) -> None:
        self.node.set_inputs((*self.node.inputs, value))

    def add_constant_output(self, type: str, size: int) -> Value:
        zeros = np.zeros(size, dtype_of(type))
        self.block.outputs += (self.block.add_constant("planted", type, zeros),)
        return self.block.outputs[-1]

    def replace(self, index: int, type: str | None = None, shape: Shape | None = None) -> None:
        """Put a new graph input of another type or shape in the place of an operand."""
        old = self.node.inputs[index]
        new = self.new_input(type or old.type, old.shape if shape is None else shape)
        self.node.replace_input(index, new)

    def resize(self, index: int, axis: int, size: int | None = None) -> None:
        """Give an operand this size in an axis, or a larger one than it has."""
        shape = list(self.node.inputs[index].shape)
        shape[axis] = size or shape[axis] + self.some()
        self.replace(index, shape=tuple(shape))

    def grow_result(self, *axes: int) -> None:
        """Declare the result larger in one of these axes, or in any."""
        shape = list(self.result.shape)
        shape[self.draw(st.sampled_from(axes or range(len(shape))))] += self.some()
        self.result.set_shape(tuple(shape))

    def set(self, **parameters: ArrayLike) -> None:
        self.node.parameters.update(parameters)

    def set_entry(self, name: str, value: int, step: int = 1, first: int = 0) -> None:
        """Set one entry of a vector, among every `step`th from `first`."""
        entries = list(self[name])
        entries[self.draw(st.sampled_from(range(first, len(entries), step)))] = value
        self.set(**{name: entries})

    def make_rescale(self, source: str, result: str, **parameters: ArrayLike) -> None:
        """Turn a RESCALE into a plain one between two types, then set some parameters."""
        multiplier = "INT32" if parameters.get("scale32") else "INT16"
        types = {"input_zp": source, "output_zp": result, "multiplier": multiplier, "shift": "INT8"}
        carriers = [self.declare(types[name], ()) for name in self.node.signature.parameters]
        self.node.set_inputs([self.new_input(source), *carriers])
        self.result.type = result
        self.set(multiplier=[1], shift=[30], input_zp=0, output_zp=0, rounding_mode="SINGLE_ROUND")
        self.set(scale32=False, per_channel=False, input_unsigned=False, output_unsigned=False)
        self.set(**parameters)
        for carrier in carriers:
            del self.block.values[carrier.name]
