"""Each rare refusal beside a graph that escapes it. `<a|b>` is a in one, and b in the other."""

import re

import pytest

import tosa_schema as ts
from tests.migrations.cases import POINTWISE, dense, in_a_branch, unary
from tests.migrations.cases_1_1 import product
from tests.migrations.test_unknown_sizes import dynamic

_IDLE = "input x INT8[1]\noutput x\n"
_CLAMP = unary("FP32[2]", "CLAMP x | Clamp min_fp={} max_fp={}")
_CONV = f"CONV2D x w b | Conv {POINTWISE}"
_PAIRS = {
    "a NaN bound": ("0.90", "1.0", _CLAMP.format("FP32(<0|nan>)", "FP32(1)")),
    "NaN bound": ("0.90", "1.0", _CLAMP.format("FP32(0)", "FP32(<1|nan>)")),
    "has 3 of its 4 bytes": ("0.90", "1.0", _CLAMP.format("b'000<0|>'", "FP32(1)")),
    "a search of more than 16777216 floats": (
        "0.90", "1.0", unary("FP32[<4|16777217>]", "ARGMAX x | Axis", "INT32[]"),
    ),
    "uses the shape 's' of its caller": (
        "0.90", "1.0",
        in_a_branch(
            "input x INT8[<2|-1>]\ns SHAPE[1] = DIM x | Axis axis=0", "INT8[<4|-1>]", "TILE x s"
        ),
    ),
    "batches, more than one axis can hold": (
        "1.1", "1.0",
        product("MATMUL", *["FP32[65536,<32767|32768>,1,1]"] * 3),
    ),
    "a bias that may have to be repeated": (
        "0.80", "0.70",
        "const w FP32[2,1,1,1] 1\ninput b FP32[<2|-1>]\n"
        + unary("FP32[1,1,1,1]", _CONV, "FP32[1,1,1,2]"),
    ),
    "an INT48 bias of length 1 that is not a constant": (
        "0.80", "0.70",
        "const w INT8[2,1,1,1] 1\n<const|input> b INT48[1]< 3|>\n"
        + unary("INT16[1,1,1,1]", _CONV, "INT48[1,1,1,2]"),
    ),
    "a shape value beyond 48 bits": (
        "0.90", "0.80", _IDLE + f"const s SHAPE[1] <{2**47 - 1}|{2**47}>",
    ),
    "a multiples value beyond 32 bits": (
        "0.90", "0.80",
        f"const s SHAPE[1] <{2**31 - 1}|{2**31}>\n"
        + unary("INT8[1]", "TILE x s", f"INT8[{2**31 - 1}]"),
    ),
    "a scale value beyond INT16": (
        "1.0", "0.90",
        "const s SHAPE[4] <32767|32768> 1 1 1\nconst z SHAPE[2] 0\n"
        + unary("FP32[1,1,1,1]", "RESIZE x s z z | Resize mode=NEAREST"),
    ),
    "the attribute table RFFTAttribute": (
        "0.80", "0.80.0", unary("INT8[2]", "REVERSE x | <Axis|RFFT>"),
    ),
    "SHAPE values above rank 1": (
        "0.80", "0.90",
        _IDLE + "const a SHAPE[1] 2\ns SHAPE[<2|1,2>] = CONCAT a a | Axis",
    ),
}  # fmt: skip
_SUMS = dense("INT16", "const w INT8[3,3] 1", "INT48")
_UNRANKED = {
    "an INT48 result of unknown rank": (
        _SUMS + "y INT16[2,3] = RESCALE sums | Rescale multiplier=[20000] shift=[18]\noutput y",
        "sums",
    ),
    "where a shift needs a mask": (
        "input n INT8[2]\n" + unary("INT8[2]", "LOGICAL_RIGHT_SHIFT x n"),
        "x",
    ),
    "where NaN has to keep its place": (unary("FP32[2]", "ARGMAX x | Axis", "INT32[]"), "x"),
}


@pytest.mark.parametrize("reason", _PAIRS)
def test_one_change_brings_the_refusal(reason):
    source, target, text = _PAIRS[reason]
    good, bad = (dynamic(source, re.sub(r"<(.*?)\|(.*?)>", side, text)) for side in (r"\1", r"\2"))
    ts.migrate(good, target, verify=False)
    with pytest.raises(ts.MigrationError, match=reason):
        ts.migrate(bad, target, verify=False)


@pytest.mark.parametrize("reason", _UNRANKED)
def test_a_rewrite_that_needs_a_rank_is_refused_without(reason):
    text, name = _UNRANKED[reason]
    ts.migrate(dynamic("0.90", text), verify=False)
    with pytest.raises(ts.MigrationError, match=reason):
        ts.migrate(dynamic("0.90", text, name), verify=False)
