"""Seeded inputs on which a graph is defined."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_schema.codec.arrays import with_scales
from tosa_schema.errors import LimitError, UnpredictableError, UsageError
from tosa_schema.executor.domains import ANY, Domain, domains
from tosa_schema.executor.execution import execute, prepare
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.ops.scaling import quantized
from tosa_schema.spec.dtypes import DTYPES, RANGES, SCALE_TYPE, dtype_of
from tosa_schema.spec.tensors import Array

# Each attempt: the largest integer, the deviation of floats, and whether numbers may be negative.
# Later ones are tamer, for graphs whose demands show only when they run.
_ATTEMPTS = (
    (2**20, 1.0, True),
    (2**14, 30.0, True),
    (2**7, 0.25, True),
    (2**7, 1.0, False),
    (15, 1.0, True),
    (7, 0.25, False),
    (2, 1.0, False),
    (1, 0.05, False),
    (0, 0.0, False),
)
_TRIAL_ITERATIONS = 1000
_FP8_MAX = 448  # within every float type


def random_inputs(
    graph: Graph,
    *,
    seed: int = 0,
    given: Mapping[str, Any] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> dict[str, Array]:
    """An array for each input of a valid graph: those `given`, and seeded random ones.

    Indices, shifts, divisors and the like get fitting values. The graph is run on trial, and
    smaller numbers are drawn while its result is unpredictable.
    """
    prepared = prepare(graph, limits, lambda _: given or {})
    fallback = undecided = None
    for inputs in draws(prepared, seed, given, limits):
        try:
            execute(prepared, inputs, None, None, None, for_trial(limits))
        except UnpredictableError:
            fallback = inputs if fallback is None else fallback
        except LimitError:  # the loop may be endless, or only long
            undecided = inputs if undecided is None else undecided
        except UsageError:  # a CUSTOM operator, past which no trial gets
            break
        else:
            break
    else:
        inputs = undecided or fallback or {}
    return {name: np.array(array) for name, array in inputs.items()}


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
    flags = {value: int(random.integers(2)) for value in free if value.type == "BOOL"}
    for number, attempt in enumerate(_ATTEMPTS if free else _ATTEMPTS[:1]):
        drawn = dict(fixed)
        for value in free:
            if value in flags and value.size == 1:  # in turn, so that both branches are taken
                array = np.array((flags[value] + number) % 2)
            else:
                array = draw(random, value, demanded.get(value, ANY), *attempt)
            array = array.astype(dtype_of(value.type))  # which frees the wide numbers
            drawn[value.name] = array.reshape(value.shape)
        yield {value.name: drawn[value.name] for value in graph.inputs}


def draw(
    random: np.random.Generator,
    value: Value,
    domain: Domain,
    largest: int,
    deviation: float,
    signed: bool,
) -> Array:
    """Flat numbers for a value, not yet in its dtype."""
    if domain.exactly is not None and len(domain.exactly) == value.size:
        return np.array(domain.exactly)
    if element := DTYPES[value.type].element:
        numbers = draw(random, Value("", "FP32", value.shape), ANY, largest, deviation, signed)
        return with_scales(*quantized(numbers, element), value.type)
    if value.type == SCALE_TYPE:  # it has neither sign nor zero
        return np.exp2(random.integers(-4, 4, value.size))
    if value.type not in RANGES:
        if domain.bounded:
            ends = np.clip([domain.least, domain.greatest], -_FP8_MAX, _FP8_MAX)
            return random.uniform(ends[0], ends[1], value.size)
        numbers = random.standard_normal(value.size)
        numbers *= deviation  # in place, as the limit on memory allows for one wide array
        if not (signed and domain.least < 0):
            np.abs(numbers, out=numbers)
            numbers += max(domain.least, 0)
        return numbers

    least, greatest = RANGES[value.type]
    low, high = max(least, math.ceil(domain.least)), min(greatest, math.floor(domain.greatest))
    if low > high:
        low, high = least, greatest
    if domain.distinct:
        return low + _distinct(random, high - low + 1, value)
    if not domain.bounded or high - low > 64:
        centre = min(max(0, low), high)
        low, high = max(low, centre - largest * signed), min(high, centre + largest)
    integers = random.integers(low, high, value.size, endpoint=True)
    if domain.not_zero:
        integers[integers == 0] = 1
    return integers


def _distinct(random: np.random.Generator, choices: int, value: Value) -> Array:
    """Numbers below `choices` that repeat within no row, nor at all if there are enough."""
    count = min(choices, value.size)
    order = random.choice(min(choices, 4 * count), count, replace=False)
    return np.resize(order, value.size)
