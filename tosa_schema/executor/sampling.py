"""Seeded inputs on which a graph is defined."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_schema.errors import LimitError, UnpredictableError, UsageError
from tosa_schema.executor.domains import domains
from tosa_schema.executor.execution import execute, prepare
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.executor.masks import masks
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.numerics.samples import ANY, PLAIN, draw, draw_mask
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Array

_TRIAL_ITERATIONS = 1000


def random_inputs(
    graph: Graph,
    *,
    seed: int = 0,
    given: Mapping[str, Any] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> dict[str, Array]:
    """An array for each input of a valid graph: those `given`, and seeded random ones.

    Indices, shifts, divisors, masks and the like get fitting values. The graph is run on trial, and
    smaller numbers are drawn while its result is unpredictable.
    """
    prepared = prepare(graph, limits, lambda _: given or {})

    def trial(inputs: dict[str, Array]) -> None:
        with suppress(UsageError):  # a CUSTOM operator, past which no trial gets
            execute(prepared, inputs, None, None, None, for_trial(limits))

    try:
        inputs = first_defined(draws(prepared, seed, given, limits), trial, LimitError)
    except UnpredictableError:
        inputs = next(draws(prepared, seed, given, limits))
    return {name: np.array(array) for name, array in inputs.items()}


def first_defined(
    candidates: Iterable[dict[str, Array]],
    trial: Callable[[dict[str, Array]], None],
    *inconclusive: type[Exception],
) -> dict[str, Array]:
    """The first inputs that pass a trial, or else the first whose error is `inconclusive`."""
    undecided, reason = None, ""
    for inputs in candidates:
        try:
            trial(inputs)
        except UnpredictableError as error:
            reason = str(error)
        except inconclusive:
            undecided = inputs if undecided is None else undecided
        else:
            return inputs
    if undecided is None:
        raise UnpredictableError(f"no inputs were found on which the graph is defined: {reason}")
    return undecided


def for_trial(limits: Limits) -> Limits:
    """Limits under which inputs that make a loop endless cost little."""
    return replace(limits, loop_iterations=min(limits.loop_iterations, _TRIAL_ITERATIONS))


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UsageError(f"the seed is {seed!r}, expected an integer of 0 or more")


def draws(
    graph: NormalizedGraph, seed: int, given: Mapping[str, Any] | None, limits: Limits
) -> Iterator[dict[str, Array]]:
    """Sets of inputs, from bold to tame. Just one if nothing is left to chance."""
    check_seed(seed)
    fixed = take_inputs(graph, given or {}, partial=True)
    free = [value for value in graph.inputs if value.name not in fixed]
    limits.check("memory_bytes", sum(24 * value.size for value in free), "drawing the inputs")
    demanded, random = domains(graph), np.random.default_rng(seed)
    masked = {value for value in masks(graph) if demanded.get(value, ANY) == ANY}
    flags = {value: int(random.integers(2)) for value in free if value.type == "BOOL"}
    for number, rung in enumerate(PLAIN if free else PLAIN[:1]):
        drawn = dict(fixed)
        for value in free:
            if value in flags and value.size == 1:  # in turn, so that both branches are taken
                array = np.array((flags[value] + number) % 2)
            elif value in masked:
                array = draw_mask(random, value.size)
            else:
                array = draw(random, value.type, value.size, demanded.get(value, ANY), rung)
            array = array.astype(dtype_of(value.type))  # which frees the wide numbers
            drawn[value.name] = array.reshape(value.shape)
        yield {value.name: drawn[value.name] for value in graph.inputs}
