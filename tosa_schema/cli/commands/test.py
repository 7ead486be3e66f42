"""`tosa-schema test`."""

import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click

from tosa_schema.backends.testing import (
    Settings,
    optional_backend,
    run_test,
    tests_to_run,
    untested,
)
from tosa_schema.cli import options
from tosa_schema.cli.batch import work_through
from tosa_schema.cli.console import COULD_NOT_RUN, FINDINGS, log, say
from tosa_schema.cli.junit import check_report, write_report
from tosa_schema.codec.reading import Format
from tosa_schema.suites.running import BY_RULE_ALONE, JudgedTest, Verdict
from tosa_schema.text import counted, shown_path
from tosa_schema.validator.choices import read_choice

_WORDS = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_SKIPS_SHOWN = 5


@click.command()
@options.paths
@options.backend()
@click.option(
    "--results",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Judge the outputs that a back end has saved, in a tree like the suite's.",
)
@options.profiles
@options.extensions
@options.level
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
    backend: str | None,
    format: Format | None,
    llvm: int | None,
    timeout: float,
    profiles: list[str] | None,
    extensions: list[str] | None,
    level: str | None,
    as_json: bool,
    junit: Path | None,
    force: bool,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Run folders of Arm's tests, here or on a back end, and judge the results.

    With --profile, --extension or --level, tests that such a target need not pass are skipped.
    A back end runs one test at a time, unless -j is given.
    """
    if junit:
        check_report(junit, force)
    settings = Settings(
        **flags,
        backend=optional_backend(backend, format, llvm, timeout),
        target=read_choice(level, profiles, extensions),
        mapped=True,
    )
    found = tests_to_run(paths, settings)
    judged, verdicts, skips = [], [], 0
    work = work_through(partial(run_test, settings), found, jobs or (1 if backend else None))
    for one, verdict in zip(found, work, strict=True):
        status, reason = verdict[:2]
        judged.append(JudgedTest(one.name, status, reason))
        verdicts.append(verdict)
        if as_json or not reason or verdict.by_rule_alone or verdict.beyond_target:
            continue
        skips += status == "skip"
        if status != "skip" or skips <= _SKIPS_SHOWN:
            say(f"{status.upper()} {shown_path(one.name)}: {_compact(reason)}")
    if as_json:
        say(json.dumps([vars(one) for one in judged], indent=2))
    elif skips > _SKIPS_SHOWN:
        say(f"and {skips - _SKIPS_SHOWN:,} more skipped, which --json lists")
    _note(verdicts, settings)
    tally = Counter[str](verdict.status for verdict in verdicts)
    (log if as_json else say)(_summary(tally))
    if junit:
        write_report(junit, judged, force)
    if tally["fail"]:
        sys.exit(FINDINGS)
    if problem := untested(verdicts, settings):
        log(f"error: {problem}")
        sys.exit(COULD_NOT_RUN)


def _compact(reason: str) -> str:
    """In one line, but for what a back end printed."""
    ours, bar, theirs = reason.partition("\n  | ")
    return ours.replace(":\n  ", ": ").replace("\n  ", "; ") + bar + theirs


def _note(verdicts: list[Verdict], settings: Settings) -> None:
    if count := sum(verdict.by_rule_alone for verdict in verdicts):
        log(f"note: for {counted(count, 'test')}, {BY_RULE_ALONE}")
    if count := sum(verdict.beyond_target for verdict in verdicts):
        log(f"note: skipped {counted(count, 'test')} beyond the target, which --json lists")
    if settings.backend and not settings.backend.takes_inputs:
        log("note: without {desc}, only the exit code of the back end was judged")


def _summary(tally: Counter[str]) -> str:
    counts = [f"{tally[status]:,} {word}" for status, word in _WORDS.items() if tally[status]]
    return f"{counted(tally.total(), 'test')}: {', '.join(counts)}"
