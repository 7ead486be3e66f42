"""Shrinking the graph or the test in one file."""

from pathlib import Path
from typing import Any

from tosa_schema.backends.reducing.driver import Reduction, reduce
from tosa_schema.errors import InputError, UsageError
from tosa_schema.files.input import Input, Warn
from tosa_schema.files.running import read_graph_or_test
from tosa_schema.ir import normalize
from tosa_schema.suites.finding import DESCRIPTOR
from tosa_schema.suites.tensor_files import load_inputs
from tosa_schema.text import shown_path


def reduce_file(
    file: Input,
    output: Path,
    inputs: dict[str, Path],
    allow_outside: bool,
    warn: Warn,
    **settings: Any,
) -> Reduction:
    """The `settings` are those of `reduce`."""
    if file.path.is_dir():
        file = file._replace(path=file.path / DESCRIPTOR)
    test, reading = read_graph_or_test(file, allow_outside, warn)
    stored = test.inputs if test and not test.lacks_data() else {}
    for source in (file.path, *inputs.values(), *(test.files() if test else ())):
        is_ours = source.name.startswith((DESCRIPTOR, "test.", "input-", "expected-", "draft"))
        if is_ours and source.resolve().parent == output.resolve():
            raise UsageError(f"the result could replace {shown_path(source)}; name another folder")
    if test and test.expected_failure:
        raise InputError("the test expects a failure; `extract --operator N` cuts out its fault")
    arrays = load_inputs(normalize(reading.graph), stored | inputs, file.limits)
    with reading.locating_faults():
        reduction = reduce(
            reading.graph, inputs=arrays, output=output, limits=file.limits, **settings
        )
    reading.check_unchanged()
    return reduction
