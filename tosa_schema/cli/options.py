"""The options that several commands share."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tosa_schema.codec.writing import SUFFIXES
from tosa_schema.errors import UsageError
from tosa_schema.files.input import STANDARD_INPUT, Input
from tosa_schema.limits import Limits
from tosa_schema.spec.releases import DEFAULT_RELEASE, WRITABLE
from tosa_schema.spec.stamps import parse_version

_LIMIT_NAMES = [field.name for field in dataclasses.fields(Limits)]


def check_version(_: click.Context, option: click.Parameter, value: Any) -> Any:
    try:
        for version in value if option.multiple else [value]:
            if version is not None:
                parse_version(version)
    except UsageError as error:
        raise click.BadParameter(str(error)) from None
    return value


def parse_partition(_: click.Context, __: click.Parameter, given: str | None) -> int | str | None:
    return int(given) if given and given.isdecimal() and len(given) < 30 else given


def _parse_limits(_: click.Context, __: click.Parameter, settings: tuple[str, ...]) -> Limits:
    bounds = {}
    for setting in settings:
        name, _equals, number = setting.replace("-", "_").partition("=")
        if name not in _LIMIT_NAMES or not (number.isdecimal() and len(number) < 30):
            raise click.BadParameter(f"give NAME=N, with NAME one of {', '.join(_LIMIT_NAMES)}")
        bounds[name] = int(number)
    return Limits(**bounds)


def _parse_inputs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Path]:
    files = {}
    for setting in given:
        name, equals, file = setting.rpartition("=")
        if not equals or name in files:
            raise click.BadParameter(f"give each name once, as NAME=FILE.npy, not {setting!r}")
        # After "=", shells leave a tilde alone. Unlike pathlib, this keeps an unknown user's.
        files[name] = Path(os.path.expanduser(file))  # noqa: PTH111
    return files


def _parse_names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    names = [name.strip() for value in given for name in value.split(",")]
    return [name for name in names if name.lower() not in ("", "none")] if given else None


FILE = click.Path(path_type=Path, readable=False)
paths = click.argument("paths", nargs=-1, required=True, type=FILE)
source = click.option(
    "--from",
    "source",
    metavar="VERSION",
    callback=check_version,
    help="Read as this version, whatever the stamp says.",
)
limits = click.option(
    "--limit",
    "limits",
    metavar="NAME=N",
    multiple=True,
    callback=_parse_limits,
    help=f"Change a safety limit: {', '.join(_LIMIT_NAMES)}.",
)
format = click.option(
    "--format",
    type=click.Choice([*SUFFIXES], case_sensitive=False),
    help="Default: by the extension of OUT, or else that of the input.",
)
force = click.option("--force", is_flag=True, help="Overwrite OUT if it exists.")
force_in_folder = click.option(
    "--force", is_flag=True, help="Also replace files that no earlier run wrote."
)
output = click.option(
    "-o", "--output", required=True, metavar="OUT", help="A file, or - for standard output."
)
allow_outside = click.option(
    "--allow-outside", is_flag=True, help="Let a test read files outside its suite."
)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Worker processes. Default: one per core, if there are many files.",
)
inputs = click.option(
    "--input",
    "inputs",
    metavar="NAME=FILE.npy",
    multiple=True,
    callback=_parse_inputs,
    help="The value of a graph input. May be repeated.",
)
expect = click.option(
    "--expect",
    metavar="NAME=FILE.npy",
    multiple=True,
    callback=_parse_inputs,
    help="Judge an output against a framework's. May be repeated.",
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Seed for random inputs."
)
partition = click.option(
    "--partition",
    callback=parse_partition,
    metavar="N|NAME",
    help="Read this function of MLIR text, or this TOSA partition of an ExecuTorch program (.pte). "
    "`info` lists them.",
)
level = click.option(
    "--level", metavar="LEVEL", help="8K or none. Default: no level's limits apply."
)
profiles = click.option(
    "--profile",
    "profiles",
    multiple=True,
    metavar="NAME",
    callback=_parse_names,
    help="Allow only these profiles: PRO-INT, PRO-FP; before 1.0, BI, MI, MT. Or a converter's "
    "whole target, such as TOSA-1.0+INT+int16+8k, which also demands that version.",
)
extensions = click.option(
    "--extension",
    "extensions",
    multiple=True,
    metavar="NAME",
    callback=_parse_names,
    help="Allow only these extensions of 1.0, such as EXT-INT16, or none.",
)
llvm = click.option(
    "--llvm",
    type=click.IntRange(WRITABLE[0], WRITABLE[-1]),
    metavar="N",
    help=f"Write MLIR for this release of LLVM. Default: {DEFAULT_RELEASE}.",
)


def backend(
    *, required: bool = False, timeout: float = 60
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command --backend, --format, --llvm and --timeout, as `open_backend` takes them."""
    flags = [
        click.option(
            "--backend",
            required=required,
            metavar="'CMD {desc}'",
            help="The back end's command. It runs the test {desc}, or only takes the file {graph}. "
            "{dir} is their scratch folder. No shell is involved.",
        ),
        click.option(
            "--format",
            type=click.Choice([*SUFFIXES], case_sensitive=False),
            help="The format of the graph that the command gets. Default: binary.",
        ),
        llvm,
        click.option(
            "--timeout",
            type=click.FloatRange(min=0, max=86400, min_open=True),
            default=timeout,
            metavar="SECONDS",
            help=f"The time limit for each run of the command. Default: {timeout:g}.",
        ),
    ]
    return lambda command: functools.reduce(lambda it, flag: flag(it), reversed(flags), command)


def input_file(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command its FILE, --from, --partition and --limit as one `Input`."""

    @click.argument("file", type=FILE)
    @source
    @partition
    @limits
    @functools.wraps(command)
    def gather(
        file: Path, source: str | None, partition: int | str | None, limits: Limits, **flags: Any
    ) -> None:
        command(Input(file, source, partition, limits), **flags)

    return gather


def two_files(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command its FIRST and SECOND, each with the flags for reading it, as two `Input`s."""

    @click.argument("first", type=FILE)
    @click.argument("second", type=FILE)
    @source
    @click.option(
        "--second-from",
        "second_source",
        metavar="VERSION",
        callback=check_version,
        help="Read SECOND as this version. --from is for both files.",
    )
    @partition
    @click.option(
        "--second-partition",
        callback=parse_partition,
        metavar="N|NAME",
        help="Read this partition of SECOND instead.",
    )
    @limits
    @functools.wraps(command)
    def gather(
        first: Path,
        second: Path,
        source: str | None,
        second_source: str | None,
        partition: int | str | None,
        second_partition: int | str | None,
        limits: Limits,
        **flags: Any,
    ) -> None:
        if first == second == STANDARD_INPUT:
            raise click.UsageError("only one of the files can be standard input")
        this = Input(first, source, partition, limits)
        command(this, Input(second, second_source or source, second_partition, limits), **flags)

    return gather
