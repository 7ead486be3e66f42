"""Logical shifts by the width of their type or more, and the shape of a DIM that is an output."""

from itertools import product

import numpy as np
import pytest

import tosa_schema as ts
from tests.migrations.test_argmax import kinds
from tests.sketch import sketch

VALUES = {"INT8": np.arange(-128, 128), "INT16": np.arange(-128, 128) * 255}
SIDES = ("LEFT", "RIGHT")


def shift(side, type="INT8", amounts="input n {}[1,32]", values="input x {}[256,1]"):
    result = f"y {type}[256,32] = LOGICAL_{side}_SHIFT x n"
    return sketch("0.90", f"{values.format(type)}\n{amounts.format(type)}\n{result}\noutput y")


def shifted(side, type):
    """Inputs, and the result that the specification of 0.90 gives."""
    x, n = VALUES[type][:, None], np.arange(32)[None]
    bits = x % 2 ** int(type[3:])
    want = (bits << n if side == "LEFT" else bits >> n).astype(type.lower())
    return {"x": x.astype(want.dtype), "n": n.astype(want.dtype)}, want


@pytest.mark.parametrize(("side", "type"), [*product(SIDES, VALUES)])
def test_a_wide_shift_survives_and_comes_back_plain(side, type):
    old, (inputs, want) = shift(side, type), shifted(side, type)
    new = ts.migrate(old, "1.0")
    assert (ts.run(new, inputs)["y"] == want).all()
    assert ts.verify(old, new).proved
    assert ts.migrate(new, "0.90").regions == old.regions


@pytest.mark.parametrize(
    ("old", "count"),
    [
        (shift("RIGHT", "INT32"), 1),
        (shift("RIGHT", amounts="const n {}[1,32] 0 7"), 1),
        (shift("RIGHT", amounts="const n {}[1,32] 0 8"), 5),
        (shift("RIGHT", values="const x {}[256,1] 0 127"), 4),
        (shift("RIGHT", values="const x {}[256,1] -1 127"), 5),
    ],
)
def test_types_and_constants_spare_guards(old, count):
    new = ts.migrate(old, "1.0")
    assert len(kinds(new)) == count
    assert ts.verify(old, new).proved


@pytest.mark.parametrize("side", SIDES)
def test_a_plain_shift_is_defined_for_less(side):
    old = shift(side)
    exact, plain = (ts.migrate(old, "1.0", plain_operators=flag) for flag in (False, True))
    assert len(kinds(plain)) == 1
    assert "by the width of the type or more" in ts.verify(old, plain).message
    for wide in (old, exact):
        assert ts.verify(wide, plain).status == "different"
        assert ts.verify(plain, wide).proved


def test_a_shift_to_the_right_needs_its_mask():
    text = """input x INT8[256,1]\ninput n INT8[1,32]
        a INT32[256,1] = CAST x\nb INT32[1,32] = CAST n
        c INT32[256,32] = LOGICAL_RIGHT_SHIFT a b\ny INT8[256,32] = CAST c\noutput y"""
    signed = sketch("0.90", text)
    assert ts.verify(shift("RIGHT"), signed).status == "different"
    assert len(kinds(ts.migrate(ts.migrate(signed, "1.0"), "0.90"))) == 4


def test_a_dim_that_is_an_output_keeps_its_shape():
    old = sketch("0.90", "input x INT8[3,4]\ny SHAPE[1] = DIM x | Axis axis=1\noutput y")
    new = ts.migrate(old, "0.80")
    assert ts.run(new, {"x": np.zeros((3, 4))})["y"].tolist() == [4]
    assert ts.migrate(new, "0.90").regions == old.regions
