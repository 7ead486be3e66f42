"""`tosa-schema validate`."""

import dataclasses
import json
import sys
from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import click

from tosa_schema import validator
from tosa_schema.cli import options
from tosa_schema.cli.batch import Found, find_graphs, summary, work_through
from tosa_schema.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, describe, log, say
from tosa_schema.errors import NoTosaError, TosaError, UsageError
from tosa_schema.limits import Limits
from tosa_schema.loading import Partition, Source
from tosa_schema.report import json_object
from tosa_schema.text import counted
from tosa_schema.validator.validation import code_names


class _Settings(NamedTuple):
    source: str | None
    partition: int | None
    level: str | None
    profiles: list[str] | None
    extensions: list[str] | None
    ignore: set[str]
    strict: bool
    limits: Limits


class _Verdict(NamedTuple):
    path: Path
    ok: bool = False
    version: str | None = None
    report: validator.Report | None = None
    read_warnings: tuple[str, ...] = ()
    error: str | None = None
    name: str = ""
    partition: Partition | None = None
    passed_over: bool = False
    """Whether a folder's file turned out to hold no TOSA."""

    @property
    def unchecked(self) -> tuple[str, ...]:
        return () if self.report is None else self.report.unchecked

    @property
    def waived(self) -> tuple[validator.Diagnostic, ...]:
        return () if self.report is None else self.report.waived

    @property
    def status(self) -> str:
        if not self.ok:
            return "unreadable" if self.error else "invalid"
        # With a waived error a graph is still not valid, and does not run.
        return "passing" if any(found.severity == "error" for found in self.waived) else "valid"


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    names = [name.strip() for value in given for name in value.split(",")]
    return [name for name in names if name.lower() not in ("", "none")] if given else None


def _codes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> set[str]:
    return code_names(given)


@click.command()
@options.paths
@click.option("--level", metavar="LEVEL", help="8K or none. Default: no level's limits apply.")
@click.option(
    "--profile",
    "profiles",
    multiple=True,
    metavar="NAME",
    callback=_names,
    help="Allow only these profiles: PRO-INT, PRO-FP; before 1.0, BI, MI, MT. Or a converter's "
    "whole target, such as TOSA-1.0+INT+int16+8k, which also demands that version.",
)
@click.option(
    "--extension",
    "extensions",
    multiple=True,
    metavar="NAME",
    callback=_names,
    help="Allow only these extensions of 1.0, such as EXT-INT16, or none.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="CODE",
    callback=_codes,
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
    found, others = find_graphs(paths, programs=True)
    many = len(paths) > 1 or paths[0].is_dir()
    if many and settings["partition"] is not None:
        raise click.UsageError("--partition is for one file")
    tally: Counter[str] = Counter()
    records, waived = [], 0
    unchecked: dict[str, None] = {}
    judge = partial(_judge, _Settings(**settings))
    workers = 1 if Path("-") in paths else jobs  # only this process has the standard input
    for verdict in chain.from_iterable(work_through(judge, found, workers)):
        if verdict.passed_over:
            log(f"note: passed over {verdict.error}")
            others += 1
            continue
        tally[verdict.status] += 1
        waived += len(verdict.waived)
        unchecked |= dict.fromkeys(verdict.unchecked)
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
    return f"; not checked: {', '.join(parts)}" if parts else ""


def _judge(settings: _Settings, file: Found) -> list[_Verdict]:
    """One verdict, or one for each partition of an ExecuTorch program."""
    try:
        source = options.open_argument(file.path, settings.limits)
    except (TosaError, OSError, MemoryError) as error:
        passed_over = isinstance(error, NoTosaError) and not file.named
        return [_Verdict(file.path, error=describe(error), passed_over=passed_over)]
    numbers = options.chosen_partitions(source, settings.partition)
    return [_judge_graph(settings, file.path, source, number) for number in numbers]


def _judge_graph(settings: _Settings, path: Path, source: Source, number: int | None) -> _Verdict:
    partition = next((part for part in source.partitions if part.number == number), None)
    try:
        reading = source.read(settings.source, number)
        report = validator.validate(
            reading.graph,
            level=settings.level,
            profile=settings.profiles,
            extensions=settings.extensions,
            ignore=settings.ignore,
            limits=settings.limits,
        )
        reading.check_unchanged()
    except UsageError:
        raise  # it would be the same for every file
    except (TosaError, OSError, MemoryError) as error:
        return _Verdict(path, error=describe(error), partition=partition)
    ok = report.ok and not (settings.strict and (report.warnings or reading.warnings))
    version, name = reading.graph.VERSION, source.name_of(partition)
    return _Verdict(path, ok, version, report, reading.warnings, None, name, partition)


def _print(verdict: _Verdict, *, quiet_if_clean: bool) -> None:
    name, report = verdict.name, verdict.report
    for warning in verdict.read_warnings:
        log(f"warning: {name}: {warning}")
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


def _record(verdict: _Verdict, *, with_waived: bool) -> dict[str, Any]:
    report = verdict.report
    record: dict[str, Any] = {
        "file": str(verdict.path),
        "ok": verdict.ok,
        "version": verdict.version,
        "error": verdict.error,
        "read_warnings": verdict.read_warnings,
        "diagnostics": [
            {
                "code": str(diagnostic.code),
                "severity": diagnostic.severity,
                "location": dataclasses.asdict(diagnostic.location, dict_factory=json_object),
                "message": diagnostic.message,
                "hint": diagnostic.hint,
            }
            for diagnostic in (() if report is None else report.diagnostics)
        ],
        "needs": None if report is None else report.needs._asdict(),
        "unchecked": verdict.unchecked,
    }
    if verdict.partition is not None:
        record["partition"] = verdict.partition.number
    if with_waived:
        record["waived"] = Counter(found.code for found in verdict.waived)
    return record
