"""Judging a run against outputs that a framework has saved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.errors import InputError, UsageError
from tosa_schema.executor.inputs import as_array, conform
from tosa_schema.ir import Value, normalize
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.descriptor import Descriptor, ExpectedOutput, of_outputs
from tosa_schema.suites.judging import Judge
from tosa_schema.suites.running import NO_FAILURE, OwnRun, Verdict
from tosa_schema.suites.tensor_files import as_bits, load_array
from tosa_schema.text import first_of, quoted, shown_path

_OUTPUTS_IN_MESSAGE = 40


class Expected(NamedTuple):
    file: Path
    array: Array


def in_type_of(output: Value, given: Any) -> Array:
    """A copy in the output's type, which a framework may lack. The shape is left to the judge."""
    array = np.array(as_array(what := quoted(output.name), given))
    if not array.size or output.type not in DTYPES:
        return array
    if output.producer and output.producer.parameters.get("output_unsigned"):
        array = as_bits(array, output.type)
    return conform(array, Value(output.name, output.type, array.shape), what)


def load_expected(graph: Graph, files: Mapping[str, Path], limits: Limits) -> dict[str, Expected]:
    declared = {value.name: value for value in normalize(graph).outputs} if files else {}
    expected = {}
    for name, file in files.items():
        if (value := declared.get(name)) is None:
            names = first_of([*map(quoted, declared)], _OUTPUTS_IN_MESSAGE)
            raise UsageError(f"there is no output {quoted(name)}; the graph has {names or 'none'}")
        expected[name] = Expected(file, load_array(file, value.type, value.shape, limits))
    return expected


def judge_expected(
    expected: Mapping[str, Expected], test: Descriptor | None, own: OwnRun, limits: Limits
) -> Verdict:
    """The verdict on these outputs alone. They stand in for a test's results, under its rules."""
    if test and test.expected_failure:
        return Verdict("fail", NO_FAILURE)
    declared = {value.name: value for value in own.graph.outputs}
    rules = {output.name: output.precision for output in test.outputs} if test else {}
    outputs, arrays = [], {}
    for name, (file, array) in expected.items():
        outputs.append(ExpectedOutput(name, file.name, file, rules.get(name)))
        try:
            arrays[name] = in_type_of(declared[name], array)
        except InputError as error:
            return Verdict("fail", f"{shown_path(file)}: {error}")
    if problems := Judge(of_outputs((*outputs,)), *own, limits).problems(arrays):
        return Verdict("fail", "; ".join(problems))
    return Verdict("pass", "", outputs=len(outputs), accepted=True)
