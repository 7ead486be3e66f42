"""Inputs from the whole range of their types."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tosa_schema.codec.arrays import with_scales
from tosa_schema.executor.domains import ANY, Domain
from tosa_schema.executor.sampling import draw
from tosa_schema.ir import Value
from tosa_schema.spec.dtypes import BLOCK, DTYPES, RANGES, SCALE_TYPE, dtype_of
from tosa_schema.spec.tensors import Array

BYTES_PER_ELEMENT = 48
"""What drawing an element, or comparing one, takes at most."""


class _Style(NamedTuple):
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


# A part may overflow or saturate on the bold ones, so tamer ones follow. None is all zeros.
_STYLES = (
    _Style(2**62, 1.0),
    _Style(2**62, 1.0, spread=True),
    _Style(2**62, 1.0, edges=0.8),
    _Style(2**20, 1.0, edges=0.3),
    _Style(2**20, 1.0, edges=0.03),
    _Style(2**14, 30.0),
    _Style(2**7, 0.25),
    _Style(2**7, 1.0, signed=False),
    _Style(15, 4.0),
    _Style(15, 4.0, alike=0.98),
    _Style(2, 0.05, signed=False),
)
_ENDS = (_Style(2, 1.0, end=-1), _Style(2, 1.0, end=1))
_FEW_ELEMENTS = 512  # inputs with fewer get several rounds of each style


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
    styles = _STYLES + _ENDS * any(value.type in RANGES for value in free)
    marks = {v: near for v in free if (near := around(landmarks, v.type)).size}

    def drawn(style: _Style) -> dict[Value, Array]:
        return {v: _sample(random, v, domains.get(v, ANY), style, ordinary) for v in values}

    for _ in range(max(repeats, 1)):
        yield from map(drawn, styles if values else styles[:1])
        if marks:
            chosen = {v: random.choice(near, v.size).reshape(v.shape) for v, near in marks.items()}
            yield drawn(_STYLES[0]) | chosen


def _sample(
    random: np.random.Generator, value: Value, domain: Domain, style: _Style, ordinary: bool
) -> Array:
    dtype, is_float = DTYPES[value.type], value.type not in RANGES
    if dtype.element:
        values = _sample(random, Value("", dtype.element, value.shape), ANY, style, ordinary)
        scales = _sample(
            random, Value("", SCALE_TYPE, (value.size // BLOCK,)), ANY, style, ordinary
        )
        return with_scales(values, scales, value.type)
    bold = style.spread or style.edges > 0
    if is_float and bold and not ordinary and not domain.bounded:
        domain = ANY
    numbers = draw(random, value, domain, style.largest, style.deviation, style.signed)
    if bold and domain == ANY and not (is_float and ordinary):
        if not style.spread:
            edges = random.choice(_edges(value.type), value.size)
            numbers = np.where(random.random(value.size) < style.edges, edges, numbers)
        elif is_float:
            exponents = dtype.min_exponent - dtype.precision, np.log2(dtype.greatest)
            numbers = numbers * np.exp2(random.uniform(*exponents, value.size))
        else:
            numbers = numbers >> random.integers(0, dtype.bits, value.size) * (value.type != "BOOL")
    if style.end and domain == ANY and not is_float:
        ends = _edges(value.type)[:: -style.end][:2]
        numbers = random.choice(ends, value.size)
    if style.alike and value.size and not (domain.distinct or domain.exactly):
        common = numbers.max()
        numbers = np.where(random.random(value.size) < style.alike, common, numbers)
    if dtype.least > 0:  # a scale has no sign
        numbers = np.abs(numbers)
    with np.errstate(all="ignore"):
        return numbers.astype(dtype_of(value.type)).reshape(value.shape)


def _edges(type: str) -> Array:
    dtype = DTYPES[type]
    if type in RANGES:
        least, greatest = RANGES[type]
        return np.array([least, least + 1, -1, 0, 1, greatest - 1, greatest]).clip(least, greatest)
    sizes = [0, 2.0 ** (dtype.min_exponent - dtype.precision + 1), 0.5, 1, dtype.greatest, np.inf]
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
    bits = np.array(kept, np.float64).astype(dtype_of(type)).view(f"u{dtype_of(type).itemsize}")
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
