"""The names of levels, profiles and extensions, as people and converters spell them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tosa_schema.errors import UsageError
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.versions import VERSIONS, traits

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
_VERSION = r"(\d{1,4})\.(\d{1,4})(\.\d+)?(-DRAFT)?"
_SUBSETS = ("U55",)
"""ExecuTorch's names for what one processor can do, which TOSA does not define."""


class Choice(NamedTuple):
    """What the caller's target has. None stands for no restriction."""

    level: int | None = None
    """A position in `LEVELS`."""
    profiles: frozenset[str] | None = None
    extensions: frozenset[str] | None = None
    """Only those that were named. With a profile, no others are allowed even if this is None."""
    version: str | None = None
    subsets: tuple[str, ...] = ()

    def unchecked(self, version: str) -> tuple[str, ...]:
        """The parts that say nothing about a graph of this version."""
        parts = list(self.subsets)
        if self.level is not None and not traits(version).levels:
            parts.append(f"level {LEVELS[self.level]}")
        if self.extensions is not None and not traits(version).extensions:
            parts.append("extensions")
        return tuple(parts)


ANY_TARGET = Choice()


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
        return ANY_TARGET
    given, known = words(profile), _extensions()
    parts = [
        word for word in given if not re.fullmatch("|".join([_VERSION, *_SUBSETS]), _key(word))
    ]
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
        frozenset(profiles) or None,
        frozenset(allowed) if allowed or extensions is not None else None,
        _version_in(given),
        tuple(f"+{subset.lower()}" for subset in _SUBSETS if subset in map(_key, given)),
    )


def _version_in(given: list[str]) -> str | None:
    """ExecuTorch has also written 1.0 as 1.00.0."""
    matches = filter(None, (re.fullmatch(_VERSION, _key(word)) for word in given))
    versions = {f"{int(match[1])}.{int(match[2])}" for match in matches}
    if len(versions) > 1:
        raise UsageError(f"a target has one version, not {' and '.join(sorted(versions))}")
    return _choose("supported version", versions, VERSIONS).pop() if versions else None
