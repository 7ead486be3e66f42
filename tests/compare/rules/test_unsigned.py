"""An unsigned RESCALE is split only where every value, and every overflow, stays."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import assert_proves, assert_unproved, graph, runs_differ
from tosa_schema.compare.rules.unsigned import unsigned_input, unsigned_output
from tosa_schema.spec.dtypes import RANGES

ONE = "multiplier=[1073741824] shift=[30] scale32=True"
SCALE_32 = "multiplier=[1288490189] shift=[32] scale32=True double_round=True"
SCALE_16 = "multiplier=[4] shift=[2]"
FLAGS = "scale32=True rounding_mode=SINGLE_ROUND input_unsigned=True"
EDGES = [-(2**31), -(2**31) + 127, 2**31 - 1, 2**31 - 40000, -32769, 32768]


def chain(source, *steps):
    """Each step is a type and the settings of a RESCALE to it."""
    names = ["x", *(f"t{at}" for at in range(len(steps) - 1)), "y"]
    lines = [
        f"{name} {type}[256] = RESCALE {operand} | Rescale {settings}"
        for operand, name, (type, settings) in zip(names, names[1:], steps, strict=False)
    ]
    return graph(";".join([f"input x {source}[256]", *lines, "output y"]), "0.90")


def inputs(type):
    least, greatest = RANGES[type]
    rows = np.arange(max(least, -32768), min(greatest, 32767) + 1).reshape(-1, 256)
    edges = [np.full(256, number) for number in EDGES if least <= number <= greatest]
    return [{"x": row} for row in (*rows[:: 1 + len(rows) // 16], rows[-1], *edges)]


@pytest.mark.parametrize(
    ("type", "zero_point"), [("UINT8", 0), ("UINT8", 128), ("UINT8", 255), ("UINT16", 32768)]
)
def test_an_unsigned_input_is_a_signed_one_less_half_the_range(type, zero_point):
    half = RANGES[type][1] // 2 + 1
    whole = chain(type, ("INT16", f"{SCALE_32} input_zp={zero_point}"))
    split = chain(
        type,
        (type[1:], f"{ONE} input_zp={half}"),
        ("INT16", f"{SCALE_32} input_zp={zero_point - half}"),
    )
    assert_proves(unsigned_input, whole, split, inputs(type))
    assert_proves(unsigned_input, split, whole, inputs(type))


@pytest.mark.parametrize(
    ("first", "zero_point"),
    [(f"{ONE} input_zp=127", -27), (f"{ONE} input_zp=128", -27), (f"{SCALE_32} input_zp=128", -28)],
)
def test_another_split_of_the_input_is_not_proved(first, zero_point):
    whole = chain("UINT8", ("INT16", f"{ONE} input_zp=100"))
    split = chain("UINT8", ("INT8", first), ("INT16", f"{ONE} input_zp={zero_point}"))
    assert runs_differ(whole, split, inputs("UINT8"))
    assert_unproved(whole, split)


def output_pair(source, type, scale, zero_point):
    half = RANGES[type][1] // 2 + 1
    signed = (type[1:], f"{scale} output_zp={zero_point - half}")
    whole = chain(source, (type, f"{scale} output_zp={zero_point}"))
    return whole, chain(source, signed, (type, f"{ONE} output_zp={half}"))


@pytest.mark.parametrize(
    "case",
    [
        ("INT32", "UINT8", SCALE_32, 0),
        ("INT32", "UINT8", SCALE_32, 255),
        ("INT16", "UINT8", SCALE_16, 3),
        ("INT8", "UINT8", SCALE_16, 131),
        ("INT16", "UINT16", SCALE_32, 32768),
    ],
)
def test_an_unsigned_output_is_a_signed_one_plus_half_the_range(case):
    whole, split = output_pair(*case)
    assert_proves(unsigned_output, whole, split, inputs(case[0]))
    assert_proves(unsigned_output, split, whole, inputs(case[0]))


def test_a_lower_zero_point_can_overflow_after_a_16_bit_scale():
    whole, split = output_pair("INT32", "UINT8", SCALE_16, 0)
    assert runs_differ(whole, split, inputs("INT32"))
    assert_unproved(whole, split)


@pytest.mark.parametrize("zero_point", [0, 3, 200])
def test_through_16_bits_nothing_overflows(zero_point):
    whole = chain("INT32", ("UINT8", f"{SCALE_16} output_zp={zero_point}"))
    split = chain("INT32", ("INT16", SCALE_16), ("UINT8", f"{ONE} output_zp={zero_point}"))
    assert_proves(unsigned_output, whole, split, inputs("INT32"))
    assert ts.verify(whole, ts.migrate(whole, "1.0")).proved


@pytest.mark.parametrize(
    ("whole", "split"),
    [
        output_pair("INT48", "UINT16", SCALE_16, 32768),
        (
            chain("INT48", ("UINT8", f"{SCALE_16} output_zp=9")),
            chain("INT48", ("INT16", SCALE_16), ("UINT8", f"{ONE} output_zp=9")),
        ),
    ],
)
def test_the_unsigned_sum_can_overflow_where_the_split_does_not(whole, split):
    assert_proves(unsigned_output, whole, split, inputs("INT32"))
    assert runs_differ(split, whole, inputs("INT32"))
    assert_unproved(split, whole)


def test_16_bits_without_a_zero_point_stay_whole_after_a_wide_input():
    whole, other = (chain("INT48", ("UINT16", f"{SCALE_16} output_zp={zp}")) for zp in (0, 32768))
    assert runs_differ(whole, other, inputs("INT32"))
    assert_unproved(whole, other)


def test_a_signed_side_is_not_taken_for_an_unsigned_one():
    signed, unsigned = (
        chain("INT8", ("INT16", f"{ONE} input_unsigned={flag}")) for flag in (False, True)
    )
    assert runs_differ(signed, unsigned, inputs("INT8"))
    assert_unproved(signed, unsigned)


def test_the_split_holds_at_any_size():
    call = f"RESCALE x | Rescale {SCALE_32} input_zp=3 output_zp=9"
    whole = graph(f"input x UINT8[-1]; y UINT8[-1] = {call}; output y", "0.90")
    assert "at all sizes" in ts.verify(whole, ts.migrate(whole, verify=False)).message


def test_a_zero_point_that_is_known_only_at_run_time_counts():
    first, second = (
        graph(
            f"""input x INT8[4]; input p INT8[1]; input q INT8[1]; const zero INT8[1] 0
            const m INT32[1] 1073741824; const s INT8[1] 30; output y
            y INT8[4] = RESCALE x m s {zero_point} zero | Rescale {FLAGS}"""
        )
        for zero_point in "pq"
    )
    assert runs_differ(first, second)
    assert_unproved(first, second)
