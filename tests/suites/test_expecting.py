"""`run --expect`."""

from pathlib import Path

import numpy as np
import pytest

from tests.suites.cases import write_abs, write_faulty, write_test

RUN = "run a/test.tosa --input x=a/x.npy --expect y=y.npy"


@pytest.mark.parametrize(
    ("array", "code", "printed"),
    [
        (np.int64([1, 2, 3]), 0, "PASS: 1 output as expected"),
        (np.int64([1, 2, 4]), 1, "[2] is 3, expected 4"),
        (np.int64([1, 2, 2**32 + 3]), 1, "FAIL: y.npy"),
        (np.float32([1, 2, 3.25]), 1, "not 3.25"),
        (np.int32([[1, 2, 3]]), 1, "shape"),
    ],
)
def test_integers(array, code, printed, cli):
    write_abs("a")
    np.save("y.npy", array)
    assert printed in cli(RUN, code).stdout


@pytest.mark.parametrize("text", ["y FP32[3] = EXP x", "t FP32[3] = ABS x\ny FP32[3] = EXP t"])
def test_floats_get_the_judges_bound(text, cli):
    x = np.float32([0.5, 1, 2])
    write_test("a", "0.80", f"input x FP32[3]\n{text}\noutput y", {"x": x})
    for factor, code in ((1 + 2**-24, 0), (1.001, 1), (np.nan, 1)):
        np.save("y.npy", np.exp(x.astype(np.float64)) * factor)
        cli(RUN, code)


def test_it_replaces_the_result_of_a_test(cli):
    np.save("y.npy", np.int32([1, 2, 3]))
    cli(f"run {write_abs('a', (0, 0, 0))}/desc.json --expect y=y.npy")
    cli(f"run {write_faulty('b')}/desc.json --expect y=y.npy", 1)


def test_an_unknown_name_is_refused(cli):
    write_abs("a")
    assert "the graph has 'y'" in cli(RUN.replace("y=", "z="), 2).stderr


def test_the_expected_file_is_never_replaced(cli):
    write_abs("a")
    np.save("y.npy", np.int32([1, 2, 4]))
    before = Path("y.npy").read_bytes()
    cli(f"{RUN} -o . --force", 1)
    assert Path("y.npy").read_bytes() == before
