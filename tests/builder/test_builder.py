"""Inputs, constants, outputs and versions."""

import inspect

import ml_dtypes
import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import kinds, tensor
from tosa_schema.builder import Builder
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.versions import between, traits

every_version = pytest.mark.parametrize("version", ts.VERSIONS)


def result(b, value, version="1.0", **given):
    b.output("y", value)
    return ts.run(b.build(version), given)["y"]


def test_every_operator_is_an_annotated_and_documented_method():
    for name in declarations():
        method = inspect.getattr_static(Builder, name.lower())
        parameters = list(inspect.signature(method).parameters.values())[1:]
        assert method.__doc__
        assert all(parameter.annotation is not parameter.empty for parameter in parameters)


def test_one_description_gives_every_version():
    random = np.random.default_rng(0)
    weights = random.integers(-128, 128, (4, 3, 3, 3), np.int8)
    bias, image = np.arange(4, dtype=np.int32), random.integers(-128, 128, (1, 8, 8, 3), np.int8)
    b = Builder()
    x = b.input("x", "INT8", [1, 8, 8, 3])
    y = b.conv2d(x, b.const(weights), b.const(bias), stride=(2, 2), pad=(0, 1, 0, 1), input_zp=-128)
    b.output("y", y)
    assert (y.type, y.shape) == ("INT32", (1, 4, 4, 4))
    corner = ((image[0, :3, :3] + np.int32(128)) * weights).sum((1, 2, 3)) + bias
    for version in (*ts.VERSIONS, "0.80.1", "latest"):
        graph = b.build(version)
        assert ts.validate(graph).diagnostics == ()
        assert ts.loads(ts.dumps(graph)) == graph == b.build(version)
        assert ts.run(graph, {"x": image})["y"][0, 0, 0].tolist() == corner.tolist()
    assert str(b.build("0.80.1").version.stamp) == "0.80.1"


@pytest.mark.parametrize(
    ("values", "type"),
    [
        (True, "BOOL"),
        ([1, 2], "INT32"),
        (1.5, "FP32"),
        (np.array([1], ">i2"), "INT16"),
        (np.int8(3), "INT8"),
        (np.arange(6).reshape(2, 3).T, "INT32"),
        (np.ones(2, np.uint8), "UINT8"),
        (np.ones(2, np.float16), "FP16"),
        (np.ones(2, ml_dtypes.bfloat16), "BF16"),
        (np.ones(2, ml_dtypes.float8_e5m2), "FP8E5M2"),
    ],
)
def test_a_constant_takes_its_type_from_its_values(values, type):
    b = Builder()
    constant = b.const(values)
    assert (constant.type, constant.shape) == (type, np.shape(values))
    assert np.array_equal(result(b, constant), values)


@pytest.mark.parametrize(
    ("type", "values", "version", "data"),
    [
        ("INT4", [1, -7, 3], "1.0", "9103"),
        ("INT48", [-2], "0.60", "feffffffffff"),
        ("BF16", [1.0], "1.0", "803f"),
        ("BF16", [1.0], "0.80", "0000803f"),
        ("FP8E4M3", [1.0, -448], "1.0", "38fe"),
    ],
)
def test_arrays_are_packed(type, values, version, data):
    b = Builder()
    b.output("y", b.const(values, type))
    assert tensor(b.build(version), "y").data.hex() == data


@pytest.mark.parametrize(
    ("values", "type"),
    [
        ([-8], "INT4"),
        ([128], "INT8"),
        ([1.5], "INT8"),
        ([2**31], None),
        ([2**47], "INT48"),
        ([2**70], None),
        ([2], "BOOL"),
        ([1e39], None),
        ([1e5], "FP16"),
        ([np.inf], "FP8E4M3"),
        ([np.nan], "INT32"),
        (["a"], None),
        ([[1], [1, 2]], None),
    ],
)
def test_a_number_is_never_wrapped(values, type):
    with pytest.raises(ts.InputError):
        Builder().const(values, type)


def test_a_constant_is_a_copy_and_is_written_only_if_used():
    b, values = Builder(), np.ones(2, np.int32)
    b.const([7], name="idle")
    constant = b.const(values, name="ones")
    values[:] = 5
    assert result(b, b.abs(constant)).tolist() == [1, 1]
    assert [t.name for t in b.build().regions[0].blocks[0].tensors] == ["ones", "y"]


def test_plain_numbers_follow_the_other_operands():
    b = Builder()
    x = b.input("x", "FP16", [2, 2])
    y = b.concat([b.select(b.greater(x, 0), b.sub(1, b.mul(x, [2, 3])), 9), [[4, 5]]], 0)
    assert (y.type, b.add(1, 2.5).type) == ("FP16", "FP32")
    assert result(b, y, x=[[1, 1], [-1, 2]]).tolist() == [[-1, -2], [9, -5], [4, 5]]


def test_numpy_integers_and_single_numbers_serve_as_parameters():
    b = Builder()
    x = b.input("x", "int8", np.array([1, 4, 4, 1]))
    y = b.max_pool2d(x, np.int64(2), stride=np.array([2, 2]))
    y = b.pad(y, np.array([[0, 0], [1, 0], [0, 0], [0, 0]]), np.int8(-3))
    y = b.reduce_max(b.reshape(y, [np.int32(3), -1]), np.uint8(1))
    assert all(type(size) is int for size in y.shape)
    assert result(b, y, "0.50", x=np.arange(16).reshape(1, 4, 4, 1)).tolist() == [[-3], [7], [15]]


@every_version
def test_outputs_keep_their_names_and_order(version):
    b = Builder()
    x = b.input("abs", "INT32", [2])  # a name that the builder would also think of
    b.input("unused", "BOOL", [])
    y, constant = b.abs(b.abs(x)), b.const([4])
    unsigned = b.rescale(b.cast(x, "INT8"), "UINT8", 1 << 30, 30, output_zp=128)
    values = {"z": y, "again": y, "copy": x, "abs": x, "c": constant, "d": constant}
    values |= {"u": unsigned, "v": unsigned}
    for name, value in values.items():
        b.output(name, value)
    outputs = ts.run(b.build(version), {"abs": [-1, 2], "unused": True})
    assert list(outputs) == list(values)
    assert [a.tolist() for a in outputs.values()][:6] == [[1, 2]] * 2 + [[-1, 2]] * 2 + [[4]] * 2
    assert outputs["u"].tobytes() == outputs["v"].tobytes() == bytes([127, 130])


def test_the_builder_can_go_on_after_a_build():
    b = Builder()
    x = b.input("x", "FP32", [1])
    b.output("y", b.abs(x))
    first = b.build("0.60")
    b.output("z", b.sin(x))
    assert (kinds(first), kinds(b.build())) == (["ABS"], ["ABS", "SIN"])


@every_version
def test_fully_connected_on_int4_weights_to_int48_and_on(version):
    b = Builder()
    narrow = b.fully_connected(b.input("x", "INT8", [1, 2]), b.const([[7, -7], [1, 2]], "INT4"))
    wide = b.fully_connected(b.cast(narrow, "INT16"), np.int8([[1, 1]]), [100])
    assert wide.type == "INT48"
    y = b.rescale(wide, "INT16", 1 << 14, 14)
    assert result(b, y, version, x=[[3, 1]]).tolist() == [[119]]
    assert ("FULLY_CONNECTED" in kinds(b.build(version))) == between(version, until="0.90")


def test_what_only_old_versions_have_mixes_with_what_only_1_0_has():
    b = Builder()
    small = b.cast(b.fully_connected(b.input("x", "FP32", [1, 2]), [[1, 1], [0, 1]]), "FP8E4M3")
    width, zeros = b.dim(b.cast(small, "FP32"), 1), b.const([0, 0], "FP8E4M3")
    (chosen,) = b.cond_if(True, lambda: b.reshape(small, width), lambda: zeros)
    y = b.maximum(b.cos(b.cast(chosen, "BF16")), np.nan, nan_mode="IGNORE")
    assert result(b, y, x=[[-1, 1]]).tolist() == [1, ml_dtypes.bfloat16(np.cos(1))]
    assert "CUSTOM" not in kinds(b.build())


def test_an_int48_product_and_its_rescales_mix_with_what_only_1_0_has():
    b = Builder()
    weights = b.const(np.int8([[1, 2]]), name="weights")
    wide = b.fully_connected(b.input("x", "INT16", [1, 2]), weights)
    b.output("sine", b.sin([0.0]))
    b.output("half", b.rescale(wide, "INT16", 1 << 13, 14))
    b.output("whole", b.rescale(wide, "INT32", 1 << 14, 14))
    b.output("weights", weights)
    outputs = ts.run(b.build(), {"x": [[2, 4]]})
    assert [array.tolist() for array in outputs.values()] == [[0], [[5]], [[10]], [[1, 2]]]
    b.output("wide", wide)
    with pytest.raises(ts.MigrationError, match="an INT48 result"):
        b.build()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("version", ts.VERSIONS)
def test_pow_stays_pow_and_building_warns_of_nothing(version):
    b = Builder()
    x = b.fully_connected(b.input("x", "FP32", [1, 1]), [[3.0]])
    b.output("y", b.argmax(b.pow(x, 2.0), 0))
    assert "POW" in kinds(b.build(version))


@every_version
@pytest.mark.parametrize("out_type", ["BF16", "FP32"])
def test_either_form_of_a_narrow_convolution_serves_every_version_from_0_50(version, out_type):
    b = Builder()
    y = b.conv2d(b.input("x", "BF16", [1, 1, 1, 2]), [[[[2, 3]]]], [1], out_type=out_type)
    if (version, out_type) == ("0.41", "BF16"):
        with pytest.raises(ts.MigrationError, match="CAST from FP32 to BF16"):
            result(b, y, version)
    else:
        assert (y.type, result(b, y, version, x=[[[[1, 1]]]]).item()) == (out_type, 6)


@every_version
def test_unsigned_values_through_rescale(version):
    b = Builder()
    signed = b.rescale(b.input("x", "UINT8", [2]), "INT8", 1 << 30, 30, input_zp=128)
    b.output("y", b.rescale(signed, "INT32", [1 << 30, 1 << 29], 29))
    graph, pixels = b.build(version), np.uint8([0, 255])
    assert tensor(graph, "x").type == ("UINT8" if traits(version).unsigned_types else "INT8")
    given = pixels if traits(version).unsigned_types else pixels.view(np.int8)
    assert ts.run(graph, {"x": given})["y"].tolist() == [-256, 127]


def test_an_unsigned_pair_that_1_0_lacks_is_split():
    b = Builder()
    y = b.rescale(b.input("x", "UINT8", [1]), "INT32", 1 << 30, 30, input_zp=5)
    assert result(b, y, x=np.uint8([200]).view(np.int8)).tolist() == [195]
    assert (kinds(b.build("0.90")), kinds(b.build())) == (["RESCALE"], ["RESCALE"] * 2)


@every_version
def test_shape_arithmetic_is_kept_in_0_90_and_1_1_and_folded_elsewhere(version):
    b = Builder()
    x = b.input("x", "INT8", [2, 6])
    rows = b.sub_shape(b.add_shape(b.mul_shape(b.dim(x, 0), [2]), [1]), b.const_shape([1]))
    y = b.reshape(x, b.concat_shape([rows, b.div_shape(b.dim(x, 1), [2])]))
    assert y.shape == result(b, y, version, x=np.zeros((2, 6))).shape == (4, 3)
    assert len(kinds(b.build(version))) == {"0.90": 8, "1.1": 6}.get(
        version, 1
    )  # 1.1: no DIV_SHAPE


def test_0_90_gets_no_empty_shape():
    b = Builder()
    b.output("y", b.reshape(b.input("x", "INT8", [1]), []))
    assert [tensor(b.build("0.90"), name).shape for name in ("shape", "y")] == [(1,), ()]
    assert ts.normalize(b.build("0.80")).entry.nodes[0].parameters["shape"] == ()


def test_a_parameter_may_come_at_run_time_in_1_0():
    b = Builder()
    y = b.negate(
        b.input("x", "INT8", [1]), input_zp=b.input("zp", "INT8", [1]), output_zp=b.const(1)
    )
    assert result(b, y, x=[5], zp=[2]).tolist() == [-2]
    with pytest.raises(ts.MigrationError, match="only at run time"):
        b.build("0.90")


@pytest.mark.parametrize(
    ("describe", "version", "obstacle"),
    [
        (lambda b, x: b.sin(x), "0.90", "SIN"),
        (lambda b, x: b.erf(x), "0.70", "ERF"),
        (lambda b, x: b.cast(x, "FP8E5M2"), "0.90", "FP8E5M2"),
        (lambda b, x: b.clamp(x, 0, nan_mode="IGNORE"), "0.80", "IGNORE"),
        (lambda b, x: b.dim(x, 0), "1.0", "a shape as an output"),
        (lambda b, x: b.variable("v", "FP32", [1], 0), "0.70", "a variable"),
        (lambda b, x: b.custom([x], [("FP32", [1])], operator_name="f")[0], "0.50", "Custom"),
    ],
)
def test_a_version_that_cannot_hold_the_graph_says_why(describe, version, obstacle):
    b = Builder()
    b.output("y", describe(b, b.input("x", "FP32", [1])))
    with pytest.raises(ts.MigrationError, match=f"(?s){version} cannot hold.*{obstacle}"):
        b.build(version)


def test_custom_carries_its_attributes():
    b = Builder()
    x = b.input("x", "INT8", [2])
    _, y = b.custom(
        [x], [("INT8", [2]), ("INT32", [])], operator_name="f", implementation_attrs=b"ab"
    )
    b.output("y", y)
    kernels = {"f": lambda arrays, attributes: [arrays[0], len(attributes)]}
    for version in ts.VERSIONS[2:]:
        assert ts.run(b.build(version), {"x": [1, 2]}, custom=kernels)["y"] == 2
