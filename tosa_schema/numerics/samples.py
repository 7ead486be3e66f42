"""Numbers to try a graph on: random ones from a ladder of ranges, and the edges of each type."""

from __future__ import annotations  # or they would import numpy.random

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tosa_schema.codec.arrays import with_scales
from tosa_schema.numerics.reals import bits_of, quantized
from tosa_schema.spec.dtypes import BLOCK, DTYPES, RANGES, SCALE_TYPE, dtype_of
from tosa_schema.spec.tensors import Array, Shape

_HUGE = 2**63
_FP8_MAX = 448  # within every float type


class Domain(NamedTuple):
    """The values that a tensor must have for the operators that read it to be defined."""

    least: float = -_HUGE
    greatest: float = _HUGE
    """The ends of the range, which a random draw should cover if both are set."""
    not_zero: bool = False
    distinct: bool = False
    exactly: Shape | None = None

    def meet(self, other: Domain) -> Domain:
        least, greatest = max(self.least, other.least), min(self.greatest, other.greatest)
        if least > greatest:
            least, greatest = self.least, self.greatest
        return Domain(
            least,
            greatest,
            self.not_zero or other.not_zero,
            self.distinct or other.distinct,
            other.exactly if self.exactly is None else self.exactly,
        )

    @property
    def bounded(self) -> bool:
        return self.least > -_HUGE and self.greatest < _HUGE

    def within(self, least: float, greatest: float) -> tuple[float, float]:
        """The part of a range that is in the domain, or all of it if none is."""
        return Domain(least, greatest).meet(self)[:2]


ANY = Domain()


class Rung(NamedTuple):
    """How to draw: the range of the numbers, then what is mixed in with them."""

    largest: int
    """The largest integer."""
    deviation: float
    signed: bool = True
    spread: bool = False
    """Whether each element has a magnitude of its own, from the least to the greatest."""
    edges: float = 0.0
    """The share of elements that are extremes, NaN, infinities or zeros."""
    alike: float = 0.0
    """The share of elements that are the same, which a long REDUCE_ALL or a tie needs."""
    end: int = 0
    """With -1 or 1, integers are the two least or the two greatest, which saturation makes tie."""


LADDER = (
    Rung(2**62, 1.0),
    Rung(2**62, 1.0, spread=True),
    Rung(2**62, 1.0, edges=0.8),
    Rung(2**20, 1.0, edges=0.3),
    Rung(2**20, 1.0, edges=0.03),
    Rung(2**14, 30.0),
    Rung(2**7, 0.25),
    Rung(2**7, 1.0, signed=False),
    Rung(15, 4.0),
    Rung(15, 4.0, alike=0.98),
    Rung(2, 0.05, signed=False),
    Rung(1, 0.05, signed=False),
    Rung(0, 0.0, signed=False),
)
"""From bold to tame, since a graph may overflow or saturate on the bold rungs."""
TELLING = tuple(rung for rung in LADDER if rung.largest > 1)
"""The rungs that can tell two graphs apart: nearly any two agree on zeros."""
PLAIN = tuple(dict.fromkeys(Rung(*rung[:3]) for rung in LADDER if rung.largest <= 2**20))
"""The ranges that leave sums room to grow, with nothing mixed in."""


def draw(random: np.random.Generator, type: str, size: int, domain: Domain, rung: Rung) -> Array:
    """Flat numbers from the range of a rung, not yet in the dtype of `type`."""
    if domain.exactly is not None and len(domain.exactly) == size:
        return np.array(domain.exactly)
    if element := DTYPES[type].element:
        return with_scales(*quantized(draw(random, "FP32", size, ANY, rung), element), type)
    if type == SCALE_TYPE:  # it has neither sign nor zero
        return np.exp2(random.integers(-4, 4, size))
    if type in RANGES:
        return _integers(random, type, size, domain, rung)
    if domain.bounded:
        ends = np.clip([domain.least, domain.greatest], -_FP8_MAX, _FP8_MAX)
        return random.uniform(ends[0], ends[1], size)
    numbers = random.standard_normal(size)
    numbers *= rung.deviation  # in place, as the limit on memory allows for one wide array
    if not (rung.signed and domain.least < 0):
        np.abs(numbers, out=numbers)
        numbers += max(domain.least, 0)
    return numbers


def draw_mask(random: np.random.Generator, size: int) -> Array:
    """Zeros and ones. Most are ones, as is the first, so that the mask lets something through."""
    mask = random.random(size) < 0.75
    mask[:1] = True
    return mask


def _integers(
    random: np.random.Generator, type: str, size: int, domain: Domain, rung: Rung
) -> Array:
    least, greatest = domain.within(*RANGES[type])
    low, high = math.ceil(least), math.floor(greatest)
    if domain.distinct:  # none repeats within a row, nor at all if there are enough
        count = min(high - low + 1, size)
        order = random.choice(min(high - low + 1, 4 * count), count, replace=False)
        return low + np.resize(order, size)
    if not domain.bounded or high - low > 64:
        centre = min(max(0, low), high)
        low, high = max(low, centre - rung.largest * rung.signed), min(high, centre + rung.largest)
    integers = random.integers(low, high, size, endpoint=True)
    if domain.not_zero:
        integers[integers == 0] = 1
    return integers


def sample(
    random: np.random.Generator, type: str, size: int, domain: Domain, rung: Rung, ordinary: bool
) -> Array:
    """A flat array with what the rung mixes in. If `ordinary`, floats stay finite and in range."""
    dtype, is_float = DTYPES[type], type not in RANGES
    if dtype.element:
        values = sample(random, dtype.element, size, ANY, rung, ordinary)
        scales = sample(random, SCALE_TYPE, size // BLOCK, ANY, rung, ordinary)
        return with_scales(values, scales, type)
    bold = (rung.spread or rung.edges > 0) and not (is_float and ordinary)
    if is_float and bold and not domain.bounded:
        domain = ANY
    numbers = draw(random, type, size, domain, rung)
    if bold and domain == ANY:
        if not rung.spread:
            edges = random.choice(_edges(type), size)
            numbers = np.where(random.random(size) < rung.edges, edges, numbers)
        elif is_float:
            exponents = dtype.min_exponent - dtype.precision, np.log2(dtype.greatest)
            numbers = numbers * np.exp2(random.uniform(*exponents, size))
        else:
            numbers = numbers >> random.integers(0, dtype.bits, size) * (type != "BOOL")
    if rung.end and domain == ANY and not is_float:
        numbers = random.choice(_edges(type)[:: -rung.end][:2], size)
    if rung.alike and size and not (domain.distinct or domain.exactly):
        numbers = np.where(random.random(size) < rung.alike, numbers.max(), numbers)
    if dtype.least > 0:  # a scale has no sign
        numbers = np.abs(numbers)
    with np.errstate(all="ignore"):
        return numbers.astype(dtype_of(type))


def _edges(type: str) -> Array:
    dtype = DTYPES[type]
    if type in RANGES:
        least, greatest = RANGES[type]
        return np.array([least, least + 1, -1, 0, 1, greatest - 1, greatest]).clip(least, greatest)
    sizes = [0, dtype.least_normal * dtype.epsilon, 0.5, 1, dtype.greatest, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan])


def around(numbers: Sequence[float], type: str) -> Array:
    """The finite numbers that a type can hold, each with the value before it and after it."""
    dtype = DTYPES[type]
    kept = [number for number in numbers if dtype.least <= number <= dtype.greatest]
    if type in RANGES:
        near = {int(number) + step for number in kept for step in (-1, 0, 1)}
        return np.array(
            sorted(n for n in near if dtype.least <= n <= dtype.greatest), dtype_of(type)
        )
    bits = bits_of(np.array(kept, np.float64).astype(dtype_of(type)))
    floats = np.unique([bits - 1, bits, bits + 1]).view(dtype_of(type))
    with np.errstate(invalid="ignore"):
        return floats[np.isfinite(floats.astype(np.float64))] if dtype.bits >= 8 else floats[:0]


def is_narrow(type: str) -> bool:
    return DTYPES[type].bits <= 16


def special_values(type: str, landmarks: Sequence[float] = ()) -> Array:
    """The extremes of a type, and what it holds near the landmarks."""
    with np.errstate(all="ignore"):
        return np.concatenate([_edges(type).astype(dtype_of(type)), around(landmarks, type)])


def telling_values(type: str, landmarks: Sequence[float] = ()) -> Array:
    """All that a narrow type can hold, and the `special_values` of any other."""
    bits = DTYPES[type].bits
    if not is_narrow(type):
        return special_values(type, landmarks)
    if type in RANGES:
        return np.arange(RANGES[type][0], RANGES[type][1] + 1).astype(dtype_of(type))
    return np.arange(2**bits, dtype=f"u{dtype_of(type).itemsize}").view(dtype_of(type))
