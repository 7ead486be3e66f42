"""Shared branches, captures and variables."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.migrations.cases import choice
from tests.sketch import blocks_of, sketch
from tosa_schema.migrations.draft import DraftBlock


def ladder(levels, own=""):
    """Two blocks on each level, and each calls both of the next. `own` may define t for them."""
    text = "input c BOOL[]\ninput x INT32[]\nt INT32[] = ABS x\n"
    for level in range(levels):
        call = f"y INT32[] = COND_IF c | CondIf then_branch=a{level} else_branch=b{level}\noutput y"
        text += f"{own}\n{call}\n" * (level > 0) + f"block b{level - 1}\n{own}\n" * (level > 0)
        text += f"{call}\nblock a{level}\n"
    last = "y INT32[] = ADD x t\noutput y\n"
    return sketch("0.80", f"{text}{last}block b{levels - 1}\n{last}")


@pytest.mark.parametrize("target", ["0.50", "0.70", "1.0"])
@pytest.mark.parametrize("own", ["", "t INT32[] = NEGATE x | Negate", "const t INT32[] 5"])
def test_branches_that_all_callers_use_alike_are_not_copied(own, target):
    graph = ladder(20, own)
    migrated = ts.migrate(graph, target)
    assert len(blocks_of(migrated)) == len(blocks_of(graph)) == 41
    inputs = {"c": False, "x": -3}
    assert ts.run(migrated, inputs) == ts.run(graph, inputs)


@pytest.mark.parametrize("target", ["0.70", "0.90"])
def test_the_work_grows_as_the_sum_of_callers_and_captures(target, monkeypatch):
    lookups, look_up = [], DraftBlock.tensor
    monkeypatch.setattr(DraftBlock, "tensor", lambda *args: lookups.append(0) or look_up(*args))
    count = 200
    lines = ["input c BOOL[]", *(f"input x{i} INT32[1]" for i in range(count))]
    call = f"INT32[{count}] = COND_IF c | CondIf then_branch=a else_branch=a"
    lines += [f"y{i} {call}" for i in range(count)]
    joined = " ".join(f"x{i}" for i in range(count))
    lines += ["output y0", "block a", f"r INT32[{count}] = CONCAT {joined} | Axis", "output r"]
    ts.migrate(sketch("0.80", "\n".join(lines)), target)
    assert len(lookups) < 10 * count


def test_callers_that_declare_a_captured_name_differently_keep_their_fault():
    call = "r INT32[2] = COND_IF c | CondIf then_branch=inner else_branch=inner"
    then = f"input v INT32[2]\nconst t INT8[2] 1\n{call}"
    text = choice("BOOL[]", "then_branch=a else_branch=b", then, then.replace("INT8", "INT16"))
    graph = sketch("0.80", text + "block inner\nr INT32[2] = CAST t\noutput r")
    assert not ts.validate(graph).ok
    with pytest.raises(ts.MigrationError, match="declare 't' in different ways"):
        ts.migrate(graph)


@pytest.mark.parametrize("redeclared", ["", "0"])
def test_a_variable_that_only_a_branch_uses_keeps_its_initial_value(redeclared):
    then = f"input u INT32[2]\nvariable v INT32[2] {redeclared}\ns INT32[2] = IDENTITY v\n"
    text = choice("BOOL[]", "then_branch=a else_branch=b", then + "r INT32[2] = ADD s w")
    migrated = ts.migrate(sketch("0.80", "variable v INT32[2] 5\n" + text))
    assert ts.run(migrated, {"c": True, "x": [0, 0], "w": [1, 2]})["y"].tolist() == [6, 7]


def test_the_initial_value_stays_when_the_entry_moves_to_the_front():
    text = (
        "variable v FP32[1] 1\nblock main\nvariable v FP32[1] 2\ny FP32[1] = IDENTITY v\noutput y"
    )
    fields = sketch("0.80", text).model_dump()
    fields["regions"][0]["blocks"][0]["name"] = "first"
    graph = type(sketch("0.80", "")).model_validate(fields)
    assert ts.run(ts.migrate(graph), {}) == ts.run(graph, {}) == {"y": 1}


def test_a_branch_is_still_found_when_its_block_gets_a_new_name():
    text = """input c BOOL[]\ninput x INT32[1]
        y INT32[1] = COND_IF c x | CondIf then_graph=yes else_graph=no\noutput y
        region yes\ninput a INT32[1]\nb INT32[1] = ABS a | Abs\noutput b
        region no\ninput d INT32[1]\ne INT32[1] = CLZ d | Clz\noutput e"""
    fields = (graph := sketch("1.0", text)).model_dump()
    for region in fields["regions"][1:]:
        region["blocks"][0]["name"] = "body"
    old = ts.migrate(type(graph).model_validate(fields), "0.80", verify=False)
    results = [ts.run(old, {"c": np.array(c), "x": np.int32([-5])})["y"] for c in (True, False)]
    assert np.ravel(results).tolist() == [5, 0]


@pytest.mark.parametrize(
    ("written", "given"),
    [
        (["main", "a", "b"], ["main", "a", "b"]),
        (["main", "body", "body"], ["main", "body", "body_1"]),
        (["start", "main", "b"], ["main", "main_1", "b"]),
        (["main", "", ""], ["main", "block", "block_1"]),
    ],
)
def test_a_block_keeps_as_much_of_its_name_as_it_can(written, given):
    same = "input v INT32[2]\nr INT32[2] = ABS v | Abs"
    graph = sketch("1.0", choice("BOOL[]", "then_graph=a else_graph=b", same, same, "region"))
    fields = graph.model_dump()
    for region, name in zip(fields["regions"], written, strict=True):
        region["blocks"][0]["name"] = name
    old = ts.migrate(type(graph).model_validate(fields), "0.80", verify=False)
    assert [block.name for block in blocks_of(old)] == given


def test_the_copies_of_a_branch_count_against_the_limit_on_tables():
    call = "r INT32[2] = COND_IF c | CondIf then_branch=inner else_branch=inner"
    callers = (f"input v INT32[2]\nconst t0 INT32[2] {value}\n{call}" for value in (1, 2))
    chain = "".join(f"t{n + 1} INT32[2] = ABS t{n}\n" for n in range(10))
    text = choice("BOOL[]", "then_branch=a else_branch=b", *callers)
    graph = sketch("0.80", f"{text}block inner\n{chain}output t10")
    copied = 1 + 10 + 10  # a block, its operators and its tensors
    new = ts.migrate(graph, verify=False, limits=ts.Limits(tables=copied))
    assert [block.name for block in blocks_of(new)] == ["main", "a", "b", "inner", "inner_1"]
    with pytest.raises(ts.LimitError, match="the size of the copied branches"):
        ts.migrate(graph, verify=False, limits=ts.Limits(tables=copied - 1))
