"""The mutation run tells the faults that tests notice from those that they miss."""

import os
import subprocess
import sys

import pytest

from tests.samples import ROOT
from tools.mutants import draw, mutants_of

SOURCE = """
from functools import cache

LIMIT = 3
SPARE = 7

@cache
def is_small(n):
    return n < LIMIT

def double(n):
    return n + n

def unused(n):
    return -n
"""
TESTS = """
from subject import double, is_small

def test_broken():
    assert double(1) == 5

def test_weak():
    assert double(0) == 0 and is_small(3) in (False, True)

def test_bound():
    assert not is_small(3)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and a limit on memory")
def test_each_mutant_gets_its_fate(tmp_path):
    (tmp_path / "subject.py").write_text(SOURCE)
    (tmp_path / "test_subject.py").write_text(TESTS)
    options = ["--sources", "subject.py", "--tests", "test_subject.py"]
    run = subprocess.run(
        [sys.executable, "-m", "tools.mutate", *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    lines = run.stdout.splitlines()
    assert {line.split(": ")[1]: line.split()[0] for line in lines if "->" in line} == {
        "3  ->  4  by test_subject.py::test_bound": "killed",
        "7  ->  8": "survived",
        "n < LIMIT  ->  n <= LIMIT  by test_subject.py::test_bound": "killed",
        "n + n  ->  n - n": "survived",
        "-n  ->  n": "unreached",
    }
    assert (lines[-1], run.returncode) == ("2 of 5 killed, drawn from 5", 1)
    assert (tmp_path / "subject.py").read_text() == SOURCE


def test_a_draw_follows_the_seed_and_outlasts_edits_elsewhere(tmp_path):
    (folder := tmp_path / "source").mkdir()

    def drawn(text, seed):
        (folder / "subject.py").write_text(text)
        return [mutant.name for mutant in draw(mutants_of([folder]), 3, seed)]

    assert drawn(SOURCE, 0) == drawn("import math\n" + SOURCE, 0) != drawn(SOURCE, 1)
