"""Inputs on which a graph has a defined result."""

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
    fills = [fills[start], *fills[start:], *fills[:start]]
    candidates = [{name: np.array(array) for name, array in fill.items()} for fill in fills]
    demanded = domains(graph)
    for value in graph.inputs:  # the first candidate gets some drawn elements
        if value.type != "SHAPE" and not value.block_shape:
            # A domain keeps POW and the shifts to what 1.0 defines, so data survives an upgrade.
            numbers = elements(value.type, *demanded.get(value, ANY).within(*limits_of(value.type)))
            placed = st.tuples(integers(0, value.size - 1), numbers)
            for position, number in draw(st.lists(placed, max_size=3)):
                candidates[0][value.name].flat[position] = number
    # A long loop decides nothing, nor does a CUSTOM that is no copy.
    return first_defined(candidates, lambda given: _try(graph, given), LimitError, InputError)


def _try(graph: NormalizedGraph, given: Inputs) -> None:
    names = [n.parameters.get("operator_name", "") for b in graph.blocks for n in b.nodes]
    copies = dict.fromkeys(names, lambda arrays, attributes: arrays)
    execute(graph, given, None, copies, _refuse_open_casts, for_trial(DEFAULT_LIMITS))


def _refuse_open_casts(block: Block, value: Value, array: Array) -> None:
    """The executor gives these a result, but the specification is silent on them."""
    for node in value.users:
        result = node.outputs[0] if node.op == "CAST" else None
        to_blocks = node.op == "CAST_TO_BLOCK_SCALED" or (result and result.block_shape)
        if to_blocks and not np.isfinite(array).all():
            raise UnpredictableError(f"{quoted(value.name)} is not finite, and is CAST to blocks")
        if result and value.type in ALL_FLOATS and result.type in INTS and np.isnan(array).any():
            raise UnpredictableError(f"{quoted(value.name)} holds a NaN, and is CAST to an integer")
