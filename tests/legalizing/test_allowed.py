"""The steps that change the interface or the results, and so are taken only by name."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.ops.boundaries.pairs import graph_of
from tests.sketch import kinds
from tosa_schema.builder import Builder
from tosa_schema.ir.write import write

BARE = "TOSA-1.0+INT+FP"


def built(body, version="1.1", **inputs):
    b = Builder()
    values = [b.input(name, type, shape) for name, (type, shape) in inputs.items()]
    b.output("y", body(b, *values))
    return b.build(version)


def allowed(graph, name, profile=BARE, **options):
    with pytest.raises(ts.MigrationError, match=f"--allow {name}"):
        ts.legalize(graph, profile=profile, **options)
    result = ts.legalize(graph, profile=profile, allow=[name], **options)
    assert ts.validate(result, profile=profile, **options).ok
    return result


def types(graph):
    return {x.type for block in ts.normalize(graph).blocks for x in block.values.values()}


def rescale(mode):
    return built(
        lambda b, x: b.rescale(x, "INT8", 2**30, 32, rounding_mode=mode), "1.0", x=("INT32", [16])
    )


@pytest.mark.parametrize("mode", ["DOUBLE_ROUND", "INEXACT_ROUND"])
def test_rounding_rounds_once(mode):
    x = np.arange(-8, 8)
    graph = allowed(rescale(mode), "rounding")
    assert ts.run(graph, {"x": x})["y"].tolist() == ((x + 2) >> 2).tolist()


def test_a_rounding_that_the_target_has_stays():
    graph, target = rescale("DOUBLE_ROUND"), {"profile": "PRO-INT", "extensions": "EXT-DOUBLEROUND"}
    assert ts.legalize(graph, **target, allow="rounding") == graph


@pytest.mark.parametrize("version", ["0.80", "1.0", "1.1"])
def test_widen_converts_constants_bounds_and_casts(version):
    def body(b, x):
        scaled = b.clamp(b.mul(x, b.const([1.5, -2], "BF16")), -3.5, np.inf)
        padded = b.pad(b.cast(b.cast(scaled, "FP32"), "BF16"), [1, 0], pad_const=0.75)
        return b.negate(padded)

    graph = allowed(built(body, version, x=("BF16", [2])), "widen")
    assert "BF16" not in types(graph)
    assert "CAST" not in kinds(graph)
    assert ts.run(graph, {"x": [1 + 2**-12, 4]})["y"].tolist() == [-0.75, -1.5 - 1.5 * 2**-12, 3.5]


def test_widen_keeps_the_name_of_an_input_that_is_cast_to_the_output():
    graph = allowed(built(lambda b, x: b.cast(x, "FP32"), x=("FP8E5M2", [1])), "widen")
    assert ts.run(graph, {"x": [0.1]})["y"] == np.float32(0.1)


@pytest.mark.parametrize("profile", [BARE, "TOSA-0.80+MI"])
def test_an_fp8_convolution_keeps_its_fp16_result(profile):
    def body(b, x):
        return b.abs(b.conv2d(x, b.const([[[[2, -3]]]], "FP8E4M3"), b.const([0.5], "FP16")))

    graph = allowed(built(body, "1.0", x=("FP8E4M3", [1, 1, 1, 2])), "widen", profile)
    y = ts.run(graph, {"x": [[[[1, 4]]]]})["y"]
    assert (y.dtype, y.item()) == (np.float16, 9.5)


def test_widen_leaves_the_types_that_the_target_has():
    def body(b, x):
        return b.cast(b.cast(b.cast(x, "BF16"), "FP32"), "FP16")

    graph = allowed(built(body, "1.0", x=("FP8E4M3", [1])), "widen", extensions="EXT-BF16")
    assert types(graph) == {"FP32", "BF16", "FP16"}


def test_fp16_is_widened_for_0_41():
    graph = built(lambda b, x: b.cast(b.abs(x), "FP32"), "0.60", x=("FP16", [1]))
    assert types(allowed(graph, "widen", "TOSA-0.41+MI")) == {"FP32"}


def test_widen_reaches_branches_and_variables():
    b = Builder()
    total, x = b.variable("total", "BF16", [1], [2.5]), b.input("x", "BF16", [1])
    added = b.cond_if(b.input("c", "BOOL", []), lambda: b.add(x, total), lambda: b.negate(x))
    b.output("y", added[0])
    target = {"profile": "TOSA-1.0+FP+INT+variable+controlflow", "allow": "widen"}
    graph = ts.legalize(b.build("0.80"), **target)
    assert "BF16" not in types(graph)
    assert ts.run(graph, {"x": [1], "c": True})["y"].tolist() == [3.5]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x T[2]; a T[2] = ABS x | Abs; y T[2] = CUSTOM a | Custom operator_name=f", "own code"),
        ("x T[2]; y T[3] = ABS x | Abs", "hide the fault"),
    ],
)
@pytest.mark.parametrize(("type", "step"), [("BF16", "widen"), ("INT64", "int64")])
def test_no_fault_is_hidden_and_no_custom_operator_changed(text, reason, type, step):
    graph = graph_of("1.1", f"{text.replace('T[', f'{type}[')}; output y")
    with pytest.raises(ts.MigrationError, match=f"--allow {step} leaves {type}, as .*{reason}"):
        ts.legalize(graph, profile=BARE, allow=step)


def test_widen_does_not_make_wrong_types_agree():
    graph = graph_of("1.0", "x BF16[2]; y FP32[2] = ABS x | Abs; output y")
    with pytest.raises(ts.MigrationError, match="output is FP32, expected BF16"):
        ts.legalize(graph, profile=BARE, allow="widen")


def test_widen_does_not_settle_what_surplus_bytes_mean():
    graph = ts.normalize(graph_of("1.0", "const y BF16[4] 0; output y"))
    graph.outputs[0].data = np.float32([1, 2, 3, 4]).tobytes()
    with pytest.raises(ts.MigrationError, match="16 bytes"):
        ts.legalize(write(graph), profile=BARE, allow="widen")


def wide(b, x):
    return b.cast(x, "INT64")


def bounded(b, x, bound):
    return b.minimum(b.maximum(x, -bound), bound)


X = np.array([[3, -1, 7, 7, 0]])
FITTING = {
    "cast": (lambda b, x: b.cast(x, "INT32"), X),
    "offset": (lambda b, x: b.add(x, 2), X + 2),
    "wrapped index": (lambda b, x: b.select(b.greater(0, x), b.add(x, 9), x), X % 9),
    "mask": (lambda b, x: b.mul(bounded(b, x, 99), wide(b, b.greater(x, 3))), X * (X > 3)),
    "largest product": (lambda b, x: b.mul(bounded(b, x, 2**16), 2**15 - 1), X * (2**15 - 1)),
    "count": (lambda b, x: b.reduce_sum(wide(b, b.equal(x, 7)), 1), [[2]]),
    "bits": (lambda b, x: b.logical_right_shift(b.bitwise_and(x, 255), 1), (X & 255) >> 1),
    "shift": (lambda b, x: b.arithmetic_right_shift(x, 31), X >> 31),
    "argmax": (lambda b, x: b.argmax(x, 1, out_type="INT64"), [2]),
    "argmin": (lambda b, x: b.argmin(x, 1, out_type="INT64"), [1]),
    "pad": (lambda b, x: b.pad(x, [0, 0, 0, 1], pad_const=-(2**31)), [[*X[0], -(2**31)]]),
}
TOO_WIDE = {
    "constant": lambda b, x: b.minimum(x, 2**31),
    "pad": lambda b, x: b.pad(x, [0, 0, 0, 1], pad_const=2**40),
    "product": lambda b, x: b.mul(x, 2),
    "bounded product": lambda b, x: b.mul(bounded(b, x, 2**16), 2**15),
    "left shift": lambda b, x: b.logical_left_shift(x, 1),
    "long shift": lambda b, x: b.arithmetic_right_shift(x, 32),
    "shifted sign": lambda b, x: b.logical_right_shift(x, 1),
    "leading zeros": lambda b, x: b.clz(x),
    "sum for room": lambda b, x: b.reduce_sum(wide(b, b.cast(x, "INT32")), 1),
    "sum of rows": lambda b, x: b.reduce_sum(b.gather(b.const([[[2**30]]], "INT64"), x), 1),
    "unsigned": lambda b, x: b.cast(b.cast(x, "INT32"), "INT64", input_unsigned=True),
}


@pytest.mark.parametrize("name", FITTING)
def test_int64_becomes_int32(name):
    body, expected = FITTING[name]
    graph = allowed(built(body, x=("INT64", X.shape)), "int64")
    y = ts.run(graph, {"x": X})["y"]
    assert (graph.VERSION, y.dtype) == ("1.0", np.int32)
    assert y.tolist() == np.asarray(expected).tolist()


def test_floats_cast_to_int64_are_refused_with_a_remedy_of_their_own():
    graph = ts.loads("""
        func.func @main(%x: tensor<4xf32>) -> tensor<4xi64> {
          %y = tosa.cast %x : (tensor<4xf32>) -> tensor<4xi64>
          return %y : tensor<4xi64>
        }""")
    with pytest.raises(ts.MigrationError, match="cast them to INT32"):
        ts.legalize(graph, profile=BARE, allow="int64")


@pytest.mark.parametrize("name", TOO_WIDE)
def test_what_could_wrap_around_is_refused(name):
    with pytest.raises(ts.MigrationError, match="int64 was not taken"):
        ts.legalize(built(TOO_WIDE[name], x=("INT64", X.shape)), profile=BARE, allow="int64")


def test_numbers_beyond_int32_stop_a_run():
    graph = allowed(built(lambda b, x: b.add(x, 1), x=("INT64", [1])), "int64")
    with pytest.raises(ts.InputError):
        ts.run(graph, {"x": np.array([2**31])})
    with pytest.raises(ts.UnpredictableError):
        ts.run(graph, {"x": [2**31 - 1]})


def test_int64_stays_where_the_target_has_it():
    graph = built(lambda b, x: b.add(x, 1), x=("INT64", [1]))
    assert ts.legalize(graph, profile="TOSA-1.1+INT+int64", allow="int64") == graph
