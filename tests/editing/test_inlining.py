"""Copying a branch into its caller."""

import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder


def _editor():
    b = Builder()
    x = b.input("x", "INT32", [1])
    b.output("y", b.cond_if(b.greater(x, 0), lambda x: b.add(x, 1), b.negate, [x])[0])
    return ts.Editor(b.build("1.0"))


@pytest.mark.parametrize(("branch", "want"), [("then_graph", 6), ("else_graph", -5)])
def test_a_branch_takes_the_place_of_its_caller(branch, want):
    e = _editor()
    e.rewrite(lambda node, e: e.inline(node, branch) if node.op == "COND_IF" else None)
    assert len(e.graph.blocks) == 1
    assert ts.run(e.build(), {"x": [5]})["y"].item() == want


@pytest.mark.parametrize(("op", "branch"), [("GREATER", "then_graph"), ("COND_IF", "body_graph")])
def test_only_a_branch_of_a_cond_if(op, branch):
    e = _editor()
    with pytest.raises(ts.UsageError, match="no COND_IF with a branch"):
        e.inline(e.nodes(op)[0], branch)
