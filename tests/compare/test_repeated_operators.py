"""An operator is never taken for an earlier one that is only nearly the same."""

import re
from enum import IntEnum

import pytest

import tosa_schema as ts
from tests.sketch import sketch

_INPUTS = "input f FP32[2];input single INT8[1];input narrow INT8[2];input wide INT16[2]"
_RESCALE = "Rescale multiplier=1,<1|3> shift=2,2 scale32=True per_channel=True"
_BOUNDS = "Clamp min_int=0 max_int=<200|300>"


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        pytest.param(
            "FP32[2] = CLAMP f | Clamp min_fp=FP32(0.0) max_fp=FP32(1)",
            "FP32[2] = CLAMP f | Clamp min_fp=FP32(<0.0|-0.0>) max_fp=FP32(1)",
            id="the sign of a zero",
        ),
        pytest.param(
            f"INT8[2] = CLAMP narrow | {_BOUNDS}",
            f"INT16[2] = CLAMP wide | {_BOUNDS}",
            id="a bound that a narrower type saturates",
        ),
        pytest.param(
            f"INT8[1] = RESCALE single | {_RESCALE}",
            f"INT8[2] = RESCALE narrow | {_RESCALE}",
            id="a multiplier that fewer channels leave idle",
        ),
    ],
)
def test_a_difference_shows_after_a_like_operator(earlier, later):
    text = f"{_INPUTS};t {earlier};y {later};output t y".replace(";", "\n")
    one, other = (sketch("0.80", re.sub(r"<(.*?)\|(.*?)>", side, text)) for side in (r"\1", r"\2"))
    assert ts.verify(one, one).proved
    assert not ts.verify(one, other).proved
    assert [found.first.tensor for found in ts.diff(one, other)] == ["y"]


def test_a_parameter_may_be_an_enum_of_the_callers():
    graph = sketch("0.41", "input x FLOAT[2,2]\ny FLOAT[2,2] = REVERSE x | Axis axis=1\noutput y")
    (block,) = graph.blocks
    (operator,) = block.operators
    table = operator.attribute.model_construct(axis=IntEnum("Axis", "COLUMNS").COLUMNS)
    operators = (operator.model_copy(update={"attribute": table}),)
    blocks = (block.model_copy(update={"operators": operators}),)
    assert ts.verify(graph, graph.model_copy(update={"blocks": blocks})).proved
