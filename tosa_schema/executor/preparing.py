"""From a graph to one that can run: valid, and with the shapes of the arrays that it is given."""

from collections.abc import Callable, Mapping
from typing import Any

from tosa_schema.errors import InputError
from tosa_schema.executor.inputs import as_array, refusal, unknown_inputs
from tosa_schema.ir import NormalizedGraph, Value, normalize
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.ops.unknown_size import may_be_equal
from tosa_schema.sizes.static import static_form
from tosa_schema.spec.tensors import MAX_RANK, Shape
from tosa_schema.text import listed, quoted
from tosa_schema.validator.unknown_sizes import is_open, lacks_only_sizes, shape_flags, variables_of
from tosa_schema.validator.validation import examine


def prepare(
    graph: Graph,
    limits: Limits,
    arrays: Callable[[NormalizedGraph], Mapping[str, Any]] | None = None,
    state: Mapping[str, Any] | None = None,
) -> NormalizedGraph:
    """Raises `InvalidGraphError` for a graph that cannot run.

    Unknown sizes are a fault unless there are `arrays`, which is then called for the inputs.
    """
    normalized = normalize(graph)
    report = examine(normalized, limits)
    if report.ok or arrays is None or not lacks_only_sizes(report, normalized):
        report.raise_for_errors()
        return normalized
    return static_form(graph, lambda g: _shapes_of(g, arrays(g), state or {}), limits)[0]


def _shapes_of(
    graph: NormalizedGraph, inputs: Mapping[str, Any], state: Mapping[str, Any]
) -> dict[Value, Shape]:
    problems = unknown_inputs(graph, inputs)
    shapes = {value: value.shape for value in graph.inputs}
    sources = [("input", value.name, value, inputs) for value in graph.inputs]
    sources += [
        ("state", name, v, state) for name, v in variables_of(graph).items() if name in state
    ]
    for kind, name, value, arrays in sources:
        try:
            if is_open(value):
                shapes[value] = _shape_of(arrays, name, value, f"{kind} {quoted(name)}")
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise refusal(graph, problems)
    return shapes


def _shape_of(arrays: Mapping[str, Any], name: str, value: Value, what: str) -> Shape:
    if name not in arrays:
        raise InputError(
            f"{what} is missing, and its sizes are unknown: give its array, or first "
            f"`tosa-schema specialize FILE {shape_flags([value])} -o OUT`"
        )
    shape: Shape = as_array(what, arrays[name]).shape
    if value.has_shape and not may_be_equal(value.shape, shape):
        raise InputError(f"{what} has shape {listed(shape)}, expected {value.describe()}")
    if 0 in shape or len(shape) > MAX_RANK:
        raise InputError(f"{what} has shape {listed(shape)}, which no TOSA tensor can have")
    return shape
