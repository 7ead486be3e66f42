"""`specialize`, and the other commands on a file with unknown sizes."""

from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.rewrite.test_specialize import FLATTEN, SHIFT, ints, shapes
from tests.sketch import sketch


@pytest.fixture(autouse=True)
def files(cli):
    ts.save(sketch("1.1", SHIFT), "shift.tosa")
    ts.save(sketch("1.0", FLATTEN), "flatten.tosa")


@pytest.mark.parametrize("spelling", ["2,5", "2x5", "[2,5]", "(2,5,)"])
def test_a_shape_as_people_write_it(cli, spelling):
    result = cli(f"specialize shift.tosa --shape x={spelling} -o out.tosa")
    assert "out.tosa: valid TOSA 1.0" in result.output
    assert shapes(ts.load("out.tosa")) == [(2, 4)]


def test_the_batch_size_and_standard_output(cli):
    result = cli("specialize flatten.tosa --batch 3 -o - --format json")
    assert shapes(ts.loads(result.stdout)) == [(3, 6)]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--shape x=2,1", 1, "operator 6 SLICE"),
        ("", 2, "pass --shape x=2,N"),
        ("--shape x=2,N", 2, "give NAME=SIZES"),
        ("--shape 2,5", 2, "give NAME=SIZES"),
        ("--shape x=2,5 --shape x=2,6", 2, "given twice"),
    ],
)
def test_nothing_is_written_for_a_refusal(cli, flags, code, message):
    assert message in cli(f"specialize shift.tosa {flags} -o out.tosa", code).output
    assert not Path("out.tosa").exists()


def test_a_file_is_overwritten_only_by_force(cli):
    assert "--force" in cli("specialize flatten.tosa --batch 3 -o flatten.tosa", 2).output
    cli("specialize flatten.tosa --batch 3 -o flatten.tosa --force")
    assert shapes(ts.load("flatten.tosa")) == [(3, 6)]


def test_it_says_what_keeps_a_graph_in_1_1(cli):
    ts.save(sketch("1.1", SHIFT.replace("INT32", "INT64")), "wide.tosa")
    result = cli("specialize wide.tosa --shape x=2,5 -o out.tosa")
    assert "the graph stays 1.1" in result.stderr
    assert "INT64" in result.stderr


def test_info_prints_a_question_mark(cli):
    assert "'x' INT32 [2,?]" in cli("info shift.tosa").output


def test_run_takes_the_sizes_from_the_files(cli):
    np.save("x.npy", ints(2, 4))
    assert "'y' INT32 [2,3]" in cli("run shift.tosa --input x=x.npy -o out").output
    np.testing.assert_array_equal(np.load("out/y.npy"), ints(2, 4)[:, 1:])
    assert "specialize" in cli("run shift.tosa --random", 2).output
