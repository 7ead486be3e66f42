"""Plain numbers in place of the user's weights, inputs and parameters of quantization."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.backends.cases import Case
from tosa_schema.backends.reducing.operators import computing
from tosa_schema.backends.reducing.reducer import Candidate, Reducer
from tosa_schema.executor.domains import domains
from tosa_schema.ir import Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.edit import prune
from tosa_schema.ir.write import write
from tosa_schema.models import Graph
from tosa_schema.numerics.reals import numbers_of
from tosa_schema.numerics.samples import ANY, Domain, Rung, draw
from tosa_schema.spec.dtypes import RANGES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted

_STYLES = ("ones", "small", "large")
_RUNGS = {"small": Rung(3, 1.0, signed=False), "large": Rung(2**14, 30.0)}
_QUANTIZATION = ("a_zp", "b_zp", "input_zp", "output_zp", "weight_zp", "multiplier", "shift")


class _Place(NamedTuple):
    """A tensor, or with `parameter` the operator that gives the tensor."""

    block: int
    name: str
    parameter: str | None = None


def plain_values(reducer: Reducer) -> None:
    """All at once, and then by halves, down to the values that the failure needs."""
    pending = [list(_users_values(reducer.best))]
    while pending:
        places = pending.pop()
        tries = (partial(_replaced, reducer.best, places, style) for style in _STYLES)
        if places and not any(map(reducer.attempt, tries)) and len(places) > 1:
            pending += [places[len(places) // 2 :], places[: len(places) // 2]]


def kept_values(case: Case) -> tuple[str, ...]:
    """What still holds numbers that are not plain."""
    return tuple(
        f"the {parameter} of {quoted(name)}" if parameter else quoted(name)
        for _, name, parameter in _users_values(case)
    )


def _users_values(case: Case) -> Iterator[_Place]:
    graph = normalize(case.graph)
    demanded = domains(graph)
    for number, block in enumerate(graph.blocks):
        for value in block.values.values():
            if (array := _data(case, graph, value)) is not None and not _is_parameter(value):
                plain = partial(_plain_array, value, array, demanded.get(value, ANY))
                if not (_is_trivial(numbers_of(array)) or _is_among(array, plain)):
                    yield _Place(number, value.name)
        for node in computing(block):
            for name in _learned(node):
                given, plain = node.parameters[name], partial(_plain_parameter, node, name)
                if not _is_among(np.array(given, np.int64), plain):
                    yield _Place(number, node.outputs[0].name, name)


def _data(case: Case, graph: NormalizedGraph, value: Value) -> Array | None:
    return case.inputs[value.name] if value in graph.inputs else value.array()


def _is_parameter(value: Value) -> bool:
    """Whether its values say what operators do, and not what they work on."""
    roles = [node.signature.inputs[at : at + 1] for node, at in value.uses]
    parameters = {name for node in value.users for name in node.signature.parameters}
    is_parameter = bool(roles) and all(role and role[0] in parameters for role in roles)
    return value.type == "SHAPE" or (value.constant and is_parameter)


def _is_trivial(numbers: Array) -> bool:
    return bool((numbers == 0).all() or (numbers == 1).all())


def _is_among(array: Array, plain: Callable[[str], Array]) -> bool:
    return any(array.tobytes() == plain(style).tobytes() for style in _STYLES)


def _learned(node: Node) -> list[str]:
    """The parameters that come from training or calibration."""
    names = [name for name in (*_QUANTIZATION, "table") if name in node.parameters]
    return [name for name in names if name != "shift" or node.op == "RESCALE"]


def _plain_array(value: Value, like: Array, domain: Domain, style: str) -> Array:
    # An operator would hide many faults if all its operands were the same.
    random = np.random.default_rng(list(value.name.encode(errors="replace")))
    numbers = draw(random, value.type, like.size, domain, _RUNGS.get(style, _RUNGS["small"]))
    if style == "ones" and not (domain.distinct or domain.exactly or numbers.dtype.names):
        numbers = np.full(like.size, min(max(1, domain.least), domain.greatest))
    with np.errstate(all="ignore"):
        return numbers.astype(dtype_of(value.type)).reshape(like.shape)


def _plain_parameter(node: Node, name: str, style: str) -> Array:
    """Zero points of 0, a table that rises evenly, and a scale of 1 or of a power of two."""
    shape, bits = np.shape(node.parameters[name]), 30 if node.parameters.get("scale32") else 14
    if name == "table":
        ends = RANGES["INT8" if node.outputs[0].type == "INT8" else "INT16"]
        return np.linspace(*ends, *shape).round().astype(np.int64)
    numbers = {"multiplier": 1 << bits, "shift": bits + (8 if style == "large" else 0)}
    return np.full(shape, numbers.get(name, 0), np.int64)


def _replaced(case: Case, places: Sequence[_Place], style: str) -> Candidate:
    graph, inputs = normalize(case.graph), dict[str, Any](case.inputs)
    demanded = domains(graph)
    for number, name, parameter in places:
        value = graph.blocks[number].values[name]
        if parameter:
            for node in (node for node in value.writers if parameter in _learned(node)):
                node.parameters[parameter] = _plain_parameter(node, parameter, style)
        elif (like := _data(case, graph, value)) is not None:
            array = _plain_array(value, like, demanded.get(value, ANY), style)
            if value in graph.inputs:
                inputs[name] = array
            else:
                value.set_array(array)
                value.constant = value.variable is None
    return without_unused(graph), inputs


def without_unused(graph: NormalizedGraph) -> Graph:
    """The graph without data that nothing reads, such as what a file stores for an input."""
    for block in graph.blocks:
        prune(block, computing(block))
        for value in block.values.values():
            if not value.constant and value.variable is None:
                value.set_array(None)
    return write(graph)
