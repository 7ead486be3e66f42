"""The stamp: the release that a file says it was written for."""

import re
from typing import NamedTuple

from tosa_schema.errors import UsageError
from tosa_schema.spec.versions import LATEST, VERSIONS, between, traits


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
        return self.version is None or traits(self.version).stamp_required

    @property
    def is_ambiguous(self) -> bool:
        """Whether files with other layouts than that of its version have this stamp too."""
        return self.draft and any(map(self.suits, _UNSETTLED_DRAFTS))

    @property
    def is_early_1_x(self) -> bool:
        """Whether converters let branches see their callers under this stamp."""
        return self.major == 1 and self.draft and self.patch == 0

    def predates(self, release: tuple[int, int, int]) -> bool:
        return self[:3] < release or (self[:3] == release and self.draft)

    @property
    def version(self) -> str | None:
        """The supported version that this is a stamp of, if there is one."""
        name = _NAMES.get(self[:2])
        return name if name and (self.draft or between(name, until=LATEST)) else None

    def suits(self, version: str) -> bool:
        """Whether a graph of that version may carry this stamp."""
        return version in (self.version, BORROWED_STAMPS.get(self))


_UNSETTLED_DRAFTS = ("1.0",)
BORROWED_STAMPS = {Stamp(1, 1, 0, True): "1.0"}
"""What today's writer puts on the graphs of an earlier version."""


def release_stamp(version: str) -> Stamp:
    major, minor = map(int, version.split("."))
    return Stamp(major, minor, 0, draft=traits(version).always_draft)


_NAMES = {release_stamp(version)[:2]: version for version in VERSIONS}


def parse_version(text: str) -> tuple[str, Stamp | None]:
    """The version that a user names, and its stamp if they spelled one out, as in "0.80.1"."""
    name = str(text).strip().lower().removeprefix("v")
    name = LATEST if name == "latest" else name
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
