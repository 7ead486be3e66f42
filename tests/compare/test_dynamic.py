"""Graphs with unknown sizes: what holds at two sets of sizes is not yet proved."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import graph

PLAIN = "input x FP32[-1]; y FP32[-1] = ABS x | Abs; output y"


@pytest.mark.parametrize(
    ("text", "version", "rule"),
    [
        ("input x FP32[-1,3]; y FP32[-1,3] = ABS x", "0.80", "all operators match"),
        ("input x FP32[-1,-1]; y INT32[-1] = ARGMAX x | Axis axis=1", "0.60", "guarded ARGMAX"),
        ("input x FP32[-1,5]; y INT32[-1] = ARGMAX x | Axis axis=1", "0.80", "guarded ARGMAX"),
        ("input x INT8[-1]; y INT8[-1] = LOGICAL_RIGHT_SHIFT x x", "0.80", "shift in INT32"),
        ("input x FP32[-1]; const n FP32[1] 8; y FP32[-1] = POW x n", "0.80", "without a sign"),
        ("input x FP32[-1]; const n FP32[1] 2; y FP32[-1] = POW x n", "0.80", "whole power"),
        ("input x FP32[-1]; const n FP32[1] 0.5; y FP32[-1] = POW x n", "0.80", "guarded POW"),
        (
            "input x FP32[-1,3]; const w FP32[2,3] 1 2; const b FP32[2] 1;"
            "y FP32[-1,2] = FULLY_CONNECTED x w b | FullyConnected",
            "0.80",
            "FULLY_CONNECTED as CONV2D",
        ),
    ],
)
def test_a_migration_is_proved_at_all_sizes(text, version, rule):
    old = graph(f"{text}; output y", version)
    with pytest.warns(ts.MigrationWarning, match="not valid"):
        result = ts.verify(old, ts.migrate(old))
    assert result.proved
    assert rule in result.message


def test_a_proof_at_two_sets_of_sizes_is_only_a_test():
    ends = "input x INT8[-1]; output y"
    once = graph(f"{ends}; y INT8[-1] = BITWISE_NOT x | BitwiseNot")
    steps = (f"{b} INT8[-1] = BITWISE_NOT {a} | BitwiseNot" for a, b in ("xs", "st", "ty"))
    result = ts.verify(once, graph(";".join([ends, *steps])), inputs={"x": np.zeros(7, np.int8)})
    assert result.status == "tested"
    assert result.message.startswith("only at 'x' [7] and at 'x' [3]: ")


def test_unused_work_that_may_rule_out_sizes_is_no_proof():
    text = "input x FP32[-1]; input z FP32[-1]; y FP32[-1] = ABS x | Abs; output y"
    more = graph(f"{text}; unused FP32[-1] = ADD x z | Add")
    assert ts.verify(graph(text), more).status == "tested"
    assert ts.verify(more, graph(text)).proved


def test_sizes_that_the_trials_keep_equal_are_told_apart():
    text = """input a FP32[-1]; input b FP32[-1]; input x FP32[1]; n SHAPE[1] = DIM {} | Dim axis=0
        y FP32[-1] = TILE x n | Tile; output y"""
    first, second = (graph(text.format(name), "1.1") for name in "ab")
    assert ts.verify(first, first).proved
    assert not ts.verify(first, second).ok


def test_a_difference_comes_with_its_sizes_and_inputs():
    first, second = graph(PLAIN), graph(PLAIN.replace("ABS x | Abs", "EXP x | Exp"))
    result = ts.verify(first, second)
    assert (result.status, result.tensor) == ("different", "y")
    assert result.message.startswith("at 'x' [2]: ")
    want, got = (ts.run(model, result.inputs)["y"] for model in (first, second))
    assert not np.array_equal(want, got, equal_nan=True)


@pytest.mark.parametrize("size", [2, 5])
def test_a_static_graph_is_not_the_dynamic_one(size):
    dynamic, static = graph(PLAIN), graph(PLAIN.replace("-1", str(size)))
    assert ts.verify(dynamic, static).status == "different"
    assert ts.verify(static, dynamic).status == "different"
    assert "is now" in ts.verify(static, dynamic).message


@pytest.mark.parametrize("size", range(1, 6))
def test_the_second_set_of_sizes_is_never_the_given_one(size):
    first, second = graph(PLAIN), graph(f"{PLAIN}; unused FP32[-1] = EXP x | Exp")
    message = ts.verify(first, second, inputs={"x": np.zeros(size, np.float32)}).message
    assert message.startswith(f"only at 'x' [{size}] and at 'x' [")
    assert message.count(f"[{size}]") == 1


def test_sizes_are_found_that_one_operator_after_another_demands():
    text = """input x FP32[-1,-1,-1]; const a FP32[7,1,1] 1; const b FP32[1,9,1] 1
        const c FP32[1,1,11] 1; p FP32[7,-1,-1] = ADD x a | Add; q FP32[7,9,-1] = ADD p b | Add
        y FP32[7,9,11] = {} q c | {}; output y"""
    result = ts.verify(graph(text.format("ADD", "Add")), graph(text.format("SUB", "Sub")))
    assert result.status == "different"
    assert result.inputs["x"].shape[:2] == (7, 9)
