"""INT32 stands for INT64, and FP32 for blocks, only where no number is lost."""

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
from tests.migrations.cases_1_1 import convolution
from tosa_schema.codec.arrays import with_scales
from tosa_schema.compare.rules.convolutions import narrow_zero_points, narrowing
from tosa_schema.compare.rules.draft_types import plain_operands, separate_scales
from tosa_schema.ir.write import write
from tosa_schema.spec.dtypes import SCALED, dtype_of

MOST, LEAST = 2**31 - 1, -(2**31)


def draft(text):
    return graph(f"{text}; output y", "1.1")


def is_set(type, text):
    """Whether each element of m is not 0. `text` makes m from w, the input in the type T."""
    widen = "CAST x | Cast" if type == "INT64" else "IDENTITY x | Identity"
    text = f"input x INT32[4]; w T[4] = {widen}; {text}; y BOOL[6] = CAST m | Cast"
    return draft(text.replace(" T[", f" {type}["))


def joined(number):
    return f"const c T[2] 0 {number}; m T[6] = CONCAT w c | Concat axis=0"


def padded(number):
    return f"const p SHAPE[2] 1 1; const c T[1] {number}; m T[6] = PAD w p c | Pad"


@pytest.mark.parametrize("moved", [joined, padded])
@pytest.mark.parametrize("number", [0, MOST, LEAST])
def test_int64_that_fits_is_int32(moved, number):
    assert_proves(plain_operands, is_set("INT64", moved(number)), is_set("INT32", moved(number)))


@pytest.mark.parametrize("moved", [joined, padded])
@pytest.mark.parametrize("number", [2**32, -(2**32)])
def test_the_upper_half_of_a_constant_counts(moved, number):
    wide, narrow = is_set("INT64", moved(number)), is_set("INT32", moved(0))
    assert_unproved(wide, narrow)
    assert runs_differ(wide, narrow)


def test_arithmetic_on_int64_is_left_alone():
    text = joined(0).replace("m T", "j T") + "; m T[6] = ADD j j | Add"
    assert_unproved(is_set("INT64", text), is_set("INT32", text))
    assert runs_differ(is_set("INT64", text), is_set("INT32", text))


def test_an_int64_input_is_left_alone():
    text = "input x INT64[2]; r INT64[2] = REVERSE x | Reverse axis=0"
    direct = draft(f"{text}; y BOOL[2] = CAST r | Cast")
    assert_unproved(direct, draft(f"{text}; n INT32[2] = CAST r | Cast; y BOOL[2] = CAST n | Cast"))


@pytest.mark.parametrize(
    "indices",
    [
        "const i INT64[1,3] 3 0 2",
        "input j INT32[1,3]; i INT64[1,3] = CAST j | Cast input_unsigned=True",
        "input j BOOL[1,3]; i INT64[1,3] = CAST j | Cast",
        "input j INT8[1,3,4]; i INT64[1,3] = ARGMIN j | ArgMin axis=2 nan_mode=PROPAGATE",
    ],
)
def test_indices_need_32_bits_only(indices):
    model = draft(f"const x INT8[1,4,1] 5 6 7 8; {indices}; y INT8[1,3,1] = GATHER x i | Gather")
    assert_proves(plain_operands, model, ts.migrate(model, "1.0"))
    assert_proves(plain_operands, ts.migrate(model, "1.0"), model)


def test_a_long_chain_is_not_followed():
    steps = ";".join(f"r{n + 1} INT64[2] = REVERSE r{n} | Reverse axis=0" for n in range(1200))
    model = draft(f"const r0 INT64[2] 1 0; {steps}; y BOOL[2] = CAST r1200 | Cast")
    assert plain_operands.name not in rules_that_prove(model, model)


def blocks(element, scales, result="FP32"):
    """All codes of a type under each of some scales, as one constant and as separate ones."""
    bits = {"FP4E2M1": 4, "FP6E2M3": 6, "FP6E3M2": 6}.get(element, 8)
    codes = (np.arange(256) % 2**bits).astype(np.uint8).view(dtype_of(element))
    values = np.tile(codes, len(scales))
    scales = np.repeat(np.array(scales, np.uint8), 8).view(dtype_of("FP8UE8M0"))
    size = values.size
    texts = (
        f"const v BS32_FP8UE8M0_{element}[{size}] 1; y {result}[{size}] = CAST v | Cast",
        f"const v {element}[{size}] 1; const s FP8UE8M0[{size // 32}] 1; y {result}[{size}] ="
        " CAST_FROM_BLOCK_SCALED v s | CastFromBlockScaled block_size=BLOCK_SIZE_32",
    )
    arrays = (
        {"v": with_scales(values, scales, f"BS32_FP8UE8M0_{element}")},
        {"v": values, "s": scales},
    )
    for text, constants in zip(texts, arrays, strict=True):
        normalized = ts.normalize(draft(text))
        for name, array in constants.items():
            normalized.entry.values[name].set_array(array)
        yield write(normalized)


@pytest.mark.parametrize("result", ["FP32", "BF16"])
@pytest.mark.parametrize("element", SCALED)
def test_a_constant_is_its_values_times_their_scales(element, result):
    models = blocks(element, [0, 120, 127, 254, 255], result)
    for rule, model in zip((plain_operands, separate_scales), models, strict=True):
        assert_proves(rule, model, ts.migrate(model, "1.0"), [{}])


def test_each_scale_counts():
    for first, second in zip(blocks("MXINT8", [1, 127]), blocks("MXINT8", [1, 128]), strict=True):
        assert_unproved(first, ts.migrate(second, "1.0"))


def test_scales_that_are_inputs_are_left_alone():
    model = draft(
        "const v MXINT8[32] 1; input s FP8UE8M0[1];"
        "y FP32[32] = CAST_FROM_BLOCK_SCALED v s | CastFromBlockScaled block_size=BLOCK_SIZE_32"
    )
    assert rules_that_prove(model, model) == []


def test_quantizing_loses_digits():
    text = "input x FP32[32]; q BS32_FP8UE8M0_FP4E2M1[32] = CAST x | Cast"
    copy = draft("input x FP32[32]; y FP32[32] = IDENTITY x | Identity")
    assert_unproved(draft(f"{text}; y FP32[32] = CAST q | Cast"), copy)


@pytest.mark.parametrize("accumulator", ["FP16", "FP32"])
def test_a_convolution_reads_the_numbers_of_its_weights(accumulator):
    types = "FP16", "BS32_FP8UE8M0_FP4E2M1", "FP16", accumulator
    model, other = (graph(convolution(*types, weights=w), "1.1") for w in ("1 -2 3", "1 -2 4"))
    assert_proves(plain_operands, model, ts.migrate(model, "1.0"))
    assert_unproved(model, ts.migrate(other, "1.0"))


def test_a_constant_is_not_copied_past_the_limit():
    for model in blocks("MXINT8", [127]):
        assert rules_that_prove(model, ts.migrate(model, "1.0"), memory_bytes=1024) is None


def with_zero_point_input(accumulator):
    text = convolution("FP16", "BS32_FP8UE8M0_FP4E2M1", "FP16", accumulator)
    model = graph(text.replace("const zb FP32[1] 0", "input zb FP32[1]"), "1.1")
    return model, ts.migrate(model, "1.0")


@pytest.mark.parametrize(
    ("accumulator", "rule"), [("FP16", narrow_zero_points), ("FP32", narrowing)]
)
def test_a_zero_point_may_be_an_input(accumulator, rule):
    inputs = [{"x": np.arange(192).reshape(1, 3, 2, 32) % 7, "zb": np.zeros(1)}]
    assert_proves(rule, *with_zero_point_input(accumulator), inputs)


def test_a_tiny_zero_point_is_0_only_after_its_cast():
    model, migrated = with_zero_point_input("FP16")
    assert_unproved(migrated, model)
    assert runs_differ(migrated, model, [{"x": np.ones((1, 3, 2, 32)), "zb": np.array([1e-30])}])


def test_the_first_factor_may_be_the_constant():
    model = draft(
        "const a BS32_FP8UE8M0_FP4E2M1[1,2,32] 1 -2 3; input b FP32[1,3,32]; const z FP32[1] 0;"
        "y FP32[1,2,3] = MATMUL_T a b z z | MatMulT"
    )
    inputs = [{"b": np.arange(96).reshape(1, 3, 32)}]
    assert_proves(plain_operands, model, ts.migrate(model, "1.0"), inputs)
