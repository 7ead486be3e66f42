"""Inputs from the whole range of their types.

The first have extremes, NaN and infinities, and later ones smaller ranges. The last are tiny
numbers and zeros, which do not drown a small bias.
"""

from __future__ import annotations  # or they would import numpy.random

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tosa_schema.ir import Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.samples import ANY, TELLING, Domain, Rung, around, draw_mask, sample
from tosa_schema.spec.dtypes import RANGES, SCALE_TYPE, dtype_of
from tosa_schema.spec.tensors import Array

BYTES_PER_ELEMENT = 48
"""What drawing an element, or comparing one, takes at most."""
_ENDS = (Rung(2, 1.0, end=-1), Rung(2, 1.0, end=1))
_FAINT = (Rung(1, 2.0**-10), Rung(0, 0.0, signed=False))  # these do not drown a small bias
_FEW_ELEMENTS = 512  # inputs with fewer get several rounds of each rung


def limits_beside(limits: Limits, elements: int, what: str) -> Limits:
    """The limits of a run, while the test around it holds so many elements."""
    held = BYTES_PER_ELEMENT * elements
    limits.check("memory_bytes", held, what)
    return replace(limits, memory_bytes=limits.memory_bytes - held)


def samples(
    values: Sequence[Value],
    domains: Mapping[Value, Domain],
    random: np.random.Generator,
    most_repeats: int,
    *,
    ordinary: bool = False,
    landmarks: Sequence[float] = (),
) -> Iterator[dict[Value, Array]]:
    """Arrays for the values. If `ordinary`, floats are finite and within their domains.

    `landmarks` are numbers at which a result may jump, and which chance would never hit.
    """
    smallest = min((value.size for value in values), default=_FEW_ELEMENTS)
    total = sum(value.size for value in values)
    repeats = min(most_repeats, _FEW_ELEMENTS // max(smallest, 1), 2**16 // max(total, 1))
    free = [v for v in values if domains.get(v, ANY) == ANY and not v.block_shape]
    rungs = TELLING + _ENDS * any(value.type in RANGES for value in free) + _FAINT
    marks = {v: near for v in free if (near := around(landmarks, v.type)).size}

    def drawn(rung: Rung) -> dict[Value, Array]:
        return {
            v: sample(random, v.type, v.size, domains.get(v, ANY), rung, ordinary).reshape(v.shape)
            for v in values
        }

    for _ in range(max(repeats, 1)):
        yield from map(drawn, rungs if values else rungs[:1])
        if marks:
            chosen = {v: random.choice(near, v.size).reshape(v.shape) for v, near in marks.items()}
            yield drawn(TELLING[0]) | chosen


def mixtures(
    values: Sequence[Value],
    domains: Mapping[Value, Domain],
    ordinary: Mapping[str, Array],
    random: np.random.Generator,
) -> Iterator[dict[str, Array]]:
    """Endless inputs, in which each value is drawn in a way of its own or stays `ordinary`.

    At first the integers are masks of 0 and 1: wider numbers in a mask drown all else.
    """

    def mask(value: Value) -> Array:
        return draw_mask(random, value.size).astype(dtype_of(value.type)).reshape(value.shape)

    free = [v for v in values if domains.get(v, ANY) == ANY and not v.block_shape]
    if integers := {value.name: mask(value) for value in free if value.type in RANGES}:
        yield {**ordinary, **integers}
    while values:
        inputs = dict(ordinary)
        for value in values:
            way = random.integers(4)
            if way == 0 and value in free and value.type != SCALE_TYPE:
                inputs[value.name] = mask(value)
            elif way > 1 or len(values) == 1:
                rung, domain = TELLING[random.integers(len(TELLING))], domains.get(value, ANY)
                drawn = sample(random, value.type, value.size, domain, rung, False)
                inputs[value.name] = drawn.reshape(value.shape)
        yield inputs
