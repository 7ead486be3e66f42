"""`tosa-schema info`."""

from collections import Counter

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import exit_on_errors, say, warn
from tosa_schema.codec.reading import MlirOrigin
from tosa_schema.files.input import Input
from tosa_schema.files.inspecting import Inspection, inspect_file
from tosa_schema.spec.releases import describe
from tosa_schema.text import counted, quoted

_FORMAT_NAMES = {
    "binary": "binary",
    "flatc": "flatc's JSON",
    "json": "strict JSON",
    "mlir": "MLIR text",
}


@click.command()
@options.input_file
def info(file: Input) -> None:
    """Show a file's version, interface, operators and needs, and the versions it can reach."""
    errors: list[str] = []
    for place, inspection in enumerate(inspect_file(file, warn, errors)):
        rows = _rows(inspection)
        width = max(map(len, rows)) + 2
        lines = [
            f"{label + ':':{width}}" + f"\n{'':{width}}".join(items or ["none"])
            for label, items in rows.items()
        ]
        say("\n" * (place > 0) + "\n".join(lines))
    exit_on_errors(errors)


def _rows(inspection: Inspection) -> dict[str, list[str]]:
    name, reading, graph, report, reach = inspection
    in_file_order = (sorted(block.nodes, key=lambda node: node.index) for block in graph.blocks)
    operators = Counter(node.op for nodes in in_file_order for node in nodes)
    verdict = "yes" if report.ok else f"no, {counted(len(report.errors), 'error')}"
    if report.warnings:
        verdict += f", {counted(len(report.warnings), 'warning')}"
    rows = {
        "file": [f"{name} ({_FORMAT_NAMES[reading.format]})"],
        "version": [f"{graph.version} ({reading.evidence})"],
        **(_mlir_rows(reading.mlir) if reading.mlir else {}),
        **({"in doubt": [reading.doubt]} if reading.doubt else {}),
        "inputs": [f"{quoted(v.name)} {v.describe()}" for v in graph.inputs],
        "outputs": [f"{quoted(v.name)} {v.describe()}" for v in graph.outputs],
        "operators": [f"{count:,} {kind}" for kind, count in operators.most_common()],
        "valid": [verdict + ("; `validate` lists them" if report.diagnostics else "")],
        "needs": [str(report.needs)],
        "can reach": [", ".join(reach.pop(None, [])) or "none"],
    }
    if reach:
        rows["cannot reach"] = [f"{', '.join(where)}: {why}" for why, where in reach.items()]
    return rows


def _mlir_rows(origin: MlirOrigin) -> dict[str, list[str]]:
    rows = {"fits": [describe(origin.releases)], "not TOSA": [*origin.foreign]}
    return {label: items for label, items in rows.items() if items}
