"""What the root tables of all versions share: the stamp."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import model_validator

from tosa_schema.models.wire import I32, Key, Table
from tosa_schema.spec.stamps import Stamp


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
        if not self.version.stamp.suits(self.VERSION):
            raise ValueError(f"a {self.VERSION} graph cannot carry the stamp {self.version.stamp}")
        return self
