"""Cutting a part out of the graph in one file."""

from tosa_schema.files.input import Input, Warn
from tosa_schema.files.output import Output
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.ir.lookup import find_block
from tosa_schema.report import Report
from tosa_schema.rewrite.extract import extract
from tosa_schema.text import quoted
from tosa_schema.validator.validation import examine


def extract_file(
    file: Input,
    target: Output,
    warn: Warn,
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    operator: int | None,
    block: str | None,
) -> tuple[NormalizedGraph, Report]:
    """Write the part to `target`, and return it with its faults."""
    reading = file.read(warn)
    target.check(reading)
    graph = extract(reading.graph, inputs=inputs, outputs=outputs, operator=operator, block=block)
    part = normalize(graph)
    report = examine(part, file.limits)
    for value in part.inputs:
        if value.name in inputs and not value.users and value not in part.outputs:
            warn(f"no output of the part depends on {quoted(value.name)}")
    if operator is not None:
        whole = normalize(reading.graph)
        home = find_block(whole, block)
        codes = _codes_at(examine(whole, file.limits), home.region, home.name, operator)
        for code in sorted(codes - {fault.code for fault in report.diagnostics}):
            warn(f"the operator's {code} needs more of the graph, and is not in the part")
    for warning in target.write_graph(graph, reading, file.limits):
        warn(warning)
    return part, report


def _codes_at(report: Report, *place: str | int | None) -> set[str]:
    """The codes of the faults at one region, block and operator."""
    return {
        fault.code
        for fault in report.diagnostics
        if (fault.location.region, fault.location.block, fault.location.operator_index) == place
    }
