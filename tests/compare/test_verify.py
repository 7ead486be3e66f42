"""Random inputs, and the comparison of two graphs."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.executor.graphs import COUNTDOWN, CUSTOM, TOTAL
from tests.samples import tour
from tests.validator import examples
from tests.validator.examples import Example
from tosa_schema.executor import random_inputs
from tosa_schema.executor.compare import difference

CLASSIFIER = Example(
    "0.80",
    """input x FP32[1,8]; const k FP32[1,1] 2; scaled FP32[1,8] = MUL x k | Mul
    best INT32[1] = ARGMAX scaled | Axis axis=1; output best""",
)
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


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_migration_is_the_same(version):
    graph = tour("0.50")
    assert ts.verify(graph, ts.migrate(graph, version)).status == "same"


def test_unsigned_tensors_are_compared_by_their_bits():
    text = """input x UINT8[99]; s INT8[99] = RESCALE x | Rescale input_zp=128 {0}
        y UINT8[99] = RESCALE s | Rescale output_zp=130 {0}; output y"""
    old = Example("0.70", text.format("multiplier=16384, shift=14,")).twin()
    assert ts.verify(old, new := ts.migrate(old, "1.0"))
    assert ts.verify(new, old)


@pytest.mark.parametrize(
    ("example", "tensor"),
    [
        (examples.CONV("input_zp=3 -> input_zp=4"), "y"),
        (CLASSIFIER("] 2 -> ] 3"), "scaled"),  # the output alone would hide it
        (examples.IF("] 2 -> ] 3"), "y"),
        (examples.IF("] 1 -> ] 3"), "y"),
        (COUNTDOWN("ADD -> SUB"), "y"),
        (TOTAL("IDENTITY after -> IDENTITY x"), "total"),
        (examples.ADD("input a INT32[2,3]; -> & output y -> input a INT32[2,3]; output y"), "a"),
        (examples.ABS("output y -> output y x"), "x"),
        (examples.ABS("INT32 -> FP32"), "x"),
        (examples.ABS("y INT32 -> y INT8"), "y"),
    ],
)
def test_a_wrong_migration_is_caught_at_its_first_tensor(example, tensor):
    verification = ts.verify(example.twin(), example.faulty())
    assert (verification.status, verification.tensor) == ("different", tensor)
    assert not verification
    assert f"'{tensor}'" in verification.message


def test_a_graph_that_became_unpredictable_is_different():
    example = examples.DIVIDE("] 1 -> ] 0")
    assert ts.verify(example.twin(), example.faulty()).status == "different"


def test_a_loop_that_became_endless_is_not_the_same():
    example = COUNTDOWN("one INT32[] 1 -> one INT32[] 0")
    limits = ts.Limits(loop_iterations=50)
    assert ts.verify(example.twin(), example.faulty(), limits=limits).status == "unverified"


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (examples.DIVIDE("] 1 -> ] 0").faulty(), "unpredictable"),
        (examples.ABS("y INT32 -> y INT8").faulty(), "invalid"),
        (examples.ABS("; output y ->").faulty(), "no output"),
        (Example("0.80", "const c FP32[2] -1; y FP32[2] = LOG c; output y").twin(), "finite"),
        (CUSTOM.twin(), "no kernel"),
    ],
)
def test_nothing_compared_is_never_the_same(graph, reason):
    verification = ts.verify(graph, graph)
    assert (verification.status, verification.ok) == ("unverified", False)
    assert reason in verification.message


def test_given_inputs_are_used():
    example = examples.IF("] 2 -> ] 3")
    verification = ts.verify(example.twin(), example.faulty(), inputs={"c": True})
    assert verification.ok
    assert "no input reached 'no'" in verification.message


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
    assert (difference(got, want, type) is None) == agree
