"""The conditions of a proof, each from both sides."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import graph, runs_differ
from tosa_schema.builder import Builder
from tosa_schema.migrating.checks import migrate_with_notes


def built(body, *types, version="1.0"):
    b = Builder()
    b.output("y", body(b, *(b.input(f"x{at}", type, [4]) for at, type in enumerate(types))))
    return b.build(version)


@pytest.mark.parametrize(("type", "status"), [("INT8", "same"), ("INT32", "tested")])
def test_every_input_is_tried_only_if_all_are_narrow(type, status):
    def chosen(b, condition, x):
        return b.select(condition, b.bitwise_and(x, 1), 0)

    def masked(b, condition, x):
        return b.bitwise_and(x, b.cast(condition, type))

    result = ts.verify(*(built(body, "BOOL", type) for body in (chosen, masked)))
    assert result.status == status, result
    assert ("on every input" in result.message) == (status == "same")


@pytest.mark.parametrize(("shifts", "status"), [([32, 31], "same"), ([32, 32], "different")])
def test_every_input_is_tried_in_each_channel_however_many_rows_there_are(shifts, status):
    def model(type, shifts):
        b = Builder()
        y = b.rescale(
            b.input("x", "INT8", [10_000, 2]), type, multiplier=[1 << 30] * 2, shift=shifts
        )
        b.output("y", y if type == "INT8" else b.cast(y, "INT8"))
        return b.build()

    assert ts.verify(model("INT8", [32, 31]), model("INT16", shifts)).status == status


@pytest.mark.parametrize(
    ("unused", "type", "harmless"),
    [
        ("ABS x | Abs", "INT32", False),
        ("ABS x | Abs", "FP32", True),
        ("NEGATE x zero zero | Negate", "INT32", False),
        ("ADD x x | Add", "INT32", False),
        ("ADD x x | Add", "FP32", True),
        ("BITWISE_NOT x | BitwiseNot", "INT32", True),
        ("LOGICAL_LEFT_SHIFT x x | LogicalLeftShift", "INT32", False),
    ],
)
def test_a_new_unused_operator_counts_if_it_can_fail(unused, type, harmless):
    text = f"input x {type}[4]; const zero {type}[1] 0; y {type}[4] = IDENTITY x | Identity"
    first, second = (graph(f"{text}; output y;{more}") for more in ("", f"u {type}[4] = {unused}"))
    assert ts.verify(first, second).proved == harmless
    assert runs_differ(first, second) != harmless
    assert ts.verify(second, first).proved


@pytest.mark.parametrize(("mode", "proved"), [("DOUBLE_ROUND", True), ("INEXACT_ROUND", False)])
def test_a_run_proves_nothing_where_rounding_is_free(mode, proved):
    def halved(b, x, rounding="SINGLE_ROUND"):
        return b.rescale(x, "INT8", multiplier=1 << 30, shift=31, rounding_mode=rounding)

    second = built(lambda b, x: b.clamp(halved(b, x, mode), -100, 100), "INT8")
    assert ts.verify(built(halved, "INT8"), second).proved == proved


@pytest.mark.parametrize(("type", "proved"), [("INT8", True), ("INT16", False)])
def test_a_run_proves_a_cast_only_if_it_is_exact(type, proved):
    first = built(lambda b, x: b.clamp(b.cast(x, "FP16"), 1, 100), type)
    second = built(lambda b, x: b.cast(b.clamp(x, 1, 100), "FP16"), type)
    assert ts.verify(first, second).proved == proved


def test_a_freedom_that_both_graphs_have_voids_no_proof():
    def rescaled(b, x):
        return b.rescale(x, "INT8", multiplier=1518500250, shift=31, rounding_mode="INEXACT_ROUND")

    first = built(lambda b, x: rescaled(b, b.bitwise_not(x)), "INT8")
    assert ts.verify(first, built(lambda b, x: rescaled(b, b.bitwise_xor(x, -1)), "INT8")).proved


def transposed(channels, weights, bias, version="0.90"):
    b = Builder()
    x, weight = b.input("x", "INT8", [1, 1, 1, channels]), np.full((1, 1, 1, channels), weights)
    y = b.transpose_conv2d(x, np.int8(weight), np.int32([bias]), input_zp=-128, weight_zp=-128)
    b.output("y", y)
    return b.build(version)


@pytest.mark.parametrize(
    ("channels", "weights", "bias", "proved"),
    [
        (33025, 127, -9, True),
        (33026, 127, -9, False),
        (33026, 126, -9, True),
        (33026, 127, 0, True),
    ],
)
def test_a_sum_that_needs_its_bias_to_fit(channels, weights, bias, proved):
    old, new = (transposed(channels, weights, bias, version) for version in ("0.90", "1.0"))
    assert ts.verify(old, new).proved == proved
    assert ts.verify(new, old).proved


def test_the_bias_comes_first_up_to_0_90():
    inputs = {"x": np.full((1, 1, 1, 33026), 127, np.int8)}
    old, new = (transposed(33026, 127, -(10**9), version) for version in ("0.90", "1.0"))
    assert ts.run(old, inputs)["y"].item() == 255 * 255 * 33026 - 10**9
    with pytest.raises(ts.UnpredictableError):
        ts.run(new, inputs)
    with pytest.raises(ts.MigrationError, match="overflows without its bias"):
        ts.migrate(old)


def branches(count, last="ABS"):
    main, blocks = ["input c BOOL[]; input x0 FP32[1]"], []
    for i in range(count):
        names = f"then_branch=yes{i} else_branch=no{i}"
        main += [f"variable v{i} FP32[1] 0; x{i + 1} FP32[1] = COND_IF c x{i} | CondIf {names}"]
        blocks += [f"block yes{i}; input a FP32[1]; b FP32[1] = EXP a; output b; block no{i}"]
        blocks += [f"input a FP32[1]; variable v{i} FP32[1]; output a"]
        blocks += [f"v{i} = {last if i == count - 1 else 'ABS'} a"]
    return graph(";".join([*main, f"output x{count}", *blocks]), "0.80")


def test_a_branch_costs_nothing_for_variables_that_it_does_not_touch():
    assert ts.verify(branches(100), branches(100), limits=ts.Limits(tables=5000)).proved


NESTED = """input c BOOL[]; input x FP32[1]; variable v FP32[1] 0; output y
    y FP32[1] = COND_IF c | CondIf then_branch=outer else_branch=idle
    block idle; r FP32[1] = IDENTITY x; output r
    block outer; s FP32[1] = COND_IF c | CondIf then_branch=inner else_branch=deep; output s
    block deep; r FP32[1] = IDENTITY x; output r
    block inner; variable v FP32[1]; v = {} x; t FP32[1] = IDENTITY x; output t"""


def test_a_write_counts_however_deep_its_branch():
    assert ts.verify(branches(3), branches(3, "EXP")).status == "different"
    first, second = (graph(NESTED.format(op), "0.80") for op in ("ABS", "EXP"))
    assert ts.verify(first, first).proved
    assert ts.verify(first, second).status == "different"


def capturing(number, draft=True):
    text = f"""input c BOOL[1]; input x FP32[1]; const k FP32[1] {number}; output y
        y FP32[1] = COND_IF c | CondIf then_graph=yes else_graph=no
        region yes; r FP32[1] = ADD x k | Add; output r
        region no; r FP32[1] = SUB x k | Sub; output r"""
    fields = (model := graph(text)).model_dump()
    fields["version"]["draft"] = draft
    return type(model).model_validate(fields)


def test_the_branches_of_an_early_draft_see_their_callers():
    migration = migrate_with_notes(capturing(2))
    assert migration.verification.proved
    assert ts.verify(capturing(2), migration.graph).proved
    assert ts.verify(capturing(3), migration.graph).status == "different"
    assert "first graph is invalid" in ts.verify(capturing(2, False), migration.graph).message


def test_a_constant_of_an_unknown_type_can_be_compared():
    fields = (model := graph("const c INT8[2] 1; output c")).model_dump()
    fields["regions"][0]["blocks"][0]["tensors"][0]["type"] = "UNKNOWN"
    faulty = type(model).model_validate(fields)
    assert ts.diff(faulty, faulty) == ()
