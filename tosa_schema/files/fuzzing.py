"""Reading a case that `fuzz` has saved."""

from pathlib import Path

from tosa_schema.files.input import Input, Warn
from tosa_schema.files.running import read_graph_or_test
from tosa_schema.fuzzing.loop import SavedCase
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.suites.finding import DESCRIPTOR
from tosa_schema.suites.tensor_files import load_inputs


def read_case(path: Path, warn: Warn) -> SavedCase:
    """A graph, or a test by its folder or its descriptor."""
    file = Input(path / DESCRIPTOR if path.is_dir() else path, None, None, DEFAULT_LIMITS)
    test, reading = read_graph_or_test(file, False, warn)
    inputs = load_inputs(normalize(reading.graph), test.inputs, file.limits) if test else {}
    return SavedCase(reading.graph, inputs)
