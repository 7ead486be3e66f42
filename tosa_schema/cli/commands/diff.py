"""`tosa-schema diff`."""

import dataclasses
import json
import sys

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import CLEAN, FINDINGS, log, say, warn
from tosa_schema.files.comparing import diff_files
from tosa_schema.files.input import Input
from tosa_schema.report import json_object
from tosa_schema.text import counted


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of the differences.")
@options.two_files
def diff(first: Input, second: Input, as_json: bool) -> None:
    """List what differs between two graphs of any versions, each thing where it begins.

    Names of inner tensors, the order of operators and where a version keeps a parameter do not
    count. One of the files may be `-`, for standard input. The exit code is 1 if anything differs.
    """
    found = diff_files(first, second, warn)
    if as_json:
        records = [dataclasses.asdict(difference, dict_factory=json_object) for difference in found]
        say(json.dumps(records, indent=2))
    else:
        for difference in found:
            say(str(difference))
        log(counted(len(found), "difference") if found else "no differences")
    sys.exit(FINDINGS if found else CLEAN)
