"""`tosa-schema fuzz`. Hypothesis is imported only once a search starts."""

import gc
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from tosa_schema.backends.backend import open_backend
from tosa_schema.cli import options
from tosa_schema.cli.console import CLEAN, FINDINGS, log, say, warn
from tosa_schema.cli.progress import progress_bar
from tosa_schema.codec.reading import Format
from tosa_schema.files.fuzzing import read_case
from tosa_schema.fuzzing.backends import BackendFuzzer
from tosa_schema.fuzzing.loop import Discovery, Fuzzer, findings
from tosa_schema.fuzzing.serializers import SerializerFuzzer
from tosa_schema.fuzzing.subjects import Subject, serializer
from tosa_schema.models import Graph
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import LATEST, VERSIONS
from tosa_schema.text import counted, shown_path
from tosa_schema.validator.choices import Choice, read_choice

if TYPE_CHECKING:
    from tosa_schema.fuzzing.search import Search

_DEFAULT_TIMEOUT = 10.0


@click.command()
@click.option(
    "--version",
    "versions",
    metavar="VERSION",
    multiple=True,
    callback=options.check_version,
    help=f"May be repeated. Default: all versions, or {LATEST} with --command or --backend.",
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
@options.backend(timeout=_DEFAULT_TIMEOUT)
@click.option(
    "--op", "ops", metavar="OP", multiple=True, help="Give a back end only these. May be repeated."
)
@options.profiles
@options.extensions
@click.option("--valid-only", is_flag=True, help="For a tool that refuses meaningless graphs.")
@click.option(
    "--ignore",
    "ignored",
    metavar="FIELD|OP",
    multiple=True,
    help="A field that may differ, such as variable_name or tensors.data, or an operator "
    "that a back end is not given. May be repeated.",
)
@click.option("--keep-going", is_flag=True, help="After a finding, look for other ones.")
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
    "--replay", type=click.Path(path_type=Path), metavar="PATH", help="Try just this saved case."
)
def fuzz(
    versions: tuple[str, ...],
    examples: int,
    seed: int,
    command: str | None,
    backend: str | None,
    format: Format | None,
    llvm: int | None,
    timeout: float,
    ops: tuple[str, ...],
    profiles: list[str] | None,
    extensions: list[str] | None,
    valid_only: bool,
    ignored: tuple[str, ...],
    keep_going: bool,
    folder: Path,
    replay: Path | None,
) -> None:
    """Test a back end or a serializer with generated graphs.

    A back end must compute them rightly, and a serializer must give them back. A case that fails
    is shrunk and saved. Without --backend or --command, our own formats are tested, but for mlir.
    """
    _check(command, backend, format, llvm, timeout, bool(ops or profiles or extensions))
    gc.set_threshold(100_000)  # unlike other commands, this one makes garbage as it goes
    target = read_choice(None, profiles, extensions)
    is_own = backend is None and command is None
    versions = versions or (VERSIONS if is_own else (target.version or LATEST,))
    flags = _flags(command, backend, format, llvm, timeout, ignored)
    saved = None if replay is None else read_case(replay, warn)
    fuzzer: Fuzzer
    with ExitStack() as stack:
        if backend is None:
            subject = stack.enter_context(serializer(command, format, llvm, timeout, ignored))
            valid_only = valid_only or format == "mlir"  # a document has no text
            fuzzer = SerializerFuzzer(subject, valid_only, partial(_search, subject, seed))
            hint = "pass --valid-only if the tool takes only graphs that mean something"
        else:
            opened = open_backend(backend, format, llvm, timeout)
            draw = partial(_drawn, ops, ignored, target, seed)
            fuzzer = BackendFuzzer(opened, format, llvm, draw, _progress)
            hint = "pass --version, --profile or --op if the back end has only a part of TOSA"
        _report(
            fuzzer, findings(fuzzer, saved, versions, examples, keep_going, folder), flags, hint
        )


def _check(
    command: str | None,
    backend: str | None,
    format: Format | None,
    llvm: int | None,
    timeout: float,
    picks_graphs: bool,
) -> None:
    if not timeout > 0:  # NaN passes a range
        raise click.BadParameter("give a number of seconds", param_hint="--timeout")
    if llvm and format != "mlir":
        raise click.UsageError("--llvm goes with --format mlir")
    if backend is not None and command is not None:
        raise click.UsageError("give --backend or --command, not both")
    if backend is None and picks_graphs:
        raise click.UsageError("--op, --profile and --extension go with --backend")


def _search(subject: Subject, seed: int) -> "Search":
    from tosa_schema.fuzzing.search import Search

    return Search(subject, seed, _progress)


def _drawn(
    ops: Sequence[str], ignored: Sequence[str], target: Choice, seed: int, version: str
) -> Iterator[tuple[Graph, dict[str, Array]]]:
    from tosa_schema.fuzzing.drawing import distinct_cases

    return distinct_cases(version, ops, ignored, target, seed)


def _flags(
    command: str | None,
    backend: str | None,
    format: Format | None,
    llvm: int | None,
    timeout: float,
    ignored: Sequence[str],
) -> list[str]:
    """The flags that a replay needs too."""
    given = [("--backend", backend), ("--command", command), ("--format", format), ("--llvm", llvm)]
    given += [("--timeout", f"{timeout:g}")] if timeout != _DEFAULT_TIMEOUT else []
    given += [("--ignore", field) for field in ignored if backend is None]
    return [word for flag, value in given if value for word in (flag, str(value))]


def _report(
    fuzzer: Fuzzer, every: Iterator[tuple[Discovery, Path | None]], flags: list[str], hint: str
) -> NoReturn:
    count = 0
    for found, path in every:
        count += 1
        say(f"{found.version}: {found.message}")
        if path:
            again = shlex.join(["tosa-schema", "fuzz", "--replay", str(path), *flags])
            say(f"  saved as {shown_path(path)}")
            say(f"  reproduce with: {again}")
            if fuzzer.cases == 1:
                log(f"note: that was the very first case. Check the command, and {hint}")
    failed = fuzzer.failed if isinstance(fuzzer, BackendFuzzer) else count
    repeats = f" in {failed:,} of them" if failed > count else ""
    say(f"{counted(fuzzer.cases, 'case')}, {counted(count, 'finding')}{repeats}")
    sys.exit(FINDINGS if count else CLEAN)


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
