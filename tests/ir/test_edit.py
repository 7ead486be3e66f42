"""Each edit leaves a graph that can be written and run."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.samples import tour
from tests.sketch import blocks_of, kinds, sketch
from tosa_schema.ir.edit import copy_branch, make_input, prune, replace_with_constants
from tosa_schema.ir.write import write

every_version = pytest.mark.parametrize("version", ts.VERSIONS)

SHARED = """
    input c BOOL[]
    input x INT32[1]
    a INT32[1] = COND_IF c | CondIf then_branch=outer else_branch=outer
    b INT32[1] = COND_IF c | CondIf then_branch=outer else_branch=outer
    output a b
    {} outer
    p INT32[1] = COND_IF c | CondIf then_branch=inner else_branch=inner
    q INT32[1] = ADD p x
    output q
    block inner
    r INT32[1] = ABS x
    output r
"""


def opened(graph):
    normalized = ts.normalize(graph)
    return normalized, normalized.entry


def lists(graph, **inputs):
    return [array.tolist() for array in ts.run(graph, inputs).values()]


@every_version
def test_a_part_keeps_only_what_it_needs(version):
    form, main = opened(tour(version))
    main.inputs, main.outputs = (), (main.values["rows"],)
    make_input(main.values["bounded"])
    prune(main)
    part = write(form)
    assert (kinds(part), len(blocks_of(part))) == (["SLICE", "TILE"], 1)
    assert ts.validate(part).diagnostics == ()
    assert lists(part, bounded=[[1, 2, 3], [4, 5, 6]]) == [[[4, 5, 6]] * 2]
    assert len(blocks_of(part)[0].tensors) <= 6


def test_one_of_two_results_can_become_an_input():
    form, main = opened(tour("0.80"))
    make_input(main.values["left"])
    prune(main)
    assert ts.validate(write(form)).diagnostics == ()
    assert "WHILE_LOOP" in kinds(write(form))


def test_pruning_keeps_what_branches_take_and_the_writes_that_are_asked_for():
    text = "input c BOOL[]\nconst x INT32[1] -2\nvariable v INT32[1] 0\nv = IDENTITY x"
    form, main = opened(sketch("0.80", text + SHARED.format("block").split("x INT32[1]")[1]))
    prune(main, [main.values["v"].producer])
    assert "IDENTITY" in kinds(write(form))
    prune(main)
    assert (list(main.values), lists(write(form), c=True)) == (list("cxab"), [[0], [0]])


@every_version
def test_a_parameter_is_set_wherever_the_version_keeps_it(version):
    text = "input x INT8[3]\ny INT8[1] = SLICE x | Slice start=[0] size=[1]\noutput y"
    form, main = opened(ts.migrate(sketch("0.50", text), version))
    main.nodes[-1].parameters["start"] = [2]
    assert lists(write(form), x=[5, 6, 7]) == [[7]]


def test_a_folded_operator_is_a_constant_to_its_users():
    text = """input x INT8[2]
        n SHAPE[1] = DIM x | Axis axis=0
        y INT8[4] = TILE x n
        output y"""
    form, main = opened(sketch("0.90", text))
    replace_with_constants(main.nodes[0], [np.array([2])])
    assert main.nodes[1].parameters == {"multiples": (2,)}
    graph = write(form)
    assert (kinds(graph), lists(graph, x=[1, 2])) == (["TILE"], [[1, 2, 1, 2]])


@pytest.mark.parametrize("version", ["0.70", "0.90"])
@pytest.mark.parametrize("kind", ["block", "region"])
def test_a_copied_branch_changes_for_one_caller_alone(version, kind):
    form, main = opened(sketch(version, SHARED.format(kind)))
    branch = copy_branch(main.nodes[1], "then_graph")
    branch.nodes[1].replace_input(1, branch.add_constant("x", "INT32", np.array([10])))
    graph = write(form)
    assert lists(graph, c=True, x=[-2]) == [[0], [12]]
    assert lists(graph, c=False, x=[-2]) == [[0], [0]]


def test_a_copied_branch_of_1_0_is_a_region():
    form, main = opened(tour("1.0"))
    copy_branch(main.nodes[-1], "body_graph")
    prune(main)
    graph = write(form)
    assert [region.name for region in graph.regions] == ["main", "more", "step_1"]
    assert ts.validate(graph).diagnostics == ()
