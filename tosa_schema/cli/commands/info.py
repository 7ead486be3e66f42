"""`tosa-schema info`."""

import json
from collections import Counter
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import exit_on_errors, say, warn
from tosa_schema.codec.reading import MlirOrigin
from tosa_schema.files.input import Input
from tosa_schema.files.inspecting import Inspection, inspect_file
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.spec.releases import describe
from tosa_schema.text import counted, quoted

_FORMAT_NAMES = {
    "binary": "binary",
    "flatc": "flatc's JSON",
    "json": "strict JSON",
    "mlir": "MLIR text",
}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an object per graph.")
@options.input_file
def info(file: Input, as_json: bool) -> None:
    """Show a file's version, interface, operators and needs, and the versions it can reach."""
    errors: list[str] = []
    inspections = inspect_file(file, warn, errors)
    if as_json:
        say(json.dumps([_record(file, inspection) for inspection in inspections], indent=2))
    else:
        for place, inspection in enumerate(inspections):
            say("\n" * (place > 0) + _table(_rows(inspection)))
    exit_on_errors(errors)


def _table(rows: dict[str, list[str]]) -> str:
    width = max(map(len, rows)) + 2
    return "\n".join(
        f"{label + ':':{width}}" + f"\n{'':{width}}".join(items or ["none"])
        for label, items in rows.items()
    )


def _operators(graph: NormalizedGraph) -> list[tuple[str, int]]:
    in_file_order = (sorted(block.nodes, key=lambda node: node.index) for block in graph.blocks)
    return Counter(node.op for nodes in in_file_order for node in nodes).most_common()


def _rows(inspection: Inspection) -> dict[str, list[str]]:
    name, reading, graph, report, reach = inspection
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
        "operators": [f"{count:,} {kind}" for kind, count in _operators(graph)],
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


def _record(file: Input, inspection: Inspection) -> dict[str, Any]:
    _, reading, graph, report, reach = inspection
    record: dict[str, Any] = {
        "file": str(file.path),
        "format": reading.format,
        "version": graph.version,
        "evidence": reading.evidence,
        "doubt": reading.doubt,
        "inputs": list(map(_tensor, graph.inputs)),
        "outputs": list(map(_tensor, graph.outputs)),
        "operators": dict(_operators(graph)),
        "ok": report.ok,
        "errors": len(report.errors),
        "warnings": len(report.warnings),
        "needs": report.needs._asdict(),
        "can_reach": reach.get(None, []),
        "cannot_reach": {version: why for why, where in reach.items() if why for version in where},
    }
    if part := reading.partition:
        record["partition"] = part.number
        if part.kind == "function":
            record["function"] = part.method
        else:
            record |= {"method": part.method, "target": part.target}
    if reading.mlir:
        record |= {"llvm": sorted(reading.mlir.releases), "not_tosa": reading.mlir.foreign}
    return record


def _tensor(value: Value) -> dict[str, Any]:
    return {
        "name": value.name,
        "type": value.type,
        "shape": value.shape if value.has_shape else None,
    }
