"""Takes the figures of docs/testing.md. TOSA_TOOLS names an environment with tosa-tools."""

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

SAMPLE_BYTES = 8 << 20
# The generator writes the mode DOT_PRODUCT only for 1,000 results or more.
DOT_PRODUCTS = {
    "matmul reduce_sum fft2d rfft2d": "32,32,4",
    "avg_pool2d avg_pool2d_adaptive depthwise_conv2d conv2d": "1,24,24,3",
}


def carry(arm, suites):
    """Carry each suite to 1.0, run it on Arm's model, and carry it back."""
    up, back = arm.scratch / "up", arm.scratch / "back"
    for suite in suites:
        tally = Counter()
        for test in ts.migrate_tests(suite, up):
            if test.status != "migrated":
                tally[f"{test.status}: {test.kind}"] += 1
                print(f"  {test.test}: {test.reason}")
        version = ts.version_of(ts.load(next(suite.rglob("*.tosa"))))
        tally.update(f"up: {test.status}" for test in ts.run_tests(up))
        for test in ts.migrate_tests(up, back, version):
            if test.status != "migrated":
                tally[f"back, {test.status}: {test.kind}"] += 1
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
    """Fill a folder with a 1.0 suite in both layouts, and run them."""
    _generate(arm, *folders, "1.0", dict.fromkeys(generating.operators(arm), generating.SHAPES))


def dot_products(arm, folders):
    """The same with larger dot products, stamped 1.1."""
    shapes = {name: [shape] for names, shape in DOT_PRODUCTS.items() for name in names.split()}
    _generate(arm, *folders, "1.1", shapes, "--conv-kernel=1,3")


def _generate(arm, folder, version, operators, *flags):
    generated, published = folder / "generated", folder / "published"
    for operator, shapes in operators.items():
        # The generator cannot build every fault on these shapes. What it did build is kept.
        if not (generated / operator).exists():
            with _reported(operator):
                generating.generate(
                    arm, operator, generated, f"--tosa-version={version}", *flags, shapes=shapes
                )
        if not (published / operator).exists():
            with _reported(operator):
                tests = generating.tests_in(generated / operator)
                generating.publish(arm, tests, published / operator)
    for layout in (generated, published):
        tally = Counter()
        for test in ts.run_tests(layout):
            # Asked for 1.0, the generator puts that stamp on its tests for 1.1 too.
            (again,) = [test] if test.status == "pass" else ts.run_tests(test.test, version="1.1")
            tally[again.status if again is test else f"{again.status} with --from 1.1"] += 1
            if again.status != "pass":
                print(f"  {again.test}: {again.reason}")
        show(layout.name, tally)


@contextmanager
def _reported(operator):
    try:
        yield
    except generating.ToolError as error:
        print(f"  {operator}: {error}", flush=True)


def judge(arm, suites):
    """Judge changed results of Arm's model beside tosa_verify, in a sample of each suite."""
    tally, rng = Counter(), np.random.default_rng(0)
    for test in (test for suite in suites for test in _sample(generating.tests_in(suite), rng)):
        for mode, change, ours, arms in verdicts.verdicts(arm, test, rng):
            agree = "agree" if ours.status == arms else "differ"
            tally.update([agree, f"{agree}: {mode}", f"{agree}, changed: {change}"])
            if ours.status != arms:
                print(f"  {test.name}, {mode}, {change}: Arm's {arms}; {ours.reason}")
    show("verdicts", tally)


def _sample(tests, rng):
    """Fewer of larger tests: up to a total size."""
    left = SAMPLE_BYTES
    for index in rng.permutation(len(tests)):
        left -= sum(path.stat().st_size for path in tests[index].iterdir())
        if left < 0:
            return
        yield tests[index]


def show(title, tally):
    print(
        title,
        *(f"{count:7,} {what}" for what, count in sorted(tally.items())),
        sep="\n",
        flush=True,
    )


def main():
    jobs = {job.__name__: job for job in (carry, generate, dot_products, judge)}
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
