"""Reading and writing: FlatBuffers binaries and flatc's JSON."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["dumps", "save"]

if TYPE_CHECKING:
    from tosa_schema.codec.writing import dumps, save
else:
    __getattr__, __dir__ = exports(__name__, {"writing": "dumps save"})
