"""Honest results of whole graphs, computed here with numpy, pass. Wrong ones fail."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.suites.cases import typed
from tosa_schema.builder import Builder
from tosa_schema.limits import Limits
from tosa_schema.suites.judging import output_problems


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def problem(b, x, y, version="1.0"):
    """What is wrong with `y` as the result for `x`."""
    graph = b.build(version)
    ours = ts.run(graph, {"x": x})
    theirs = {"y": np.asarray(y).astype(ours["y"].dtype)}
    return "".join(output_problems(ts.normalize(graph), {"x": x}, ours, theirs, Limits()))


def in_turn(terms):
    """The sum along the last axis, rounded after every term."""
    return np.add.accumulate(terms, -1)[..., -1:]


def attention(x, weights):
    for w in weights:
        scores = x @ w @ x.transpose(0, 2, 1)
        e = np.exp(scores - scores.max(2, keepdims=True))
        x = x + e / e.sum(2, keepdims=True) @ x
    return x


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_network_that_magnifies_rounding_passes(precision):
    data, weights = typed("FP32", normal(1, 48, 64)), typed("FP32", normal(4, 1, 64, 64) / 16)
    b = Builder()
    x = b.input("x", "FP32", data.shape)
    for w in weights:
        scores = b.matmul(b.matmul(x, w), b.transpose(x, [0, 2, 1]))
        e = b.exp(b.sub(scores, b.reduce_max(scores, axis=2)))
        x = b.add(x, b.matmul(b.mul(e, b.reciprocal(b.reduce_sum(e, axis=2))), x))
    b.output("y", x)
    right = attention(data.astype(precision), weights)
    assert not problem(b, data, right)
    assert "(network)" in problem(b, data, right * 1.001)


@pytest.mark.parametrize("type", ["FP32", "FP16", "BF16"])
def test_relu_does_not_pass_for_silu_beside_large_values(type):
    data = typed(type, normal(512) * 100)
    b = Builder()
    x = b.input("x", type, data.shape)
    b.output("y", b.mul(x, b.sigmoid(x)))
    exact = data.astype(np.float64)
    assert not problem(b, data, exact / (1 + np.exp(-exact)))
    assert "(network)" in problem(b, data, np.maximum(exact, 0))


@pytest.mark.parametrize(("type", "terms"), [("FP32", 4096), ("FP16", 256)])
@pytest.mark.parametrize("offset", [0, 3])
def test_a_sum_may_round_after_every_term(type, terms, offset):
    data = typed(type, normal(40, terms) + offset)
    b = Builder()
    b.output("y", b.negate(b.reduce_sum(b.input("x", type, data.shape), axis=1)))
    assert not problem(b, data, -in_turn(data))
    assert problem(b, data, -in_turn(data[:, terms // 16 :]))


def test_small_errors_in_every_element_fail_together():
    data = typed("FP16", 1 + normal(1000) ** 2 % 0.4)
    b = Builder()
    b.output("y", b.abs(b.mul(b.input("x", "FP16", data.shape), data)))
    off = data * data + np.float16(3 * 2**-10)
    assert not problem(b, data, np.where(np.arange(1000) == 7, off, data * data))
    assert "the mean error is" in problem(b, data, off)


def test_a_mask_does_not_loosen_the_bound_on_the_rest():
    data, mask = typed("FP32", normal(64)), np.float32([0, 0, 0, -1e9] * 16)
    b = Builder()
    b.output("y", b.add(b.tanh(b.input("x", "FP32", data.shape)), mask))
    assert not problem(b, data, np.tanh(data) + mask)
    assert problem(b, data, np.tanh(data) + mask + np.float32(0.001))


@pytest.mark.parametrize("wrong", [np.nan, np.inf, 0])
def test_one_wrong_element_is_named(wrong):
    data = typed("FP32", normal(100))
    b = Builder()
    b.output("y", b.exp(b.tanh(b.input("x", "FP32", data.shape))))
    result = np.exp(np.tanh(data))
    result[42] = wrong
    assert "1 of 100 values differ: [42]" in problem(b, data, result)


def test_moved_floats_must_be_exact():
    data = typed("FP32", normal(2, 3))
    b = Builder()
    b.output("y", b.reverse(b.transpose(b.input("x", "FP32", data.shape), [1, 0]), axis=0))
    assert not problem(b, data, data.T[::-1])
    assert problem(b, data, np.nextafter(data.T[::-1], np.float32(9)))


def test_an_integer_may_differ_only_where_rounding_decides_it():
    data = np.float32([25, 22, 1270, -1280])
    b = Builder()
    b.output("y", b.cast(b.mul(b.input("x", "FP32", data.shape), 0.1), "INT8"))
    assert not problem(b, data, [2, 2, 127, -128])
    assert not problem(b, data, [3, 2, 127, -128])
    assert problem(b, data, [2, 3, 127, -128])
    assert problem(b, data, [2, 2, -128, -128])
    assert problem(b, data, [2, 2, 127, 0])


def test_a_truth_value_may_differ_only_where_rounding_decides_it():
    data = np.float32([10, 11, 9])
    b = Builder()
    b.output("y", b.greater(b.mul(b.input("x", "FP32", data.shape), 0.1), 1.0))
    assert not problem(b, data, [False, True, False])
    assert not problem(b, data, [True, True, False])
    assert problem(b, data, [False, True, True])


def test_an_index_is_not_near_its_neighbour():
    data = np.float32([[1, 0, 1 + 2**-23]])
    b = Builder()
    b.output("y", b.argmax(b.exp(b.input("x", "FP32", data.shape)), axis=1))
    assert [bool(problem(b, data, [index])) for index in range(3)] == [False, True, False]


@pytest.mark.parametrize(
    ("version", "type", "sums"), [("0.50", "FP16", "FP16"), ("1.0", "BF16", "FP32")]
)
def test_zeros_fail_where_the_operators_own_bound_would_pass_them(version, type, sums):
    data, b = typed(type, normal(1, 6, 6, 128)), Builder()
    weights = b.const(normal(8, 3, 3, 128, seed=1) * 0.03, type)
    b.output("y", b.conv2d(b.input("x", type, data.shape), weights, acc_type=sums))
    assert "(network)" in problem(b, data, np.zeros((1, 4, 4, 8)), version)


def test_a_fourier_transform_may_round_its_angles():
    data, b = typed("FP32", normal(1, 1, 64)), Builder()
    real, _ = b.rfft2d(b.input("x", "FP32", data.shape))
    b.output("y", b.negate(real))
    turns = np.float32(np.outer(np.arange(33), np.arange(64)) / 64)
    result = -in_turn(data * np.cos(np.float32(2 * np.pi) * turns)).reshape(1, 1, 33)
    assert not problem(b, data, result)
    assert problem(b, data, result + np.float32(0.01))


def test_a_selected_float_may_be_rounded():
    data, b = typed("FP32", normal(100)), Builder()
    x = b.input("x", "FP32", data.shape)
    b.output("y", b.select(b.greater(x, 0.0), b.exp(x), x))
    above = np.nextafter(np.exp(data), np.float32(99))
    assert not problem(b, data, np.where(data > 0, above, data))
    assert problem(b, data, np.where(data < 0, above, data))


def test_near_a_pole_any_large_result_passes():
    data, b = np.float32([[0.1, 0.7, -0.1, -0.7]]), Builder()
    b.output("y", b.reciprocal(b.reduce_sum(b.input("x", "FP32", data.shape), axis=1)))
    assert not any(problem(b, data, [[y]]) for y in (np.inf, -np.inf, 2**24, -(2**25)))
    assert all(problem(b, data, [[y]]) for y in (0, 1000, np.nan))


def test_a_sum_of_zeros_has_either_sign():
    data, b = np.float32([[-0.0, -0.0]]), Builder()
    b.output("y", b.reciprocal(b.reduce_sum(b.input("x", "FP32", data.shape), axis=1)))
    assert [bool(problem(b, data, [[y]])) for y in (np.inf, -np.inf, 1e30)] == [False, False, True]


@pytest.mark.parametrize(
    ("terms", "right", "wrong"),
    [
        ([4e4, 4e4, -4e4, 0], [-4e4, -np.inf], [np.inf, np.nan, 0]),
        ([4e4, 4e4, -4e4, -4e4], [0, np.inf, -np.inf, np.nan], []),
        ([3e4, 3e4, -3e4, -3e4], [0], [np.inf, -np.inf, np.nan]),
    ],
)
def test_a_partial_sum_may_overflow(terms, right, wrong):
    data, b = np.float16([terms]), Builder()
    b.output("y", b.negate(b.reduce_sum(b.input("x", "FP16", data.shape), axis=1)))
    assert [y for y in right + wrong if problem(b, data, [[y]])] == wrong


def test_subnormal_results_may_be_flushed():
    data, b = np.float16([2**-10] * 8), Builder()
    b.output("y", b.mul(b.abs(b.input("x", "FP16", data.shape)), 2**-5))
    assert not problem(b, data, np.zeros(8))
    assert problem(b, 2 * data, np.zeros(8))
