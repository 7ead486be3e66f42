"""The serializers under test, which are our codecs or a command, and what goes wrong in them."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from tosa_schema.backends.process import Command, Failure, printed
from tosa_schema.codec.reading import Format, read_bytes, read_content
from tosa_schema.codec.writing import FORMATS, SUFFIXES, dumps, write_atomically
from tosa_schema.compare.verifying import verify
from tosa_schema.errors import LimitError, MigrationError, ReadError, UsageError
from tosa_schema.fuzzing.differences import differences
from tosa_schema.limits import Limits
from tosa_schema.loading import opened_content
from tosa_schema.migrating.mlir_writing import to_mlir
from tosa_schema.models import Graph

_LIMITS = Limits(file_bytes=64 << 20)  # cases are a few kilobytes


class Finding(NamedTuple):
    kind: str
    """The path of the field without its indices, or how the run failed."""
    message: str
    saved_as: Format
    content: bytes | None = None
    """The case as a command got it."""


Subject: TypeAlias = Callable[[Graph], list[Finding]]
"""Gives all that goes wrong in a graph's round trip, in the order of the file."""


@contextlib.contextmanager
def serializer(
    command: str | None,
    format: Format | None,
    llvm: int | None,
    timeout: float,
    ignored: Sequence[str],
) -> Iterator[Subject]:
    """The command, or else our own codecs. The `ignored` fields may come back changed."""
    endings = tuple(f".{field}" for field in ignored)
    with TemporaryDirectory(prefix="tosa-fuzz-") as scratch:
        trip: Subject = partial(_through_own_codecs, (format,) if format else FORMATS)
        tool = None
        if command is not None:
            tool = _Command(command, format or "binary", timeout, Path(scratch))
            trip = tool.findings
        if format == "mlir":
            trip = partial(_through_mlir, llvm, tool)
        yield lambda graph: [one for one in trip(graph) if not f".{one.kind}".endswith(endings)]


def save_case(graph: Graph, finding: Finding, folder: Path) -> Path:
    """The name follows from the content, and no file is replaced."""
    content = finding.content or dumps(graph, finding.saved_as)
    digest = hashlib.sha256(content).hexdigest()[:8]
    stem, suffix = f"fuzz-{graph.VERSION}-{digest}", SUFFIXES[finding.saved_as]
    path, count = folder / (stem + suffix), 1
    while os.path.lexists(path):
        if path.is_file() and path.read_bytes() == content:
            return path
        count += 1  # the user has edited the case
        path = folder / f"{stem}~{count}{suffix}"
    write_atomically(path, [content], exclusive=True)
    return path


def _changes(sent: Graph, received: Graph, saved_as: Format, prefix: str = "") -> list[Finding]:
    found = differences(sent, received)
    return [Finding(kind, prefix + message, saved_as) for kind, message in found]


def _through_own_codecs(formats: Sequence[Format], graph: Graph) -> list[Finding]:
    found = []
    for format in formats:
        saved_as: Format = "json" if format == "binary" else "binary"  # the other can be trusted
        try:
            received = read_content(dumps(graph, format), None, _LIMITS).graph
        except Exception as error:  # whatever it is, it is what the search is for
            name = type(error).__name__
            found.append(Finding(name, f"the {format} codec raised {name}: {error}", saved_as))
        else:
            found += _changes(graph, received, saved_as, f"through the {format} codec, ")
    return found


def _through_mlir(llvm: int | None, tool: "_Command | None", graph: Graph) -> list[Finding]:
    """MLIR has no fields to compare, so the graph must come back with the same meaning."""
    try:
        text = to_mlir(graph, llvm).data
        written = opened_content(text, _LIMITS).read().graph
    except Exception as error:  # whatever it is, it is what the search is for
        if isinstance(error, MigrationError) and error.obstacles:
            return []  # the release cannot hold the graph
        name = type(error).__name__
        return [Finding(name, f"the mlir codec raised {name}: {error}", "binary")]
    if tool is None:
        return []  # `to_mlir` has read its text back, and compared it
    return tool.judged(text, partial(_changed_meaning, text, written))


def _changed_meaning(text: bytes, sent: Graph, output: bytes) -> list[Finding]:
    try:
        result = verify(sent, opened_content(output, _LIMITS).read().graph)
    except (ReadError, LimitError) as error:
        raise _FailedError("unreadable", f"the output cannot be read: {error}") from None
    # A graph without an output is "unverified" even against itself.
    if result.status in ("same", "tested") or result.message == verify(sent, sent).message:
        return []
    return [Finding("meaning", f"the graph came back {result.status}: {result}", "mlir", text)]


class _Command:
    def __init__(self, command: str, format: Format, timeout: float, scratch: Path) -> None:
        self.command = Command(command, timeout, "--command")
        if not self.command.has("input"):
            raise UsageError("--command needs {input}, as in 'tool {input} {output}'")
        self.command.check()
        self.format, self.folder = format, scratch / "run"
        # Shrinking comes back to many cases, and a tool that varies would derail it.
        self._known: dict[bytes, list[Finding]] = {}

    def findings(self, graph: Graph) -> list[Finding]:
        def changes(output: bytes) -> list[Finding]:
            return _changes(graph, _read_back(output, graph), self.format)

        return self.judged(dumps(graph, self.format), changes)

    def judged(self, content: bytes, judge: Callable[[bytes], list[Finding]]) -> list[Finding]:
        """What goes wrong in the run on a file, or else what `judge` finds in its output."""
        if content not in self._known:
            try:
                self._known[content] = judge(self._run(content))
            except _FailedError as failure:
                self._known[content] = [
                    Finding(failure.args[0], failure.args[1], self.format, content)
                ]
        return self._known[content]

    def _run(self, content: bytes) -> bytes:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(exist_ok=True)
        source, result = (self.folder / (stem + SUFFIXES[self.format]) for stem in ("in", "out"))
        source.write_bytes(content)
        if failure := self.command.run({"input": source, "output": result}, self.folder):
            kind = "timeout" if failure.kind == "timeout" else "crash"  # no case may be refused
            raise _FailedError(kind, f"the command {failure}")
        written = sorted(_files(result if self.command.has("output") else self.folder / "stdout"))
        if len(written) != 1:
            what = f"{len(written)} files into {{output}}" if written else "no {output}"
            failure = Failure("no output", f"wrote {what}", 0, printed(self.folder))
            raise _FailedError(failure.kind, f"the command {failure}")
        try:
            return read_bytes(written[0], _LIMITS)
        except LimitError:
            raise _FailedError("unreadable", "the output is over 64 MiB") from None


class _FailedError(Exception):
    """A run gave no graph. The arguments are the kind and the message of the finding."""


def _files(path: Path) -> Iterator[Path]:
    return (file for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())


def _read_back(content: bytes, sent: Graph) -> Graph:
    try:
        with contextlib.suppress(ReadError):
            reading = read_content(content, None, _LIMITS)
            if reading.stamped:
                return reading.graph
            if sent.version.stamp.is_required:
                raise _FailedError("version", "the output has no stamp")
        # Up to 0.60 writers leave the stamp out, and a draft's does not tell the layout.
        return read_content(content, sent.VERSION, _LIMITS).graph
    except (ReadError, LimitError) as error:
        raise _FailedError("unreadable", f"the output cannot be read: {error}") from None
