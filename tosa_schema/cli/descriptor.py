"""The `desc.json` of a test in Arm's suites."""

from pathlib import Path
from typing import Any, NamedTuple

from tosa_schema.codec.json_syntax import parse_json
from tosa_schema.codec.reading import as_text_or_binary, naming_the_file, read_bytes
from tosa_schema.errors import ReadError
from tosa_schema.limits import Limits
from tosa_schema.models import VERSIONS

_LARGEST = 1 << 24  # bytes; a larger file is a graph, and need not be read twice


class Descriptor(NamedTuple):
    graph: Path
    version: str | None
    """What to read the graph as if it has no stamp."""
    inputs: dict[str, Path]
    expected: dict[str, Path]
    expected_failure: bool


def read_descriptor(path: Path, limits: Limits) -> Descriptor | None:
    """None if the file is something else."""
    if not path.is_file() or path.stat().st_size > _LARGEST:
        return None
    with naming_the_file(path):
        text = as_text_or_binary(read_bytes(path, limits))
        if isinstance(text, bytes) or "tosa_file" not in text:
            return None
        root = parse_json(text).root
        if "tosa_file" not in root:
            return None
        if not _is_name(root["tosa_file"]):
            raise ReadError("tosa_file: expected the name of a file")
        if root.get("expected_failure", False) not in (True, False):
            raise ReadError("expected_failure: expected true or false")
        return Descriptor(
            path.parent / root["tosa_file"],
            root["version"] if root.get("version") in VERSIONS else None,
            _files(root, "ifm_name", "ifm_file", path.parent),
            _files(root, "ofm_name", "expected_result_file", path.parent),
            bool(root.get("expected_failure")),
        )


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable()


def _files(root: dict[str, Any], names_key: str, files_key: str, folder: Path) -> dict[str, Path]:
    names, files = (root.get(key) or [] for key in (names_key, files_key))
    if not files:
        return {}
    if not (isinstance(names, list) and isinstance(files, list) and len(names) == len(files)):
        raise ReadError(f"{names_key} and {files_key}: expected two lists of one length")
    if not all(isinstance(name, str) for name in names) or not all(map(_is_name, files)):
        raise ReadError(f"{names_key} and {files_key}: expected lists of names")
    return {name: folder / file for name, file in zip(names, files, strict=True)}
