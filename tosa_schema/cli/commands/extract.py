"""`tosa-schema extract`."""

from collections import Counter
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import log, say, warn
from tosa_schema.codec.reading import Format
from tosa_schema.files.extracting import extract_file
from tosa_schema.files.input import Input
from tosa_schema.files.output import Output
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.report import Report
from tosa_schema.text import counted, quoted


@click.command()
@click.option(
    "--input", "inputs", multiple=True, metavar="NAME", help="Begin at this tensor. Repeatable."
)
@click.option(
    "--output",
    "outputs",
    multiple=True,
    metavar="NAME",
    help="End at this tensor. Repeatable. Default: the graph's outputs.",
)
@click.option(
    "--operator",
    type=int,
    metavar="N",
    help="Cut out this operator alone, with its faults. `validate` and `show -n` give numbers.",
)
@click.option("--block", metavar="NAME", help="Cut from this branch.")
@click.option("-o", "out", required=True, metavar="OUT", help="A file, or - for standard output.")
@options.format
@options.llvm
@options.force
@options.input_file
def extract(
    file: Input, out: str, format: Format | None, llvm: int | None, force: bool, **selection: Any
) -> None:
    """Cut a part out of a graph, as a graph of the same version.

    It keeps only the constants, branches and variables that it needs, and of each source location
    the file's name and line. With nothing named, the whole graph is written: that takes a
    partition out of an ExecuTorch program.
    """
    target = Output.for_graph(out, force, format, llvm)
    part, report = extract_file(file, target, warn, **selection)
    (say if target.path else log)(_summary(str(target), part, report))


def _summary(name: str, part: NormalizedGraph, report: Report) -> str:
    def listed(values: tuple[Value, ...]) -> str:
        return ", ".join(f"{quoted(value.name)} {value.describe()}" for value in values) or "none"

    is_constant = Counter(node.op in CONSTANTS for block in part.blocks for node in block.nodes)
    size = f"{counted(is_constant[False], 'operator')}, {counted(is_constant[True], 'constant')}"
    lines = [
        f"{name}: {'valid' if report.ok else 'invalid'} TOSA {part.version}, {size}",
        f"  inputs: {listed(part.inputs)}",
        f"  outputs: {listed(part.outputs)}",
    ]
    if report.diagnostics:
        lines.append(f"  faults: {', '.join(dict.fromkeys(d.code for d in report.diagnostics))}")
    return "\n".join(lines)
