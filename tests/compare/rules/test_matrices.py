"""A matrix product equals the one of rank 3 that pairs the same rows and columns."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import (
    assert_proves,
    assert_unproved,
    graph,
    rules_that_prove,
    runs_differ,
)
from tests.migrations.cases_1_1 import product
from tosa_schema.compare.rules.casts import widened_factors
from tosa_schema.compare.rules.matrices import batched_product, transposed_product


def draft(text):
    return graph(text, "1.1")


def counting(model):
    """Small integers, so that every sum is exact and a wrong pairing shows."""
    random = np.random.default_rng(0)
    return [{x.name: random.integers(-8, 9, x.shape) for x in ts.normalize(model).inputs}]


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        ("INT8[3,4]", "INT8[4,5]", "INT32[3,5]"),
        ("INT8[2,3,4]", "INT8[1,4,5]", "INT32[2,3,5]"),
        ("INT8[1,3,4]", "INT8[2,4,5]", "INT32[2,3,5]"),
        ("INT8[3,4]", "INT8[1,4,5]", "INT32[1,3,5]"),
        ("INT8[2,3,2,4]", "INT8[2,3,4,5]", "INT32[2,3,2,5]"),
        ("INT8[2,1,2,4]", "INT8[3,4,5]", "INT32[2,3,2,5]"),
        ("INT16[2,3,4]", "INT16[4,5]", "INT48[2,3,5]"),
    ],
)
def test_batches_are_broadcast_and_merged(a, b, result):
    model = draft(product("MATMUL", a, b, result))
    assert_proves(batched_product, model, ts.migrate(model, "1.0"), counting(model))
    assert_proves(batched_product, ts.migrate(model, "1.0"), model, counting(model))


def test_a_product_of_rank_3_stays_as_it_is():
    model = draft(product("MATMUL", "INT8[2,3,4]", "INT8[2,4,5]", "INT32[2,3,5]"))
    assert rules_that_prove(model, model) == []


def test_a_batch_axis_is_repeated_in_its_own_place():
    start = "input a INT8[2,1,1,2]; input b INT8[2,2,2,1]; const z INT8[1] 0; output y;"
    end = "z z | MatMul"
    broadcast = draft(f"{start} y INT32[2,2,1,1] = MATMUL a b {end}")
    swapped = draft(
        f"{start} const s SHAPE[4] 1 2 1 2; r INT8[1,2,1,2] = RESHAPE a s | Reshape;"
        f"y INT32[2,2,1,1] = MATMUL r b {end}"
    )
    assert_unproved(broadcast, swapped)
    assert runs_differ(broadcast, swapped, counting(broadcast))


def square(call, zero_points="const p INT8[1] 3; const q INT8[1] -5"):
    start = f"input a INT8[3,3,3]; input b INT8[3,3,3]; {zero_points}; output y"
    return draft(f"{start}; {call.replace('Y', 'y INT32[3,3,3] =')}")


TRANSPOSED = "Y MATMUL_T a b p q | MatMulT"


def after_transpose(perms="0,2,1", operands="a t p q"):
    return f"t INT8[3,3,3] = TRANSPOSE b | Transpose perms=[{perms}]; Y MATMUL {operands} | MatMul"


@pytest.mark.parametrize(
    "zero_points", ["const p INT8[1] 3; const q INT8[1] -5", "const p INT8[1] 3; input q INT8[1]"]
)
def test_matmul_t_transposes_its_second_factor(zero_points):
    first, second = square(TRANSPOSED, zero_points), square(after_transpose(), zero_points)
    assert_proves(transposed_product, first, second, counting(first))
    assert_proves(transposed_product, second, first, counting(first))


@pytest.mark.parametrize(
    "call",
    [
        "Y MATMUL a b p q | MatMul",
        after_transpose("1,0,2"),
        after_transpose(operands="t a p q"),
        after_transpose(operands="a t q p"),
    ],
)
def test_matmul_t_is_no_other_product(call):
    first, second = square(TRANSPOSED), square(call)
    assert_unproved(first, second)
    assert runs_differ(first, second, counting(first))


def test_blocks_are_not_transposed():
    blocks = "BS32_FP8UE8M0_FP4E2M1[1,2,32]"
    text = f"input a {blocks}; const z FP32[1] 0; y FP32[1,2,2] = MATMUL_T a a z z | MatMulT"
    model = draft(f"{text}; output y")
    assert rules_that_prove(model, model) == []


@pytest.mark.parametrize("b", ["input b BF16[3,5,4]", "const b BF16[3,5,4] 1 -2 300"])
@pytest.mark.parametrize("zero_point", ["const q BF16[1] 0", "input q BF16[1]"])
def test_factors_are_widened_before_they_are_rearranged(b, zero_point):
    model = draft(
        f"input a FP16[2,1,2,4]; {b}; const p FP16[1] 0; {zero_point}; output y;"
        "y FP32[2,3,2,5] = MATMUL_T a b p q | MatMulT"
    )
    inputs = [{name: x * (name != "q") for name, x in counting(model)[0].items()}]
    assert_proves(widened_factors, model, ts.migrate(model, "1.0"), inputs)


@pytest.mark.parametrize(("number", "fits"), [(2048, True), (2049, False)])
def test_a_constant_factor_may_be_narrowed_only_if_it_fits(number, fits):
    start = f"input a FP16[1,2,2]; const b FP32[1,2,2] 1 {number}; const z FP16[1] 0; output y;"
    wide = draft(f"{start} const w FP32[1] 0; y FP32[1,2,2] = MATMUL_T a b z w | MatMulT")
    narrow = draft(
        f"{start} c FP16[1,2,2] = CAST b | Cast; y FP32[1,2,2] = MATMUL_T a c z z | MatMulT"
    )
    assert (rules_that_prove(wide, narrow) is not None) == fits
    assert runs_differ(wide, narrow, counting(wide)) != fits
