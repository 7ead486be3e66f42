"""Takes the figures of docs/suites.md. TOSA_TOOLS names an environment with tosa-tools."""

import argparse
import os
import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import tosa_schema as ts
from tests.arm import carried, generating, verdicts
from tests.arm.tools import ArmTools

NEW_RULES = (
    *("cast", "cast_from_block_scaled", "cast_to_block_scaled", "resize", "reverse", "add"),
    *("matmul", "matmul_t", "matmul_t_block_scaled", "conv2d", "conv2d_block_scaled"),
    "avg_pool2d_adaptive",
)


def carry(arm, suites):
    """Carry each suite to 1.0, run it on Arm's model, and carry it back."""
    up, back = arm.scratch / "up", arm.scratch / "back"
    for suite in suites:
        tally = Counter()
        for test in ts.migrate_tests(suite, up):
            if test.status != "migrated":
                tally[f"{test.status}: {test.reason.partition(':')[0]}"] += 1
                print(f"  {test.test}: {test.reason}")
        version = ts.version_of(ts.load(next(suite.rglob("*.tosa"))))
        tally.update(f"up: {test.status}" for test in ts.run_tests(up))
        for test in ts.migrate_tests(up, back, version):
            if test.status != "migrated":
                tally[f"back, {test.status}: {test.reason.partition(':')[0]}"] += 1
                print(f"  {test.test}: {test.reason}")
        tally.update(f"back: {test.status}" for test in ts.run_tests(back))
        for path in sorted(up.rglob("desc.json")):
            outcome = carried.outcome(arm, path.parent)
            tally[f"model: {outcome}"] += 1
            if outcome not in carried.RIGHT:
                print(f"  {path.parent.name}: {outcome}")
        show(suite, tally)
        shutil.rmtree(up)
        shutil.rmtree(back)


def generate(arm, folders):
    """Fill a folder with a suite in both layouts, and run them."""
    _generate(arm, *folders, generating.operators(arm), generating.SHAPES)


def blocks(arm, folders):
    """The same with shapes that hold blocks, for the operators with new rules in 1.1."""
    _generate(arm, *folders, NEW_RULES, generating.BLOCK_SHAPES)


def _generate(arm, folder, operators, shapes):
    generated, published = folder / "generated", folder / "published"
    for operator in operators:
        # The generator cannot build every fault on these shapes. What it did build is kept.
        if not (generated / operator).exists():
            with _reported(operator):
                generating.generate(arm, operator, generated, shapes=shapes)
        if not (published / operator).exists():
            with _reported(operator):
                tests = generating.tests_in(generated / operator)
                generating.publish(arm, tests, published / operator)
    for layout in (generated, published):
        tally = Counter()
        for test in ts.run_tests(layout):
            tally[f"{_version(Path(test.test))}: {test.status}"] += 1
            if test.status != "pass":
                print(f"  {test.test}: {test.reason}")
        show(layout.name, tally)


@contextmanager
def _reported(operator):
    try:
        yield
    except generating.ToolError as error:
        print(f"  {operator}: {error}", flush=True)


def _version(test):
    try:
        return ts.version_of(ts.load(next(test.glob("test.*"))))
    except ts.TosaError:
        return "unreadable"


def judge(arm, suites):
    """Judge changed results of Arm's model, beside tosa_verify."""
    tally, rng = Counter(), np.random.default_rng(0)
    for test in (test for suite in suites for test in generating.tests_in(suite)):
        for mode, change, ours, arms in verdicts.verdicts(arm, test, rng):
            agree = "agree" if ours.status == arms else "differ"
            tally.update([agree, f"{agree}: {mode}", f"{agree}, changed: {change}"])
            if ours.status != arms:
                print(f"  {test.name}, {mode}, {change}: Arm's {arms}; {ours.reason}")
    show("verdicts", tally)


def show(title, tally):
    print(
        title,
        *(f"{count:7,} {what}" for what, count in sorted(tally.items())),
        sep="\n",
        flush=True,
    )


def main():
    jobs = {job.__name__: job for job in (carry, generate, blocks, judge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "job", choices=jobs, help=" ".join(f"{n}: {j.__doc__}" for n, j in jobs.items())
    )
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    if "TOSA_TOOLS" not in os.environ:
        parser.error("set TOSA_TOOLS to a virtual environment that has tosa-tools")
    with tempfile.TemporaryDirectory() as scratch:
        arm = ArmTools(Path(os.environ["TOSA_TOOLS"]), Path(scratch))
        jobs[arguments.job](arm, [folder.resolve() for folder in arguments.folders])


if __name__ == "__main__":
    main()
