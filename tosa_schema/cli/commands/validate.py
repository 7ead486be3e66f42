"""`tosa-schema validate`."""

import dataclasses
import json
import sys
from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.batch import summary, work_through
from tosa_schema.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, log, say, warn
from tosa_schema.errors import UsageError
from tosa_schema.files.finding import are_several, find_graphs
from tosa_schema.files.input import STANDARD_INPUT
from tosa_schema.files.validating import ValidatedFile, ValidateSettings, validate_file
from tosa_schema.report import json_object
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
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an object per file.")
@options.jobs
@options.limits
def validate(paths: tuple[Path, ...], as_json: bool, jobs: int | None, **settings: Any) -> None:
    """Name every fault in files, in folders of them, or in standard input (-)."""
    found, others = find_graphs(paths, ("graphs", "mlir", "programs"))
    many = are_several(paths)
    if many and settings["partition"] is not None:
        raise click.UsageError("--partition is for one file")
    tally: Counter[str] = Counter()
    records, waived = [], 0
    unchecked: dict[str, None] = {}
    judge = partial(validate_file, ValidateSettings(**settings))
    workers = 1 if STANDARD_INPUT in paths else jobs  # only this process has the standard input
    for verdict in chain.from_iterable(work_through(judge, found, workers)):
        if verdict.passed_over:
            log(f"note: passed over {verdict.error}")
            others += 1
            continue
        tally[verdict.status] += 1
        if verdict.report is not None:
            waived += len(verdict.report.waived)
            unchecked |= dict.fromkeys(verdict.report.unchecked)
        if as_json:
            records.append(_record(verdict, with_waived=bool(settings["ignore"])))
        else:
            _print(verdict, quiet_if_clean=many)
    if not tally:
        raise UsageError(f"found no TOSA graph in {', '.join(map(str, paths))}")
    if as_json:
        say(json.dumps(records, indent=2))
    if many:
        waivers = f"; {counted(waived, 'fault')} waived" if waived else ""
        (log if as_json else say)(summary(tally, others) + waivers + _not_checked(unchecked))
    sys.exit(COULD_NOT_RUN if tally["unreadable"] else FINDINGS if tally["invalid"] else CLEAN)


def _not_checked(parts: Collection[str]) -> str:
    return f"; not checked: {first_of([*parts], _UNCHECKED_SHOWN)}" if parts else ""


def _print(verdict: ValidatedFile, *, quiet_if_clean: bool) -> None:
    name, report = verdict.name, verdict.report
    for warning in verdict.read_warnings:
        warn(f"{name}: {warning}")
    if report is None:
        log(f"error: {verdict.error}")
        return
    if quiet_if_clean and verdict.ok and not report.diagnostics:
        return
    kinds = {"error": report.errors, "warning": report.warnings}
    counts = [counted(len(found), kind) for kind, found in kinds.items() if found]
    if report.waived:
        counts.append(f"{counted(len(report.waived), 'fault')} waived")
    status = "passes as" if verdict.status == "passing" else verdict.status
    if report.ok and not verdict.ok:
        status = "fails --strict as"
    lines = [
        ", ".join([f"{name}: {status} TOSA {verdict.version}", *counts])
        + _not_checked(report.unchecked)
    ]
    for diagnostic in report.diagnostics:
        lines.append(f"  {diagnostic}")
        if diagnostic.hint:
            lines.append(f"    hint: {diagnostic.hint}")
    say("\n".join(lines))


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
