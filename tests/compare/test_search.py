"""Differences that ordinary random inputs miss are found, with inputs that show them."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.builder import Builder
from tosa_schema.compare import counterexample
from tosa_schema.executor import random_inputs


def graph(compute, type="INT32", shape=(4,), version="1.0"):
    b = Builder()
    b.output("y", compute(b, b.input("x", type, shape)))
    return b.build(version)


def assert_shown(first, second):
    result = ts.verify(first, second)
    assert result.status == "different", result.message
    want, got = (ts.run(g, result.inputs)["y"] for g in (first, second))
    assert want.tobytes() != got.tobytes()


def double_round(b, x):
    return b.rescale(x, "INT32", multiplier=1 << 30, shift=50, rounding_mode="DOUBLE_ROUND")


def half_up(b, x):
    return b.cast(b.floor(b.add(x, 0.5)), "INT16")


def threshold(limit):
    return lambda b, x: b.cast(b.greater(b.add(b.intdiv(x, 3), 7), limit), "INT32")


@pytest.mark.parametrize(
    ("type", "first", "second"),
    [
        ("INT32", lambda b, x: b.intdiv(x, 10**6), lambda b, x: b.intdiv(b.intdiv(x, 999), 1001)),
        ("INT32", lambda b, x: b.arithmetic_right_shift(x, 20, round=True), double_round),
        ("INT32", threshold(123456), threshold(123457)),
        (
            "FP32",
            lambda b, x: b.cast(x, "INT16"),
            half_up,
        ),
    ],
)
@pytest.mark.parametrize("moved", [False, True])
def test_rounding_boundaries(type, first, second, moved):
    def network(compute):
        return graph(lambda b, x: compute(b, b.reverse(x, axis=0) if moved else x), type)

    assert_shown(network(first), network(second))


def test_a_boundary_in_a_wide_input_beside_a_narrow_one():
    def beside(limit):
        def compute(b, x):
            b.output("z", b.bitwise_and(b.input("narrow", "INT8", [4]), 0))
            return threshold(limit)(b, b.reverse(x, axis=0))

        return graph(compute)

    assert_shown(beside(123456), beside(123457))


def test_an_exact_rewrite_has_no_boundary_to_show():
    steps = graph(lambda b, x: b.intdiv(b.intdiv(x, 1000), 1000))
    assert ts.verify(graph(lambda b, x: b.intdiv(x, 10**6)), steps).status in ("same", "tested")


@pytest.mark.parametrize(("type", "bias"), [("FP32", 1e-8), ("FP16", 1e-4)])
def test_a_layer_that_has_lost_a_small_bias(type, bias):
    dtype = np.dtype(type.replace("FP", "float"))
    weights = np.random.default_rng(0).uniform(1, 9, (3, 64)).astype(dtype)
    biases = np.full(3, bias, dtype)

    def convolution(b, x):
        y = b.conv2d(b.reshape(x, [1, 1, 1, 64]), weights[:, None, None], biases)
        return b.reshape(y, [1, 1, 3])

    product = graph(lambda b, x: b.matmul(x, weights.T[None]), type, (1, 1, 64))
    assert_shown(graph(convolution, type, (1, 1, 64)), product)


SUMS = {
    "MATMUL": (
        lambda b, x: b.cast(b.matmul(x, b.transpose(x, [0, 2, 1]), out_type="FP32"), "FP16"),
        lambda b, x: b.matmul(x, b.transpose(x, [0, 2, 1]), out_type="FP16"),
    ),
    "REDUCE_SUM": (
        lambda b, x: b.cast(b.reduce_sum(b.cast(x, "FP32"), axis=2), "FP16"),
        lambda b, x: b.reduce_sum(x, axis=2),
    ),
}


@pytest.mark.parametrize("op", SUMS)
def test_a_narrower_accumulator(op):
    wide, narrow = (graph(compute, "FP16", (1, 1, 4096)) for compute in SUMS[op])
    result = ts.verify(wide, narrow, inputs={"x": np.ones((1, 1, 4096), np.float16)})
    assert result.status == "different"
    assert "is 2048.0, expected 4096.0" in result.message
    assert ts.verify(wide, narrow).status == "different"
    assert ts.verify(narrow, wide).status == "tested"  # a wide sum is one of the allowed results


def attention(bias, penalty, type="INT32"):
    b = Builder()
    x, mask = b.tanh(b.input("x", "FP32", [1, 64, 8])), b.input("mask", type, [1, 1, 64])
    scores = b.matmul(b.add(x, np.full((1, 1, 8), bias, np.float32)), b.transpose(x, [0, 2, 1]))
    scores = b.add(scores, penalty(b, mask if type == "FP32" else b.cast(mask, "FP32")))
    b.output("y", b.exp(b.sub(scores, b.reduce_max(scores, axis=2))))
    return b.build()


@pytest.mark.parametrize("type", ["INT32", "FP32"])
@pytest.mark.parametrize(
    ("penalty", "is_mask"),
    [
        (lambda b, m: b.mul(b.reshape(b.sub(1.0, m), [1, 64, 1]), -1e4), True),
        (lambda b, m: b.mul(b.sub(m, 1.0), 1e9), True),
        (lambda b, m: b.mul(b.sub(1.0, m), -2.0), False),
        (lambda b, m: b.mul(b.sub(2.0, m), -1e4), False),
    ],
)
def test_a_mask_is_drawn_from_0_and_1(type, penalty, is_mask):
    drawn = random_inputs(attention(1, penalty, type))["mask"]
    assert (set(drawn.ravel().tolist()) == {0, 1}) == is_mask


def test_masks_are_tried_where_none_is_recognised():
    def penalty(b, mask):
        return b.add(b.mul(mask, 1e30), -1e30)

    assert_shown(attention(1, penalty), attention(0, penalty))


def counting_down(step):
    text = f"""input n INT32[]; input x INT32[2]
        i INT32[], y INT32[2] = WHILE_LOOP n x | WhileLoop cond_branch=test body_branch=body
        output y; block test; input a INT32[]; input b INT32[2]; const end INT32[] -3
        go BOOL[] = GREATER a end; output go
        block body; input c INT32[]; input d INT32[2]; const step INT32[] {step}
        e INT32[] = SUB c step; f INT32[2] = BITWISE_NOT d; output e f"""
    return sketch("0.80", text.replace(";", "\n"))


def test_an_endless_loop_gets_few_long_runs(monkeypatch):
    allowed, execute = [], counterexample.execute

    def recording(*arguments):
        allowed.append(arguments[-2].loop_iterations)
        return execute(*arguments)

    monkeypatch.setattr(counterexample, "execute", recording)
    limits = ts.Limits(loop_iterations=100)
    assert not ts.verify(counting_down(1), counting_down(0), limits=limits).ok
    assert allowed.count(100) < 20 < len(allowed)
