"""The command line. Its commands, flags, exit codes and JSON are public; this code is not."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules

import click

from tosa_schema import __version__
from tosa_schema.cli import commands
from tosa_schema.cli.console import (
    COULD_NOT_RUN,
    ENDING_SIGNALS,
    FINDINGS,
    INTERRUPTED,
    abandon,
    log,
)
from tosa_schema.errors import TosaError
from tosa_schema.report import FINDING_ERRORS, describe


class _Commands(click.Group):
    """Imports only the command that runs, and ends every failure in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{commands.__name__}.{cmd_name}"
        if not (cmd_name.isalpha() and find_spec(module)):
            return None
        command: click.Command = getattr(import_module(module), cmd_name)
        return command

    # Click would take a broken pipe or Ctrl-C for exit code 1, which here means findings.
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failures_in_one_line():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _failures_in_one_line():
            return super().invoke(ctx)


@contextmanager
def _failures_in_one_line() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        log("interrupted; no file was left half written")
        sys.exit(INTERRUPTED)
    except (TosaError, MemoryError, OSError) as error:
        if is_stdout := isinstance(error, OSError) and error.filename is None:
            abandon(sys.stdout)
        log(f"error: {'standard output: ' * is_stdout}{describe(error)}")
        sys.exit(FINDINGS if isinstance(error, FINDING_ERRORS) else COULD_NOT_RUN)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def command_line() -> None:
    """Read, migrate, validate and run TOSA files of every version from 0.41 to 1.1.

    Exit code 0: done and clean. 1: findings. 2: could not run.
    """


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # finding them reads every package
    # A long graph is a million objects and no garbage; the default would scan them many times.
    gc.set_threshold(2_000_000)
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)  # so that temporary files go
    _replace_closed_streams()
    try:
        with _failures_in_one_line():
            command_line(prog_name="tosa-schema")
    finally:
        gc.freeze()  # nor is there any point in a last collection


def _replace_closed_streams() -> None:
    """Python gives None for them. These take their numbers, and fail like any other on use."""
    for name, mode, opposite in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_RDONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, opposite), mode))
