"""Each operator's error bound, as the specification words it, at both ends of its range."""

import math

import numpy as np
import pytest

from tests.suites.cases import typed, write_test
from tests.suites.test_precision import elementwise, passes

FRACTION_BITS = {"FP32": 23, "FP16": 10}
ARITHMETIC = ("ADD", "SUB", "MUL")
FUNCTIONS = {
    "ADD": lambda x, y: x + y,
    "SUB": lambda x, y: x - y,
    "MUL": lambda x, y: x * y,
    "MAXIMUM": max,
    "MINIMUM": min,
    "POW": math.pow,
    "ABS": abs,
    "CEIL": math.ceil,
    "FLOOR": math.floor,
    "COS": math.cos,
    "SIN": math.sin,
    "ERF": math.erf,
    "EXP": math.exp,
    "LOG": math.log,
    "TANH": math.tanh,
    "SIGMOID": lambda x: 1 / (1 + math.exp(-x)),
    "RECIPROCAL": lambda x: 1 / x,
    "RSQRT": lambda x: x**-0.5,
}


# A bound takes the unit in the last place of 1, the exact result and the operands.
def ulps(count):
    return lambda unit, exact, *operands: count * unit * 2 ** math.floor(math.log2(abs(exact)))


def base(unit):
    return 3 if unit == 2**-23 else 1


def power(unit, exact, x, y):
    product = unit * max(5.5 * abs(y * math.log(x)), abs(0.55 * y))
    growth = base(unit) + 2 * abs(y * math.log(x) + product)
    return exact * math.expm1(product) + unit * exact * growth


BOUNDS = [
    *[(v, op, [(1.5, 0.3)], ulps(0.5)) for v in ("0.90", "1.0", "1.1") for op in ARITHMETIC],
    *[("1.0", op, [(1.5, 0.3)], ulps(0)) for op in ("MAXIMUM", "MINIMUM")],
    ("1.0", "ABS", [-1.5], ulps(0)),
    *[("1.0", op, [5.5], ulps(0.5)) for op in ("CEIL", "FLOOR")],
    *[("0.80", op, [0.7], ulps(5)) for op in ("ERF", "EXP", "LOG", "SIGMOID", "TANH")],
    ("0.80", "POW", [(3, 2.5)], ulps(5)),
    ("0.80", "RSQRT", [3], ulps(1)),
    ("0.90", "RSQRT", [3], ulps(2)),
    ("0.90", "LOG", [3], ulps(5)),
    ("1.0", "ERF", [0.7], ulps(5)),
    ("1.0", "RECIPROCAL", [3], ulps(1)),
    ("0.90", "EXP", [0.5, -4], lambda u, r, x: u * r * (1 + abs(x))),
    ("1.0", "EXP", [0.5, -4], lambda u, r, x: u * r * (base(u) + 2 * abs(x))),
    ("0.90", "SIGMOID", [0.5, -4], lambda u, r, x: u * r * 2 * (1 + abs(x))),
    ("1.0", "SIGMOID", [0.5, -4], lambda u, r, x: u * r * 2 * (1 + abs(x))),
    ("0.90", "TANH", [0.01, -2], lambda u, r, x: u * max(0.5, abs(r) * 4 * (1 + abs(x)))),
    ("1.0", "TANH", [0.01, -2], lambda u, r, x: u * max(0.5, abs(r) * 4 * (base(u) + 2 * abs(x)))),
    ("1.0", "LOG", [1.02, 0.1], lambda u, r, x: u * max(0.5, abs(r) * 5)),
    ("1.0", "COS", [0.5, -3], lambda u, r, x: u**0.5 * (1 + abs(x))),
    ("1.0", "SIN", [0.5, -2], lambda u, r, x: u**0.5 * 2 * abs(x)),
    ("0.90", "POW", [(3, -2.5)], lambda u, r, x, y: u * r * (1 + abs(math.log(x) * y))),
    ("1.0", "POW", [(3, -2.5), (1.02, 9)], power),
]


def check_ends(version, type, exact, bound, shape=(1,)):
    """The last value within the bound passes, on either side, and the next one fails."""
    for end, away in ((exact - bound, -np.inf), (exact + bound, np.inf)):
        last, away = typed(type, [end, away])
        if abs(float(last) - exact) > bound:
            last = np.nextafter(last, -away)
        assert passes(version, type, np.full(shape, last))
        assert not passes(version, type, np.full(shape, np.nextafter(last, away)))


@pytest.mark.parametrize("type", FRACTION_BITS)
@pytest.mark.parametrize(
    ("version", "op", "operands", "bound"),
    [(version, op, case, bound) for version, op, cases, bound in BOUNDS for case in cases],
)
def test_a_function(version, op, operands, bound, type):
    operands = typed(type, operands).ravel().tolist()
    elementwise(version, op, type, *operands)
    exact = FUNCTIONS[op](*operands)
    check_ends(version, type, exact, bound(2.0 ** -FRACTION_BITS[type], exact, *operands))


@pytest.mark.parametrize("op", ARITHMETIC)
@pytest.mark.parametrize(("version", "count"), [("1.0", 0.5), ("1.1", 1)])
def test_arithmetic_on_bf16_may_cut_off_from_1_1(version, count, op):
    operands = 1.5, 77 / 256
    elementwise(version, op, "BF16", *operands)
    exact = FUNCTIONS[op](*operands)
    check_ends(version, "BF16", exact, ulps(count)(2**-7, exact))


POOL = "kernel=[1,2] stride=[1,1] pad=[0,0,0,0] nan_mode=PROPAGATE"


@pytest.mark.parametrize(
    ("version", "operator", "results"),
    [
        ("0.80", "NEGATE x | Negate", [8, -2]),
        ("0.80", "CLAMP x | Clamp min_fp=FP32(-4) max_fp=FP32(4)", [-4, 2]),
        ("0.80", "REDUCE_MAX x | Axis axis=2", [2]),
        ("0.80", "REDUCE_MIN x | Axis axis=2", [-8]),
        ("1.0", f"MAX_POOL2D x | MaxPool2d {POOL}", [2]),
        ("1.1", "MAX_POOL2D_ADAPTIVE x k s p | MaxPool2dAdaptive nan_mode=PROPAGATE", [2]),
    ],
)
def test_choosing_or_negating_allows_no_error(version, operator, results):
    shapes = "const k SHAPE[2] 1 2\nconst s SHAPE[2] 1\nconst p SHAPE[4] 0\n" * (version == "1.1")
    text = f"input x FP32[1,1,2,1]\n{shapes}y FP32[1,1,{len(results)},1] = {operator}\noutput y"
    write_test("a", version, text, {"x": np.float32([-8, 2]).reshape(1, 1, 2, 1)})
    exact = np.float32(results).reshape(1, 1, -1, 1)
    near = [np.nextafter(exact, np.float32(away)) for away in (-np.inf, np.inf)]
    assert [passes(version, "FP32", y) for y in (exact, *near)] == [True, False, False]


@pytest.mark.parametrize("type", FRACTION_BITS)
def test_a_product_may_round_once_for_each_factor(type):
    text = f"input x {type}[7]\ny {type}[1] = REDUCE_PRODUCT x | ReduceProduct axis=0\noutput y"
    write_test("a", "1.0", text, {"x": typed(type, [1, 1, 2, 3, 1, 1, 1])})
    check_ends("1.0", type, 6, 6 * ((1 + 2.0 ** (-FRACTION_BITS[type] - 1)) ** 7 - 1))


@pytest.mark.parametrize(
    ("version", "mode", "type", "exact", "share"),
    [
        ("1.0", "BILINEAR", "FP32", -3, 0.006),
        ("1.0", "BILINEAR", "FP16", -3, 20 * 2**-10),
        ("1.1", "BILINEAR", "FP32", -3, 0.006),
        ("1.0", "NEAREST", "FP32", 2, 0.006),
        ("1.1", "NEAREST", "FP32", 2, 0),
    ],
)
def test_an_interpolation_is_bound_by_the_largest_input(version, mode, type, exact, share):
    text = f"""input x {type}[1,1,2,1]
        const scale SHAPE[4] 1 1 2 2\nconst offset SHAPE[2] 0 1\nconst border SHAPE[2] 0 -1
        y {type}[1,1,1,1] = RESIZE x scale offset border | Resize mode={mode}\noutput y"""
    write_test("a", version, text, {"x": typed(type, [-8, 2]).reshape(1, 1, 2, 1)})
    check_ends(version, type, exact, 8 * share, (1, 1, 1, 1))


@pytest.mark.parametrize(
    ("source", "number", "allowed"),
    [
        ("FP32", 2051.5, [2050, 2052]),
        ("FP32", 2050.5, [2050]),
        ("INT32", 2051, [2050, 2052]),
        ("INT16", 4099, [4100]),
    ],
)
def test_only_a_cast_from_a_float_may_cut_off(source, number, allowed):
    text = f"input x {source}[1]\ny FP16[1] = CAST x | Cast\noutput y"
    write_test("a", "1.0", text, {"x": typed(source, [number])})
    near = [2048, 2050, 2052, 2054, 4096, 4100, 4104]
    assert [y for y in near if passes("1.0", "FP16", [y])] == allowed
