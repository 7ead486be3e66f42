"""The last slots of a 1.x root table: which software wrote the file, and which can read it."""

from typing import Annotated

from tosa_schema.models.wire import I32, U64, Key, Table, Text


class SoftwareVersion(Table):
    major: Annotated[I32, Key("_major")] = -1
    minor: Annotated[I32, Key("_minor")] = -1
    micro: Annotated[I32, Key("_micro")] = -1
    modifier: Annotated[Text | None, Key("_modifier")] = None


class SerializationCompatibility(Table):
    min_reader_version: SoftwareVersion | None = None
    features: U64 = 0


class Writer(Table):
    software_version: SoftwareVersion | None = None
    compatibility: SerializationCompatibility | None = None
