"""An unsigned RESCALE keeps its meaning, however its zero point is spelled."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import operator, sketch, tensor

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


def test_a_tensor_between_two_rescales_becomes_unsigned_once():
    scale = "Rescale scale32=True multiplier=[1073741824] shift=[30]"
    text = f"""input x INT8[2]\nt INT8[2] = RESCALE x | {scale} output_unsigned=True output_zp=128
        y INT8[2] = RESCALE t | {scale} input_unsigned=True input_zp=100\noutput y"""
    old = ts.migrate(sketch("0.90", text), "0.70", verify=False)
    assert [tensor(old, name).type for name in "xty"] == ["INT8", "UINT8", "INT8"]
    assert ts.run(old, {"x": [-128, 50]})["y"].tolist() == [-100, 78]
