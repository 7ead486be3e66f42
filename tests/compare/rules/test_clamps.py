"""Merged CLAMPs, held to runs on the values around their bounds."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, runs_differ
from tests.compare.rules.pairs import built
from tosa_schema.compare.rules.clamps import idle_clamp, merged_clamps

_FLOATS = [{"x0": np.array([np.nan, -np.inf, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, np.inf], "f4")}]
_RANGES = list(combinations_with_replacement((-1, 0, 1), 2))


def _clamps(*steps):
    def body(b, x):
        for low, high, mode in steps:
            x = b.clamp(x, low, high, nan_mode=mode)
        return x

    return body


@pytest.mark.parametrize("modes", list(product(("PROPAGATE", "IGNORE"), repeat=2)))
def test_two_as_one(modes):
    mode = "IGNORE" if "IGNORE" in modes else "PROPAGATE"
    for inner, outer in product(_RANGES, repeat=2):
        two = _clamps((*inner, modes[0]), (*outer, modes[1]))
        pair = built("FP32 11", two, _clamps((*np.clip(inner, *outer), mode)))
        moves_nan = modes == ("PROPAGATE", "IGNORE") and np.clip(inner[0], *outer) != outer[0]
        if moves_nan or (inner in ((-1, -1), (1, 1)) and not np.clip(inner, *outer).any()):
            assert_unproved(*pair)
            assert runs_differ(*pair, _FLOATS)
        else:
            assert_proves(merged_clamps, *pair, _FLOATS)


@pytest.mark.parametrize("version", ["0.60", "1.0"])
def test_integers(version):
    two, right, wrong = built(
        "INT8 256",
        lambda b, x: b.clamp(b.clamp(x, -5, 90), 0, 100),
        lambda b, x: b.clamp(x, 0, 90),
        lambda b, x: b.clamp(x, 0, 100),
        version=version,
    )
    assert_proves(merged_clamps, two, right)
    assert_unproved(two, wrong)


def test_a_bound_of_negative_zero_is_not_merged():
    two = _clamps((-1, -0.0, "PROPAGATE"), (0, 6, "PROPAGATE"))
    assert_unproved(*built("FP32 4", two, _clamps((-0.0, -0.0, "PROPAGATE"))))


@pytest.mark.parametrize(
    ("type", "step", "is_idle"),
    [
        ("INT8", (-128, 127, "PROPAGATE"), True),
        ("INT8", (-127, 127, "PROPAGATE"), False),
        ("INT16", (-128, 127, "PROPAGATE"), False),
        ("FP32", (-math.inf, math.inf, "PROPAGATE"), True),
        ("FP32", (-math.inf, math.inf, "IGNORE"), False),
        ("FP16", (-math.inf, 65504, "PROPAGATE"), False),
    ],
)
def test_the_whole_type(type, step, is_idle):
    pair = built(f"{type} 256", _clamps(step), _clamps())
    if is_idle:
        assert_proves(idle_clamp, *pair)
    else:
        assert_unproved(*pair)
        assert runs_differ(*pair)
