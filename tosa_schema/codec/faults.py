"""How the readers say what is wrong with a file, and where."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self

from tosa_schema.codec.layout import Field, fields_of, tables_under
from tosa_schema.errors import ReadError
from tosa_schema.models import graph_class
from tosa_schema.spec.versions import VERSIONS, position
from tosa_schema.text import printable

NAME_THE_VERSION = "name the version with --from, or version= in Python"


def path_text(path: Iterable[str | int]) -> str:
    """A place in a document, as in `blocks[0].tensors[3].shape`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


class FileFault(ReadError):
    """A `ReadError` that learns its place while it travels up through the tables."""

    def __init__(self, cause: str, *path: str | int) -> None:
        super().__init__(cause)
        self.path = path

    def inside(self, step: str | int) -> Self:
        self.path = (step, *self.path)
        return self

    def __str__(self) -> str:
        cause = super().__str__()
        return f"{path_text(self.path)}: {cause}" if self.path else cause


def shown(value: object) -> str:
    """A value from a file, short and safe enough for a message."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list | bytes):
        return "a list"
    text = repr(value) if isinstance(value, str) else str(value).lower().replace("none", "null")
    return printable(text if len(text) <= 60 else f"{text[:57]}...")


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """The end of a message that proposes the nearest name, if any is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = get_close_matches(typed[:80].lower(), by_lower, 1, cutoff=0.8)
    return f"; did you mean {by_lower[near[0]]!r}?" if near else ""


def draft_feature(feature: str) -> FileFault:
    return FileFault(
        f"{feature} is a feature of the TOSA 1.1 draft. "
        f"If the file is of that version, {NAME_THE_VERSION}"
    )


def unknown_value(field: Field, value: object, version: str) -> FileFault:
    hint = suggestion(value, field.values) if isinstance(value, str) else ""
    if later := _named_later(field, value, version):
        hint = f"; {later}. If the file is of that version, {NAME_THE_VERSION}"
    return FileFault(f"TOSA {version} has no {field.wire} {shown(value)}{hint}")


def _named_later(field: Field, value: object, version: str) -> str | None:
    """What the next version makes of a value, if it only appends to the enum."""
    for later in VERSIONS[position(version) + 1 :][:1]:
        fields = (
            f for table in tables_under(graph_class(later), fields_of) for f in fields_of(table)
        )
        enum = next((other for other in fields if other.wire == field.wire), field)
        if enum.values[: len(field.values)] == field.values:
            for number, name in enum.names_by_number().items():
                if value in (number, name):
                    return f"{name} came with {later}"
    return None
