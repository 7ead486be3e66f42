"""Short stand-ins for the long values in a table's `repr`."""

from pydantic import BaseModel

_MOST_BYTES, _MOST_CHARACTERS, _MOST_TABLES, _MOST_ITEMS = 16, 100, 3, 8


class _Note(str):
    def __repr__(self) -> str:
        return f"<{self!s}>"


def abridged(value: object) -> object:
    """The value, or an object whose `repr` shows its start and says how much is left out."""
    if isinstance(value, memoryview) or (isinstance(value, bytes) and len(value) > _MOST_BYTES):
        return _Note(f"{len(value):,} bytes")
    if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
        return _Note(f"{value[:_MOST_CHARACTERS]!r}... of {len(value):,} characters")
    if isinstance(value, tuple) and value:
        most = _MOST_TABLES if isinstance(value[0], BaseModel) else _MOST_ITEMS
        rest = [_Note(f"{len(value):,} in all")] if len(value) > most else []
        return (*map(abridged, value[:most]), *rest)
    return value
