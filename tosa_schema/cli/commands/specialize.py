"""`tosa-schema specialize`."""

import re
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import log, say, warn
from tosa_schema.codec.reading import Format
from tosa_schema.files.input import Input
from tosa_schema.files.output import Output
from tosa_schema.rewrite.specialize import specialize_with_notes
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import LATEST
from tosa_schema.text import first_of
from tosa_schema.validator.unknown_sizes import described

_OBSTACLES_SHOWN = 5


def _parse_shapes(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> dict[str, Shape]:
    """Shapes by name, also as other tools print them: [4, 3], (4, 3) and 4x3."""
    shapes = {}
    for setting in given:
        name, equals, text = setting.rpartition("=")
        sizes = re.split(r"\s*[,xX]\s*|\s+", text) if (text := text.strip(" [](),")) else []
        if not equals or not all(re.fullmatch(r"-?[0-9]{1,30}", size) for size in sizes):
            raise click.BadParameter(f"give NAME=SIZES, such as x=4,3,32,32, not {setting!r}")
        if name in shapes:
            raise click.BadParameter(f"{name!r} is given twice")
        shapes[name] = tuple(map(int, sizes))
    return shapes


@click.command()
@click.option(
    "--shape",
    "shapes",
    multiple=True,
    metavar="NAME=4,3,32,32",
    callback=_parse_shapes,
    help="The shape of an input. Repeatable. `info` lists the inputs.",
)
@click.option(
    "--batch",
    type=click.IntRange(min=1),
    metavar="N",
    help="The first axis of each other input in which that is unknown.",
)
@click.option(
    "--keep-constants",
    is_flag=True,
    help="Resize a static graph even where a constant may have been made for the old size.",
)
@options.output
@options.format
@options.llvm
@options.force
@options.input_file
def specialize(
    file: Input, output: str, format: Format | None, llvm: int | None, force: bool, **sizes: Any
) -> None:
    """Make every size known, or give a static graph another input size.

    The inputs get the given shapes, and all other shapes follow. A 1.1 graph becomes 1.0 unless it
    needs 1.1 for another reason; any other keeps its version.
    """
    reading = file.read(warn)
    target = Output.for_graph(output, force, format, llvm)
    target.check(reading)
    with reading.locating_faults():
        result = specialize_with_notes(reading.graph, limits=file.limits, **sizes)
    warnings = target.write_graph(result.graph, reading, file.limits)
    static, obstacles = result.normalized, result.obstacles
    (say if target.path else log)(
        f"{target}: valid TOSA {static.version}, every size known\n"
        f"  inputs: {described(static.inputs) or 'none'}\n"
        f"  outputs: {described(static.outputs) or 'none'}"
    )
    for caution in (*result.cautions, *warnings):
        warn(caution)
    if obstacles:
        shown = first_of(obstacles, _OBSTACLES_SHOWN, "\n  ", "which `migrate` lists")
        warn(f"the graph stays {static.version}, as {LATEST} cannot hold:\n  {shown}")
