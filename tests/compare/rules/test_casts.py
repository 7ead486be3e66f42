"""A conversion drops out only if it keeps every number."""

import numpy as np
import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, graph, runs_differ
from tosa_schema.compare.rules.casts import cast_through_wider, widened_factors, widened_lookup


def chain(source, *types):
    names = ["x", *(f"t{at}" for at in range(len(types) - 1)), "y"]
    casts = [
        f"{b} {t}[64] = CAST {a} | Cast" for a, b, t in zip(names, names[1:], types, strict=False)
    ]
    lines = casts or [f"y {source}[64] = IDENTITY x | Identity"]
    return graph(";".join([f"input x {source}[64]; output y", *lines]))


@pytest.mark.parametrize(
    "types",
    ["INT8 INT32 INT16", "INT16 INT32 INT8", "INT8 INT16 FP32", "FP16 FP32 INT8", "BF16 FP32 BF16"],
)
def test_a_cast_through_a_wider_type(types):
    source, wide, result = types.split()
    direct = chain(source, result) if result != source else chain(source)
    assert_proves(cast_through_wider, direct, chain(source, wide, result))


@pytest.mark.parametrize(
    "types",
    ["INT16 INT8 INT32", "INT16 FP32 INT8", "FP32 BF16 FP32", "FP16 INT32 FP32", "INT8 BOOL INT16"],
)
def test_a_cast_through_a_type_that_loses_or_saturates(types):
    source, middle, result = types.split()
    direct = chain(source, result) if result != source else chain(source)
    assert_unproved(direct, chain(source, middle, result))
    assert runs_differ(direct, chain(source, middle, result))


def product(weights, type="FP16", weight="1.5", through=None):
    x = "x"
    lines = [f"input x {type}[1,1,2]; const w {weights}[1,2,1] {weight}; output y"]
    for step in through or ():
        lines.append(f"{x}c {step}[1,1,2] = CAST {x}")
        x += "c"
    return graph(";".join([*lines, f"y FP32[1,1,1] = MATMUL {x} w | MatMul"]), "0.80")


def test_factors_may_be_widened():
    assert_proves(widened_factors, product("FP16"), product("FP32", through=["FP32"]))


@pytest.mark.parametrize(("narrow", "wide"), [("1", "1.0000001"), ("inf", "70000")])
def test_a_constant_factor_keeps_the_type_that_it_needs(narrow, wide):
    pair = product("FP16", weight=narrow), product("FP32", weight=wide, through=["FP32"])
    assert_unproved(*pair)
    assert runs_differ(*pair)


def test_a_narrowed_factor_is_another():
    pair = product("FP32", "FP32"), product("FP16", "FP32", through=["FP16"])
    assert_unproved(*pair)
    assert runs_differ(*pair)


def test_all_of_a_long_constant_is_looked_at():
    def long(last):
        weights = f"const w FP32[1,20000,1] {'1 ' * 19999}{last}"
        text = f"input x FP32[1,1,20000]; {weights}; y FP32[1,1,1] = MATMUL x w | MatMul; output y"
        return graph(text, "0.80")

    assert_unproved(long(1), long(1.0000001))


def lookup(op, type, through=None):
    data = ["x", "u"] if op == "SCATTER" else ["x"]
    lines = [f"input {name} {type}[1,4,8]" for name in data] + ["input i INT32[1,4]; output y"]
    if through:
        lines += [f"{name}c {through}[1,4,8] = CAST {name} | Cast" for name in data]
        data = [f"{name}c" for name in data]
    call = f"{op} {data[0]} i {' '.join(data[1:])} | {op.title()}"
    if through:
        lines += [f"r {through}[1,4,8] = {call}; y {type}[1,4,8] = CAST r | Cast"]
    else:
        lines += [f"y {type}[1,4,8] = {call}"]
    return graph(";".join(lines))


def indexed(op):
    numbers = np.arange(32).reshape(1, 4, 8) * 1000
    return [{"x": numbers, "i": [[2, 0, 3, 1]]} | ({"u": -numbers} if op == "SCATTER" else {})]


@pytest.mark.parametrize("op", ["GATHER", "SCATTER"])
def test_a_lookup_may_be_widened_but_not_narrowed(op):
    assert_proves(widened_lookup, lookup(op, "INT16"), lookup(op, "INT16", "INT32"), indexed(op))
    assert_unproved(lookup(op, "INT16"), lookup(op, "INT16", "INT8"))
    assert runs_differ(lookup(op, "INT16"), lookup(op, "INT16", "INT8"), indexed(op))
