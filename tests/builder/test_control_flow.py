"""Branches, loops and variables."""

import pytest

import tosa_schema as ts
from tests.sketch import kinds
from tosa_schema.builder import Builder


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_nested_control_flow_sees_the_values_around_it(version):
    b = Builder()
    x, limit = b.input("x", "INT32", [2]), b.input("limit", "INT32", [1])
    step, one = b.abs(x), b.const([1])

    def body(count, total):
        is_first = b.equal(count, 0)
        (total,) = b.cond_if(is_first, lambda t: x, lambda t: b.add(t, step), [total])
        return b.add(count, one), total

    count, total = b.while_loop(lambda count, _: b.greater(limit, count), body, [[0], [0, 0]])
    b.output("count", count)
    b.output("total", total)
    graph = b.build(version)
    assert ts.validate(graph).diagnostics == ()
    for rounds, expected in ((0, [0, 0]), (1, [-1, 5]), (3, [1, 15])):
        outputs = ts.run(graph, {"x": [-1, 5], "limit": [rounds]})
        assert (outputs["count"].item(), outputs["total"].tolist()) == (rounds, expected)


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_branch_may_return_anything_that_it_sees(version):
    b = Builder()
    x, flag = b.input("x", "INT8", [1]), b.input("flag", "BOOL", [])
    seven = b.const([7], "INT8")
    results = b.cond_if(flag, lambda p: (p, p, x), lambda p: [seven, seven, b.negate(p)], [x])
    b.output("y", b.concat(results, 0))
    graph = b.build(version)
    assert ts.run(graph, {"x": [2], "flag": True})["y"].tolist() == [2, 2, 2]
    assert ts.run(graph, {"x": [2], "flag": False})["y"].tolist() == [7, 7, -2]


def test_of_a_closed_branch_only_constants_live_on():
    b, kept = Builder(), []
    x = b.input("x", "INT32", [])

    def branch():
        kept[:] = b.abs(x), b.const(3)
        return kept[0]

    b.cond_if(True, branch, branch)
    with pytest.raises(ts.UsageError, match="branch that has ended"):
        b.add(x, kept[0])
    b.output("y", b.add(x, kept[1]))
    assert ts.run(b.build(), {"x": 1})["y"] == 4


def test_an_exception_in_a_branch_leaves_the_builder_usable():
    b = Builder()
    x = b.input("x", "INT32", [])
    with pytest.raises(ZeroDivisionError):
        b.cond_if(True, lambda: b.abs(x), lambda: 1 / 0)
    b.output("y", b.clz(x))
    assert kinds(b.build()) == ["CLZ"]


@pytest.mark.parametrize("operators", [False, True])
@pytest.mark.parametrize("version", ["0.80", "0.90", "1.0"])
def test_a_variable_is_read_and_written_in_the_order_of_the_calls(version, operators):
    b = Builder()
    total = b.variable("total", "FP32", [2], 1, operators=operators)
    b.output("before", total)
    b.variable_write(total, b.add(total, b.input("x", "FP32", [2])))
    b.cond_if(True, lambda: b.variable_write(total, b.mul(total, 2)), lambda: None)
    b.output("after", b.variable_read(total))
    graph, state = b.build(version), {}
    runs = [ts.run(graph, {"x": [1, 2]}, state=state) for _ in range(2)]
    assert [array.tolist() for run in runs for array in run.values()] == [
        [1, 1], [4, 6], [4, 6], [10, 16],
    ]  # fmt: skip
    special = {"VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE"}
    assert special & set(kinds(graph)) == (special if operators and version == "1.0" else set())
