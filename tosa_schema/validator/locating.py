"""From a place in the normalized graph to a diagnostic."""

from dataclasses import replace

from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ir.provenance import source_line
from tosa_schema.ops.declaration import Code
from tosa_schema.report import Diagnostic, Location


def locate(block: Block | None, node: Node | None = None, value: Value | None = None) -> Location:
    source = source_line(node.location) if node else None
    return Location(
        block.region if block else None,
        block.name if block else None,
        node.index if node else None,
        node.op if node else None,
        value.name if value else None,
        *source or (),
    )


def diagnose(code: Code, location: Location, message: str) -> Diagnostic:
    return Diagnostic(code.name, code.severity, location, message, code.mend)


def traced_through_users(found: list[Diagnostic], graph: NormalizedGraph) -> list[Diagnostic]:
    """Converters give constants and inputs no location. Their faults get that of the first user."""
    if not found:
        return found
    locations: dict[tuple[str | None, ...], str] = {
        (block.region, block.name, value.name): node.location
        for block in graph.blocks
        for node in reversed(block.nodes)
        if node.location
        for value in node.inputs
    }

    def traced(fault: Diagnostic) -> Diagnostic:
        at = fault.location
        if at.source_file is not None or at.operator not in (None, *CONSTANTS):
            return fault
        if not (source := source_line(locations.get((at.region, at.block, at.tensor)))):
            return fault
        return replace(
            fault, location=replace(at, source_file=source.file, source_line=source.line)
        )

    return [traced(fault) for fault in found]
