"""`tosa-schema show`."""

from pathlib import Path

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import say
from tosa_schema.cli.output_file import check_output, write_output
from tosa_schema.limits import Limits
from tosa_schema.render.dot import dot
from tosa_schema.render.listing import listing
from tosa_schema.render.neighbours import narrowed
from tosa_schema.render.outline import outline_of
from tosa_schema.render.svg import svg

_BY_SUFFIX = {".dot": "dot", ".gv": "dot", ".svg": "svg", ".txt": "text"}


@click.command()
@options.file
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
    type=click.Choice(["text", "dot", "svg"], case_sensitive=False),
    help="Default: by the extension of OUT, or else text. svg needs pygraphviz.",
)
@click.option("-o", "--output", default="-", metavar="OUT", help="Default: standard output.")
@options.force
@options.source
@options.partition
@options.limits
def show(
    file: Path,
    around: str | None,
    steps: int | None,
    block: str | None,
    numbers: bool,
    format: str | None,
    output: str,
    force: bool,
    source: str | None,
    partition: int | None,
    limits: Limits,
) -> None:
    """List or draw a graph, with its faults marked. The exit code is 0 even if it has some."""
    if around is None and (block, steps) != (None, None):
        raise click.UsageError("--block and --steps are for --around")
    target = None if output == "-" else Path(output)
    format = format or _format_for(Path(output))
    check_output(target, force)
    opened = options.open_argument(file, limits)
    readings = [opened.read(source, n) for n in options.chosen_partitions(opened, partition)]
    for reading in readings:
        options.warn_about(reading, opened)
    outlines = [outline_of(r.graph, limits, r.partition and str(r.partition)) for r in readings]
    if around is not None:
        outlines = narrowed(outlines, around, block, 1 if steps is None else steps)
    if format == "svg":
        text = svg(outlines)
    elif format == "dot":
        text = "\n".join(dot(outlines))
    else:
        numbered = numbers or around is not None
        text = "\n\n".join("\n".join(listing(each, numbered=numbered)) for each in outlines)
    for reading in readings:
        reading.check_unchanged()
    if target:
        write_output(target, [f"{text}\n".encode()], force)
    else:
        say(text)


def _format_for(path: Path) -> str:
    if path.suffix and path.suffix.lower() not in _BY_SUFFIX:
        raise click.UsageError(f"OUT must end in {', '.join(_BY_SUFFIX)}, unless --format is given")
    return _BY_SUFFIX.get(path.suffix.lower(), "text")
