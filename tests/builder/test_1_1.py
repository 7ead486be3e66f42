"""What only the draft of 1.1 takes."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import kinds, operator, tensor
from tosa_schema.builder import Builder

FP4, BYTES = "BS32_FP8UE8M0_FP4E2M1", "BS32_FP8UE8M0_MXINT8"


def result(b, value, **given):
    b.output("y", value)
    graph = ts.loads(ts.dumps(b.build("1.1")))
    assert str(graph.version.stamp).startswith("1.1.0")
    return ts.run(graph, given)["y"]


def test_plain_numbers_follow_an_int64_operand():
    b = Builder()
    y = b.add(b.input("x", "INT64", [1]), 2**40)
    assert (y.type, result(b, y, x=[2**62]).item()) == ("INT64", 2**62 + 2**40)


def test_the_default_version_stays_1_0_and_says_what_it_cannot_hold():
    b = Builder()
    b.output("y", b.abs(b.input("x", "INT64", [1])))
    with pytest.raises(ts.MigrationError, match=r"(?s)1.0 cannot hold.*INT64"):
        b.build()


def test_a_cast_has_the_flag_only_when_asked():
    b = Builder()
    x = b.input("x", "INT8", [1])
    b.output("signed", b.cast(x, "INT32"))
    assert not operator(b.build("1.1"), "CAST").attribute.input_unsigned
    assert result(b, b.cast(x, "INT32", input_unsigned=True), x=[-1]).item() == 255


def test_plain_numbers_become_a_block_scaled_constant():
    b, numbers = Builder(), np.repeat([[24.0, -0.75]], 32, 1)
    constant = b.const(numbers, FP4, name="w")
    assert np.array_equal(result(b, b.cast(constant, "FP32")), numbers)
    assert list(tensor(b.build("1.1"), "w").scale_data) == [127 + 2, 127 - 3]  # both values are 6


@pytest.mark.parametrize("type", [FP4, BYTES])
def test_a_structured_array_brings_its_block_scaled_type(type):
    b = Builder()
    array = result(b, b.cast(np.linspace(-9, 9, 64), type))
    constant = b.const(array)
    b.output("again", constant)
    assert constant.type == type
    assert ts.run(b.build("1.1"), {})["again"].tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.ones(33), "whole blocks"), (1.0, "whole blocks"), (np.full(32, np.inf), "infinity")],
)
def test_numbers_that_make_no_blocks_are_refused(values, message):
    with pytest.raises(ts.InputError, match=message):
        Builder().const(values, FP4)


def test_block_scaled_weights_get_an_fp32_zero_point():
    b = Builder()
    weights = b.const(np.full((1, 1, 1, 32), 3), FP4)
    y = b.conv2d(b.input("x", "BF16", [1, 1, 1, 32]), weights)
    assert (y.type, result(b, y, x=np.ones((1, 1, 1, 32))).item()) == ("BF16", 96)
    assert tensor(b.build("1.1"), "weight_zp").type == "FP32"


def test_a_computed_window_stays_computed():
    b = Builder()
    x = b.input("x", "FP32", [1, 2, 3, 1])
    y = b.avg_pool2d_adaptive(x, b.concat_shape([b.dim(x, 1), b.dim(x, 2)]))
    assert result(b, y, x=np.arange(6).reshape(x.shape)).item() == 2.5
    assert kinds(b.build("1.1")) == ["DIM", "DIM", "CONCAT_SHAPE", "AVG_POOL2D_ADAPTIVE"]


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_the_shape_operators_of_1_1_keep_no_version_out(version):
    b = Builder()
    x = b.input("x", "INT8", [6])
    half = b.div_ceil_shape(b.dim(x, 0), [2])
    b.assert_equal_shape(half, [3])
    b.output("y", b.slice(x, [0], half))
    asserted = ["DIM", "DIV_CEIL_SHAPE", "ASSERT_EQUAL_SHAPE"] if version == "1.1" else []
    assert kinds(b.build(version)) == [*asserted, "SLICE"]


def test_what_1_1_has_mixes_with_what_it_lacks():
    b = Builder()
    x = b.input("x", "FP32", [1, 2])
    b.assert_equal_shape(b.dim(x, 0), [5], allow_broadcast=True)
    y = b.argmax(b.fully_connected(x, [[1, 0], [1, 1]]), 1, out_type="INT64")
    assert result(b, y, x=[[3, 4]]).tolist() == [1]
    assert "ASSERT_EQUAL_SHAPE" in kinds(b.build("1.1"))


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda b, x: b.add(x("INT64", 2), x("INT64", 3)), "BroadcastShapesMismatch"),
        (lambda b, x: b.matmul(x("FP32", 2, 3), x("FP32", 2, 3)), "MatmulInputShapeMismatch"),
        (lambda b, x: b.matmul(x("FP32", 1, 2, 3), x("FP32", 1, 2, 3)), "OperandShapeMismatch"),
        (lambda b, x: b.gather(x("BOOL", 1, 2, 1), [[2]]), "IndexOutOfRange"),
        (lambda b, x: b.cast(x("FP32", 31), FP4), "WrongScaledBlockShapeDimension"),
        (lambda b, x: b.cast_to_block_scaled(x("FP32", 31), "MXINT8"), "WrongBlockSizeDimension"),
        (lambda b, x: b.row_gather(x("INT8", 1, 2, 1), [[0]], 0), "RowCountSmallerOne"),
        (lambda b, x: b.assert_equal_shape([1], [2]), "AssertShapesNotEqual"),
        (lambda b, x: b.mod_shape([1], [0]), "ShapeOperandOutOfRange"),
        (lambda b, x: b.slice_shape([1, 2], 1, 2), "StartSizeOutsideBounds"),
    ],
)
def test_a_wrong_call_is_told_its_fault_and_not_that_it_needs_1_1(call, code):
    b, names = Builder(), iter("xy")
    with pytest.raises(ts.InvalidGraphError) as caught:
        call(b, lambda type, *shape: b.input(next(names), type, shape))
    assert [error.code for error in caught.value.report.errors] == [code]


def test_a_row_count_cannot_come_at_run_time_since_it_decides_the_shape():
    b = Builder()
    with pytest.raises(ts.UsageError, match="row_count"):
        b.row_gather(b.input("x", "INT8", [1, 4, 1]), [[0]], b.input("n", "INT32", [1]))


def beside_an_old_rescale():
    """No version after 0.90 has this RESCALE."""
    b = Builder()
    x = b.input("x", "INT32", [1])
    b.output("y", b.rescale(x, "INT8", multiplier=1 << 30, shift=30, input_unsigned=True))
    return b, b.input("f", "FP32", [4])


@pytest.mark.parametrize("version", ["0.80", "0.90"])
def test_new_calls_go_down_to_one_that_cannot_come_up(version):
    b, f = beside_an_old_rescale()
    b.output("flags", b.cast(f, "BOOL"))
    b.output("first_nan", b.argmax(f, 0))
    b.output("greatest", b.argmax(f, 0, nan_mode="IGNORE"))
    outputs = ts.run(b.build(version), {"x": [5], "f": [0, np.nan, 2, np.nan]})
    assert {name: array.tolist() for name, array in outputs.items()} == {
        "y": [5],
        "flags": [False, True, True, True],
        "first_nan": 1,
        "greatest": 2,
    }


@pytest.mark.parametrize(("version", "blamed"), [("0.90", "SIN"), ("1.0", "RESCALE")])
def test_of_an_old_call_and_a_new_the_one_that_the_version_lacks_is_blamed(version, blamed):
    b, f = beside_an_old_rescale()
    b.output("sine", b.sin(f))
    with pytest.raises(ts.MigrationError) as caught:
        b.build(version)
    assert [obstacle.where.split()[0] for obstacle in caught.value.obstacles] == [blamed]


def test_an_input_of_a_new_type_is_blamed_beside_an_old_call():
    b, _ = beside_an_old_rescale()
    b.input("unread", "INT64", [1])
    with pytest.raises(ts.MigrationError, match="the type INT64"):
        b.build("0.90")
