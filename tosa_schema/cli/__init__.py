"""The command line. Its commands, flags, exit codes and JSON are public; this code is not."""

import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Any

import click

from tosa_schema.cli import commands
from tosa_schema.cli.console import COULD_NOT_RUN, INTERRUPTED, describe, exit_code_for, log
from tosa_schema.errors import TosaError


class _Commands(click.Group):
    """Imports only the command that runs, and ends every failure in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = import_module(f"{commands.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            log("interrupted; no file was left half written")
            ctx.exit(INTERRUPTED)
        except (TosaError, MemoryError) as error:
            log(f"error: {describe(error)}")
            ctx.exit(exit_code_for(error))
        except OSError as error:
            if error.filename is None:  # standard output is closed or full: spare it the last flush
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            log(f"error: {describe(error)}")
            ctx.exit(COULD_NOT_RUN)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tosa-schema")
def command_line() -> None:
    """Read, migrate, validate and run TOSA files of every version from 0.41 to 1.0.

    Exit code 0: done and clean. 1: findings. 2: could not run.
    """


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # finding them reads every package
    # Start-up makes some 100,000 objects and no garbage; the default would scan them many times.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files go
    try:
        command_line(prog_name="tosa-schema")
    finally:
        gc.freeze()  # nor is there any point in a last collection
