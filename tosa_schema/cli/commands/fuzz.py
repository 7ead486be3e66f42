"""`tosa-schema fuzz`. Hypothesis is imported only once a search starts."""

import gc
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NoReturn

import click

from tosa_schema.cli import options
from tosa_schema.cli.console import CLEAN, FINDINGS, log, say, warn
from tosa_schema.cli.progress import progress_bar
from tosa_schema.codec.reading import Format
from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.codec.writing import SUFFIXES
from tosa_schema.errors import UsageError
from tosa_schema.files.input import Input
from tosa_schema.fuzzing.subjects import Finding, save_case, serializer
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.models import Graph
from tosa_schema.spec.versions import LATEST, VERSIONS
from tosa_schema.text import counted, shown_path

_DEFAULT_TIMEOUT = 10.0


@click.command()
@click.option(
    "--version",
    "versions",
    metavar="VERSION",
    multiple=True,
    callback=options.check_version,
    help=f"May be repeated. Default: all versions, or {LATEST} with --command.",
)
@click.option(
    "--examples",
    type=click.IntRange(min=1),
    default=200,
    metavar="N",
    help="Cases for each version. Default: 200.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Default: 0.")
@click.option(
    "--command",
    metavar="'TOOL {input} {output}'",
    help="The serializer to test instead of ours. It reads {input}, and writes the file {output}, "
    "one file in the folder {output}, or else its standard output. No shell is involved.",
)
@click.option(
    "--format",
    type=click.Choice([*SUFFIXES]),
    help="The format of {input}. Default: binary, or each but mlir without --command.",
)
@options.llvm
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, max=86400, min_open=True),
    default=_DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help="The time limit for each run of the command. Default: 10.",
)
@click.option("--valid-only", is_flag=True, help="For a tool that refuses meaningless graphs.")
@click.option(
    "--ignore",
    "ignored",
    metavar="FIELD",
    multiple=True,
    help="A field that may differ, such as variable_name or tensors.data. May be repeated.",
)
@click.option("--keep-going", is_flag=True, help="After a finding, look for one in another field.")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    default=".",
    metavar="DIR",
    help="Where to save failing cases. Default: here.",
)
@click.option(
    "--replay", type=click.Path(path_type=Path), metavar="FILE", help="Try just this saved case."
)
def fuzz(
    versions: tuple[str, ...],
    examples: int,
    seed: int,
    command: str | None,
    format: Format | None,
    llvm: int | None,
    timeout: float,
    valid_only: bool,
    ignored: tuple[str, ...],
    keep_going: bool,
    folder: Path,
    replay: Path | None,
) -> None:
    """Round-trip generated graphs through this serializer or another.

    A case that crashes it or comes back changed is shrunk and saved.
    """
    if not timeout > 0:  # NaN passes a range
        raise click.BadParameter("give a number of seconds", param_hint="--timeout")
    if llvm and format != "mlir":
        raise click.UsageError("--llvm goes with --format mlir")
    valid_only = valid_only or format == "mlir"  # a document has no text
    gc.set_threshold(100_000)  # unlike other commands, this one makes garbage as it goes
    with serializer(command, format, llvm, timeout, ignored) as subject:
        if replay is not None:
            graph = Input(replay, None, None, DEFAULT_LIMITS).read(warn).graph
            for finding in (findings := subject(graph)):
                say(f"{graph.VERSION}: {finding.message}")
            _conclude(1, len(findings))
        try:
            from tosa_schema.fuzzing.search import Search
        except ImportError as error:
            if error.name != "hypothesis":
                raise
            raise UsageError(
                "fuzz needs Hypothesis; in a checkout of tosa-schema, run: pip install '.[fuzz]'"
            ) from None
        search, count = Search(subject, seed, _progress), 0
        check_output_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        flags = list(_flags(command, format, llvm, timeout, ignored))
        versions = tuple(dict.fromkeys(versions)) or (VERSIONS if command is None else (LATEST,))
        found = (case for one in versions for case in search.findings(one, examples, valid_only))
        for graph, finding in islice(found, None if keep_going else 1):
            count += 1
            _report(graph, finding, folder, flags)
            if search.cases == 1:
                log(
                    "note: that was the very first case. Check the command, and pass "
                    "--valid-only if the tool takes only graphs that mean something"
                )
    _conclude(search.cases, count)


def _conclude(cases: int, findings: int) -> NoReturn:
    say(f"{counted(cases, 'case')}, {counted(findings, 'finding')}")
    sys.exit(FINDINGS if findings else CLEAN)


@contextmanager
def _progress(title: str, count: int) -> Iterator[Callable[[bool], None]]:
    """A bar on a terminal, and elsewhere a line for each stage."""
    announced = sys.stderr.isatty()
    if not announced:
        log(f"{title}: trying up to {count:,}")

    def tried(shrinking: bool) -> None:
        nonlocal announced
        if not shrinking:
            advance(title, count)
            return
        advance("shrinking", None)
        if not announced:
            announced = True
            log(f"{title}: shrinking a failure")

    with progress_bar() as advance:
        yield tried


def _flags(
    command: str | None,
    format: str | None,
    llvm: int | None,
    timeout: float,
    ignored: Sequence[str],
) -> Iterator[str]:
    """The flags that a replay needs too."""
    yield from ("--command", command) if command is not None else ()
    yield from ("--format", format) if format else ()
    yield from ("--llvm", str(llvm)) if llvm else ()
    yield from ("--timeout", f"{timeout:g}") if timeout != _DEFAULT_TIMEOUT else ()
    for field in ignored:
        yield from ("--ignore", field)


def _report(graph: Graph, finding: Finding, folder: Path, flags: list[str]) -> None:
    say(f"{graph.VERSION}: {finding.message}")
    path = save_case(graph, finding, folder)
    say(f"  saved as {shown_path(path)}")
    say(f"  reproduce with: {shlex.join(['tosa-schema', 'fuzz', '--replay', str(path), *flags])}")
