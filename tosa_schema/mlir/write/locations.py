"""An operator's location as MLIR. A file can hold any text there, which must stay text."""

import re
from functools import lru_cache

from tosa_schema.ir.provenance import source_line
from tosa_schema.mlir.syntax.names import quote, unquote

_STRING = re.compile(r'"(?:[^"\\]|\\[0-9A-Fa-f]{2}|\\["\\nt])*+"')
# With `"` for a string, and `@` for a location that has been found sound.
_INNERMOST = re.compile(
    r'unknown|":\d{1,9}:\d{1,9}|"\(@\)|"(?![:(>])|callsite\(@ at @\)|fused(?:<">)?\[@(?:, @)*+\]'
)
_DEEPEST = 100


@lru_cache(256)
def location_text(location: str) -> str:
    """`loc(...)`: the location itself if it is one of MLIR's, and else a name that holds it."""
    if _is_mlir(location):
        return _STRING.sub(lambda found: quote(unquote(found[0])), location)
    if source := source_line(location):
        return f"loc({quote(location)}({quote(source.file)}:{source.line}:0))"
    return f"loc({quote(location)})"


def _is_mlir(location: str) -> bool:
    """Whether the text is a location that every release reads."""
    outside = _STRING.sub("", location)
    if not location.startswith("loc(") or "@" in outside or '"' in outside:
        return False
    outline = _STRING.sub('"', location)
    for _ in range(_DEEPEST):
        outline, count = _INNERMOST.subn("@", outline)
        if not count:
            break
    return outline == "loc(@)"
