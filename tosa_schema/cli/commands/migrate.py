"""`tosa-schema migrate`."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.batch import summary, work_through
from tosa_schema.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, log, say, warn
from tosa_schema.files.finding import are_several
from tosa_schema.files.migrating import MigratedFile, MigrateSettings, migrate_file
from tosa_schema.files.placing import Placing
from tosa_schema.migrations import DEFAULT_TARGET
from tosa_schema.text import counted, shown_path

_Flags = dict[str, Any]
_NOT_FOR_TESTS: _Flags = {"partition": None, "format": None, "in_place": False, "verify": True}
_NOT_FOR_TESTS |= {"plain_operators": False, "inputs": {}, "seed": 0, "strict": False, "llvm": None}


@click.command()
@options.paths
@click.option(
    "--to",
    metavar="VERSION",
    callback=options.check_version,
    help=f"A version, a stamp such as 0.80.1, or latest. Default: {DEFAULT_TARGET}.",
)
@options.llvm
@options.source
@options.partition
@click.option("-o", "--output", metavar="OUT", help="A file, a folder, or - for standard output.")
@options.format
@click.option("--in-place", is_flag=True, help="Replace each input file.")
@click.option("--force", is_flag=True, help="Overwrite output files that exist.")
@click.option(
    "--verify/--no-verify",
    default=True,
    help="Validate the new graph, and prove or else test that its results are the same.",
)
@click.option(
    "--plain-operators",
    is_flag=True,
    help="Add no guards to POW, ARGMAX and shifts: your data is defined alike in both versions.",
)
@options.inputs
@options.seed
@click.option("--strict", is_flag=True, help="Refuse an input that is invalid or has warnings.")
@click.option("--tests", is_flag=True, help="Carry Arm's tests whole: graph, descriptor and data.")
@options.allow_outside
@options.jobs
@options.limits
def migrate(paths: tuple[Path, ...], tests: bool, jobs: int | None, **flags: Any) -> None:
    """Move files, or folders of them, to another version.

    old.json becomes old-1.0.json beside it, and old.mlir old-llvm22.mlir, with only its TOSA
    operators respelled. The result means exactly the same, or nothing is
    written and every obstacle is listed.
    """
    statuses = _migrate_tests(paths, jobs, flags) if tests else _migrate_files(paths, jobs, flags)
    sys.exit(COULD_NOT_RUN if statuses["failed"] else FINDINGS if statuses["refused"] else CLEAN)


def _migrate_files(paths: tuple[Path, ...], workers: int | None, flags: _Flags) -> Counter[str]:
    settings = MigrateSettings(**{name: flags[name] for name in MigrateSettings._fields})
    placing = Placing(**{name: flags[name] for name in Placing._fields})
    if settings.inputs and not settings.verify:
        raise click.UsageError("--input and --no-verify exclude each other")
    jobs, others = placing.plan(paths)
    many = are_several(paths)
    tally: Counter[str] = Counter()
    for result in work_through(partial(migrate_file, settings), jobs, workers):
        _print(result, say if jobs[0].output.path else log, with_notes=not many)
        tally[f"already at {result.route}" if result.status == "current" else result.status] += 1
    if many:
        say(summary(tally, others))
    if len(paths) == 2 and placing.output is None and not os.path.lexists(paths[1]):
        log(f"hint: to name the output, put -o before {shown_path(paths[1])}")
    return tally


def _print(result: MigratedFile, tell: Callable[[str], None], *, with_notes: bool) -> None:
    for warning in result.warnings:
        warn(f"{result.name}: {warning}")
    if result.error:
        log(f"error: {result.error}")
    if result.status == "migrated":
        tell(f"{result.name}: {result.route}")
    elif result.status == "current" and with_notes:
        tell(f"{result.name}: already at {result.route}; nothing was changed")
    checks = result.verifications
    if len(checks) > 1 and (proved := sum(check.proved for _, check in checks)):
        tell(f"  verified: proved ({counted(proved, 'function')})")
    for function, check in checks:
        if len(checks) == 1 or not check.proved:
            subject = f" @{function.removeprefix('@')}" * (len(checks) > 1)
            tell(f"  verified{subject}: {'proved' if check.proved else 'tested'} ({check})")
    for note, count in result.notes.items() if with_notes else ():
        tell(f"  {note} ({count:,})" if count > 1 else f"  {note}")


def _migrate_tests(paths: tuple[Path, ...], workers: int | None, flags: _Flags) -> Counter[str]:
    from tosa_schema.suites.carrying import Destination, carry_test, tests_to_carry

    if any(flags[name] != default for name, default in _NOT_FOR_TESTS.items()):
        raise click.UsageError(
            "--tests goes only with --to, --from, -o, --force, --allow-outside, -j, --limit"
        )
    if (output := flags["output"]) in (None, "-"):
        raise click.UsageError("--tests needs -o with a folder for the new suite")
    destination = Destination(
        Path(output),
        flags["to"] or DEFAULT_TARGET,
        flags["source"],
        flags["force"],
        flags["limits"],
        mapped=True,
    )
    tests = tests_to_carry(paths, destination, flags["allow_outside"])
    tally: Counter[str] = Counter()
    refusals: Counter[str | None] = Counter()
    for carried in work_through(partial(carry_test, destination), tests, workers):
        tally[carried.status] += 1
        line = f"{shown_path(carried.test)}: {carried.reason}"
        if carried.status == "refused":
            refusals[carried.kind] += 1
            say(f"refused {line}")
        elif carried.reason:
            log(f"{'error' if carried.status == 'failed' else 'warning'}: {line}")
    counts = [f"{tally['migrated']:,} migrated to {shown_path(output)}"]
    counts += [f"{count:,} refused ({kind})" for kind, count in refusals.most_common()]
    counts += [f"{tally['failed']:,} failed"] if tally["failed"] else []
    say(f"{counted(len(tests), 'test')}: {', '.join(counts)}")
    return tally
