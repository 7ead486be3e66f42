"""An unsigned RESCALE keeps its meaning, however its zero point is spelled."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import operator, sketch

BYTES = np.arange(256)


def rescale(before, after, settings):
    scale = "scale32=True multiplier=[1073741824] shift=[30]"
    text = f"input x {before}[256]\ny {after}[256] = RESCALE x | Rescale {scale} {settings}"
    return sketch("0.90", text + "\noutput y")


@pytest.mark.parametrize("zero_point", [-128, -56, -1, 0, 1, 127, 128, 255])
def test_into_a_wide_type(zero_point):
    graph = rescale("INT8", "INT32", f"input_unsigned=True input_zp={zero_point}")
    result = ts.run(ts.migrate(graph, verify=False), {"x": BYTES.astype(np.int8)})["y"]
    assert result.tolist() == (BYTES - zero_point % 256).tolist()


@pytest.mark.parametrize("zero_point", [-128, -56, -1, 0, 1, 127, 128, 255])
def test_from_a_wide_type(zero_point):
    graph = rescale("INT32", "INT8", f"output_unsigned=True output_zp={zero_point}")
    result = ts.run(ts.migrate(graph, verify=False), {"x": np.int32(BYTES - 128)})["y"]
    assert result.view(np.uint8).tolist() == (BYTES - 128 + zero_point % 256).clip(0, 255).tolist()


@pytest.mark.parametrize(("written", "meant"), [(-128, 128), (-1, 255), (127, 127)])
def test_a_bit_pattern_becomes_the_number_of_an_unsigned_type(written, meant):
    graph = rescale("INT8", "INT8", f"input_unsigned=True input_zp={written}")
    old = ts.migrate(graph, "0.70", verify=False)
    assert operator(old, "RESCALE").attribute.input_zp == meant
