"""Without a rule in the test, what the pseudocode gives is right."""

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.backends.backend import open_backend
from tosa_schema.backends.verdicts import try_graph
from tosa_schema.builder import Builder


def passes(b, x, last):
    """Whether our own result passes with another last element in `y`."""

    def backend(graph, inputs):
        outputs = {name: np.array(array) for name, array in ts.run(graph, inputs).items()}
        outputs["y"].flat[-1] = last
        return outputs

    return try_graph(open_backend(backend), b.build(), {"x": x}).ok


@pytest.mark.parametrize(("got", "right"), [(-2.2e-6, True), (1e-3, False), (np.inf, False)])
def test_a_rounded_angle_leaves_a_residue_where_the_cosine_is_zero(got, right):
    b = Builder()
    real, imaginary = b.rfft2d(b.input("x", "FP32", (1, 4, 1)), local_bound=True)
    b.output("y", real)
    b.output("z", imaginary)
    assert passes(b, np.float32([0, 50, 0, 0]).reshape(1, 4, 1), got) == right


@pytest.mark.parametrize(
    ("each", "accumulator", "got", "right"),
    [
        (20000, "FP16", np.inf, True),
        (20000, "FP16", -np.inf, False),
        (20000, "FP16", np.nan, False),
        (20000, "FP16", 16376, False),
        (20000, "FP32", np.inf, False),
        (16000, "FP16", np.inf, False),
    ],
)
def test_the_sum_of_a_window_may_overflow_its_accumulator(each, accumulator, got, right):
    b = Builder()
    b.output("y", b.avg_pool2d(b.input("x", "FP16", (1, 2, 2, 1)), 2, acc_type=accumulator))
    assert passes(b, np.full((1, 2, 2, 1), each, np.float16), got) == right


@pytest.mark.parametrize(("got", "right"), [(np.float16(1 / 3), True), (0.34, False)])
def test_a_cast_to_fp32_does_not_undo_the_rounding_before_it(got, right):
    b = Builder()
    b.output("y", b.cast(b.reciprocal(b.input("x", "FP16", (1,))), "FP32"))
    assert passes(b, np.float16([3]), got) == right


@pytest.mark.parametrize(("got", "right"), [(np.inf, True), (-np.inf, True), (1, False)])
def test_a_rounded_angle_decides_the_sign_of_an_infinity(got, right):
    b = Builder()
    x = b.abs(b.input("x", "FP32", (1, 1, 2)))
    real, imaginary = b.fft2d(x, np.ones((1, 1, 2), np.float32))
    b.output("y", imaginary)
    b.output("z", real)
    assert passes(b, np.float32([[[1, np.inf]]]), got) == right
