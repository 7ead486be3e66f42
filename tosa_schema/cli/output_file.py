"""The one file that a command writes. A target of None is standard output."""

import sys
from collections.abc import Iterable
from pathlib import Path

from tosa_schema.codec.placing import OutputExistsError, would_overwrite, write_atomically
from tosa_schema.codec.reading import Format, Reading
from tosa_schema.codec.writing import format_for
from tosa_schema.errors import UsageError


def output_format(by_suffix: Format | None, reading: Reading) -> Format:
    """What the target's extension asks for, or else the format of the input."""
    if by_suffix == "flatc" and reading.format == "json":
        return "json"  # both end in .json
    return by_suffix or reading.format


def check_output(target: Path | None, overwrite: bool, *, is_binary: bool = False) -> None:
    """Refuse before the work is done."""
    if target and not overwrite and would_overwrite(target):
        raise OutputExistsError(target)
    if target is None and is_binary and sys.stdout.isatty():
        raise UsageError("a binary would garble the terminal; redirect it, or pass --format flatc")


def choose_output(
    given: str, format: Format | None, reading: Reading, overwrite: bool
) -> tuple[Path | None, Format]:
    """The checked target and the format, from -o and --format."""
    target = None if given == "-" else Path(given)
    format = format or output_format(format_for(Path(given)), reading)
    check_output(target, overwrite, is_binary=format == "binary")
    return target, format


def write_output(target: Path | None, pieces: Iterable[bytes], overwrite: bool) -> None:
    if target is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, pieces, exclusive=not overwrite)
