"""The last slots of a 1.x root table: which software wrote the file, and which can read it.

They would go stale in an edited graph, so each save works them out.
"""

from typing import Annotated

from pydantic import Field

from tosa_schema.models.wire import I32, U64, Table, Text

SIGNATURE = "+tosa-schema"
"""Our `_modifier`. Other writers stamp any graph 1.1; in our files the stamp is meant."""

# The bits of `features`. Arm's reader passes over the lowest.
_BLOCK_SCALED, _UNSIGNED_CAST = 2, 4
_KNOWN_FEATURES = 1 | _BLOCK_SCALED | _UNSIGNED_CAST


class SoftwareVersion(Table):
    major: Annotated[I32, Field(alias="_major")] = -1
    minor: Annotated[I32, Field(alias="_minor")] = -1
    micro: Annotated[I32, Field(alias="_micro")] = -1
    modifier: Annotated[Text | None, Field(alias="_modifier")] = None


class SerializationCompatibility(Table):
    min_reader_version: SoftwareVersion | None = None
    features: U64 = 0


class Writer(Table):
    software_version: SoftwareVersion | None = None
    compatibility: SerializationCompatibility | None = None

    @classmethod
    def of(cls, *, block_scaled: bool, unsigned_cast: bool, argmin: bool) -> "Writer":
        """What Arm's reader needs to be told, to take such a graph or to refuse it in good time."""
        # Months of Arm's releases: the one whose layout we write, and the first to read the rest.
        written, oldest = 11, 8
        reader = written if unsigned_cast or argmin else oldest
        return cls(
            software_version=SoftwareVersion(
                major=2026, minor=written, micro=0, modifier=SIGNATURE
            ),
            compatibility=SerializationCompatibility(
                min_reader_version=SoftwareVersion(major=2026, minor=reader, micro=0, modifier=""),
                features=_BLOCK_SCALED * block_scaled | _UNSIGNED_CAST * unsigned_cast,
            ),
        )


def check_features(features: int) -> None:
    """Raise `ValueError` if a file demands a feature that we do not know."""
    if unknown := features & ~_KNOWN_FEATURES:
        raise ValueError(
            f"the file demands feature {unknown.bit_length() - 1} of its reader, which is newer "
            "than this release of tosa-schema"
        )
