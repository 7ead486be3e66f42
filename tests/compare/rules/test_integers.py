"""The rules for DOUBLE_ROUND, and for INT16 operators in INT32."""

import numpy as np
import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, graph, runs_differ
from tosa_schema.compare.rules import integers

EVERY_INT16 = [{"x": np.arange(-32768, 32768, dtype=np.int16).reshape(256, 256)}]
X = "input x INT16[256,256]"
WIDE = f"{X}; w INT32[256,256] = CAST x | Cast"


def rescale(shifts, double, type="INT16", zero_point=0):
    settings = f"multiplier={[1288490189] * 2} shift={shifts} input_zp={zero_point}"
    return graph(
        f"""input x {type}[128,2]
        y INT16[128,2] = RESCALE x | Rescale {settings} scale32=True per_channel=True {double}
        output y""".replace(", ", ","),
        "0.60",
    )


@pytest.mark.parametrize("source", [("INT16", 0), ("INT8", -3), ("UINT8", 200)])
def test_double_round_is_single_up_to_31(source):
    double, single = (rescale([30, 31], f"double_round={on}", *source) for on in (True, False))
    assert_proves(integers.idle_double_round, double, single)
    assert_proves(integers.idle_double_round, single, double)
    assert_unproved(double, rescale([31, 31], "double_round=False", *source))


def test_double_round_counts_from_32():
    double, single = (rescale([31, 32], f"double_round={on}") for on in (True, False))
    assert runs_differ(double, single, [{"x": np.arange(256).reshape(128, 2)}])
    assert_unproved(double, single)


def clamp(low, high, type="INT16"):
    bounds = f"min_val=INT16({low}) max_val=INT16({high}) nan_mode=PROPAGATE"
    cast = f"y {type}[256,256] = CAST c | Cast"
    return graph(f"{X}; c INT16[256,256] = CLAMP x | Clamp {bounds}; {cast}; output y")


def wide_clamp(low, high, size=1, type="INT16"):
    return graph(
        f"""{WIDE}; const low INT32[1,{size}] {low}; const high INT32[1,1] {high}
        a INT32[256,256] = MAXIMUM low w | Maximum nan_mode=PROPAGATE
        b INT32[256,256] = MINIMUM a high | Minimum nan_mode=PROPAGATE
        c {type}[256,256] = CAST b | Cast; y INT32[256,256] = CAST c | Cast; output y"""
    )


@pytest.mark.parametrize("bounds", [(-5, 300), (4, 4), (-32768, 9), (9, 32767)])
def test_maximum_and_minimum_are_a_clamp(bounds):
    assert_proves(integers.wide_clamp, clamp(*bounds, "INT32"), wide_clamp(*bounds), EVERY_INT16)


@pytest.mark.parametrize(
    "other",
    [
        wide_clamp(-5, 301),
        wide_clamp(300, -5),
        wide_clamp("-5 0", 300, size=256),
        wide_clamp(-5, 300, type="INT8"),
        wide_clamp(-5, 300 + 65536),
        wide_clamp(-5 - 65536, 300),
    ],
)
def test_other_bounds_are_no_such_clamp(other):
    assert_unproved(clamp(-5, 300, "INT32"), other)


def concat(operands="x v", wide=None, through="INT32", axis=0):
    ends = f"{X}; v INT16[256,256] = BITWISE_NOT x | BitwiseNot; output y"
    shape = "[512,256]" if axis == 0 else "[256,512]"
    if not wide:
        return graph(f"{ends}; y INT16{shape} = CONCAT {operands} | Concat axis={axis}")
    return graph(
        f"""{ends}; a {through}[256,256] = CAST x | Cast; b {through}[256,256] = {wide}
        j {through}{shape} = CONCAT {operands} | Concat axis={axis}
        y INT16{shape} = CAST j | Cast"""
    )


@pytest.mark.parametrize("axis", [0, 1])
def test_a_concat_may_be_done_in_int32(axis):
    wide = concat("a b", "CAST v | Cast", axis=axis)
    assert_proves(integers.wide_concat, concat(axis=axis), wide, EVERY_INT16)


def test_a_concat_of_other_elements_is_not_proved():
    assert_unproved(concat(), concat("b a", "CAST v | Cast"))
    assert_unproved(concat(), concat("a b", "CAST v | Cast", through="INT8"))
    assert_unproved(concat("x x"), concat("a b", "ABS a | Abs"))


def search(op="ARGMAX"):
    table = {"ARGMAX": "ArgMax", "ARGMIN": "ArgMin"}[op]
    call = f"{op} x | {table} axis=1 nan_mode=PROPAGATE"
    return graph(f"input x INT16[4,4]; y INT32[4] = {call}; output y", "1.1")


def masked(reduction="REDUCE_MAX", axis=1, source="w", test="EQUAL"):
    table, shape = reduction.title().replace("_", ""), ["[1,4]", "[4,1]"][axis]
    return graph(
        f"""input x INT16[4,4]; w INT32[4,4] = CAST x | Cast
        n INT16[4,4] = BITWISE_NOT x | BitwiseNot; v INT32[4,4] = CAST n | Cast
        m INT32{shape} = {reduction} {source} | {table} axis={axis} nan_mode=PROPAGATE
        e BOOL[4,4] = {test} w m | {test.title()}; k INT8[4,4] = CAST e | Cast
        y INT32[4] = ARGMAX k | ArgMax axis=1 nan_mode=PROPAGATE; output y""",
        "1.1",
    )


def test_a_search_may_look_for_the_first_element_that_equals_the_extreme():
    assert_proves(integers.masked_search, search(), masked())
    assert_proves(integers.masked_search, search("ARGMIN"), masked("REDUCE_MIN"))


@pytest.mark.parametrize(
    "other", [masked("REDUCE_MIN"), masked(axis=0), masked(source="v"), masked(test="GREATER")]
)
def test_another_mask_is_another_search(other):
    assert runs_differ(search(), other)
    assert_unproved(search(), other)
