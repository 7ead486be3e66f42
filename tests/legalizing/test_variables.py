"""Variables of types that 1.0 does not list."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import graph
from tests.sketch import kinds
from tosa_schema.builder import Builder
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.spec.dtypes import dtype_of

TARGET = "TOSA-1.0+INT+FP+8k+variable+controlflow+bf16+fp8e4m3+fp8e5m2"
VALUES = {
    "BOOL": [True, False, False, True],
    "INT16": [-32768, 32767, -129, 128],
    "INT32": [-(2**31), 2**31 - 1, -0x1234567, 0x00808080],
    "BF16": [np.nan, -0.0, -np.inf, 2.0**-130],
    "FP8E4M3": [np.nan, -0.0, 448, 2.0**-9],
    "FP8E5M2": [np.nan, -0.0, np.inf, 2.0**-16],
}


def variables(model):
    blocks = ts.normalize(model).blocks
    return {v.variable: v.type for block in blocks for v in block.values.values() if v.variable}


def stored(model, count=1):
    result = ts.legalize_with_notes(model, profile=TARGET)
    assert result.steps == {"variables": count}
    assert not ts.validate(result.graph, profile=TARGET).diagnostics
    assert ts.verify(model, result.graph).proved
    assert ts.legalize(result.graph, profile=TARGET) == result.graph
    return result.graph


def runs(model, *inputs):
    state = {}
    return [ts.run(model, given, state=state)["y"] for given in inputs]


def delay(type, initial, version="1.0", shape=(4,), **settings):
    b = Builder()
    v = b.variable("v", type, shape, initial, **settings)
    b.output("y", b.variable_read(v))
    b.variable_write(v, b.input("x", type, shape))
    return b.build(version)


@pytest.mark.parametrize("type", VALUES)
def test_every_bit_outlives_a_run(type):
    first = np.array(VALUES[type]).astype(dtype_of(type))
    got = runs(stored(delay(type, first)), {"x": first[::-1]}, {"x": first})
    assert not unequal(np.array(got), np.array([first, first[::-1]])).any()


def test_the_parts_are_named_after_their_variable():
    assert variables(stored(delay("BOOL", True))) == {"v_int8": "INT8"}
    assert variables(stored(delay("BF16", 1))) == {"v_fp32": "FP32"}
    assert variables(stored(delay("INT16", 1))) == {"v_byte0": "INT8", "v_byte1": "INT8"}


def test_an_old_scalar_is_stored_after_its_migration():
    model = stored(delay("INT32", -70000, "0.80", shape=()))
    assert runs(model, {"x": 300}, {"x": 0}) == [-70000, 300]


def test_a_variable_without_an_initial_value_gets_none():
    with pytest.raises(ts.UnpredictableError):
        runs(stored(delay("INT16", None)), {"x": [0] * 4})


def test_the_variable_operators_are_kept():
    found = kinds(stored(delay("INT16", 1, operators=True)))
    assert [found.count(f"VARIABLE{end}") for end in ("", "_READ", "_WRITE")] == [2, 2, 2]


def test_operators_and_outputs_may_name_a_variable_themselves():
    model = graph(
        """input x INT32[1]; variable y INT32[1] 1000; variable w INT32[1] 0
        y = ADD y x | Add; w = IDENTITY y | Identity; y = ADD w w | Add; output y"""
    )
    assert runs(stored(model, 2), {"x": [1]}, {"x": [-5000]}) == [2002, -5996]


def test_a_loop_may_count_in_a_variable():
    b = Builder()
    total = b.variable("total", "INT32", [], 0)

    def body(n):
        b.variable_write(total, b.add(total, b.mul(n, 1000)))
        return b.sub(n, 1)

    b.while_loop(lambda n: b.greater(n, 0), body, [b.input("n", "INT32", [])])
    b.output("y", b.variable_read(total))
    assert runs(stored(b.build()), {"n": 3}, {"n": 2}) == [6000, 9000]


@pytest.mark.parametrize(
    ("model", "profile"),
    [
        (delay("INT32", 0), None),
        (delay("INT32", 0, "0.80"), "BI"),
        (delay("INT8", 0), TARGET),
        (graph("variable y INT32[1] 5; y = CONST | Const; output y"), TARGET),
        (graph("variable y BOOL[1] 1; input y_int8 INT8[1]; output y"), TARGET),
    ],
)
def test_other_variables_stay(model, profile):
    assert ts.legalize(model, profile=profile) == model


def test_a_target_without_variables_is_refused():
    with pytest.raises(ts.MigrationError, match="EXT-VARIABLE") as refusal:
        ts.legalize(delay("INT32", 0), profile="TOSA-1.0+INT")
    assert "byte0" not in str(refusal.value)
