"""One side of a part as a graph of its own, which the executor can run."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from tosa_schema.compare.terms import Term
from tosa_schema.executor.execution import execute
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Array, Shape


class Cutout:
    """The operators `taken`, which end in `root`, and the constants that they need."""

    def __init__(self, root: Term, taken: Collection[Term], version: str) -> None:
        self.root, self.version = root, version
        inside = set(taken)

        def is_inside(term: Term) -> bool:
            return term in inside or term.fixed

        self.terms, _ = dependencies_first([root], lambda t: t.inputs if is_inside(t) else ())
        self.borders = [term for term in self.terms if not is_inside(term)]
        self.operators = [t for t in self.terms if is_inside(t) and t.kind == "operator"]

    def constants(self) -> list[Term]:
        """The constants that are data, once for each use."""
        found = [operand for user in self.operators for operand in user.operands]
        return [term for term in (*found, self.root) if term.kind == "constant"]

    def graph(self, names: Mapping[int, str], batch: Shape | None = None) -> NormalizedGraph:
        """The side as a graph. `names` has an input's name for the key of each border.

        With `batch`, every value has that shape instead of its own, but what constants decide
        gets one more axis. Only elementwise operators can run like that.
        """
        block = Block(self.root.block.name, self.root.block.region)
        values: dict[Term, Value] = {}
        inputs: dict[str, Value] = {}
        nodes = []
        for term in self.terms:
            own = term.value
            if term.kind == "constant":
                shape = own.shape if batch is None else (1, *own.shape)
                value = Value(own.name, own.type, shape, own.data, own.version)
                value.constant, value.scale_data = True, own.scale_data
                nodes.append(Node("CONST", self.version, (), [value], {}))
            elif term in self.borders:
                value = Value(names[term.key], own.type, batch or own.shape, None, self.version)
                value = inputs.setdefault(value.name, value)
                value.is_input = True
            else:
                nodes.append(_node(term, [values[x] for x in term.inputs], batch))
                value = nodes[-1].outputs[term.index]
            values[term] = value
        block.nodes, block.inputs = tuple(nodes), tuple(inputs.values())
        block.outputs = (values[self.root],)
        return NormalizedGraph(self.version, [[block]], block)


def _node(term: Term, inputs: Sequence[Value], batch: Shape | None) -> Node:
    own = term.node
    assert own
    if batch and term.fixed:
        batch = (1, *term.value.shape)
    outputs = [Value(v.name, v.type, batch or v.shape, None, own.version) for v in own.outputs]
    parameters = dict(own.parameters)
    if "per_channel" in parameters:  # in a batch, one channel may have become many
        parameters["per_channel"] = "per_channel" in term.parameters
    return Node(own.op, own.version, inputs, outputs, parameters, own.index)


def fitted_to(value: Value, array: Array) -> Array:
    """An array of the other graph, where it may be signed for unsigned or have another rank."""
    return np.asarray(array).view(dtype_of(value.type)).reshape(value.shape)


def result_of(graph: NormalizedGraph, arrays: Mapping[str, Array], limits: Limits) -> Array:
    inputs = {value.name: fitted_to(value, arrays[value.name]) for value in graph.inputs}
    (result,) = execute(graph, inputs, None, None, None, limits).values()
    return result
