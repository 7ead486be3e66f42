"""Takes the figures of docs/suites.md. TOSA_TOOLS names an environment with tosa-tools."""

import argparse
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import tosa_schema as ts
from tests.arm import carried
from tests.arm.tools import ArmTools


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


def show(title, tally):
    print(
        title,
        *(f"{count:7,} {what}" for what, count in sorted(tally.items())),
        sep="\n",
        flush=True,
    )


def main():
    jobs = {job.__name__: job for job in (carry,)}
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
