"""A variable, and the parts in which another graph stores it."""

import pytest

import tosa_schema as ts
from tests.compare.rules.judging import assert_proves, assert_unproved, graph
from tosa_schema.compare.rules import integers

SHIFT = "ArithmeticRightShift round=False"
SPLIT = f"""input x INT16[2]; const eight INT16[1] 8; const mask INT16[1] 255; output y
s INT16[2] = ARITHMETIC_RIGHT_SHIFT x eight | {SHIFT}
low INT8[2] = CAST x | Cast; high INT8[2] = CAST s | Cast"""
JOIN = """a INT16[2] = CAST p | Cast; b INT16[2] = CAST q | Cast
up INT16[2] = LOGICAL_LEFT_SHIFT b eight | LogicalLeftShift
bits INT16[2] = BITWISE_AND a mask | BitwiseAnd; y INT16[2] = BITWISE_OR up bits | BitwiseOr"""
READS = "p INT8[2] = IDENTITY v_byte0 | Identity; q INT8[2] = IDENTITY v_byte1 | Identity"
LOW, HIGH = "v_byte0 = IDENTITY low | Identity", "v_byte1 = IDENTITY high | Identity"
PARTS = "variable v_byte0 INT8[2] -1 2; variable v_byte1 INT8[2] 1 -1"
BYTES = f"{PARTS}; {SPLIT}; {READS}; {LOW}; {HIGH}; {JOIN}"


def whole(type, initial):
    return graph(
        f"""variable v {type}[2] {initial}; input x {type}[2]; output y
        y {type}[2] = IDENTITY v | Identity; v = IDENTITY x | Identity"""
    )


def wider(type, name, initial):
    wide = name.upper()
    return graph(
        f"""variable v_{name} {wide}[2] {initial}; input x {type}[2]; output y
        p {wide}[2] = IDENTITY v_{name} | Identity; y {type}[2] = CAST p | Cast
        w {wide}[2] = CAST x | Cast; v_{name} = IDENTITY w | Identity"""
    )


def changed(text, old, new):
    assert old in text
    return graph(text.replace(old, new))


def test_bytes_are_their_variable_in_both_directions():
    pair = whole("INT16", "511 -254"), graph(BYTES)
    assert ts.verify(*pair).proved
    assert "stored variable" in ts.verify(*pair[::-1]).message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("INT8[2] 1 -1", "INT8[2] 1 0"),
        ("INT8[2] 1 -1", "INT8[2]"),
        ("round=False", "round=True"),
        ("SHIFT x eight", "SHIFT x seven"),
        ("CAST x", "CAST other"),
        ("SHIFT x eight", "SHIFT other eight"),
        (HIGH, ""),
        (LOW, ""),
        (HIGH, f"{HIGH}; {LOW}"),
        (HIGH, "v_byte1 = IDENTITY low | Identity"),
        (HIGH, "v_byte1 = IDENTITY v_byte0 | Identity"),
        (HIGH, "v_byte1 = BITWISE_NOT high | BitwiseNot"),
        (f"{READS}; {LOW}", f"{LOW}; {READS}"),
        ("p INT8[2] = IDENTITY v_byte0 | Identity", "p INT8[2] = BITWISE_NOT v_byte0 | BitwiseNot"),
        ("CAST p", "CAST q"),
    ],
)
def test_bytes_that_are_used_in_another_way_are_not(old, new):
    more = "const seven INT16[1] 7; const other INT16[2] 3"
    second = changed(f"{more}; {BYTES}", old, new)
    assert ts.validate(second).ok
    assert ts.verify(whole("INT16", "511 -254"), second).status in ("different", "unverified")


def test_a_branch_must_not_see_half_a_write():
    call = "r INT16[2] = COND_IF c x | CondIf then_graph=copy else_graph=copy"
    head = "input c BOOL[]; output r"
    tail = "region copy; input k INT16[2]; t INT16[2] = IDENTITY k | Identity; output t"
    first = graph(
        f"""variable v INT16[2] 511 -254; {head}; input x INT16[2]; output y
        y INT16[2] = IDENTITY v | Identity; v = IDENTITY x | Identity; {call}; {tail}"""
    )
    assert ts.verify(first, graph(f"{head}; {BYTES}; {call}; {tail}")).proved
    assert not ts.verify(first, changed(f"{head}; {BYTES}; {tail}", LOW, f"{LOW}; {call}")).proved


def test_a_fault_of_a_part_is_not_hidden():
    second = changed(BYTES, "low INT8[2]", "low INT16[2]")
    assert "invalid" in ts.verify(whole("INT16", "511 -254"), second).message


def test_a_wider_variable_must_start_with_the_same_value():
    assert ts.verify(whole("BOOL", "1 0"), wider("BOOL", "int8", "1 0")).proved
    assert ts.verify(whole("BF16", "1 0"), wider("BF16", "fp32", "1 0")).proved
    assert not ts.verify(whole("BOOL", "1 0"), wider("BOOL", "int8", "2 0")).proved
    assert not ts.verify(whole("BF16", "1 0"), wider("BF16", "fp32", "1.001 0")).proved
    assert not ts.verify(whole("BF16", "1 0"), wider("BF16", "fp32", "")).proved


ROUND_TRIP = f"{SPLIT}; {JOIN.replace('CAST p', 'CAST low').replace('CAST q', 'CAST high')}"
COPY = graph("input x INT16[2]; y INT16[2] = IDENTITY x | Identity; output y")


def test_an_integer_is_its_joined_bytes():
    assert_proves(integers.joined_bytes, COPY, graph(ROUND_TRIP))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[1] 255", "[1] 127"),
        ("[1] 8", "[1] 7"),
        ("round=False", "round=True"),
        ("CAST high", "CAST low"),
        ("low INT8", "low BOOL"),
        ("LEFT_SHIFT b eight", "LEFT_SHIFT b mask"),
    ],
)
def test_other_bits_are_not(old, new):
    assert_unproved(COPY, changed(ROUND_TRIP, old, new))
