"""`tosa-schema test`."""

import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.batch import work_through
from tosa_schema.cli.console import COULD_NOT_RUN, FINDINGS, log, say
from tosa_schema.cli.junit import check_report, write_report
from tosa_schema.suites.running import BY_RULE_ALONE, JudgedTest, Settings, run_test, tests_to_run
from tosa_schema.text import counted, shown_path

_WORDS = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_SKIPS_SHOWN = 5


@click.command()
@options.paths
@click.option(
    "--results",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Judge the outputs of another back end, in a tree like the suite's.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an object per test.")
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write a report as JUnit XML.",
)
@click.option("--force", is_flag=True, help="Let the report replace a file that is not an old one.")
@options.allow_outside
@options.source
@options.jobs
@options.limits
def test(
    paths: tuple[Path, ...],
    as_json: bool,
    junit: Path | None,
    force: bool,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Run folders of Arm's tests, and judge the results by the specification."""
    if junit:
        check_report(junit, force)
    settings = Settings(**flags, mapped=True)
    found = tests_to_run(paths, settings)
    tally: Counter[str] = Counter()
    judged, by_rule = [], 0
    verdicts = work_through(partial(run_test, settings), found, jobs)
    for one, (status, reason, by_rule_alone, _) in zip(found, verdicts, strict=True):
        judged.append(JudgedTest(one.name, status, reason))
        tally[status] += 1
        by_rule += by_rule_alone
        is_routine = by_rule_alone or (status == "skip" and tally["skip"] > _SKIPS_SHOWN)
        if reason and not (as_json or is_routine):
            in_one_line = reason.replace(":\n  ", ": ").replace("\n  ", "; ")
            say(f"{status.upper()} {shown_path(one.name)}: {in_one_line}")
    if as_json:
        say(json.dumps([vars(one) for one in judged], indent=2))
    elif tally["skip"] > _SKIPS_SHOWN:
        say(f"and {tally['skip'] - _SKIPS_SHOWN:,} more skipped, which --json lists")
    if by_rule:
        log(f"note: for {counted(by_rule, 'test')}, {BY_RULE_ALONE}")
    (log if as_json else say)(_summary(tally))
    if junit:
        write_report(junit, judged, force)
    if tally["fail"]:
        sys.exit(FINDINGS)
    if not tally["pass"]:
        log("error: nothing was tested")
        sys.exit(COULD_NOT_RUN)


def _summary(tally: Counter[str]) -> str:
    counts = [f"{tally[status]:,} {word}" for status, word in _WORDS.items() if tally[status]]
    return f"{counted(tally.total(), 'test')}: {', '.join(counts)}"
