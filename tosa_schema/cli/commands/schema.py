"""`tosa-schema schema`."""

import sys
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import FINDINGS, log, say, shown_path
from tosa_schema.codec import dumps
from tosa_schema.codec.fbs import fbs_schema
from tosa_schema.codec.json_schema import json_schema_text, violations
from tosa_schema.codec.json_syntax import parse_json
from tosa_schema.codec.reading import as_text_or_binary, naming_the_file, read_bytes, read_content
from tosa_schema.limits import Limits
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
    type=click.Path(path_type=Path, readable=False),
    help="Check a file against the JSON Schema.",
)
@options.limits
def schema(version: str, format: str, file: Path | None, limits: Limits) -> None:
    """Print a version's schema, or check a file's structure against it."""
    if file is None:
        say((fbs_schema if format == "fbs" else json_schema_text)(version).rstrip())
        return
    with naming_the_file(file):
        found = list(violations(_document(file, version, limits), version))
    verdict = f"{counted(len(found), 'violation')} of" if found else "matches"
    heading = f"{shown_path(file)}: {verdict} the JSON Schema of {parse_version(version)[0]}"
    say("\n  ".join([heading, *found]))
    if found:
        sys.exit(FINDINGS)


def _document(file: Path, version: str, limits: Limits) -> Any:
    content = as_text_or_binary(read_bytes(file, limits))
    if isinstance(content, bytes):
        reading = read_content(content, None, limits)
        if not reading.stamped:
            reading = read_content(content, version, limits)
        content = dumps(reading.graph, "json").decode()
    document = parse_json(content)
    for warning in document.warnings:
        log(f"warning: {shown_path(file)}: {warning}")
    return document.root
