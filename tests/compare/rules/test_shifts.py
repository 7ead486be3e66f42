"""A shift in INT32 stands for a narrow one only with the right widths and mask."""

import numpy as np
import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, graph, runs_differ
from tosa_schema.compare.rules.shifts import narrow_shift

AMOUNTS = np.arange(32)


def pair(name, type="INT8", mask=None, values=None):
    x = f"const x {type}[32] {values}" if values else f"input x {type}[32]"
    ends = f"{x}; input n {type}[32]; output y"
    lines = [ends, "w INT32[32] = CAST x | Cast; m INT32[32] = CAST n | Cast"]
    if mask:
        lines.append(f"const mask INT32[1] {mask}; v INT32[32] = BITWISE_AND w mask | BitwiseAnd")
    lines.append(f"s INT32[32] = LOGICAL_{name.upper()}_SHIFT {'v' if mask else 'w'} m")
    wide = ";".join(lines) + f" | Logical{name}Shift; y {type}[32] = CAST s | Cast"
    return graph(f"{ends}; y {type}[32] = LOGICAL_{name.upper()}_SHIFT x n", "0.90"), graph(wide)


def inputs(type):
    numbers = range(-128, 128, 5) if type == "INT8" else range(-32768, 32768, 1285)
    return [{"x": np.full(32, number), "n": AMOUNTS} for number in numbers]


@pytest.mark.parametrize(
    ("name", "type", "mask"),
    [
        ("Left", "INT8", None),
        ("Left", "INT16", None),
        ("Left", "INT8", 0xFF),
        ("Right", "INT8", 0xFF),
        ("Right", "INT16", 0xFFFF),
    ],
)
def test_a_wide_shift_is_the_narrow_one(name, type, mask):
    assert_proves(narrow_shift, *pair(name, type, mask), inputs(type))


@pytest.mark.parametrize(
    ("type", "mask"), [("INT8", None), ("INT8", 0x7F), ("INT8", 0xFFFF), ("INT16", 0xFF)]
)
def test_a_right_shift_needs_its_mask(type, mask):
    assert_unproved(*pair("Right", type, mask))
    assert runs_differ(*pair("Right", type, mask), inputs(type))


def test_a_constant_without_a_sign_needs_no_mask():
    assert_proves(narrow_shift, *pair("Right", values="0 127"), [{"n": AMOUNTS}])
    assert_unproved(*pair("Right", values="-1 127"))


def test_a_narrow_shift_of_1_0_takes_fewer_amounts():
    text = "input x INT8[32]; input n INT8[32]; output y; y INT8[32] = LOGICAL_LEFT_SHIFT x n"
    narrow, wide = graph(f"{text} | LogicalLeftShift"), pair("Left")[1]
    assert_proves(narrow_shift, narrow, wide, [{"x": AMOUNTS - 9, "n": AMOUNTS % 8}])
    assert_unproved(wide, narrow)
