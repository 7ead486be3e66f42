"""Searches an elementwise part where its result jumps, which is where two roundings disagree.

Chance rarely hits such a place among 2^32 values. Bisection finds one between any two inputs with
unequal results, whatever the operators are.

It starts from thousands of pairs, however small the part's tensors are.
"""

from __future__ import annotations  # or they would import numpy.random

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.cutting import result_of
from tosa_schema.errors import UnpredictableError
from tosa_schema.executor.domains import domains
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import bits_of
from tosa_schema.numerics.samples import ANY, Rung, sample
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.spec.tensors import Array

_RUNGS = (Rung(2**62, 1.0, spread=True), Rung(2**24, 1000.0), Rung(2**14, 30.0), Rung(2**7, 1.0))


class Probe(NamedTuple):
    inputs: dict[str, Array]
    want: Array
    got: Array
    """The results of the two sides, in the shape of the inputs."""


def probes(
    sides: tuple[NormalizedGraph, NormalizedGraph], random: np.random.Generator, limits: Limits
) -> Iterator[Probe]:
    """Runs of two sides whose inputs all have one shape, from random values towards the jumps."""
    inputs = {value.name: value for side in sides[::-1] for value in side.inputs}
    demands, shape = domains(sides[0]), next(iter(inputs.values())).shape

    def drawn(value: Value, rung: Rung) -> Array:
        domain = demands.get(value, ANY)
        return sample(random, value.type, value.size, domain, rung, False).reshape(shape)

    def probe(arrays: dict[str, Array]) -> Probe:
        want, got = (np.broadcast_to(result_of(side, arrays, limits), shape) for side in sides)
        return Probe(arrays, want, got)

    numbers = [value for value in inputs.values() if value.type != "BOOL"]
    for rung, moved in zip(_RUNGS, cycle(numbers)):
        start = {name: drawn(value, rung) for name, value in inputs.items()}
        with suppress(UnpredictableError):  # a tamer rung follows
            yield from _bisection(probe, start, moved, drawn(moved, rung))


def _bisection(
    probe: Callable[[dict[str, Array]], Probe], start: Mapping[str, Array], moved: Value, far: Array
) -> Iterator[Probe]:
    """Each element closes in on a jump of the first side, or every other one of the second."""
    yield (base := probe(dict(start)))
    near = start[moved.name]
    follows_first = np.arange(near.size) // near[0].size % 2 == 0
    for _ in range(8 * near.itemsize):
        middle = halfway(near, far)
        yield (step := probe({**start, moved.name: middle}))
        jumps = unequal(step.want, base.want), unequal(step.got, base.got)
        jumped = np.where(follows_first, *jumps).reshape(near.shape)
        near, far = np.where(jumped, near, middle), np.where(jumped, middle, far)


def halfway(a: Array, b: Array) -> Array:
    """The middle of two integers, or of the bits of two floats."""
    x, y = (a, b) if a.dtype.kind in "iu" else (bits_of(a), bits_of(b))
    return np.asarray((x >> 1) + (y >> 1) + (x & y & 1), x.dtype).view(a.dtype)
