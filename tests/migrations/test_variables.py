"""Unchecked, no rewrite changes which write a read of a variable sees."""

import pytest

import tosa_schema as ts
from tests.migrations.case_types import unary
from tests.sketch import kinds, sketch

_START = "variable v FP32[] 4\ninput x FP32[]\ninput c BOOL[]\n"
_CALL = "COND_IF c | CondIf then_branch=a else_branch=a"
IN_DOUBT = {
    "a read": "y FP32[] = ABS r\nv = IDENTITY x\nr FP32[] = IDENTITY v\noutput y",
    "a read in a branch": f"y FP32[] = ABS r\nv = IDENTITY x\nr FP32[] = {_CALL}\noutput y\n"
    "block a\no FP32[] = IDENTITY v\noutput o",
    "a write in a branch": f"y FP32[] = ADD r s\ns FP32[] = IDENTITY v\nr FP32[] = {_CALL}\n"
    "output y\nblock a\nvariable v FP32[]\nv = IDENTITY x\no FP32[] = ABS x\noutput o",
}


@pytest.mark.parametrize("text", IN_DOUBT.values(), ids=IN_DOUBT)
@pytest.mark.parametrize(
    ("source", "target"), [("0.80", "0.90"), ("0.90", "0.80"), ("0.90", "1.0")]
)
def test_sorting_refuses_to_reorder_the_uses_of_a_variable(source, target, text):
    graph = sketch(source, _START + text)
    assert ts.validate(graph).ok
    with pytest.raises(ts.MigrationError, match="the variable 'v' whose turn is in doubt"):
        ts.migrate(graph, target, verify=False)


def test_a_call_that_moves_up_takes_along_what_its_branch_captures():
    text = f"y FP32[] = ABS r\nk FP32[] = CEIL v\nr FP32[] = {_CALL}\nv = IDENTITY x\noutput y\n"
    graph = sketch("0.80", _START + text + "block a\no FP32[] = FLOOR k\noutput o")
    migrated = ts.migrate(graph, "0.90", verify=False)
    assert kinds(migrated) == ["CEIL", "COND_IF", "ABS", "IDENTITY", "FLOOR"]
    assert ts.run(migrated, {"x": 7, "c": True})["y"] == 4


def test_a_reshape_that_reads_a_variable_stays_before_the_write():
    text = """
        variable v FP32[1,1] 4\ninput x FP32[1,1]\nconst w FP32[1,1,1,1] 2\nconst b FP32[1] 0
        const zp FP32[1] 0\nconst in/shape SHAPE[4] 1\nconst out/shape SHAPE[2] 1
        y/input_nhwc FP32[1,1,1,1] = RESHAPE v in/shape | Reshape
        v = IDENTITY x | Identity
        y/nhwc FP32[1,1,1,1] = CONV2D y/input_nhwc w b zp zp | Conv2d {}
        y FP32[1,1] = RESHAPE y/nhwc out/shape | Reshape\noutput y
    """.format("pad=[0,0,0,0] stride=[1,1] dilation=[1,1] acc_type=FP32")
    migrated = ts.migrate(sketch("1.0", text), "0.80", verify=False)
    assert ts.run(migrated, {"x": [[7]]})["y"].tolist() == [[8]]


def test_a_write_to_an_undeclared_variable_stays_a_fault():
    text = """
        y FP32[] = COND_IF c | CondIf then_branch=a else_branch=b\noutput y
        block a\nv = IDENTITY x\no FP32[] = ABS x\noutput o
        block b\np FP32[] = IDENTITY v\noutput p
    """
    migrated = ts.migrate(sketch("0.80", _START + text), verify=False)
    assert [error.code for error in ts.validate(migrated).errors] == ["UndeclaredTensor"]


def test_a_fault_is_one_of_the_files_version():
    graph = sketch("0.70", unary("UINT8[2]", "ABS x"))
    with pytest.raises(ts.MigrationError, match=r"a fault in 0\.70 that 1\.1 could not show"):
        ts.migrate(graph, "1.1", verify=False)
