"""The names of levels, profiles and extensions, as people and converters spell them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tosa_schema.errors import UsageError
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.dtypes import DTYPES

Names = str | Iterable[str] | None

LEVELS = ("8K", "none")
# The profiles of every version, by the 1.0 profiles whose types they have.
_PROFILES = {
    "PRO-INT": ("PRO-INT",),
    "PRO-FP": ("PRO-FP",),
    "BI": ("PRO-INT",),
    "MI": ("PRO-INT", "PRO-FP"),
    "MT": ("PRO-INT", "PRO-FP"),
}
DYNAMIC = "EXT-DYNAMIC"
_SHORT_FORMS = {"CF": "CONTROLFLOW", "EIGHTK": "8K", "VAR": "VARIABLE"}
# Parts of ExecuTorch's spelling that restrict nothing here: the version, as a graph is judged
# under its own, and the subset of one processor, which TOSA does not define.
_UNCHECKED = r"\d+(\.\d+)+|U55"


class Choice(NamedTuple):
    """What the caller's target has. None stands for no restriction."""

    level: int | None
    """A position in `LEVELS`."""
    profiles: set[str] | None
    extensions: set[str] | None


@cache
def _extensions() -> list[str]:
    return sorted(
        {DYNAMIC}.union(
            *(row.extensions for op in declarations().values() for row in op.rows),
            *(op.mode_extensions.values() for op in declarations().values()),
            (op.extension for op in declarations().values() if op.extension),
            (dtype.extension for dtype in DTYPES.values() if dtype.extension),
        )
    )


def words(names: Names) -> list[str]:
    """Names from a list, or from text that has them apart by commas, spaces or plus signs."""
    if names is None:
        return []
    texts = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return [word for text in texts for word in re.findall(r"[^\s,+]+", str(text))]


def _key(name: str) -> str:
    bare = name.upper().replace("_", "-").removeprefix("TOSA-")
    bare = bare.removeprefix("PRO-").removeprefix("EXT-")
    return _SHORT_FORMS.get(bare, bare)


def _choose(kind: str, given: Iterable[str], choices: Iterable[str]) -> set[str]:
    by_key = {_key(choice): choice for choice in choices}
    for word in given:
        if _key(word) not in by_key:
            raise UsageError(f"{word!r} is no {kind}; choose from {', '.join(by_key.values())}")
    return {by_key[_key(word)] for word in given}


def read_choice(level: str | None, profile: Names, extensions: Names) -> Choice:
    """`profile` may hold a whole target, such as TOSA-1.0+INT+int16+8k."""
    if level is None and profile is None and extensions is None:
        return Choice(None, None, None)
    given, known = words(profile), _extensions()
    parts = [word for word in given if not re.fullmatch(_UNCHECKED, _key(word))]
    named = _choose("profile, extension or level", parts, [*_PROFILES, *known, *LEVELS])
    profiles = {part for name in named for part in _PROFILES.get(name, ())}
    if given and not profiles:
        choices = ", ".join(_PROFILES)
        raise UsageError(f"{'+'.join(given)!r} names no profile; choose from {choices}")
    levels = _choose("level", words(level), LEVELS) | named.intersection(LEVELS)
    if len(levels) > 1 or (level is not None and not levels):
        raise UsageError(f"choose one level from {', '.join(LEVELS)}")
    allowed = _choose("extension", words(extensions), known) | named.intersection(known)
    return Choice(
        LEVELS.index(levels.pop()) if levels else None,
        profiles or None,
        # A profile describes a whole target, so it has only the extensions that come with it.
        allowed if profiles or extensions is not None else None,
    )
