"""`tosa-schema validate`."""

import dataclasses
import json
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.annotations import annotation, fault_annotations, in_workspace
from tosa_schema.cli.batch import summary, work_through
from tosa_schema.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, log, say, warn
from tosa_schema.cli.grouping import grouped
from tosa_schema.errors import UsageError
from tosa_schema.files.finding import are_several, find_graphs, sift
from tosa_schema.files.input import STANDARD_INPUT
from tosa_schema.files.repairing import Repair
from tosa_schema.files.validating import ValidatedFile, ValidateSettings, validate_file
from tosa_schema.report import Report, json_object
from tosa_schema.text import counted, first_of
from tosa_schema.validator.validation import code_names

_UNCHECKED_SHOWN = 8


@click.command()
@options.paths
@options.level
@options.profiles
@options.extensions
@click.option(
    "--ignore",
    multiple=True,
    metavar="CODE",
    callback=lambda _, __, given: code_names(given),
    help="Waive the faults with this code. They are counted, and fail nothing.",
)
@options.source
@options.partition
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--all", "show_all", is_flag=True, help="List repeated faults one by one.")
@click.option(
    "--fixes/--no-fixes",
    default=True,
    help="Mark what `legalize` mends, which takes a dry run of it. Default: yes.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an object per file.")
@click.option("--github", is_flag=True, help="Print annotations for GitHub Actions.")
@click.option(
    "--skip-others", is_flag=True, help="Pass over named files that hold no TOSA, as in a folder."
)
@options.jobs
@options.limits
def validate(
    paths: tuple[Path, ...],
    show_all: bool,
    as_json: bool,
    github: bool,
    skip_others: bool,
    jobs: int | None,
    **settings: Any,
) -> None:
    """Name every fault in files, in folders of them, or in standard input (-)."""
    if as_json and github:
        raise click.UsageError("give --json or --github, not both")
    if skip_others and STANDARD_INPUT in paths:
        raise click.UsageError("--skip-others is for files, not for standard input")
    found, others = (sift if skip_others else find_graphs)(paths, ("graphs", "mlir", "programs"))
    many = are_several(paths)
    if many and settings["partition"] is not None:
        raise click.UsageError("--partition is for one file")
    totals, records = _Totals(others), []
    judge = partial(validate_file, ValidateSettings(**settings))
    workers = 1 if STANDARD_INPUT in paths else jobs  # only this process has the standard input
    for verdicts in work_through(judge, found, workers):
        totals.add(verdicts)
        if verdicts[0].passed_over:
            _note(f"passed over {verdicts[0].error}", github=github)
        elif as_json:
            records += [_record(one, with_waived=bool(settings["ignore"])) for one in verdicts]
        elif github:
            _annotate(verdicts, show_all=show_all)
        else:
            _print(verdicts, quiet_if_clean=many, show_all=show_all)
    if not (totals.statuses or skip_others):
        raise UsageError(f"found no TOSA graph in {', '.join(map(str, paths))}")
    if as_json:
        say(json.dumps(records, indent=2))
    if github:
        say(annotation("notice", str(totals)))
    elif many or not totals.statuses:
        (log if as_json else say)(str(totals))
    sys.exit(totals.exit_code)


class _Totals:
    """What the last line and the exit code say of all files."""

    def __init__(self, others: int) -> None:
        self.statuses: Counter[str] = Counter()
        self._others, self._waived = others, 0
        self._unchecked: dict[str, None] = {}

    def add(self, verdicts: Sequence[ValidatedFile]) -> None:
        self._others += sum(verdict.passed_over for verdict in verdicts)
        self.statuses.update(verdict.status for verdict in verdicts if not verdict.passed_over)
        for verdict in verdicts:
            if verdict.report is not None:
                self._waived += len(verdict.report.waived)
                self._unchecked |= dict.fromkeys(verdict.report.unchecked)

    @property
    def exit_code(self) -> int:
        if self.statuses["unreadable"]:
            return COULD_NOT_RUN
        return FINDINGS if self.statuses["invalid"] else CLEAN

    def __str__(self) -> str:
        waivers = f"; {counted(self._waived, 'fault')} waived" if self._waived else ""
        return summary(self.statuses, self._others) + waivers + _not_checked(self._unchecked)


def _note(text: str, *, github: bool) -> None:
    log(annotation("debug", text) if github else f"note: {text}")


def _not_checked(parts: Collection[str]) -> str:
    return f"; not checked: {first_of([*parts], _UNCHECKED_SHOWN)}" if parts else ""


def _print(verdicts: Sequence[ValidatedFile], *, quiet_if_clean: bool, show_all: bool) -> None:
    for verdict in verdicts:
        for warning in verdict.read_warnings:
            warn(f"{verdict.name}: {warning}")
        if (report := verdict.report) is None:
            log(f"error: {verdict.error}")
        elif report.diagnostics or not (quiet_if_clean and verdict.ok):
            groups = grouped(report.diagnostics, show_all=show_all)
            lines = [line for group in groups for line in group.lines()]
            say("\n  ".join([_heading(verdict, report), *lines]))
    for advice in _advice(verdicts):
        say(advice)


def _annotate(verdicts: Sequence[ValidatedFile], *, show_all: bool) -> None:
    """Prints nothing else, since the runner would obey a command in a name that is not escaped."""
    path = verdicts[0].path
    file = in_workspace(path)
    for verdict in verdicts:
        for warning in verdict.read_warnings:
            say(annotation("warning", f"{verdict.name}: {warning}", file=file))
        if verdict.report is None:
            say(annotation("error", str(verdict.error), file=file))
            continue
        faults = verdict.report.diagnostics
        for line in fault_annotations(faults, path, verdict.name, show_all=show_all):
            say(line)
    for advice in _advice(verdicts):
        say(annotation("notice", advice, file=file))


def _heading(verdict: ValidatedFile, report: Report) -> str:
    kinds = {"error": report.errors, "warning": report.warnings}
    counts = [counted(len(found), kind) for kind, found in kinds.items() if found]
    if report.waived:
        counts.append(f"{counted(len(report.waived), 'fault')} waived")
    status = "passes as" if verdict.status == "passing" else verdict.status
    if report.ok and not verdict.ok:
        status = "fails --strict as"
    verdict_line = ", ".join([f"{verdict.name}: {status} TOSA {verdict.version}", *counts])
    return verdict_line + _not_checked(report.unchecked)


def _advice(verdicts: Sequence[ValidatedFile]) -> list[str]:
    repairs = dict.fromkeys(verdict.repair for verdict in verdicts if verdict.repair)
    return [f"{_outcome(repair)}:\n  {repair.command}" for repair in repairs]


def _outcome(repair: Repair) -> str:
    mended = counted(repair.mended, "fault")
    if repair.is_complete:
        return f"To mend {mended}"
    left = f"{counted(repair.unmended, 'error')} that it cannot mend"
    return (
        f"`legalize` can mend {mended}, but writes nothing because of "
        f"{left if repair.unmended else 'other obstacles'}. To see what is in its way"
    )


def _record(verdict: ValidatedFile, *, with_waived: bool) -> dict[str, Any]:
    report = verdict.report
    diagnostics = () if report is None else report.diagnostics
    record: dict[str, Any] = {
        "file": str(verdict.path),
        "ok": verdict.ok,
        "version": verdict.version,
        "error": verdict.error,
        "read_warnings": verdict.read_warnings,
        "diagnostics": [dataclasses.asdict(one, dict_factory=json_object) for one in diagnostics],
        "needs": None if report is None else report.needs._asdict(),
        "unchecked": () if report is None else report.unchecked,
        "fix": None if report is None or report.fix is None else dataclasses.asdict(report.fix),
        "command": verdict.repair and verdict.repair.command,
        "command_succeeds": verdict.repair and verdict.repair.is_complete,
    }
    if verdict.partition is not None:
        record["partition"] = verdict.partition.number
        if verdict.partition.kind == "function":
            record["function"] = verdict.partition.method
    if with_waived:
        record["waived"] = Counter(
            found.code for found in (() if report is None else report.waived)
        )
    return record
