"""A back end under test, which is a command or a function, and what it makes of a graph."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema.backends.layout import files_beside, graph_pieces, result_files
from tosa_schema.backends.process import Command, Failure, printed
from tosa_schema.codec.reading import Format
from tosa_schema.codec.writing import SUFFIXES
from tosa_schema.errors import InputError, ReadError, TosaError, UsageError
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.expecting import in_type_of
from tosa_schema.suites.finding import DESCRIPTOR
from tosa_schema.suites.judging import ResultFiles
from tosa_schema.suites.tensor_files import stored_file
from tosa_schema.text import quoted

DEFAULT_TIMEOUT = 60.0
Function: TypeAlias = Callable[[Graph, dict[str, Array]], Mapping[str, ArrayLike] | None]
"""A back end in Python, called like `run`. A compiler returns None."""

_REFUSALS = (TosaError, ValueError, NotImplementedError)


class Outcome(NamedTuple):
    outputs: dict[str, Array] | None = None
    """Every output by name. None after a failure, and from a back end that only compiles."""
    failure: Failure | None = None


class Backend(Protocol):
    @property
    def takes_inputs(self) -> bool:
        """False for a command that is given the graph alone."""

    def run(
        self,
        graph: Graph,
        inputs: Mapping[str, Array],
        limits: Limits = DEFAULT_LIMITS,
        binary: Path | None = None,
    ) -> Outcome:
        """Raises only if the graph cannot be written in the back end's format.

        `binary` is the graph's file, if it has one in that format. A command gets those very bytes.
        """


def open_backend(
    backend: str | Function,
    format: Format | None = None,
    llvm: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Backend:
    """The back end that a user names. The other arguments are for a command."""
    if llvm is not None and format != "mlir":
        raise UsageError("--llvm goes with --format mlir")
    if callable(backend):
        return _FunctionBackend(backend)
    command = Command(backend, timeout, "--backend")
    if not (command.has("desc") or command.has("graph")):
        raise UsageError("--backend needs {desc} or {graph}, as in 'model --test_desc {desc}'")
    command.check()
    return _CommandBackend(command, format or "binary", llvm)


class _CommandBackend(NamedTuple):
    command: Command
    format: Format
    llvm: int | None

    @property
    def takes_inputs(self) -> bool:
        return self.command.has("desc")

    def run(
        self,
        graph: Graph,
        inputs: Mapping[str, Array],
        limits: Limits = DEFAULT_LIMITS,
        binary: Path | None = None,
    ) -> Outcome:
        # A new folder for each run holds neither an old result nor an expected one.
        with TemporaryDirectory(prefix="tosa-backend-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            (folder := scratch / "test").mkdir()
            file = folder / f"test{SUFFIXES[self.format]}"
            if binary and self.format == "binary":
                shutil.copyfile(binary, file)
            else:
                with file.open("wb") as opened:
                    opened.writelines(graph_pieces(graph, self.format, self.llvm, limits))
            places = {"desc": folder / DESCRIPTOR, "graph": file, "dir": folder}
            if not self.takes_inputs:
                return Outcome(None, self.command.run(places, scratch))
            normalized = normalize(graph)
            for data_file, content in files_beside(normalized, file.name, inputs):
                (folder / data_file).write_bytes(content)
            if failure := self.command.run(places, scratch):
                return Outcome(None, failure)
            try:
                return Outcome(_read_results(normalized, folder, limits))
            except (InputError, ReadError, OSError) as error:
                problem = str(error).replace(f"{folder}{os.sep}", "")
                how = f"exited with 0, but {problem}"
                return Outcome(None, Failure("no output", how, 0, printed(scratch)))


def _read_results(graph: NormalizedGraph, folder: Path, limits: Limits) -> dict[str, Array]:
    files, outputs = ResultFiles(graph, limits), {}
    for name, file in result_files(graph).items():
        path = folder / file
        if not stored_file(path).exists():
            raise InputError(f"wrote no {path.name} for {quoted(name)}")
        outputs[name] = files.read(name, stored_file(path))
    return outputs


class _FunctionBackend(NamedTuple):
    function: Function
    takes_inputs: bool = True

    def run(
        self,
        graph: Graph,
        inputs: Mapping[str, Array],
        limits: Limits = DEFAULT_LIMITS,
        binary: Path | None = None,
    ) -> Outcome:
        copies = {name: np.array(array) for name, array in inputs.items()}  # it may work in place
        try:
            returned = self.function(graph, copies)
        except Exception as error:  # whatever it is, it is the back end's
            how, is_refusal = f"raised {type(error).__name__}", isinstance(error, _REFUSALS)
            return Outcome(
                None, Failure("refusal" if is_refusal else "crash", how, None, str(error))
            )
        if returned is None:
            return Outcome()
        if not isinstance(returned, Mapping):
            how = f"returned a {type(returned).__name__}, expected a dict by name"
            return Outcome(None, Failure("no output", how))
        outputs = {}
        for value in normalize(graph).outputs:
            if value.name not in returned:
                return Outcome(None, Failure("no output", f"returned no {quoted(value.name)}"))
            try:
                outputs[value.name] = in_type_of(value, returned[value.name])
            except InputError as error:
                return Outcome(None, Failure("no output", f"returned the wrong type: {error}"))
        return Outcome(outputs)
