"""The files of a test in Arm's layout, as a back end gets them and as a finding is saved."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tosa_schema.codec.reading import Format
from tosa_schema.codec.writing import encode
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.mlir_writing import to_mlir
from tosa_schema.models import Graph
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.finding import DESCRIPTOR
from tosa_schema.suites.tensor_files import npy_files


def graph_pieces(
    graph: Graph, format: Format, llvm: int | None, limits: Limits = DEFAULT_LIMITS
) -> Iterable[bytes]:
    """Unlike `dumps`, it does not warn, since a graph is written anew for each run."""
    return [to_mlir(graph, llvm, limits=limits).data] if format == "mlir" else encode(graph, format)


def result_files(graph: NormalizedGraph) -> dict[str, str]:
    """The file that a back end writes for each output."""
    return {name: f"{stem}.npy" for name, stem in _stems("result", graph.outputs).items()}


def files_beside(
    graph: NormalizedGraph,
    graph_file: str,
    inputs: Mapping[str, Array],
    expected: Mapping[str, Array] | None = None,
    prefix: str = "",
) -> Iterator[tuple[str, bytes]]:
    """The data by file name, and last the descriptor. `prefix` begins the names of the data."""
    types = {value.name: value.type for value in (*graph.inputs, *graph.outputs)}
    given = {n: stem for n, stem in _stems(f"{prefix}input", graph.inputs).items() if n in inputs}
    stored = _stems(f"{prefix}expected", graph.outputs) if expected else {}
    for stems, arrays in ((given, inputs), (stored, expected or {})):
        for name, stem in stems.items():
            for suffix, content in npy_files(arrays[name], types[name], graph.stamp).items():
                yield stem + suffix, content
    results = result_files(graph)
    fields: dict[str, object] = {
        "tosa_file": graph_file,
        "ifm_name": list(given),
        "ifm_file": [f"{stem}.npy" for stem in given.values()],
        "ofm_name": list(results),
        "ofm_file": list(results.values()),
    }
    if expected is not None:
        fields["expected_result_file"] = [f"{stem}.npy" for stem in stored.values()]
    fields["expected_failure"] = False
    yield DESCRIPTOR, f"{json.dumps(fields, indent=2)}\n".encode()


def _stems(kind: str, values: Sequence[Value]) -> dict[str, str]:
    names = dict.fromkeys(value.name for value in values)
    return {name: f"{kind}-{index}" for index, name in enumerate(names)}
