"""`tosa-schema migrate --tests`."""

from collections import Counter
from functools import partial
from pathlib import Path

from tosa_schema.cli.batch import work_through
from tosa_schema.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, log, say, shown_path
from tosa_schema.errors import UsageError
from tosa_schema.limits import Limits
from tosa_schema.suites.carrying import Destination, carry_test, tests_to_carry
from tosa_schema.text import counted

_CODES = {"migrated": CLEAN, "refused": FINDINGS, "failed": COULD_NOT_RUN}


def migrate_tests(
    paths: tuple[Path, ...],
    output: str | None,
    to: str,
    source: str | None,
    force: bool,
    jobs: int | None,
    limits: Limits,
    allow_outside: bool,
) -> int:
    """Returns the exit code."""
    if output is None or output == "-":
        raise UsageError("--tests needs -o with a folder for the new suite")
    destination = Destination(Path(output), to, source, force, limits, mapped=True)
    tests = tests_to_carry(paths, destination, allow_outside)
    tally: Counter[str] = Counter()
    refusals: Counter[str] = Counter()
    for carried in work_through(partial(carry_test, destination), tests, jobs):
        tally[carried.status] += 1
        line = f"{shown_path(carried.test)}: {carried.reason}"
        if carried.status == "refused":
            refusals[carried.reason.partition(":")[0]] += 1
            say(f"refused {line}")
        elif carried.reason:
            log(f"{'error' if carried.status == 'failed' else 'warning'}: {line}")
    counts = [f"{tally['migrated']:,} migrated to {shown_path(output)}"]
    counts += [f"{count:,} refused ({kind})" for kind, count in refusals.most_common()]
    counts += [f"{tally['failed']:,} failed"] if tally["failed"] else []
    say(f"{counted(len(tests), 'test')}: {', '.join(counts)}")
    return max(_CODES[status] for status in tally)
