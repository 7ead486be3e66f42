"""`tosa-schema legalize`."""

from collections.abc import Callable, Mapping
from pathlib import Path

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import log, say, warn
from tosa_schema.codec.reading import Format
from tosa_schema.files.input import Input
from tosa_schema.files.legalizing import Samples, legalize_file
from tosa_schema.files.output import Output
from tosa_schema.legalizing.driver import Legalization, read_request


@click.command()
@options.level
@options.profiles
@options.extensions
@click.option(
    "--allow",
    multiple=True,
    metavar="NAME",
    help="Take steps that change the interface or the results. int64: INT64 becomes INT32. "
    "rounding: DOUBLE_ROUND becomes SINGLE_ROUND. widen: BF16, FP16 and FP8 become FP32.",
)
@options.inputs
@options.seed
@options.output
@options.format
@options.llvm
@options.force
@options.input_file
def legalize(
    file: Input,
    level: str | None,
    profiles: list[str] | None,
    extensions: list[str] | None,
    allow: tuple[str, ...],
    inputs: dict[str, Path],
    seed: int,
    output: str,
    format: Format | None,
    llvm: int | None,
    force: bool,
) -> None:
    """Make a graph fit a target, which is named as for `validate`.

    Without a target, only faults are mended. The result is valid, or nothing is written and every
    obstacle is listed. Steps that need --allow are measured on --input, or on random inputs.
    """
    request = read_request(level, profiles, extensions, allow, file.limits)
    target = Output.for_graph(output, force, format, llvm)
    result = legalize_file(file, target, request, Samples(inputs, seed), warn)
    tell = say if target.path else log
    if result.respelled is not None:
        tell(f"{target}: respelled for LLVM {result.llvm}")
        _print_counts(result.respelled, "  ", tell)
    for name, done in result.graphs:
        place = f"{target}, {name}" if len(result.graphs) > 1 else str(target)
        release = f" (LLVM {result.llvm})" if result.llvm else ""
        version = request.choice.version or done.graph.VERSION
        tell(f"{place}: valid TOSA {version}{release}; needs {done.report.needs}")
        _print(done, tell, respelled=result.respelled is not None)


def _print(done: Legalization, tell: Callable[[str], None], *, respelled: bool) -> None:
    if migration := done.migration:
        check = migration.verification
        verdict = "" if check is None else ": proved" if check.proved else f": tested ({check})"
        tell(f"  migrated to {done.graph.VERSION}{verdict}")
        _print_counts(migration.notes, "    ", tell)
    elif not done.steps:
        tell(f"  no {'further ' * respelled}step was needed")
    _print_counts(done.notes, "  ", tell)
    if done.change:
        tell(f"  {done.change}")
    if done.report.unchecked:
        tell(f"  not checked: {', '.join(done.report.unchecked)}")
    for warning in migration.warnings if migration else ():
        warn(warning)


def _print_counts(notes: Mapping[str, int], indent: str, tell: Callable[[str], None]) -> None:
    for note, count in notes.items():
        tell(f"{indent}{note} ({count:,})")
