"""From a graph to a file."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from tosa_schema.codec.json_writer import STRICT, JsonStyle, write_json
from tosa_schema.codec.reading import Format
from tosa_schema.errors import UsageError
from tosa_schema.models import Graph, version_of

FORMATS: tuple[Format, ...] = ("binary", "flatc", "json")
SUFFIXES: dict[Format, str] = {"binary": ".tosa", "flatc": ".json", "json": ".json"}


def format_for(path: Path) -> Format | None:
    """The format that a file's extension asks for."""
    by_suffix: dict[str, Format] = {".json": "flatc", ".tosa": "binary"}
    return by_suffix.get(path.suffix.lower())


def encode(graph: Graph, format: Format, style: JsonStyle | None = None) -> Iterable[bytes]:
    version_of(graph)  # refuses anything but a graph
    if format not in FORMATS:
        raise UsageError(f"{format!r} is not a format; choose from {', '.join(FORMATS)}")
    if format == "binary":
        from tosa_schema.codec.binary_writer import write_binary  # imports flatbuffers

        return [write_binary(graph)]
    return write_json(graph, STRICT if format == "json" else style or JsonStyle())


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """Whatever fails, the file is as it was or whole."""
    try:
        if path.exists() and not path.is_file():  # a device or pipe must not be replaced
            with path.open("wb") as file:
                file.writelines(pieces)
        else:
            _replace(Path(os.path.realpath(path)), pieces)
    except OSError as error:
        # Name the user's file, not the temporary one.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.writelines(pieces)
            if path.exists():
                shutil.copymode(path, temporary)
                file.flush()
                os.fsync(file.fileno())  # a power cut must not cost both the old and the new
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
