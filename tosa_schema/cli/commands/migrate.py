"""`tosa-schema migrate`: which file goes where."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from tosa_schema.cli import options
from tosa_schema.cli.batch import Found, find_graphs, summary, work_through
from tosa_schema.cli.console import log, say, shown_path
from tosa_schema.cli.migrate_file import STANDARD_INPUT, Job, Settings, migrate_file
from tosa_schema.codec.reading import Format
from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.codec.writing import SUFFIXES, format_for
from tosa_schema.limits import Limits
from tosa_schema.migrations import DEFAULT_TARGET
from tosa_schema.spec.stamps import parse_version


@click.command()
@options.paths
@click.option(
    "--to",
    default=DEFAULT_TARGET,
    show_default=True,
    metavar="VERSION",
    callback=options.check_version,
    help="A version, a stamp such as 0.80.1, or latest.",
)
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
def migrate(
    paths: tuple[Path, ...],
    to: str,
    source: str | None,
    partition: int | None,
    output: str | None,
    format: Format | None,
    in_place: bool,
    force: bool,
    verify: bool,
    plain_operators: bool,
    inputs: dict[str, Path],
    seed: int,
    strict: bool,
    tests: bool,
    allow_outside: bool,
    jobs: int | None,
    limits: Limits,
) -> None:
    """Move files, or folders of them, to another version.

    old.json becomes old-1.0.json beside it. The result means exactly the same, or nothing is
    written and every obstacle is listed.
    """
    if tests:
        from tosa_schema.cli.migrate_tests import migrate_tests

        if (
            in_place
            or plain_operators
            or not verify
            or inputs
            or seed
            or strict
            or format
            or partition is not None
        ):
            raise click.UsageError(
                "--tests goes only with --to, --from, -o, --force, --allow-outside, -j, --limit"
            )
        sys.exit(migrate_tests(paths, output, to, source, force, jobs, limits, allow_outside))
    many = len(paths) > 1 or paths[0].is_dir()
    if in_place and output is not None:
        raise click.UsageError("--in-place and -o exclude each other")
    if STANDARD_INPUT in paths:
        if many or in_place:
            raise click.UsageError("standard input cannot go with other files, or with --in-place")
        if output is not None and _is_folder(output):
            raise click.UsageError("for standard input, -o must be a file")
        output = output or "-"
    if many and output is not None and (output == "-" or Path(output).is_file()):
        raise click.UsageError("for several files, -o must be a folder")
    if inputs and not verify:
        raise click.UsageError("--input and --no-verify exclude each other")
    found, others = find_graphs(paths, output)
    version, stamp = parse_version(to)
    by_suffix = None
    targets: list[Path | None]
    if in_place:
        targets = [item.path for item in found]
    elif output == "-":
        targets = [None]
    elif output is None or many or _is_folder(output):
        if output is not None and not _is_folder(output):
            check_output_folder(Path(output))
        label = str(stamp or version)
        targets = [_derived_path(item, output, label, format, partition) for item in found]
    else:
        targets, by_suffix = [Path(output)], None if format else format_for(Path(output))
    only_version_changes = output is None and format is None
    # A labelled file that a folder holds is the output of an earlier run.
    conflicts = _conflicts(found, targets, [i.path for i in found if i.named or output is not None])
    work = [
        Job(item.path, target, by_suffix, only_version_changes and not item.named, conflict)
        for item, target, conflict in zip(found, targets, conflicts, strict=True)
    ]
    settings = Settings(
        to,
        source,
        partition,
        format,
        in_place or force,
        verify,
        plain_operators,
        inputs,
        seed,
        strict,
        limits,
    )
    tally: Counter[str] = Counter()
    code = 0
    for outcome in work_through(partial(migrate_file, settings), work, jobs):
        for line in outcome.problems:
            log(line)
        for line in outcome.summary + (outcome.changes if not many else []):
            (log if output == "-" else say)(line)
        tally[outcome.status] += 1
        code = max(code, outcome.code)
    if many:
        say(summary(tally, others))
    if len(paths) == 2 and output is None and not os.path.lexists(paths[1]):
        log(f"hint: to name the output, put -o before {shown_path(paths[1])}")
    sys.exit(code)


def _is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or Path(output).is_dir()


def _conflicts(
    found: list[Found], targets: list[Path | None], inputs: list[Path]
) -> Iterator[str | None]:
    """Even with --force, no output may replace another output or another input."""
    readers = {os.path.realpath(path): path for path in inputs}
    writers: dict[str, Path] = {}
    for item, target in zip(found, targets, strict=True):
        place, name = os.path.realpath(target or ""), shown_path(target or "")
        if (first := writers.setdefault(place, item.path)) != item.path:
            yield f"{name} is also the output for {shown_path(first)}"
        elif readers.get(place, item.path) != item.path:
            yield f"{name} is one of the inputs"
        else:
            yield None


def _derived_path(
    item: Found, folder: str | None, label: str, format: Format | None, partition: int | None
) -> Path:
    """In a folder a file keeps its name, for the `desc.json` that names it; else it is labelled."""
    name, suffix = item.path.name, item.path.suffix
    suffix = suffix if suffix[1:2].isalpha() else ""  # "model-0.80" has none
    stem = name.removesuffix(suffix) + ("" if partition is None else f"-partition{partition}")
    if format or suffix in (".pte", ".bpte"):  # a partition is written as a file of its own
        suffix = SUFFIXES[format or "binary"]
    if folder is not None:
        target = Path(folder, item.relative.parent, stem + suffix)
        if os.path.realpath(target) != os.path.realpath(item.path):
            return target
    return item.path.parent / f"{stem}-{label}{suffix}"
