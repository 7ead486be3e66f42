"""`tosa-schema info`."""

from collections import Counter

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import say, warn
from tosa_schema.codec.sizes import too_large, too_large_for
from tosa_schema.errors import LimitError, MigrationError
from tosa_schema.files.input import Input, warn_about
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading
from tosa_schema.migrations.reach import hindrances
from tosa_schema.models import VERSIONS
from tosa_schema.text import counted, first_of, quoted
from tosa_schema.validator.validation import examine

_FORMAT_NAMES = {"binary": "binary", "flatc": "flatc's JSON", "json": "strict JSON"}


@click.command()
@options.input_file
def info(file: Input) -> None:
    """Show a file's version, interface, operators and needs, and the versions it can reach."""
    opened = file.open()
    for place, number in enumerate(file.parts(opened)):
        reading = warn_about(opened.read_even_in_doubt(file.version, number), opened, warn)
        rows = _rows(opened.name_of(reading.partition), reading, file.limits)
        reading.check_unchanged()
        width = max(map(len, rows)) + 2
        lines = [
            f"{label + ':':{width}}" + f"\n{'':{width}}".join(items or ["none"])
            for label, items in rows.items()
        ]
        say("\n" * (place > 0) + "\n".join(lines))


def _rows(name: str, reading: Reading, limits: Limits) -> dict[str, list[str]]:
    graph = reading.graph
    normalized = normalize(graph)
    report = examine(normalized, limits)
    obstacles = _obstacles(reading, report.ok, limits)
    blocked: dict[str, list[str]] = {}
    for version, obstacle in obstacles.items():
        if obstacle:
            blocked.setdefault(obstacle, []).append(version)
    verdict = "yes" if report.ok else f"no, {counted(len(report.errors), 'error')}"
    if report.warnings:
        verdict += f", {counted(len(report.warnings), 'warning')}"
    rows = {
        "file": [f"{name} ({_FORMAT_NAMES[reading.format]})"],
        "version": [f"{graph.VERSION} ({reading.evidence})"],
        **({"in doubt": [reading.doubt]} if reading.doubt else {}),
        "inputs": [f"{quoted(v.name)} {v.describe()}" for v in normalized.inputs],
        "outputs": [f"{quoted(v.name)} {v.describe()}" for v in normalized.outputs],
        "operators": [
            f"{count:,} {kind}" for kind, count in _operator_counts(normalized).most_common()
        ],
        "valid": [verdict + ("; `validate` lists them" if report.diagnostics else "")],
        "needs": [str(report.needs)],
        "can reach": [", ".join(v for v in VERSIONS if not obstacles[v]) or "none"],
    }
    if blocked:
        rows["cannot reach"] = [f"{', '.join(where)}: {why}" for why, where in blocked.items()]
    return rows


def _operator_counts(graph: NormalizedGraph) -> Counter[str]:
    in_file_order = (sorted(block.nodes, key=lambda node: node.index) for block in graph.blocks)
    return Counter(node.op for nodes in in_file_order for node in nodes)


def _obstacles(reading: Reading, is_valid: bool, limits: Limits) -> dict[str, str | None]:
    """By version, why `migrate` would write nothing."""
    if reading.doubt:
        return dict.fromkeys(VERSIONS, "the file's layout is in doubt; pass --from")
    errors = hindrances(reading.graph, limits, is_valid=is_valid)
    found = {version: _in_brief(error) if error else None for version, error in errors.items()}
    if reading.format == "binary":
        found |= {v: too_large().feature for v in too_large_for(reading.graph, VERSIONS)}
    return found


def _in_brief(error: MigrationError | LimitError) -> str:
    if isinstance(error, LimitError):
        return str(error)
    return first_of([f"{one.where}: {one.feature}" for one in error.obstacles], 1)
