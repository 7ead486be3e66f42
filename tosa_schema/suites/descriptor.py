"""The `desc.json` of a test in Arm's suites."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from tosa_schema.codec.json_syntax import parse_json
from tosa_schema.codec.reading import as_text_or_binary, naming_the_file, read_bytes
from tosa_schema.errors import ReadError
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading, open_input
from tosa_schema.ops.precision import Precision
from tosa_schema.spec.versions import VERSIONS
from tosa_schema.suites.compliance import read_precision
from tosa_schema.suites.confinement import require_inside
from tosa_schema.suites.tensor_files import MODEL_SUFFIXES, scale_file, stored_file
from tosa_schema.text import printable, shown_path

ORIGIN_TAG = "results-from-tosa-"
"""Begins the tag of a carried test that says which version's model made its stored results."""

_LARGEST = 1 << 24  # bytes; a larger file is a graph, and need not be read twice
# One fault that the generators of different releases name differently. They also call a rank
# wrong that only the level forbids.
_SYNONYMS = (
    {"WrongRank", "InputRank1WrongRank", "MAX_RANK"},
    {"DimensionMismatch", "BroadcastShapesMismatch"},
    {"AxisRankEqualsLength", "AxisLargerRank"},
)


class ExpectedOutput(NamedTuple):
    name: str
    file: str
    """Where a back end saves it, as the descriptor says."""
    stored: Path | None
    """The expected result."""
    precision: Precision | None
    """The rule of `meta.compliance`."""


class Descriptor(NamedTuple):
    graph: Path
    version: str | None
    """What to read the graph as if it has no stamp."""
    inputs: dict[str, Path]
    outputs: tuple[ExpectedOutput, ...]
    expected_failure: bool
    fault: str | None
    """The name of the fault that a negative test was built with."""
    fault_codes: frozenset[str]
    """The codes of diagnostics that count as that fault."""
    generated: bool
    """Whether `meta.data_gen` tells how to make the inputs."""
    origin: str | None
    """The version whose model made the stored results, if it is not the graph's."""
    fields: dict[str, Any]
    """All that the file holds."""

    def read_graph(
        self,
        source: str | None,
        limits: Limits,
        partition: int | str | None = None,
        *,
        mapped: bool,
    ) -> Reading:
        """The test's graph. `mapped` is for commands: it ends the process if the file shrinks."""
        if self.graph.exists() and not self.graph.is_file():  # a pipe would never end
            raise ReadError(f"{shown_path(self.graph)} is not a regular file")
        opened = open_input(self.graph, limits, mapped=mapped)
        reading = opened.read(source, partition)
        if source or reading.stamped or self.version in (None, reading.graph.VERSION):
            return reading
        return opened.read(self.version, partition)

    def lacks_data(self) -> bool:
        return self.generated and not all(map(os.path.lexists, self.inputs.values()))

    def files(self) -> list[Path]:
        """The files that the test reads."""
        stored = [output.stored for output in self.outputs if output.stored]
        data = [*self.inputs.values(), *stored]
        return [self.graph, *data, *filter(os.path.lexists, map(scale_file, data))]


def require_descriptor(path: Path, suite: Path | None, limits: Limits) -> Descriptor:
    path.stat()  # says why, if there is none
    if (test := read_descriptor(path, suite, limits)) is None:
        raise ReadError(f"{shown_path(path)} is not a test's descriptor: it has no tosa_file")
    return test


def of_outputs(outputs: tuple[ExpectedOutput, ...]) -> Descriptor:
    """For judging outputs that belong to no test."""
    return Descriptor(Path(), None, {}, outputs, False, None, frozenset(), False, None, {})


def read_descriptor(path: Path, suite: Path | None, limits: Limits) -> Descriptor | None:
    """The test in a file, or None if it is none. It must not read outside its `suite`."""
    if not path.is_file() or path.stat().st_size > _LARGEST:
        return None
    with naming_the_file(path):
        text = as_text_or_binary(read_bytes(path, limits))
        if isinstance(text, bytes) or "tosa_file" not in text:
            return None
        root = parse_json(text).root
        if "tosa_file" not in root:
            return None
        test = _interpret(root, path.parent)
    if suite:
        require_inside([path, *test.files()], suite)
    return test


def _interpret(root: dict[str, Any], folder: Path) -> Descriptor:
    if not _is_name(root["tosa_file"]):
        raise ReadError("tosa_file: expected the name of a file")
    if root.get("expected_failure", False) not in (True, False):
        raise ReadError("expected_failure: expected true or false")
    names_key = "ifm_placeholder" if "ifm_placeholder" in root else "ifm_name"
    inputs = zip(_strings(root, names_key), _files(root, names_key, "ifm_file"), strict=False)
    fault = _fault(root, folder)
    codes = {fault, *_strings(root, "also_called")} if fault else set()
    tags = _strings(root, "tag")
    return Descriptor(
        folder / root["tosa_file"],
        root["version"] if root.get("version") in VERSIONS else None,
        {name: stored_file(folder / file) for name, file in inputs},
        _outputs(root, folder),
        bool(root.get("expected_failure")),
        fault,
        frozenset(codes.union(*(names for names in _SYNONYMS if fault in names))),
        "data_gen" in _table(root, "meta"),
        next((version for version in VERSIONS if ORIGIN_TAG + version in tags), None),
        root,
    )


def _outputs(root: dict[str, Any], folder: Path) -> tuple[ExpectedOutput, ...]:
    names = _strings(root, "ofm_name")
    files = _files(root, "ofm_name", "ofm_file") or [f"{name}.npy" for name in names]
    expected = _files(root, "ofm_name", "expected_result_file")
    rules = _table(_table(_table(root, "meta"), "compliance"), "tensors")
    outputs = []
    for index, (name, file) in enumerate(zip(names, files, strict=True)):
        named = stored_file(folder / expected[index]) if expected else None
        precision = None
        if name in rules:
            bounds_file = bool(_table(root, "test_requirements").get("bounds_file_required"))
            precision = read_precision(name, _table(rules, name), bounds_file=bounds_file)
        outputs.append(ExpectedOutput(name, file, named or _unnamed(folder, name, file), precision))
    return tuple(outputs)


def _unnamed(folder: Path, name: str, file: str) -> Path | None:
    """A result that the descriptor does not name: published, or left by the reference model."""
    stem = file.removesuffix(".npy")
    # The generator's prefix tells the model's results from those of a back end under test.
    by_model = ("",) if os.path.split(file)[1].startswith("ref") else ()
    for candidate in (
        f"Conformance-{name}",
        *(stem + suffix for suffix in by_model + MODEL_SUFFIXES),
    ):
        for path in (f"{folder}/{candidate}.npy", f"{folder}/{candidate}.json"):
            if os.path.lexists(path):
                return Path(path)
    return None


def _fault(root: dict[str, Any], folder: Path) -> str | None:
    for name in (root.get("error_if"), _table(root, "test_details").get("ERRORIF")):
        if name and isinstance(name, str):
            return name
    named = re.search(r"_ERRORIF_([A-Za-z0-9]+)", f"{root['tosa_file']} {folder.absolute().name}")
    return named[1] if named else None


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable()


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise ReadError(f"{printable(key)}: expected a table in braces")
    return table


def _strings(root: dict[str, Any], key: str) -> list[str]:
    items = [] if root.get(key) is None else root[key]
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        raise ReadError(f"{key}: expected a list of names")
    return items


def _files(root: dict[str, Any], names_key: str, files_key: str) -> list[str]:
    files = _strings(root, files_key)
    if files and len(files) != len(_strings(root, names_key)):
        raise ReadError(f"{names_key} and {files_key}: expected two lists of one length")
    if not all(map(_is_name, files)):
        raise ReadError(f"{files_key}: expected a list of names")
    return files
