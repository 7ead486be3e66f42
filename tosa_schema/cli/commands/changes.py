"""`tosa-schema changes`."""

import textwrap

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import say
from tosa_schema.migrations.change import VersionStep
from tosa_schema.migrations.rewrites.stamps import TWO_LAYOUTS
from tosa_schema.migrations.route import steps_between
from tosa_schema.migrations.steps.v0_70_to_0_80 import AddLocalBound
from tosa_schema.spec.stamps import parse_version


@click.command()
@click.argument("first", metavar="A", callback=options.check_version)
@click.argument("second", metavar="B", callback=options.check_version)
def changes(first: str, second: str) -> None:
    """Show what changed between two versions, and how it migrates."""
    (start, one), (end, other) = parse_version(first), parse_version(second)
    steps = steps_between(start, end)
    if start == end == TWO_LAYOUTS and one and other and one.patch != other.patch:
        steps = (VersionStep("0.80.0", "0.80.1", (AddLocalBound(),)),)
    paragraphs = []
    for step in steps:
        paragraphs.append(f"Between {step.older} and {step.newer}")
        for change in step.changes:
            title, body = change.describe()
            paragraphs.append(f"{_wrapped(title, '  - ')}\n{_wrapped(body, '    ')}".rstrip())
    say("\n\n".join(paragraphs) or f"Both are version {start}.")


def _wrapped(text: str, first_indent: str) -> str:
    return textwrap.fill(text, 100, initial_indent=first_indent, subsequent_indent="    ")
