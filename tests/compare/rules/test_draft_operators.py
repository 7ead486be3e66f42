"""The operators that 1.1 adds equal their forms in 1.0, and nothing that is nearly such a form."""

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
from tests.migrations.cases_1_1 import REWRITES
from tosa_schema.compare.rules import draft_operators as rules


def draft(text):
    return graph(f"{text}; output y", "1.1")


def assert_differs(first, second, inputs=None):
    assert_unproved(first, second)
    assert runs_differ(first, second, inputs)


@pytest.mark.parametrize("name", REWRITES)
def test_the_rules_alone_prove_each_rewrite_both_ways(name):
    old = graph(REWRITES[name].text, "1.1")
    new = ts.migrate(old, "1.0")
    assert rules_that_prove(old, new) is not None
    assert rules_that_prove(new, old) is not None


def argmin(type, mode="PROPAGATE"):
    return draft(f"input x {type}[64,4]; y INT32[64] = ARGMIN x | ArgMin axis=1 nan_mode={mode}")


def argmax(type, keys, mode="PROPAGATE"):
    search = f"y INT32[64] = ARGMAX k | ArgMax axis=1 nan_mode={mode}"
    return draft(f"input x {type}[64,4]; {keys}; {search}")


def negated(type, x="x"):
    return f"const z {type}[1] 0; k {type}[64,4] = NEGATE {x} z z | Negate"


@pytest.mark.parametrize("mode", ["PROPAGATE", "IGNORE"])
@pytest.mark.parametrize(
    ("type", "keys"),
    [
        ("INT8", "k INT8[64,4] = BITWISE_NOT x | BitwiseNot"),
        ("FP32", negated("FP32")),
        ("FP8E5M2", "w FP16[64,4] = CAST x | Cast;" + negated("FP16", "w")),
    ],
)
def test_argmin_searches_in_reverse_order(type, keys, mode):
    assert_proves(rules.argmin, argmin(type, mode), argmax(type, keys, mode))


def test_argmin_keeps_its_nan_mode():
    assert_differs(argmin("FP32", "IGNORE"), argmax("FP32", negated("FP32")))


def test_negating_integers_merges_the_two_least():
    x = np.tile([-127, -128, 0, 0], (64, 1))
    assert_differs(argmin("INT8"), argmax("INT8", negated("INT8")), [{"x": x}])


TABLE = "input x INT16[2,6,2]; input i INT32[2,3]"
ROWS = [{"x": np.arange(24).reshape(2, 6, 2), "i": np.array([[0, 3, 1], [2, 2, 0]])}]
BY_ROWS = "ROW_GATHER x i n | RowGather"


def row_gather(count, call=BY_ROWS):
    return draft(f"{TABLE}; const n INT32[1] {count}; y INT16[2,{3 * count},2] = {call}")


def expanded(*offsets):
    count = len(offsets)
    return draft(
        f"{TABLE}; const c SHAPE[3] 2 3 1; const f SHAPE[2] 2 {3 * count};"
        f"const o INT32[1,1,{count}] {' '.join(map(str, offsets))};"
        f"s INT32[2,3,1] = RESHAPE i c | Reshape; r INT32[2,3,{count}] = ADD s o | Add;"
        f"j INT32[2,{3 * count}] = RESHAPE r f | Reshape;"
        f"y INT16[2,{3 * count},2] = GATHER x j | Gather"
    )


@pytest.mark.parametrize(
    "call",
    [BY_ROWS, "ROW_GATHER_BLOCK_SCALED x i n | RowGatherBlockScaled block_size=BLOCK_SIZE_1"],
)
def test_row_gather_takes_successive_rows(call):
    plain = draft(f"{TABLE}; y INT16[2,3,2] = GATHER x i | Gather")
    assert_proves(rules.row_gather, row_gather(1, call), plain, ROWS)
    assert_proves(rules.row_gather, row_gather(2, call), expanded(0, 1), ROWS)
    assert_proves(rules.row_gather, expanded(0, 1, 2), row_gather(3, call), ROWS)


@pytest.mark.parametrize("offsets", [(1, 0), (0, 2), (1, 2)])
def test_row_gather_takes_no_other_rows(offsets):
    assert_differs(row_gather(2), expanded(*offsets), ROWS)


@pytest.mark.parametrize(
    "text",
    [
        f"{TABLE}; input n INT32[1]; y INT16[2,6,2] = {BY_ROWS}",
        "input x FP8E4M3[1,4,32]; input s FP8UE8M0[1,4,1]; input i INT32[1,1]; const n INT32[1] 2;"
        "y FP8E4M3[1,2,32], t FP8UE8M0[1,2,1] = ROW_GATHER_BLOCK_SCALED x s i n"
        " | RowGatherBlockScaled block_size=BLOCK_SIZE_32",
        "input x FP8E4M3[2,32]; input s FP8UE8M0[2,1]; const n SHAPE[1] 64;"
        "y FP8E4M3[64], t FP8UE8M0[2] = RESHAPE_BLOCK_SCALED x s n"
        " | ReshapeBlockScaled block_size=BLOCK_SIZE_32",
    ],
)
def test_scales_and_unknown_counts_are_left_alone(text):
    assert rules_that_prove(draft(text), draft(text)) == []


def test_a_block_size_of_1_is_a_plain_reshape():
    start = "input x INT8[2,3]; const s SHAPE[2] 3 2; y INT8[3,2] ="
    scaled = f"{start} RESHAPE_BLOCK_SCALED x s | ReshapeBlockScaled block_size=BLOCK_SIZE_1"
    plain = draft(f"{start} RESHAPE x s | Reshape")
    assert_proves(rules.reshape_without_scales, draft(scaled), plain)


def resize(type, mode, through=None):
    start = f"input x {type}[1,4,4,16]; const s SHAPE[4] 3 1 1 1; const o SHAPE[2] 0 0;"
    call = f"s o o | Resize mode={mode}"
    if not through:
        return draft(f"{start} y {type}[1,10,4,16] = RESIZE x {call}")
    return draft(
        f"{start} w {through}[1,4,4,16] = CAST x | Cast; r {through}[1,10,4,16] = RESIZE w {call};"
        f"y {type}[1,10,4,16] = CAST r | Cast"
    )


@pytest.mark.parametrize("mode", ["NEAREST", "BILINEAR"])
@pytest.mark.parametrize("type", ["FP8E4M3", "FP8E5M2"])
def test_fp8_is_resized_in_fp32(type, mode):
    assert_proves(rules.resize_of_fp8, resize(type, mode), resize(type, mode, "FP32"))


def test_a_resize_keeps_its_mode_and_other_types_their_precision():
    assert_differs(resize("FP8E4M3", "NEAREST"), resize("FP8E4M3", "BILINEAR", "FP32"))
    assert_unproved(resize("FP16", "BILINEAR", "FP32"), resize("FP16", "BILINEAR"))


def cast(before, after, flag=""):
    return draft(f"input x {before}[256]; y {after}[256] = CAST x | Cast {flag}")


def is_not(number):
    test = f"const z FP32[1] {number}; e BOOL[256] = EQUAL x z | Equal"
    return draft(f"input x FP32[256]; {test}; y BOOL[256] = LOGICAL_NOT e | LogicalNot")


def test_a_float_is_true_unless_it_equals_0():
    assert_proves(rules.float_to_bool, cast("FP32", "BOOL"), is_not(0))
    assert_differs(cast("FP32", "BOOL"), is_not(1))


def masked(before, through, mask, after):
    text = f"input x {before}[256]; w {through}[256] = CAST x | Cast; const m {through}[1] {mask};"
    if after == through:
        return draft(f"{text} y {after}[256] = BITWISE_AND w m | BitwiseAnd")
    text += f"u {through}[256] = BITWISE_AND w m | BitwiseAnd;"
    return draft(f"{text} y {after}[256] = CAST u | Cast")


@pytest.mark.parametrize(
    ("before", "through", "mask", "after"),
    [
        ("INT8", "INT16", 0xFF, "INT16"),
        ("INT16", "INT32", 0xFFFF, "INT32"),
        ("INT32", "INT64", 0xFFFFFFFF, "INT64"),
        ("INT8", "INT32", 0xFF, "FP16"),
        ("INT16", "INT32", 0xFFFF, "BF16"),
    ],
)
def test_an_unsigned_cast_masks_the_copies_of_the_sign(before, through, mask, after):
    unsigned, form = (
        cast(before, after, "input_unsigned=True"),
        masked(before, through, mask, after),
    )
    assert_proves(rules.unsigned_cast, unsigned, form)
    assert_differs(unsigned, masked(before, through, mask >> 1, after))
    assert_differs(cast(before, after), form)


def test_an_unsigned_int32_needs_a_wider_mask_than_its_own():
    signed = "input x INT32[256]; const m INT32[1] -1; u INT32[256] = BITWISE_AND x m | BitwiseAnd"
    unsigned = cast("INT32", "FP32", "input_unsigned=True")
    assert_differs(unsigned, draft(f"{signed}; y FP32[256] = CAST u | Cast"))


def test_arithmetic_on_empty_shapes_is_folded():
    start = "input x BOOL[]; const e SHAPE[0]"
    summed = f"{start}; s SHAPE[0] = ADD_SHAPE e e | AddShape; y BOOL[] = RESHAPE x s | Reshape"
    assert ts.verify(draft(summed), draft(f"{start}; y BOOL[] = RESHAPE x e | Reshape")).proved


def test_offsets_are_not_made_past_the_limit():
    assert rules_that_prove(row_gather(3), expanded(0, 1, 2), memory_bytes=8) is None


@pytest.mark.parametrize(
    ("start", "first", "second"),
    [
        (
            "input x INT8[-1,4]",
            "y INT32[-1] = ARGMIN x | ArgMin axis=1 nan_mode=PROPAGATE",
            "k INT8[-1,4] = BITWISE_NOT x | BitwiseNot;"
            "y INT32[-1] = ARGMAX k | ArgMax axis=1 nan_mode=PROPAGATE",
        ),
        (
            "input x FP32[-1]; const z FP32[1] 0",
            "y BOOL[-1] = CAST x | Cast",
            "e BOOL[-1] = EQUAL x z | Equal; y BOOL[-1] = LOGICAL_NOT e | LogicalNot",
        ),
        (
            "input x FP32[-1,2,3]; const z FP32[1] 0",
            "y FP32[-1,2,2] = MATMUL_T x x z z | MatMulT",
            "t FP32[-1,3,2] = TRANSPOSE x | Transpose perms=[0,2,1];"
            "y FP32[-1,2,2] = MATMUL x t z z | MatMul",
        ),
        (
            "input x FP8E4M3[-1,2,2,1]; const s SHAPE[4] 2 1 2 1; const o SHAPE[2] 0 0",
            "y FP8E4M3[-1,3,3,1] = RESIZE x s o o | Resize mode=NEAREST",
            "w FP32[-1,2,2,1] = CAST x | Cast;"
            "r FP32[-1,3,3,1] = RESIZE w s o o | Resize mode=NEAREST;"
            "y FP8E4M3[-1,3,3,1] = CAST r | Cast",
        ),
    ],
)
def test_rules_that_need_no_shape_hold_at_all_sizes(start, first, second):
    assert ts.verify(draft(f"{start}; {first}"), draft(f"{start}; {second}")).proved
