"""`tosa-schema verify`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import CLEAN, FINDINGS, log, say, warn
from tosa_schema.files.input import Input
from tosa_schema.files.verifying import Verified, VerifySettings, verify_files
from tosa_schema.text import printable, quoted, shown_path


@click.command()
@options.inputs
@options.seed
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save the inputs that show a difference as .npy files.",
)
@options.force_in_folder
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of the verdicts.")
@options.two_files
def verify(first: Input, second: Input, as_json: bool, **settings: Any) -> None:
    """Prove that two graphs of any versions compute the same, or find inputs on which they differ.

    The verdict is same, tested, different or unverified. Only "same" is a proof, and only that
    has the exit code 0. One of the files may be `-`, for standard input.
    """
    verdicts = verify_files(first, second, VerifySettings(**settings), warn)
    if as_json:
        say(json.dumps([verdict.record() for verdict in verdicts], indent=2))
    else:
        for verdict in verdicts:
            _print(verdict)
        if not settings["output"] and any(verdict.result.inputs for verdict in verdicts):
            log("-o DIR saves the inputs that show it")
    sys.exit(CLEAN if all(verdict.result.ok for verdict in verdicts) else FINDINGS)


def _print(verdict: Verified) -> None:
    name, result, inputs, state = verdict
    say(f"{f'{name}: ' if name else ''}{result.status}: {result.message}")
    if inputs:
        flags = (f"--input {shlex.quote(f'{name}={path}')}" for name, path in inputs.items())
        say(f"  the inputs, as `run` takes them: {printable(' '.join(flags))}")
    for variable, path in state.items():
        say(f"  if the variable {quoted(variable)} holds {shown_path(path)}")
