"""Parameters and shapes that are worked out from constants count as constants."""

import pytest

import tosa_schema as ts
from tests.compare.rules.judging import assert_unproved, graph, rules_that_prove, runs_differ


def negation(type, zero_point, name="zp"):
    ends = f"input x {type}[4]; const zero {type}[1] 0; output y"
    return graph(f"{ends}; {zero_point}; y {type}[4] = NEGATE x {name} zero | Negate")


def cast_from(number, type="INT8"):
    return f"const wide INT32[1] {number}; zp {type}[1] = CAST wide | Cast"


@pytest.mark.parametrize(("number", "is_same"), [(3, True), (4, False), (0, False)])
def test_a_folded_operand_is_the_parameter_of_its_value(number, is_same):
    plain, cast = negation("INT8", "const zp INT8[1] 3"), negation("INT8", cast_from(number))
    assert runs_differ(plain, cast) != is_same
    assert (rules_that_prove(plain, cast) is not None) == is_same
    assert (rules_that_prove(cast, plain) is not None) == is_same


def test_an_unused_operator_with_a_wrong_folded_parameter_can_fail():
    copy = "input x FP32[4]; y FP32[4] = ABS x | Abs; output y"
    unused = f"const zero FP32[1] 0; {cast_from(3, 'FP32')}; u FP32[4] = NEGATE x zp zero | Negate"
    assert_unproved(graph(copy), graph(f"{copy}; {unused}"))


def test_shape_arithmetic_without_its_empty_table_is_worked_out():
    old = graph(
        """input x INT8[2]; const one SHAPE[1] 1; two SHAPE[1] = ADD_SHAPE one one
        y INT8[4] = TILE x two | Tile; output y""",
        "1.1",
    )
    assert ts.verify(old, ts.migrate(old, "1.0")).ok


@pytest.mark.parametrize(("number", "is_exact"), [(0.5, True), (0.1, False)])
def test_a_narrowing_cast_of_a_constant_folds_if_nothing_is_rounded(number, is_exact):
    cast = graph(f"const wide FP32[1] {number}; y FP16[1] = CAST wide | Cast; output y")
    proof = rules_that_prove(cast, graph(f"const y FP16[1] {number}; output y"))
    assert (proof is not None) == is_exact


def test_a_constant_that_was_written_to_a_variable_is_a_parameter():
    stored = negation("INT8", "variable zp INT8[1] 3; zp = CONST | Const")
    plain = negation("INT8", "variable zp INT8[1] 3; zp = CONST | Const; const k INT8[1] 3", "k")
    assert rules_that_prove(stored, plain) is not None
