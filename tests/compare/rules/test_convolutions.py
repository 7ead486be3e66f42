"""FULLY_CONNECTED, a narrowing accumulator and a bias of length 1."""

from itertools import islice

import pytest

import tosa_schema as ts
from tests.compare.rules.judging import (
    assert_proves,
    assert_unproved,
    graph,
    runs_differ,
    telling_inputs,
)
from tosa_schema.compare.rules.convolutions import fully_connected, narrowing, repeated_bias

POINTWISE = "pad=[0,0,0,0] stride=[1,1] dilation=[1,1]"


def assert_equal(rule, first, second):
    for pair in ((first, second), (second, first)):
        assert_proves(rule, *pair, islice(telling_inputs(first), 24))


def dense(type, result, zero_points="", image=None):
    """With `image`, the zero points of a CONV2D that stands for the FULLY_CONNECTED."""
    ends = f"input x {type}[2,3]; input w {type}[2,3]; input b {result}[2]; output y"
    if image is None:
        return graph(
            f"{ends}; y {result}[2,2] = FULLY_CONNECTED x w b | FullyConnected {zero_points}",
            "0.80",
        )
    return graph(
        f"""{ends}; i {type}[2,1,1,3] = RESHAPE x | Reshape new_shape=[2,1,1,3]
        f {type}[2,1,1,3] = RESHAPE w | Reshape new_shape=[2,1,1,3]
        o {result}[2,1,1,2] = CONV2D {image} b | Conv {POINTWISE} {zero_points}
        y {result}[2,2] = RESHAPE o | Reshape new_shape=[2,2]""",
        "0.80",
    )


@pytest.mark.parametrize(
    "case", [("INT8", "INT32", "input_zp=3 weight_zp=-2"), ("FP32", "FP32"), ("FP16", "FP32")]
)
def test_fully_connected_is_a_convolution_of_one_pixel(case):
    assert_equal(fully_connected, dense(*case), dense(*case, image="i f"))


@pytest.mark.parametrize(
    ("zero_points", "image"), [("", "i f"), ("weight_zp=3", "i f"), ("input_zp=3", "f i")]
)
def test_its_zero_points_and_factors_count(zero_points, image):
    pair = dense("INT8", "INT32", "input_zp=3"), dense("INT8", "INT32", zero_points, image)
    assert runs_differ(*pair)
    assert_unproved(*pair)


KINDS = {  # the shapes of input, weight and output, and the attributes
    "CONV2D": ("[1,2,1,2]", "[2,1,1,2]", "[1,2,1,2]", f"Conv2d {POINTWISE}"),
    "DEPTHWISE_CONV2D": ("[1,2,1,2]", "[2,1,2,1]", "[1,1,1,2]", f"DepthwiseConv2d {POINTWISE}"),
    "TRANSPOSE_CONV2D": (
        "[1,1,1,2]",
        "[2,2,1,2]",
        "[1,2,1,2]",
        "TransposeConv2d out_pad=[0,0,0,0] stride=[1,1]",
    ),
    "CONV3D": (
        "[1,1,1,2,2]",
        "[2,1,1,1,2]",
        "[1,1,1,2,2]",
        "Conv3d pad=[0,0,0,0,0,0] stride=[1,1,1] dilation=[1,1,1]",
    ),
}


def convolution(kind, type, accumulator, bias="input b {}[2]"):
    source, weight, result, table = KINDS[kind]
    return graph(
        f"""input x {type}{source}; input w {type}{weight}; {bias.format(type)}
        const zp {type}[1] 0
        y {type}{result} = {kind} x w b zp zp | {table} acc_type={accumulator}; output y"""
    )


@pytest.mark.parametrize("type", ["FP16", "BF16"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_bias_is_added_after_narrowing(kind, type):
    whole = convolution(kind, type, "FP32")
    assert_equal(narrowing, whole, ts.migrate(whole, "0.80", verify=False))


def test_a_narrow_accumulator_is_not_a_wide_one():
    narrow, wide = (convolution("CONV2D", "FP16", type) for type in ("FP16", "FP32"))
    assert_unproved(narrow, wide)
    assert_unproved(narrow, ts.migrate(wide, "0.80"))


def test_a_bias_added_before_narrowing_is_not_proved():
    early = graph(
        f"""input x FP16[1,2,1,2]; input w FP16[2,1,1,2]; input b FP16[2]; c FP32[2] = CAST b
        o FP32[1,2,1,2] = CONV2D x w c | Conv {POINTWISE}; y FP16[1,2,1,2] = CAST o; output y""",
        "0.80",
    )
    assert_unproved(convolution("CONV2D", "FP16", "FP32"), early)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("one", "each"),
    [
        ("const b {}[1] 3", "const b {}[2] 3 3"),
        (
            "input c {0}[1]; b {0}[1] = IDENTITY c | Identity",
            "input c {0}[1]; const n SHAPE[1] 2; b {0}[2] = TILE c n | Tile",
        ),
    ],
)
def test_a_bias_of_length_1_serves_each_channel(kind, one, each):
    short, long = (convolution(kind, "FP32", "FP32", bias) for bias in (one, each))
    assert_equal(repeated_bias, short, long)


@pytest.mark.parametrize("other", ["3 4", "4 3", "3 0"])
def test_a_bias_that_differs_in_one_channel_is_not_proved(other):
    biases = ("const b {}[1] 3", f"const b {{}}[2] {other}")
    assert_unproved(*(convolution("CONV2D", "FP32", "FP32", bias) for bias in biases))


DENSE = """const w FP32[3,2] 1 2 3 4 5 6; const b FP32[{}] 1; input x FP32[-1,2]
    y FP32[-1,3] = FULLY_CONNECTED x w b | FullyConnected; output y"""
NARROWING = f"""const w FP16[2,1,1,1] 1 2; const b FP16[2] 3 4; const zp FP16[1] 0
    input x FP16[-1,-1,1,1]; output y
    y FP16[-1,-1,1,2] = CONV2D x w b zp zp | Conv2d {POINTWISE} acc_type=FP32"""


@pytest.mark.parametrize(
    ("text", "source", "target"),
    [
        (DENSE.format(3), "0.80", "1.0"),
        (DENSE.format(1), "0.80", "0.70"),
        (NARROWING, "1.0", "0.80"),
    ],
    ids=["fully connected", "bias", "narrowing"],
)
def test_the_rules_hold_at_any_batch_size(text, source, target):
    old = graph(text, source)
    assert "at all sizes" in ts.verify(old, ts.migrate(old, target, verify=False)).message
    other = graph(text.replace(" 1 2", " 2 1"), source)
    assert not ts.verify(old, ts.migrate(other, target, verify=False)).ok
