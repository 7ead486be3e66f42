"""Inputs on which a graph has a defined result."""

from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

from tosa_schema.errors import InputError, LimitError, UnpredictableError
from tosa_schema.executor.domains import domains
from tosa_schema.executor.execution import execute, prepare
from tosa_schema.executor.sampling import draws, first_defined, for_trial
from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.models import Graph
from tosa_schema.numerics.samples import ANY
from tosa_schema.spec.dtypes import ALL_FLOATS, INTS
from tosa_schema.spec.tensors import Array
from tosa_schema.strategies.drawing import elements, integers, limits_of
from tosa_schema.text import quoted

Inputs = dict[str, Array]


def inputs(graph: Graph) -> st.SearchStrategy[Inputs]:
    """An array for each input of a valid graph, such that running it breaks no REQUIRE.

    Each set is tried on the executor, where a CUSTOM operator counts as a copy. Drawing raises
    `UnpredictableError` for a graph that is undefined even on the tamest data.
    """
    return _inputs(prepare(graph, DEFAULT_LIMITS))


@st.composite
def _inputs(draw: st.DrawFn, graph: NormalizedGraph) -> Inputs:
    fills = list(draws(graph, draw(integers(0, 2**32 - 1)), None, DEFAULT_LIMITS))
    # The fills go from bold to tame. The choice 0 is the tamest, and most others are bold.
    start = draw(st.sampled_from((-1, 4, 2, 1, 0, 0, 0))) % len(fills)
    edits, demanded = [], domains(graph)
    for value in graph.inputs:
        if value.type != "SHAPE" and not value.block_shape:
            # A domain keeps POW and the shifts to what 1.0 defines, so data survives an upgrade.
            numbers = elements(value.type, *demanded.get(value, ANY).within(*limits_of(value.type)))
            placed = st.tuples(st.just(value.name), integers(0, value.size - 1), numbers)
            edits += draw(st.lists(placed, max_size=3))
    candidates = _candidates(fills[start:] + fills[:start], edits)
    # A long loop decides nothing, nor does a CUSTOM that is no copy.
    return first_defined(candidates, lambda given: _try(graph, given), LimitError, InputError)


def _candidates(fills: list[Inputs], edits: list[tuple[str, int, float]]) -> Iterator[Inputs]:
    """The first fill with some drawn elements, then each fill as it is."""
    if edits:
        edited = {name: np.array(array) for name, array in fills[0].items()}
        for name, position, number in edits:
            edited[name].flat[position] = number
        yield edited
    for fill in fills:
        yield {name: np.array(array) for name, array in fill.items()}


def _try(graph: NormalizedGraph, given: Inputs) -> None:
    # The executor gives 0 for a NaN that is CAST to an integer, but the specification is silent.
    truncated = {
        node.inputs[0]
        for block in graph.blocks
        for node in block.nodes
        if node.op == "CAST" and node.inputs[0].type in ALL_FLOATS and node.outputs[0].type in INTS
    }
    # Nor does it say what values a block with a NaN or an infinity gets.
    quantized = {
        node.inputs[0]
        for block in graph.blocks
        for node in block.nodes
        if node.op == "CAST_TO_BLOCK_SCALED" or (node.op == "CAST" and node.outputs[0].block_shape)
    }

    def watch(block: Block, value: Value, array: Array) -> None:
        if value in truncated and np.isnan(array).any():
            raise UnpredictableError(f"{quoted(value.name)} holds a NaN, and is CAST to an integer")
        if value in quantized and not np.isfinite(array).all():
            raise UnpredictableError(f"{quoted(value.name)} is not finite, and is CAST to blocks")

    names = [n.parameters.get("operator_name", "") for b in graph.blocks for n in b.nodes]
    copies = dict.fromkeys(names, _copy)
    execute(graph, given, None, copies, watch, for_trial(DEFAULT_LIMITS))


def _copy(arrays: list[Array], attributes: bytes) -> list[Array]:
    return arrays
