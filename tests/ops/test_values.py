"""Kernels at the edges: rounding, saturation, NaN, and data for which the result is undefined."""

import math

import numpy as np
import pytest

import tosa_schema as ts
from tests.ops.single import run_one, settings
from tests.sketch import sketch

NAN, INF, LOW, HIGH = math.nan, math.inf, -(2**31), 2**31 - 1


@pytest.mark.parametrize(
    ("op", "types", "inputs", "attribute", "want"),
    [
        ("CAST", "FP32 INT8", [[0.5, 1.5, -2.5, 300, -INF]], "", [0, 2, -2, 127, -128]),
        ("CAST", "FP32 INT32", [[3e9, -3e9]], "", [HIGH, LOW]),
        ("CAST", "INT16 INT8", [[128, -129]], "", [-128, 127]),
        ("CAST", "INT8 BOOL", [[0, -2]], "", [False, True]),
        ("CAST", "INT32 BF16", [[2**30 + 2**22 + 1, 2**30 + 2**22]], "", [2**30 + 2**23, 2**30]),
        ("CAST", "FP32 FP16", [[65520, 2049]], "", [INF, 2048]),
        ("MUL", "INT32 INT32", [[HIGH], [2]], "Mul shift=0", [-2]),
        ("MUL", "INT32 INT32", [[3, -3], [1, 1]], "Mul shift=1", [2, -1]),
        ("MUL", "INT32 INT32", [[LOW], [LOW]], "Mul shift=63", [1]),
        ("MUL", "INT8 INT32", [[-128], [-128]], "Mul", [16384]),
        ("INTDIV", "INT32 INT32", [[7, -7, 7], [2, 2, -2]], "", [3, -3, -3]),
        ("CLZ", "INT32 INT32", [[0, 1, -1, HIGH]], "", [32, 31, 0, 1]),
        ("NEGATE", "INT8 INT8", [[-128, 5]], "Negate input1_zp=1 output_zp=2", [127, -2]),
        ("LOGICAL_RIGHT_SHIFT", "INT8 INT8", [[-1, -1], [1, 20]], "", [127, 0]),
        ("LOGICAL_LEFT_SHIFT", "INT8 INT8", [[1, 1], [7, 8]], "", [-128, 0]),
        (
            "ARITHMETIC_RIGHT_SHIFT",
            "INT8 INT8",
            [[127, -3, 5], [1, 1, 0]],
            "ArithmeticRightShift round=True",
            [64, -1, 5],
        ),
        ("MAXIMUM", "FP16 FP16", [[NAN, 1, 2], [1, NAN, 3]], "", [NAN, NAN, 3]),
        ("CLAMP", "INT8 INT8", [[-128, 127]], "Clamp min_int=-1 max_int=999", [-1, 127]),
        ("SIGMOID", "FP32 FP32", [[-INF, 0, 1e4]], "", [0, 0.5, 1]),
        ("RSQRT", "BF16 BF16", [[4, 0, -1]], "", [0.5, INF, NAN]),
        ("ERF", "FP32 FP32", [[-INF, NAN, 9]], "", [-1, NAN, 1]),
    ],
)
def test_elementwise(op, types, inputs, attribute, want):
    source, target = types.split()
    got = run_one(op, [(source, values) for values in inputs], target, attribute)
    np.testing.assert_array_equal(got.astype(np.float64), want)


def test_erf_is_within_one_rounding():
    x = np.concatenate([np.linspace(-7, 7, 4001), [1e-30, 1e-4]]).astype(np.float32)
    want = np.array([math.erf(value) for value in x], np.float32)
    np.testing.assert_array_max_ulp(run_one("ERF", [("FP32", x)], "FP32"), want, 1)


@pytest.mark.parametrize(
    ("version", "attribute", "want"),
    [
        ("0.70", "Axis", 0),
        ("0.80", "Axis", 3),
        ("1.0", "ArgMax nan_mode=PROPAGATE", 1),
        ("1.0", "ArgMax nan_mode=IGNORE", 0),
    ],
)
def test_argmax_treats_nan_as_its_version_says(version, attribute, want):
    assert run_one("ARGMAX", [("FP32", [9, NAN, 1, 2])], ("INT32", ()), attribute, version) == want


def test_nan_can_be_ignored():
    values = [("FP32", [[NAN, -1], [NAN, NAN]])]
    got = run_one("REDUCE_MAX", values, ("FP32", (2, 1)), "ReduceMax axis=1 nan_mode=IGNORE", "1.0")
    np.testing.assert_array_equal(got, [[-1], [NAN]])


@pytest.mark.parametrize(
    ("type", "wide", "value"), [("INT8", "INT32", 127), ("INT16", "INT48", 32767)]
)
def test_long_integer_sums_are_exact(type, wide, value):
    a, b = np.full((1, 1, 5001), value), np.full((1, 5001, 1), value)
    assert run_one("MATMUL", [(type, a), (type, b)], (wide, (1, 1, 1)), "MatMul") == 5001 * value**2


def test_the_fourier_transforms_follow_the_definition():
    graph = sketch(
        "0.80",
        """input a FP32[1,2,4]
        input b FP32[1,2,4]
        r FP32[1,2,4], i FP32[1,2,4] = FFT2D a b | FFT inverse=True
        s FP32[1,2,3], j FP32[1,2,3] = RFFT2D a
        output r i s j""",
    )
    a, b = np.random.default_rng(0).standard_normal((2, 1, 2, 4))
    rows, columns = (np.exp(2j * np.pi * np.outer(range(n), range(n)) / n) for n in (2, 4))
    got = ts.run(graph, {"a": a, "b": b})
    np.testing.assert_allclose(got["r"] + 1j * got["i"], rows @ (a + 1j * b) @ columns, atol=1e-5)
    forward = rows.conj() @ a @ columns.conj()
    np.testing.assert_allclose(got["s"] + 1j * got["j"], forward[..., :3], atol=1e-5)


_LONG = ("INT8", np.full((1, 1, 140_000), -128)), ("INT8", np.full((1, 140_000, 1), -128))
_STEEP = settings("Table", table=[-32768] + [32767] * 512)


@pytest.mark.parametrize(
    ("op", "inputs", "output", "attribute", "message"),
    [
        ("ADD", [("INT32", [HIGH]), ("INT32", [1])], "INT32", "", "2147483648 overflows"),
        ("ABS", [("INT32", [LOW])], "INT32", "", "2147483648 overflows"),
        ("NEGATE", [("INT32", [LOW])], "INT32", "Negate", "2147483648 overflows"),
        ("INTDIV", [("INT32", [LOW]), ("INT32", [-1])], "INT32", "", "2147483648 overflows"),
        ("INTDIV", [("INT32", [1]), ("INT32", [0])], "INT32", "", "divisor is 0"),
        ("MUL", [("INT32", [HIGH]), ("INT32", [4])], "INT32", "Mul shift=1", "overflows"),
        ("LOGICAL_LEFT_SHIFT", [("INT8", [1]), ("INT8", [32])], "INT8", "", "shift is 32"),
        ("REDUCE_SUM", [("INT32", [HIGH, 1, -1])], ("INT32", (1,)), "Axis", "running sum"),
        ("MATMUL", _LONG, ("INT32", (1, 1, 1)), "MatMul", "accumulator"),
        ("TABLE", [("INT16", [-32768])], "INT32", _STEEP, "65535 overflows"),
        ("GATHER", [("INT8", [[[1]]]), ("INT32", [[-1]])], "INT8", "", "index is -1"),
        (
            "RESCALE",
            [("INT32", [-512, 512])],
            "INT8",
            "Rescale multiplier=1, shift=10, scale32=True",
            "512 is too large",
        ),
        ("RESCALE", [("INT48", [2**40])], "INT8", "Rescale multiplier=1, shift=2,", "overflows"),
    ],
)
def test_data_that_breaks_a_require_is_an_error(op, inputs, output, attribute, message):
    with pytest.raises(ts.UnpredictableError, match=f"operator 0 {op}.*{message}"):
        run_one(op, inputs, output, attribute)


@pytest.mark.parametrize(("base", "exponent"), [(-2, 2), (INF, 0), (2, INF)])
def test_pow_is_defined_for_less_in_1_0(base, exponent):
    inputs = [("FP32", [base]), ("FP32", [exponent])]
    assert run_one("POW", inputs, "FP32") == base**exponent
    with pytest.raises(ts.UnpredictableError):
        run_one("POW", inputs, "FP32", "Pow", "1.0")


def test_a_huge_padding_is_never_built():
    far = 2**30
    table = settings("Conv", pad=[far] * 4, stride=[far, far], dilation=[1, 1])
    inputs = [("FP32", [[[[2]]]]), ("FP32", [[[[3]]]]), ("FP32", [1])]
    got = run_one("CONV2D", inputs, ("FP32", (1, 3, 3, 1)), table)
    assert got.ravel().tolist() == [1, 1, 1, 1, 7, 1, 1, 1, 1]


@pytest.mark.parametrize(
    "call",
    [
        "x FP32[1,1,1,1]\ny FP32[1,1,1,1] = AVG_POOL2D x | Pool pad=0,0,0,0 kernel=1,1 stride=1,1 "
        "accum_dtype=FP32",
        "x FP32[1,1,1]\ny FP32[1,1,1], z FP32[1,1,1] = RFFT2D x",
        "x FP32[1,1,1]\ny FP32[1,1,1], z FP32[1,1,1] = FFT2D x x | FFT",
    ],
)
def test_a_sum_starts_at_positive_zero(call):
    graph = sketch("0.80", f"input {call}\noutput y")
    x = np.full(ts.normalize(graph).inputs[0].shape, -0.0)
    assert repr(ts.run(graph, {"x": x})["y"].item()) == "0.0"
