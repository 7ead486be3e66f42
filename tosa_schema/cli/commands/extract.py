"""`tosa-schema extract`."""

from collections import Counter

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import log, say, warn
from tosa_schema.codec.reading import Format
from tosa_schema.files.input import Input
from tosa_schema.files.output import Output
from tosa_schema.ir import NormalizedGraph, Value, normalize
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ir.lookup import find_block
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.report import Report
from tosa_schema.rewrite import extract as extraction
from tosa_schema.text import counted, quoted
from tosa_schema.validator.validation import examine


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
@options.force
@options.input_file
def extract(
    file: Input,
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    operator: int | None,
    block: str | None,
    out: str,
    format: Format | None,
    force: bool,
) -> None:
    """Cut a part out of a graph, as a graph of the same version.

    It keeps only the constants, branches and variables that it needs, and of each source location
    the file's name and line. With nothing named, the whole graph is written: that takes a
    partition out of an ExecuTorch program.
    """
    reading = file.read(warn)
    target = Output.for_graph(out, force, format)
    target.check(reading)
    part = extraction.extract(
        reading.graph, inputs=inputs, outputs=outputs, operator=operator, block=block
    )
    normalized = normalize(part)
    report = examine(normalized, file.limits)
    for name in _idle(normalized, inputs):
        warn(f"no output of the part depends on {quoted(name)}")
    if operator is not None:
        for code in _lost_faults(reading.graph, block, operator, report, file.limits):
            warn(f"the operator's {code} needs more of the graph, and is not in the part")
    target.write_graph(part, reading)
    (say if target.path else log)(_summary(str(target), normalized, report))


def _idle(part: NormalizedGraph, inputs: tuple[str, ...]) -> list[str]:
    nodes = part.entry.nodes if part.entry else ()
    used = {*part.outputs, *(value for node in nodes for value in node.reads())}
    return [value.name for value in part.inputs if value.name in inputs and value not in used]


def _lost_faults(
    graph: Graph, block: str | None, operator: int, kept: Report, limits: Limits
) -> list[str]:
    whole = normalize(graph)
    home = find_block(whole, block)
    place = home.region, home.name, operator
    codes = {
        fault.code
        for fault in examine(whole, limits).diagnostics
        if (fault.location.region, fault.location.block, fault.location.operator_index) == place
    }
    return sorted(codes - {fault.code for fault in kept.diagnostics})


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
