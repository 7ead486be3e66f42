"""What a graph of 1.1 needs, and when the hint for a graph of 1.0 names 1.1."""

import pytest

import tosa_schema as ts
from tests.ops.boundaries.pairs import graph_of

SHIFT = "x {0}[1]; y {0}[1] = ARITHMETIC_RIGHT_SHIFT x x | ArithmeticRightShift round={1}"
GATHER = "x {0}[1,2,1]; i {1}[1,1]; y {0}[1,1,1] = GATHER x i | Gather"
LEAST = "x {0}[2]; y {1}[] = ARGMIN x | ArgMin axis=0 nan_mode=IGNORE"
RESHAPE = "x BOOL[2]; n SHAPE[1] = DIM x | Dim axis=0; y BOOL[2] = RESHAPE x n | Reshape"
ROWS = "x BOOL[1,2,1]; i INT32[1,1]; {}; y BOOL[1,1,1] = ROW_GATHER x i n | RowGather"


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        (SHIFT.format("INT64", False), "EXT-INT64"),
        (SHIFT.format("INT64", True), "PRO-INT EXT-INT64"),
        (GATHER.format("INT8", "INT32"), ""),
        (GATHER.format("FP32", "INT64"), "PRO-FP EXT-INT64"),
        (LEAST.format("INT8", "INT32"), "PRO-INT EXT-ARGMIN"),
        (LEAST.format("FP16", "INT64"), "PRO-FP EXT-ARGMIN EXT-INT64"),
        (RESHAPE, "EXT-SHAPE"),  # a compiler can work a shape out, but not a tensor
        (ROWS.format("n INT32[1]"), "EXT-DYNAMIC"),
        (ROWS.format("m INT32[1]; n INT32[1] = IDENTITY m | Identity"), "EXT-DYNAMIC"),
    ],
)
def test_needs(text, needs):
    report = ts.validate(graph_of("1.1", text))
    assert report.ok
    assert [*report.needs.profiles, *report.needs.extensions] == needs.split()


def test_a_flag_adds_no_second_error_for_the_profile_of_its_types():
    errors = ts.validate(graph_of("1.1", SHIFT.format("INT8", True)), profile="PRO-FP").errors
    assert [error.code for error in errors] == ["ProfileRequired"]


def test_the_type_that_needs_an_extension_is_named():
    (error,) = ts.validate(graph_of("1.1", GATHER.format("FP32", "INT64")), profile="PRO-FP").errors
    assert "INT64 needs EXT-INT64" in error.message


def hinted(text):
    found = ts.validate(graph_of("1.0", text)).diagnostics
    return {each.code: "--from 1.1" in each.hint for each in found}


def test_only_the_fault_that_1_1_lifts_gets_the_hint():
    text = "x FP32[1]; y BOOL[2] = CAST x | Cast"
    assert hinted(text) == {"WrongOutputType": True, "OutputShapeMismatch": False}


def test_a_fault_that_1_1_calls_by_another_name_gets_none():
    text = "a FP32[1,1,2]; const z FP32[1] 0; y FP32[1,1,2] = MATMUL a a z z | MatMul"
    assert list(hinted(text).values()) == [False]
