"""Conditions of rewrites that ordinary graphs meet from one side only."""

from contextlib import nullcontext

import pytest

import tosa_schema as ts
from tests.migrations.cases import REWRITES, unary
from tests.migrations.test_unknown_sizes import dynamic
from tests.powers import EDGES, assert_close, demanded, power_of
from tests.sketch import blocks_of, operator, sketch
from tosa_schema.migrations.draft import DraftTensor
from tosa_schema.migrations.rewrites.powers import fits_power

_SHAPE = "input x INT8[1]\noutput x\nconst a SHAPE{} 2\n"
_NEGATE = "const zp INT8[1] 0\n" + unary("INT8[2]", "NEGATE x z zp | Negate")
_ABS = unary("INT32[2]", "ABS x")
REFUSED = [
    ("0.80", "0.90", _SHAPE.format("[2]") + "s SHAPE[2] = REVERSE a | Axis", "are reversed"),
    ("0.80", "0.90", _SHAPE.format("[1,1]"), "or above rank 1"),
    ("0.80", "0.90", _SHAPE.format("[1]") + "s SHAPE[1] = ADD a a", "above rank 0"),
    ("0.80", "0.90", _SHAPE.format("[]") + "s SHAPE[] = MUL a a | Mul shift=1", "does not suit"),
    ("0.80", "0.90", _SHAPE.format("[]") + "s SHAPE[] = MUL a a", "does not suit"),
    ("0.90", "0.80", _SHAPE.format("[1]") + "s SHAPE[1] = ADD a a", "an operand of type SHAPE"),
    ("0.90", "0.80", _SHAPE.format("[1]") + "s SHAPE[2] = CONCAT_SHAPE a x", "is not a shape"),
    ("0.90", "0.80", _SHAPE.format("[1]") + "s SHAPE[2] = DIM x | Axis", r"not of shape \[1\]"),
    ("1.0", "0.90", "input z INT8[-1]\n" + _NEGATE, "known only at run time"),
    ("1.0", "0.90", "input z INT8[2]\n" + _NEGATE, "wrong type or shape"),
    ("1.0", "0.90", "z INT8[-1] = CONST | Const\n" + _NEGATE, "wrong type or shape"),
    ("1.0", "0.90", "z INT8[1] = CONST | Const\n" + _NEGATE, "too little data"),
    ("0.90", "1.0", _ABS + "region a\nregion a", "another region has the same name"),
    ("0.90", "1.0", _ABS + "block a\nblock a", "another block has the same name"),
]


@pytest.mark.parametrize(("source", "target", "text", "reason"), REFUSED)
def test_a_refusal_gives_its_own_reason(source, target, text, reason):
    with pytest.raises(ts.MigrationError, match=reason):
        ts.migrate(sketch(source, text), target, verify=False)


@pytest.mark.parametrize(("shape", "fits"), [("1", True), ("3", False), ("1,2", False)])
def test_a_bias_that_is_added_afterwards_has_one_entry_or_one_for_each_channel(shape, fits):
    text = REWRITES["1.1: block-scaled weights narrowed"].text
    graph = sketch("1.1", text.replace("bias FP16[2]", f"bias FP16[{shape}]"))
    with nullcontext() if fits else pytest.raises(ts.MigrationError, match="a bias of shape"):
        assert ts.validate(ts.migrate(graph)).ok


def test_a_name_that_is_used_but_not_declared_is_not_invented():
    text = unary("INT8[2]", "NEGATE x | Negate") + "z INT8[2] = IDENTITY y/input1_zp"
    migrated = ts.migrate(sketch("0.80", text))
    assert "y/input1_zp" not in {tensor.name for tensor in blocks_of(migrated)[0].tensors}
    assert not ts.validate(migrated).ok


def test_one_input_of_unknown_rank_may_be_the_scalar_of_a_concat():
    graph = dynamic("0.80", unary("INT8[]", "CONCAT x absent | Axis axis=0", "INT8[-1]"), "x")
    with pytest.raises(ts.MigrationError, match="rank may be 0"):
        ts.migrate(graph, verify=False)


def test_an_rfft_gets_a_table_in_the_second_layout_of_0_80():
    graph = sketch("0.70", "input x FP32[1,2,2]\na FP32[1,2,2], b FP32[1,2,2] = RFFT2D x\noutput a")
    assert operator(ts.migrate(graph, "0.80.1"), "RFFT2D").attribute.local_bound is False
    assert operator(ts.migrate(graph, "0.80.0"), "RFFT2D").attribute is None


@pytest.mark.parametrize(
    ("result", "fitting", "others"),
    [
        (-1, [(-1, -1), (1, 1), (3, 3), (3, 1), (-1, 3)], [(2, 3), (0, 0), (0, 1)]),
        (3, [(3, 3), (1, 3), (-1, 3), (-1, 1)], [(1, 1), (2, 3), (2, -1)]),
        (1, [(1, 1), (-1, 1)], [(3, 1)]),
        (0, [], [(0, 0), (-1, -1)]),
    ],
)
def test_only_a_power_whose_sizes_can_broadcast_is_rewritten(result, fitting, others):
    for pair in fitting + others:
        operands = [DraftTensor("t", "FP32", (size,)) for size in (*pair, result)]
        assert fits_power(*operands) == (pair in fitting), pair


@pytest.mark.parametrize("version", ["0.80", "0.90"])
@pytest.mark.parametrize(
    ("bases", "exponents"),
    [
        *[(None, [0, other]) for other in (-1.5, 1.5)],
        *[([0, other], None) for other in (0.5, 2)],
        *[([1, other], None) for other in (0.5, 2)],
    ],
)
def test_a_constant_on_the_border_of_a_shorter_form_of_pow(version, bases, exponents):
    old, inputs = power_of(version, "FP32", bases, exponents)
    got = ts.run(ts.migrate(old, verify=False), inputs)["z"]
    assert_close(got, demanded(version, "FP32", bases or EDGES, exponents or EDGES))
