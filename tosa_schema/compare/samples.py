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
_FEW_ELEMENTS = 512  # inputs with fewer get several rounds of each style


def samples(
    values: Sequence[Value],
    domains: Mapping[Value, Domain],
    random: np.random.Generator,
    most_repeats: int,
    *,
    ordinary: bool = False,
) -> Iterator[dict[Value, Array]]:
    """Arrays for the values. If `ordinary`, floats are finite and within their domains."""
    smallest = min((value.size for value in values), default=_FEW_ELEMENTS)
    total = sum(value.size for value in values)
    repeats = min(most_repeats, _FEW_ELEMENTS // max(smallest, 1), 2**16 // max(total, 1))
    for _ in range(max(repeats, 1)):
        for style in _STYLES if values else _STYLES[:1]:
            yield {v: _sample(random, v, domains.get(v, ANY), style, ordinary) for v in values}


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


def is_narrow(type: str) -> bool:
    return DTYPES[type].bits <= 16


def telling_values(type: str) -> Array:
    """All that a narrow type can hold, and the extremes of any other."""
    bits = DTYPES[type].bits
    if not is_narrow(type):
        return _edges(type).astype(dtype_of(type))
    if type in RANGES:
        return np.arange(RANGES[type][0], RANGES[type][1] + 1).astype(dtype_of(type))
    return np.arange(2**bits, dtype=f"u{dtype_of(type).itemsize}").view(dtype_of(type))
