"""Folded constants, inlined conditions and unused operators."""

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder

INT = "TOSA-1.0+INT+8k"


def _graph(body, size=2, version="1.0"):
    b = Builder()
    b.output("y", body(b, b.input("x", "INT32", [size])))
    return b.build(version)


def _ops(graph):
    return [node.op for node in ts.normalize(graph).entry.nodes if "CONST" not in node.op]


def _added(constant, size=2, version="1.0"):
    return _graph(lambda b, x: b.add(x, b.cast(constant(b), "INT32")), size, version)


@pytest.mark.parametrize(
    ("constant", "want"),
    [
        (lambda b: b.floor(b.mul(b.const([-41.0, 3.0]), 2.5)), [-103, 7]),
        (lambda b: b.mul(b.const([0.7, 0.9]), 100.1), [70, 90]),
        (lambda b: b.sub(b.const([2.5, 3.5], "BF16"), 1), [2, 2]),
        (lambda b: b.add(b.const([2.0**24, 1]), 0.75), [2**24, 2]),
        (lambda b: b.add(b.const([1 + 2.0**-23, 1]), 1), [2, 2]),  # a tie that does not matter
        (lambda b: b.mul(b.const([7.0, -0.0]), b.reciprocal(b.const([3.0]))), [2, 0]),
        (lambda b: b.cast(b.const([3.0, 0.5]), "FP16"), [3, 0]),
        (lambda b: b.greater(b.const([1.0, 3.0]), 2), [0, 1]),
        (lambda b: b.reverse(b.const([1, 2], "FP16"), 0), [2, 1]),
    ],
)
def test_floats_that_only_work_out_a_constant(constant, want):
    graph = ts.legalize(_added(constant), profile=INT)
    assert set(_ops(graph)) <= {"ADD", "CAST"}
    assert ts.run(graph, {"x": [0, 0]})["y"].tolist() == want


@pytest.mark.parametrize(
    "constant",
    [
        lambda b: b.exp(b.const([1.0, 2.0])),
        lambda b: b.add(b.const([2.0**24, 1]), 1),  # a tie
        lambda b: b.floor(b.reciprocal(b.const([0.5, 0.3]))),  # 2, or just under
        lambda b: b.equal(b.reciprocal(b.const([0.5, 0.3])), 2),
        lambda b: b.ceil(b.const([1e-40, 1])),  # 1, or 0 if it is flushed
        lambda b: b.ceil(b.mul(b.const([1e-20, 1]), 1e-20)),
        lambda b: b.const([np.nan, 1]),
        lambda b: b.cast(b.const([2049.5, 1]), "FP16"),  # may be truncated
    ],
)
def test_a_result_that_is_left_open_is_not_folded(constant):
    with pytest.raises(ts.MigrationError, match="does not fix its result"):
        ts.legalize(_added(constant), profile=INT)


def test_weights_are_folded():
    weights = np.arange(70_000, dtype=np.float32)
    graph = _added(lambda b: b.mul(b.reverse(b.const(weights), 0), 3), weights.size)
    got = ts.run(ts.legalize(graph, profile=INT), {"x": np.zeros(weights.size, np.int32)})["y"]
    assert got.tolist() == list(range(3 * 69_999, -1, -3))


def test_what_the_target_can_compute_stays():
    graph = _graph(
        lambda b, x: b.add(b.add(x, b.abs(b.const([-1]))), b.cast(b.const([2.0]), "INT32"))
    )
    assert _ops(ts.legalize(graph, profile=INT)) == ["ABS", "ADD", "ADD"]
    assert ts.legalize(graph, profile="TOSA-1.0+INT+FP") is graph


def test_a_computed_parameter_becomes_a_constant():
    graph = _graph(lambda b, x: b.pad(x, [1, 0], b.abs(b.const([-7]))))
    assert ts.run(ts.legalize(graph, profile=INT), {"x": [1, 2]})["y"].tolist() == [7, 1, 2]


def test_a_type_that_the_version_lacks_is_folded_away():
    graph = ts.legalize(_added(lambda b: b.const([5, 6], "INT64"), version="1.1"), profile=INT)
    assert (graph.VERSION, ts.run(graph, {"x": [1, 1]})["y"].tolist()) == ("1.0", [6, 7])


def test_unused_operators_that_the_target_lacks_go():
    def body(b, x):
        b.exp(b.cast(x, "FP32"))
        return b.abs(x)

    assert _ops(ts.legalize(_graph(body), profile=INT)) == ["ABS"]


def _choose(b, condition, x):
    return b.cond_if(condition, lambda x: b.mul(x, 3), lambda x: x, [x])[0]


@pytest.mark.parametrize("version", ["0.80", "1.0", "1.1"])
@pytest.mark.parametrize(
    ("body", "want"),
    [
        (lambda b, x: _choose(b, b.const(True), x), [3, 6]),
        (lambda b, x: _choose(b, b.const(False), x), [1, 2]),
        (lambda b, x: _choose(b, b.greater(b.add(b.const([1.0]), 2), 2.5), x), [3, 6]),
        (lambda b, x: b.cond_if(True, lambda: _choose(b, True, b.abs(x)), lambda: x)[0], [3, 6]),
        (lambda b, x: b.cond_if(False, lambda: x, lambda: b.const([4, 5]))[0], [4, 5]),
    ],
)
def test_a_constant_condition(body, want, version):
    graph = ts.legalize(_graph(body, version=version), profile=INT)
    assert len(ts.normalize(graph).blocks) == 1
    assert ts.run(graph, {"x": [1, 2]})["y"].tolist() == want


def test_other_conditions_stay():
    graph = _graph(lambda b, x: _choose(b, b.greater(x, 0), x), 1)
    with pytest.raises(ts.MigrationError, match="EXT-CONTROLFLOW"):
        ts.legalize(graph, profile=INT)
    graph = _graph(lambda b, x: _choose(b, True, x))
    assert ts.legalize(graph, profile=INT, extensions="controlflow") is graph


def test_nesting_beyond_the_level():
    def nested(b, x, depth):
        if not depth:
            return _choose(b, b.greater(x, 0), x)
        return b.cond_if(True, lambda x: nested(b, x, depth - 1), lambda x: x, [x])[0]

    graph = _graph(lambda b, x: nested(b, x, 6), 1)
    graph = ts.legalize(graph, profile=INT, extensions="controlflow")
    assert [ts.run(graph, {"x": [x]})["y"].item() for x in (2, -2)] == [6, -2]


@pytest.mark.parametrize("operators", [False, True])
@pytest.mark.parametrize("condition", [False, True])
def test_a_branch_that_writes_a_variable(condition, operators):
    b = Builder()
    x, v = b.input("x", "FP32", [1]), b.variable("v", "FP32", [1], 5, operators=operators)

    def then(old):
        b.variable_write(v, b.add(v, x))
        return old

    b.output("y", b.add(b.cond_if(condition, then, b.negate, [v])[0], v))
    graph, state = ts.legalize(b.build("1.0"), profile="TOSA-1.0+FP", extensions="variable"), {}
    assert ts.run(graph, {"x": [2]}, state=state)["y"].item() == (12 if condition else 0)
    assert state["v"].item() == (7 if condition else 5)
