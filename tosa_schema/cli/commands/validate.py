"""`tosa-schema validate`."""

import dataclasses
import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from tosa_schema import validator
from tosa_schema.cli import options
from tosa_schema.cli.batch import find_graphs, summary, work_through
from tosa_schema.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, describe, log, say, shown_path
from tosa_schema.errors import TosaError, UsageError
from tosa_schema.limits import Limits
from tosa_schema.loading import read_file
from tosa_schema.text import counted
from tosa_schema.validator.validation import code_names


class _Settings(NamedTuple):
    source: str | None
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
    "whole target, such as TOSA-1.0+INT+int16+8k; its version and +u55 are not checked.",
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
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an object per file.")
@options.jobs
@options.limits
def validate(paths: tuple[Path, ...], as_json: bool, jobs: int | None, **settings: Any) -> None:
    """Name every fault in files, or in folders of them."""
    found, others = find_graphs(paths)
    many = len(paths) > 1 or paths[0].is_dir()
    tally: Counter[str] = Counter()
    records, waived = [], 0
    judge = partial(_judge, _Settings(**settings))
    for verdict in work_through(judge, [item.path for item in found], jobs):
        tally["unreadable" if verdict.error else "valid" if verdict.ok else "invalid"] += 1
        codes = Counter(() if verdict.report is None else (d.code for d in verdict.report.waived))
        waived += codes.total()
        if as_json:
            records.append(_record(verdict) | ({"waived": codes} if settings["ignore"] else {}))
        else:
            _print(verdict, quiet_if_clean=many)
    if as_json:
        say(json.dumps(records, indent=2))
    elif many:
        say(summary(tally, others) + (f"; {counted(waived, 'fault')} waived" if waived else ""))
    sys.exit(COULD_NOT_RUN if tally["unreadable"] else FINDINGS if tally["invalid"] else CLEAN)


def _judge(settings: _Settings, path: Path) -> _Verdict:
    try:
        reading = read_file(path, settings.source, settings.limits)
        report = validator.validate(
            reading.graph,
            level=settings.level,
            profile=settings.profiles,
            extensions=settings.extensions,
            ignore=settings.ignore,
            limits=settings.limits,
        )
    except UsageError:
        raise  # it would be the same for every file
    except (TosaError, OSError, MemoryError) as error:
        return _Verdict(path, error=describe(error))
    ok = report.ok and not (settings.strict and (report.warnings or reading.warnings))
    return _Verdict(path, ok, reading.graph.VERSION, report, reading.warnings)


def _print(verdict: _Verdict, *, quiet_if_clean: bool) -> None:
    name, report = shown_path(verdict.path), verdict.report
    for warning in verdict.read_warnings:
        log(f"warning: {name}: {warning}")
    if report is None:
        log(f"error: {verdict.error}")
        return
    if quiet_if_clean and verdict.ok and not report.diagnostics:
        return
    counts = [
        counted(len(found), kind)
        for kind, found in (("error", report.errors), ("warning", report.warnings))
        if found
    ]
    status = "valid" if verdict.ok else "fails --strict as" if report.ok else "invalid"
    if report.waived:
        counts.append(f"{counted(len(report.waived), 'fault')} waived")
        if verdict.ok and any(found.severity == "error" for found in report.waived):
            status = "passes as"  # it is still not valid, and does not run
    lines = [", ".join([f"{name}: {status} TOSA {verdict.version}", *counts])]
    for diagnostic in report.diagnostics:
        lines.append(f"  {diagnostic}")
        if diagnostic.hint:
            lines.append(f"    hint: {diagnostic.hint}")
    say("\n".join(lines))


def _record(verdict: _Verdict) -> dict[str, Any]:
    report = verdict.report
    return {
        "file": str(verdict.path),
        "ok": verdict.ok,
        "version": verdict.version,
        "error": verdict.error,
        "read_warnings": verdict.read_warnings,
        "diagnostics": [
            {
                "code": str(diagnostic.code),
                "severity": diagnostic.severity,
                "location": dataclasses.asdict(diagnostic.location),
                "message": diagnostic.message,
                "hint": diagnostic.hint,
            }
            for diagnostic in (() if report is None else report.diagnostics)
        ],
        "needs": None if report is None else report.needs._asdict(),
    }
