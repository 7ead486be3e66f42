"""POW at the edges of its domain: graphs, and the values that the specification demands."""

from math import inf, nan

import numpy as np

from tests.sketch import sketch
from tosa_schema.spec.dtypes import dtype_of

EDGES = [nan, *(sign * size for sign in (1.0, -1.0) for size in (0, 0.5, 1, 1.5, 2, 3, 256, inf))]
_EXPONENTS = [*([n] for n in (0, 1, 3, -2, 7, 8, -3, -4, 0.5, -1.5, inf, nan)), [2, 3], [0, 0.5]]
_BASES = [2], [0.5], [1], [-2], [-1], [0], [-0.0], [-inf], [nan], [0.5, 2]
OPERANDS = [
    (None, None),
    *((None, exponents) for exponents in (*_EXPONENTS, EDGES)),
    *((bases, None) for bases in (*_BASES, EDGES)),
    *[([-2], [8]), ([-2], [7]), ([-2], [0.5]), ([0], [0]), ([0], [-3]), ([0, 3], [0.5])],
    (EDGES, EDGES),
]
"""The constant bases and exponents. None stands for an input."""


def power_of(version, type, bases, exponents):
    """A graph that raises each base to each exponent, and `EDGES` for its inputs."""
    lines, inputs = [], {}
    for name, numbers, shape in (("x", bases, (-1, 1)), ("y", exponents, (1, -1))):
        array = np.array(numbers or EDGES, float).astype(dtype_of(type)).reshape(shape)
        declaration = "{} {}[{},{}]".format(name, type, *array.shape)
        if numbers:
            lines.append(f"const {declaration} {' '.join(map(str, numbers))}")
        else:
            lines.append(f"input {declaration}")
            inputs[name] = array
    sizes = f"{len(bases or EDGES)},{len(exponents or EDGES)}"
    text = "\n".join([*lines, f"z {type}[{sizes}] = POW x y", "output z"])
    if version == "1.0":
        text = text.replace("POW x y", "POW x y | Pow")
    return sketch(version, text.replace("FP32", "FLOAT") if version == "0.41" else text), inputs


def demanded(version, type, bases, exponents):
    with np.errstate(all="ignore"):
        x, y = np.meshgrid(np.array(bases, float), np.array(exponents, float), indexing="ij")
        want = x**y
        want[np.isnan(x) | np.isnan(y) | ((x < 0) & (np.rint(y) != y))] = nan
        want[(x == 0) & (y == 0)] = 1 if version == "0.90" else nan
        return want.astype(dtype_of(type))


def assert_close(got, want, ulps=1):
    """NaN, infinities and signs have to be the same."""
    bits = f"i{want.itemsize}"
    with np.errstate(invalid="ignore"):
        numbers = want == want
        np.testing.assert_equal(got == got, numbers)
    got, want = got[numbers], want[numbers]
    np.testing.assert_equal(np.isinf(got), np.isinf(want))
    assert (np.abs(got.view(bits).astype(int) - want.view(bits)) <= ulps).all(), (got, want)
