"""What the root tables of all versions share: the stamp."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, Self

from pydantic import model_validator

from tosa_schema.errors import UsageError
from tosa_schema.models._wire import I32, Key, Table

VERSIONS = ("0.41", "0.50", "0.60", "0.70", "0.80", "0.90", "1.0")


class Stamp(NamedTuple):
    """The four numbers of a file's version table."""

    major: int
    minor: int
    patch: int
    draft: bool

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}{'-draft' if self.draft else ''}"

    @property
    def is_required(self) -> bool:
        """Whether files of this version must store their stamp."""
        return self[:2] >= (0, 70)

    def predates(self, release: tuple[int, int, int]) -> bool:
        return self[:3] < release or (self[:3] == release and self.draft)

    @property
    def version(self) -> str | None:
        """The supported version that files with this stamp have, if there is one."""
        if self == (1, 1, 0, True):  # what today's writer puts on a 1.0 graph
            return "1.0"
        name = f"{self.major}.{self.minor}"
        return name if name in VERSIONS else None


def release_stamp(version: str) -> Stamp:
    major, minor = map(int, version.split("."))
    return Stamp(major, minor, 0, draft=version == "0.41")  # 0.41 never left draft


def parse_version(text: str) -> tuple[str, Stamp | None]:
    """The version that a user names, and its stamp if they spelled one out, as in "0.80.1"."""
    name = str(text).strip().lower().removeprefix("v")
    name = VERSIONS[-1] if name == "latest" else name
    if name in VERSIONS:
        return name, None
    if match := re.fullmatch(r"(\d{1,4})\.(\d{1,4})\.(\d{1,4})(d|[- ]?draft)?", name):
        major, minor, patch = map(int, match.groups()[:3])
        if (version := f"{major}.{minor}") in VERSIONS:
            draft = bool(match[4]) or release_stamp(version).draft
            return version, Stamp(major, minor, patch, draft)
    raise UsageError(
        f"{text!r} is not a supported version; choose from {', '.join(VERSIONS)}, "
        "a stamp such as 0.80.1, or latest"
    )


class Version(Table):
    """The version table from 0.70 on. Before that, each release was its own default."""

    major: Annotated[I32, Key("_major")] = -1
    minor: Annotated[I32, Key("_minor")] = -1
    patch: Annotated[I32, Key("_patch")] = -1
    draft: Annotated[bool, Key("_draft")] = True

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.major, self.minor, self.patch, self.draft)


class Graph(Table):
    """The base of every version's `TosaGraph`."""

    VERSION: ClassVar[str]

    if TYPE_CHECKING:
        version: Version

    @model_validator(mode="after")
    def _check_stamp(self) -> Self:
        # Saved under a foreign stamp, the graph would be read back under a foreign layout.
        if self.version.stamp.version != self.VERSION:
            raise ValueError(f"a {self.VERSION} graph cannot carry the stamp {self.version.stamp}")
        return self
