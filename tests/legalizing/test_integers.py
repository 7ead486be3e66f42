"""DOUBLE_ROUND, INT4 and INT16 for a target without their extensions."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import tosa_schema as ts
from tests.compare.rules.judging import graph
from tests.sketch import kinds
from tosa_schema.builder import Builder
from tosa_schema.legalizing.driver import fitted, read_request

TARGET = "TOSA-1.0+INT+8k"
EVERY_INT16 = np.arange(-32768, 32768, dtype=np.int16)


def legal(model, step, count=1, profile=TARGET):
    result = ts.legalize_with_notes(model, profile=profile)
    assert result.steps == {step: count}
    assert ts.validate(result.graph, profile=profile).ok
    assert ts.verify(model, result.graph).proved
    return result.graph


def assert_refused(model, extension):
    with pytest.raises(ts.MigrationError, match=extension) as refusal:
        ts.legalize(model, profile=TARGET)
    assert "not taken" not in str(refusal.value)


def single(call, type, shape, version="1.0"):
    b = Builder()
    b.output("y", call(b, b.input("x", type, shape)))
    return b.build(version)


def rescale(shifts, mode="DOUBLE_ROUND", version="1.0"):
    def call(b, x):
        scales = {"multiplier": [1288490189] * len(shifts), "shift": shifts}
        return b.rescale(x, "INT32", **scales, rounding_mode=mode)

    return single(call, "INT32", [500, 2], version)


@pytest.mark.parametrize("version", ["0.60", "1.0"])
@pytest.mark.parametrize("shifts", [[31], [20, 31]])
def test_double_round_goes_up_to_a_shift_of_31(shifts, version):
    x, shift = np.arange(-500, 500).reshape(500, 2), np.array(shifts)
    got = ts.run(legal(rescale(shifts, version=version), "single_round"), {"x": x})["y"]
    assert np.array_equal(got, (x * 1288490189 + (1 << (shift - 1))) >> shift)


@pytest.mark.parametrize("shifts", [[32], [20, 32]])
def test_double_round_stays_above_a_shift_of_31(shifts):
    assert_refused(rescale(shifts), "EXT-DOUBLEROUND")


def test_inexact_round_is_left_alone():
    assert_refused(rescale([20], "INEXACT_ROUND"), "EXT-INEXACTROUND")


def convolution(op="conv2d", shape=(1, 1, 1, 3), weight=lambda b, w: b.const(w, "INT4", name="w")):
    def call(b, x):
        w = weight(b, np.reshape([-7, 7, 3], shape))
        first, second = (getattr(b, op)(x, w, b.const([bias], "INT32")) for bias in (5, 1))
        return b.add(first, second)

    return single(call, "INT8", [1] * (len(shape) - 1) + [3])


@pytest.mark.parametrize("op", ["conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d"])
def test_int4_weights_are_widened_once_and_keep_their_name(op):
    shape = {"conv3d": (1, 1, 1, 1, 3), "depthwise_conv2d": (1, 1, 3, 1)}.get(op, (1, 1, 1, 3))
    model = legal(convolution(op, shape), "int4", 2)
    weights = [v for v in ts.normalize(model).entry.values.values() if v.size == 3 and v.constant]
    assert [(v.name, v.type) for v in weights] == [("w", "INT8")]
    x = np.array([-128, 127, 2])
    products = x * [-7, 7, 3]
    sums = products if op == "depthwise_conv2d" else products.sum(keepdims=True)
    got = ts.run(model, {"x": x.reshape([1] * (len(shape) - 1) + [3])})["y"]
    assert got.ravel().tolist() == (2 * sums + 6).tolist()


def test_int4_weights_are_found_behind_a_copy():
    model = convolution(weight=lambda b, w: b.const(w, "INT4", name="w"))
    e = ts.Editor(model)
    block, w = e.graph.entry, e.value("w")
    copy = block.add_value("copy", "INT4", w.shape)
    w.replace_all_uses_with(copy)
    block.append(ts.Node("IDENTITY", "1.0", [w], [copy], {}))
    assert "IDENTITY" not in kinds(legal(e.build(), "int4", 2))


def test_int4_weights_that_are_inputs_are_refused():
    assert_refused(convolution(weight=lambda b, w: b.input("w", "INT4", w.shape)), "EXT-INT4")


@pytest.mark.parametrize("bounds", [(-300, 5000), (-32768, 32767), (7, 7), (0, 32767)])
def test_an_int16_clamp_is_worked_out_in_int32(bounds):
    model = legal(single(lambda b, x: b.clamp(x, *bounds), "INT16", [65536]), "int16")
    assert np.array_equal(ts.run(model, {"x": EVERY_INT16})["y"], np.clip(EVERY_INT16, *bounds))


def test_an_int16_concat_takes_constants_and_repeated_operands():
    edge = np.array([[-32768], [32767]], np.int16)
    model = legal(single(lambda b, x: b.concat([x, edge, x], 1), "INT16", [2, 32768]), "int16")
    x = EVERY_INT16.reshape(2, -1)
    assert np.array_equal(ts.run(model, {"x": x})["y"], np.concatenate([x, edge, x], 1))


@pytest.mark.parametrize(("op", "version"), [("argmax", "1.0"), ("argmin", "1.1")])
@pytest.mark.parametrize(("shape", "axis"), [([9], 0), ([40, 4], 1), ([3, 40], 0), ([5, 1], 1)])
def test_an_int16_search_finds_the_first_extreme(op, version, shape, axis):
    model = single(lambda b, x: getattr(b, op)(x, axis), "INT16", shape, version)
    model = legal(model, "int16", profile=f"TOSA-{version}+INT+8k")
    x = np.random.default_rng(0).choice([-32768, -256, 0, 255, 256, 32767], shape)
    assert np.array_equal(ts.run(model, {"x": x})["y"], getattr(np, op)(x, axis))


def test_an_int16_table_is_interpolated_in_int32():
    entries = np.random.default_rng(0).integers(-16000, 16000, 513)
    entries[:4] = 32767, -1, -32768, -1  # the steepest slopes
    model = legal(single(lambda b, x: b.table(x, entries), "INT16", [256, 256]), "int16")
    want = 128 * np.interp(EVERY_INT16, np.arange(-32768, 32769, 128), entries)
    assert np.array_equal(ts.run(model, {"x": EVERY_INT16.reshape(256, 256)})["y"].ravel(), want)


@pytest.mark.parametrize("start", [[-1, 32767], [1, -32768]])
def test_a_table_that_is_too_steep_is_refused(start):
    assert_refused(single(lambda b, x: b.table(x, start + [0] * 511), "INT16", [2]), "EXT-INT16")


IMAGES = np.random.default_rng(0).integers(-32768, 32768, (2, 5, 6, 3))


@pytest.mark.parametrize("version", ["0.60", "1.0"])
@pytest.mark.parametrize("op", ["max_pool2d", "avg_pool2d"])
@pytest.mark.parametrize(
    ("kernel", "stride", "pad"),
    [
        ((3, 2), (2, 1), (2, 0, 0, 1)),
        ((5, 6), (1, 1), (0,) * 4),
        ((1, 3), (2, 3), (0, 0, 1, 2)),
    ],
)
def test_an_int16_pool_gathers_its_windows(op, kernel, stride, pad, version):
    def call(b, x):
        return getattr(b, op)(x, kernel, stride=stride, pad=pad)

    model = single(call, "INT16", IMAGES.shape, version)
    got = ts.run(legal(model, "int16"), {"x": IMAGES})["y"]
    padded = np.pad(IMAGES * 1.0, [(0, 0), pad[:2], pad[2:], (0, 0)], constant_values=np.nan)
    windows = sliding_window_view(padded, kernel, (1, 2))[:, :: stride[0], :: stride[1]]
    want = (np.nanmax if op == "max_pool2d" else np.nanmean)(windows, (4, 5))
    assert np.abs(got - want).max() <= 0.5
    assert np.array_equal(got, ts.run(model, {"x": IMAGES})["y"])


def test_an_int16_resize_gathers_the_nearest_pixels():
    def call(b, x):
        return b.resize(x, [4, 2, 2, 3], offset=[-3, 1], border=[3, 0])

    got = ts.run(legal(single(call, "INT16", IMAGES.shape), "int16"), {"x": IMAGES})["y"]
    rows, columns = [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4], [1, 2, 4, 5]
    assert np.array_equal(got, IMAGES[:, rows][:, :, columns])


def test_a_bilinear_int16_resize_is_refused():
    model = single(lambda b, x: b.resize(x, [2, 1, 2, 1], mode="BILINEAR"), "INT16", IMAGES.shape)
    assert_refused(model, "EXT-INT16")


def test_the_index_of_a_pool_counts_against_the_limit():
    model = single(lambda b, x: b.max_pool2d(x, 50), "INT16", [1, 99, 99, 1])
    with pytest.raises(ts.MigrationError, match="memory_bytes"):
        ts.legalize(model, profile=TARGET, limits=ts.Limits(memory_bytes=1 << 20))


def test_steps_follow_each_other_inside_a_branch():
    b = Builder()
    x = b.input("x", "INT16", [2])

    def bounded(x):
        return b.clamp(b.clamp(b.concat([x, x], 0), -9, 9), 0, 20)

    b.output("y", *b.cond_if(b.input("c", "BOOL", []), bounded, lambda x: b.tile(x, [2]), [x]))
    model = legal(b.build(), "int16", 3, TARGET + "+controlflow")
    assert ts.run(model, {"x": [-300, 300], "c": True})["y"].tolist() == [0, 9, 0, 9]


def test_an_int16_sum_of_products_is_refused():
    assert_refused(single(lambda b, x: b.matmul(x, x), "INT16", [1, 2, 2]), "EXT-INT16")


def test_an_int8_concat_beside_an_int16_one_stays():
    model = graph(
        """input a INT8[2]; input b INT16[2]; y INT8[4] = CONCAT a a | Concat axis=0
        z INT16[4] = CONCAT b b | Concat axis=0; output y z"""
    )
    assert kinds(legal(model, "int16")) == ["CONCAT", "CAST", "CONCAT", "CAST"]


@pytest.mark.parametrize(
    ("model", "extension"),
    [
        (rescale([20]), "doubleround"),
        (convolution(), "int4"),
        (single(lambda b, x: b.clamp(x, 0, 6), "INT16", [2]), "int16"),
    ],
)
def test_a_target_with_the_extension_gets_the_graph_as_it_is(model, extension):
    assert ts.legalize(model, profile=f"{TARGET}+{extension}") == model


@pytest.mark.parametrize(
    "call",
    [
        "y INT16[5,4] = CLAMP x | Clamp min_val=INT16(0) max_val=INT16(6) nan_mode=PROPAGATE",
        "y INT16[-1,8] = CONCAT x x | Concat axis=1",
        "y INT32[5] = ARGMAX x | ArgMax axis=1 nan_mode=PROPAGATE",
    ],
)
def test_int16_operators_keep_the_sizes_that_they_declare(call):
    model = graph(f"input x INT16[-1,4]; {call}; output y")
    request = read_request(None, TARGET, None, None, ts.Limits())
    search = fitted(model, request._replace(open_shapes=True))
    assert ts.verify(model, search.graph).proved
    assert "CAST" in kinds(search.graph)
