"""`tosa-schema schema`."""

import sys
from pathlib import Path

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import FINDINGS, say, warn
from tosa_schema.codec.fbs import fbs_schema
from tosa_schema.codec.json_schema import json_schema_text, violations
from tosa_schema.codec.json_syntax import parse_json
from tosa_schema.codec.reading import naming_the_file
from tosa_schema.codec.writing import dumps
from tosa_schema.errors import UsageError
from tosa_schema.limits import Limits
from tosa_schema.loading import Source, open_input
from tosa_schema.spec.stamps import parse_version
from tosa_schema.text import counted


@click.command()
@click.argument("version", callback=options.check_version)
@click.option(
    "--format", type=click.Choice(["fbs", "json-schema"]), default="fbs", show_default=True
)
@click.option(
    "--check",
    "file",
    metavar="FILE",
    type=options.FILE,
    help="Check a file against the JSON Schema.",
)
@options.limits
def schema(version: str, format: str, file: Path | None, limits: Limits) -> None:
    """Print a version's schema, or check a file's structure against it."""
    if file is None:
        say((fbs_schema if format == "fbs" else json_schema_text)(version).rstrip())
        return
    opened = open_input(file, limits, stdin=True)
    text = _as_json(opened, version)
    with naming_the_file(opened.name):
        document = parse_json(text)
        for warning in document.warnings:
            warn(f"{opened.name}: {warning}")
        found = list(violations(document.root, version))
    verdict = f"{counted(len(found), 'violation')} of" if found else "matches"
    heading = f"{opened.name}: {verdict} the JSON Schema of {parse_version(version)[0]}"
    say("\n  ".join([heading, *found]))
    if found:
        sys.exit(FINDINGS)


def _as_json(opened: Source, version: str) -> str:
    if opened.mlir:
        raise UsageError(f"{opened.name} is MLIR text, which has no schema; `validate` checks it")
    if opened.text is not None:
        return opened.text
    reading = opened.read()
    if not reading.stamped:
        reading = opened.read(version)
    return dumps(reading.graph, "json").decode()
