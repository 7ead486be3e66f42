"""From a place in the normalized graph to a diagnostic."""

from tosa_schema.ir import Block, Node, Value
from tosa_schema.ops.declaration import Code
from tosa_schema.report import Diagnostic, Location


def locate(block: Block | None, node: Node | None = None, value: Value | None = None) -> Location:
    return Location(
        block.region if block else None,
        block.name if block else None,
        node.index if node else None,
        node.op if node else None,
        value.name if value else None,
    )


def diagnose(code: Code, location: Location, message: str) -> Diagnostic:
    return Diagnostic(code.name, code.severity, location, message, code.mend)
