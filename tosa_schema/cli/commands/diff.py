"""`tosa-schema diff`."""

import dataclasses
import json
import sys
from pathlib import Path

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import CLEAN, FINDINGS, log, say, warn
from tosa_schema.files.comparing import diff_files
from tosa_schema.files.input import Input
from tosa_schema.limits import Limits
from tosa_schema.report import json_object
from tosa_schema.text import counted


@click.command()
@click.argument("first", type=options.FILE)
@click.argument("second", type=options.FILE)
@options.source
@click.option(
    "--second-from",
    "second_source",
    metavar="VERSION",
    callback=options.check_version,
    help="Read SECOND as this version. --from is for both files.",
)
@options.partition
@click.option(
    "--second-partition",
    callback=options.parse_partition,
    metavar="N|NAME",
    help="Read this partition of SECOND instead.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of the differences.")
@options.limits
def diff(
    first: Path,
    second: Path,
    source: str | None,
    second_source: str | None,
    partition: int | str | None,
    second_partition: int | str | None,
    as_json: bool,
    limits: Limits,
) -> None:
    """List what differs between two graphs of any versions, each thing where it begins.

    Names of inner tensors, the order of operators and where a version keeps a parameter do not
    count. One of the files may be `-`, for standard input. The exit code is 1 if anything differs.
    """
    if str(first) == str(second) == "-":
        raise click.UsageError("only one of the files can be standard input")
    found = diff_files(
        Input(first, source, partition, limits),
        Input(second, second_source or source, second_partition, limits),
        warn,
    )
    if as_json:
        records = [dataclasses.asdict(difference, dict_factory=json_object) for difference in found]
        say(json.dumps(records, indent=2))
    else:
        for difference in found:
            say(str(difference))
        log(counted(len(found), "difference") if found else "no differences")
    sys.exit(FINDINGS if found else CLEAN)
