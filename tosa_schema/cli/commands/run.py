"""`tosa-schema run`."""

import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from tosa_schema.cli import options
from tosa_schema.cli.console import FINDINGS, log, say, warn
from tosa_schema.files.input import Input
from tosa_schema.files.running import RunSettings, run_file
from tosa_schema.numerics.reals import numbers_of
from tosa_schema.text import counted, quoted, shown_path

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@options.inputs
@options.expect
@click.option("--random", is_flag=True, help="Draw the inputs that are not given.")
@options.seed
@click.option("-o", "--output", type=_FOLDER, metavar="DIR", help="Save the outputs as .npy files.")
@click.option("--dump", type=_FOLDER, metavar="DIR", help="Save every tensor as a .npy file.")
@options.force_in_folder
@options.allow_outside
@options.input_file
def run(file: Input, **settings: Any) -> None:
    """Execute a graph, or a test that a desc.json of Arm's suites describes."""
    results, verdict, failure = run_file(file, RunSettings(**settings), warn, log)
    for value, array, saved_as in results:
        saved = f" -> {shown_path(saved_as)}" if saved_as else ""
        say(f"{quoted(value.name)} {value.describe()}: {_range(numbers_of(array))}{saved}")
    if verdict is None:
        return
    if verdict.status == "pass":
        as_expected = f"{counted(verdict.outputs, 'output')} as expected"
        say(f"PASS: it fails, as expected: {failure}" if failure else f"PASS: {as_expected}")
        if verdict.reason:
            log(f"{'note' if verdict.by_rule_alone else 'warning'}: {verdict.reason}")
    else:
        say(f"{verdict.status.upper()}: {verdict.reason}")
    if verdict.status == "fail":
        sys.exit(FINDINGS)


def _range(array: NDArray[Any]) -> str:
    if array.dtype.kind in "iub":
        return f"{array.min()} to {array.max()}" if array.size else "empty"
    numbers = array[~np.isnan(array)]
    parts = [f"{numbers.min():g} to {numbers.max():g}"] if numbers.size else []
    if numbers.size < array.size:
        parts.append(f"{array.size - numbers.size:,} NaN")
    return ", ".join(parts)
