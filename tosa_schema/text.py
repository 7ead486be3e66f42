"""Text from a file, made safe to show."""

import os
import shlex
from collections.abc import Sequence

_ITEMS_SHOWN = 32  # the highest rank
_FLAGS_SHOWN = 8


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(name: str | None) -> str:
    """A name from a file, as messages show it."""
    return f"'{printable(name or '')}'"


def shown_path(path: str | os.PathLike[str]) -> str:
    return printable(os.fspath(path))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object]) -> str:
    """A shape or vector as messages show it."""
    shown = ",".join(map(str, items[:_ITEMS_SHOWN]))
    return f"[{shown}{',...' if len(items) > _ITEMS_SHOWN else ''}]"


def first_of(items: Sequence[object], most: int, separator: str = ", ", hint: str = "") -> str:
    """The first `most` items, then "and N more" and the `hint`, if some are left out."""
    shown = separator.join(map(str, items[:most]))
    if len(items) <= most:
        return shown
    gap = separator if "\n" in separator else " "
    return f"{shown}{gap}and {len(items) - most:,} more{hint and ', '}{hint}"


def specialize_flags(inputs: Sequence[tuple[str, Sequence[int] | None]]) -> str:
    """The options that would give inputs their shapes. -1 is an unknown size, and None a rank."""
    if all(shape is not None and -1 not in shape[1:] for _, shape in inputs):
        return "--batch N"
    flags = []
    for name, shape in inputs[:_FLAGS_SHOWN]:
        sizes = ",".join("N" if size == -1 else str(size) for size in shape or ()) or "N,..."
        flags.append("--shape " + shlex.quote(f"{printable(name)}={sizes}"))
    return " ".join(flags + ["..."] * (len(inputs) > _FLAGS_SHOWN))
