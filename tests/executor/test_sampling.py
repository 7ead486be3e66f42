"""Random inputs, and the bounds within which results agree."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.executor.graphs import COUNTDOWN
from tests.validator.examples import Example
from tosa_schema.compare.margin import clear_difference
from tosa_schema.executor import random_inputs

DEMANDING = [
    """input v INT8[2,50,1]; input flat INT32[80]; input x INT8[2,40,1]
    i INT32[2,40] = RESHAPE flat | Reshape new_shape=2,40; y INT8[2,50,1] = SCATTER v i x""",
    "input v INT8[1,3,1]; input i INT32[1,99]; y INT8[1,99,1] = GATHER v i",
    "input a INT8[99]; input b INT8[99]; y INT8[99] = LOGICAL_LEFT_SHIFT a b",
    "input a INT32[9999]; input b INT32[9999]; y INT32[9999] = INTDIV a b",
    "input a INT32[99]; y INT8[99] = RESCALE a | Rescale multiplier=9, shift=5, scale32=True",
    "input a INT32[99]; b INT32[99] = MUL a a | Mul shift=1; y INT32[99] = MUL b a | Mul shift=1",
    "input x INT8[2]; input m SHAPE[1]; y INT8[6] = TILE x m",
    "input x INT8[2]; input p SHAPE[2]; y INT8[5] = PAD x p | Pad",
]


@pytest.mark.parametrize("text", DEMANDING)
def test_random_inputs_give_a_defined_result(text):
    graph = Example("0.90" if "SHAPE[" in text else "0.80", f"{text}; output y").twin()
    assert ts.run(graph, random_inputs(graph, seed=1))["y"].any()


def test_random_inputs_follow_the_seed_and_keep_what_is_given():
    graph = COUNTDOWN.twin()
    a, b, c = (random_inputs(graph, seed=seed, given={"step": [1, 2]}) for seed in (1, 1, 2))
    assert list(a) == ["n", "x", "step"]
    assert a["step"].tolist() == [1, 2]
    assert a["x"].tolist() == b["x"].tolist() != c["x"].tolist()


@pytest.mark.parametrize(
    ("got", "want", "type", "agree"),
    [
        ([2**47 - 1], [2**47 - 2], "INT48", False),
        (np.int8([-1]), np.uint8([255]), "UINT8", True),
        ([10, 100.001], [10.001, 100], "FP32", True),
        ([-1e9, 1, 2], [-1e9, 1, 3], "FP32", False),
        ([1, 100], [1.01, 100], "FP32", False),
        ([np.nan, np.inf], [np.nan, np.inf], "FP16", True),
        ([np.nan, 1], [1, 1], "FP16", False),
        ([-np.inf], [np.inf], "FP16", False),
        ([[1, 2]], [1, 2], "INT8", False),
    ],
)
def test_difference(got, want, type, agree):
    assert (clear_difference(got, want, type) is None) == agree
