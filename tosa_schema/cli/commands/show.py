"""`tosa-schema show`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import exit_on_errors, say, warn
from tosa_schema.files.input import Input
from tosa_schema.files.output import Output
from tosa_schema.files.validating import report_on_file
from tosa_schema.render.outline import outline_of
from tosa_schema.render.showing import VIEWS, View, show_all

_BY_SUFFIX: dict[str, View] = {".dot": "dot", ".gv": "dot", ".svg": "svg", ".txt": "text"}


@click.command()
@click.option(
    "--around",
    metavar="NAME",
    help="Only the neighbours of a tensor, or of an operator given by its number or kind.",
)
@click.option(
    "--steps",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many operators far --around looks in each direction. Default: 1.",
)
@click.option("--block", metavar="NAME", help="The branch in which --around looks.")
@click.option("-n", "--numbers", is_flag=True, help="Number the operators, as diagnostics do.")
@click.option(
    "--format",
    type=click.Choice(VIEWS, case_sensitive=False),
    help="Default: by the extension of OUT, or else text. svg needs pygraphviz.",
)
@click.option("-o", "--output", default="-", metavar="OUT", help="Default: standard output.")
@options.force
@options.input_file
def show(file: Input, format: View | None, output: str, force: bool, **view: Any) -> None:
    """List or draw a graph, with its faults marked. The exit code is 0 even if it has some."""
    target = Output(None if output == "-" else Path(output), force)
    format = format or _format_for(Path(output))
    target.check()
    errors: list[str] = []
    readings = [reading for _, reading in file.read_each(warn, errors)]
    if not readings:
        exit_on_errors(errors)
    outlines = [
        outline_of(
            r.graph, file.limits, r.partition and str(r.partition), partial(report_on_file, r)
        )
        for r in readings
    ]
    text = show_all(outlines, format, **view)
    for reading in readings:
        reading.check_unchanged()
    if target.path:
        target.write([f"{text}\n".encode()])
    else:
        say(text)
    exit_on_errors(errors)


def _format_for(path: Path) -> View:
    if path.suffix and path.suffix.lower() not in _BY_SUFFIX:
        raise click.UsageError(f"OUT must end in {', '.join(_BY_SUFFIX)}, unless --format is given")
    return _BY_SUFFIX.get(path.suffix.lower(), "text")
