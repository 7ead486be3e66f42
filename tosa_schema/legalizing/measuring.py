"""How far the allowed steps move a graph's outputs, on one set of inputs."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.compare.trial_sizes import trial_sizes
from tosa_schema.errors import InputError, ReadError, TosaError, UnpredictableError, UsageError
from tosa_schema.executor.execution import execute
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.executor.preparing import prepare
from tosa_schema.executor.sampling import draws, for_trial
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted
from tosa_schema.validator.unknown_sizes import allowing_open_shapes, is_dynamic
from tosa_schema.validator.validation import examine


class OutputChange(NamedTuple):
    """The largest difference in an element of an output. It is no bound for other inputs."""

    largest: float | None
    """None if the graphs could not be run; infinite if just one of two elements is finite."""
    message: str

    def __str__(self) -> str:
        return self.message


def largest_change(
    old: Graph, new: Graph, given: Mapping[str, Any], seed: int, limits: Limits
) -> OutputChange:
    """`given` inputs are in the types of `old`. The others are drawn from `seed`."""
    try:
        before = _static(old, given, limits)
        given = take_inputs(before, given, partial=True)
    except (ReadError, InputError):
        raise
    except TosaError as error:
        return _unmeasured(error)
    try:
        shaped = {value.name: np.broadcast_to(0, value.shape) for value in before.inputs}
        after = prepare(new, limits, lambda _: shaped)
        return _first_change(before, after, given, seed, limits)
    except ReadError:
        raise
    except TosaError as error:
        return _unmeasured(error)


def _unmeasured(error: TosaError) -> OutputChange:
    return OutputChange(None, f"the change was not measured: {error}")


def _static(graph: Graph, given: Mapping[str, Any], limits: Limits) -> NormalizedGraph:
    normalized = normalize(graph)
    if errors := allowing_open_shapes(examine(normalized, limits), normalized).errors:
        raise UsageError(f"before the step the graph is invalid: {errors[0]}")
    if not is_dynamic(normalized):
        return prepare(graph, limits)
    shapes = {name: np.shape(array) for name, array in given.items()}
    for _, static in trial_sizes(graph, normalized, shapes, limits):
        return static
    raise UsageError("no sizes were found that the graph can have")


def _first_change(
    old: NormalizedGraph,
    new: NormalizedGraph,
    given: Mapping[str, Array],
    seed: int,
    limits: Limits,
) -> OutputChange:
    """Bold inputs may be undefined, or saturate every output. Tamer ones are then tried."""
    change, source = None, "the given inputs" if given else "sample inputs"
    for inputs in _shared_inputs(old, new, given, seed, limits):
        passed = {v.name: _as_bits(inputs[v.name], dtype_of(v.type)) for v in new.inputs}
        try:
            before = execute(old, inputs, None, None, None, for_trial(limits))
            after = execute(new, passed, None, None, None, for_trial(limits))
        except UnpredictableError as error:
            change = change or _unmeasured(error)
            continue
        if (change := _compared(before, after, source)).largest:
            break
    assert change
    return change


def _shared_inputs(
    old: NormalizedGraph,
    new: NormalizedGraph,
    given: Mapping[str, Array],
    seed: int,
    limits: Limits,
) -> Iterator[dict[str, Array]]:
    """Each input is drawn for the graph in which its type is the narrower, so both can hold it."""
    wide = {value.name: dtype_of(value.type).itemsize for value in old.inputs}
    narrowed = {v.name for v in new.inputs if dtype_of(v.type).itemsize < wide[v.name]} - {*given}
    both = zip(draws(old, seed, given, limits), draws(new, seed, None, limits), strict=False)
    for inputs, others in both:
        yield inputs | {name: others[name] for name in narrowed}


def _as_bits(array: Array, dtype: np.dtype[Any]) -> Array:
    """A migration keeps the bits of unsigned values in a signed type."""
    is_twin = {array.dtype.kind, dtype.kind} == {"i", "u"} and array.itemsize == dtype.itemsize
    return array.view(dtype) if is_twin else array


def _compared(before: Mapping[str, Array], after: Mapping[str, Array], inputs: str) -> OutputChange:
    gaps = {name: _gap(old, _as_bits(after[name], old.dtype)) for name, old in before.items()}
    if not any(gaps.values()):
        return OutputChange(0.0, f"no output changes on {inputs}")
    name = max(gaps, key=gaps.__getitem__)
    values = np.abs(before[name].astype(np.float64))
    scale = f"whose values reach {values.max(initial=0, where=np.isfinite(values)):g}"
    message = f"the largest change on {inputs} is {gaps[name]:g}, in {quoted(name)}, {scale}"
    return OutputChange(gaps[name], message)


def _gap(old: Array, new: Array) -> float:
    if old.dtype.names:  # block-scaled values, which no step retypes
        return 0.0 if old.tobytes() == new.tobytes() else np.inf
    with np.errstate(invalid="ignore"):
        a, b = old.astype(np.float64), new.astype(np.float64)
        differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
        gaps = np.abs(a - b)[differs]
    return float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0))
