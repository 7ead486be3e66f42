"""`tosa-schema reduce`."""

from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import log, say, warn
from tosa_schema.files.input import Input
from tosa_schema.files.reducing import reduce_file
from tosa_schema.text import counted, first_of, shown_path

_SHOWN = 10


@click.command()
@options.backend(required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the test. It always holds the best so far.",
)
@click.option(
    "--match",
    metavar="REGEX",
    help="A failure is the same if the back end prints this. Default: compare its messages.",
)
@options.inputs
@options.seed
@options.force_in_folder
@options.allow_outside
@options.input_file
def reduce(file: Input, output: Path, **settings: Any) -> None:
    """Shrink a graph or a desc.json on which a back end crashes or is wrong.

    It leaves the smallest test that fails in the same way, with plain numbers in place of your
    weights where the failure allows. Inputs that are not given are drawn at random, but those of
    unknown size must be given. With --format, the test has the graph in that format too.
    """
    result = reduce_file(file, output, warn=warn, progress=log, **settings)
    left = counted(len(result.operators), "operator")
    say(f"{shown_path(output)}: a test of {left}, after {counted(result.runs, 'run')}")
    if result.operators:
        say("  " + first_of(result.operators, _SHOWN, "\n  "))
    say(result.reason)
    if result.is_general:
        warn("it fails so on an unrelated graph too; check its command, --format and the version")
    if result.kept:
        log(f"note: the failure needs your values in {first_of(result.kept, _SHOWN)}")
    if result.other_failures and len(result.operators) > 1:
        others = counted(result.other_failures, "run")
        log(f"note: {others} failed in another way; --match says which messages are the same")
