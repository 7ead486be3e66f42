"""The releases of LLVM in their order, and the traits that tell their text apart.

Code asks for a trait, as in `release_traits(release).properties`. How each release spells an
operator is in `mlir/spellings/table.py`, whose rows carry a `span`.
"""

from functools import cache
from typing import NamedTuple

from tosa_schema.errors import UsageError
from tosa_schema.spec.versions import NEWEST


class ReleaseTraits(NamedTuple):
    """The defaults are those of the oldest release."""

    version: str = "0.41"
    """The nearest version of TOSA, by operators and signatures."""
    holds_draft: bool = False
    """Whether it has operators of the draft after that version too."""
    func_dialect: bool = False
    """Whether functions are `func.func`, and `return` and `call` are of that dialect."""
    plain_aliases: bool = False
    """Whether an alias of a type is `!name = T`, and not `!name = type T`."""
    quantization_structs: bool = False
    """Whether `quantization_info` is `#tosa.conv_quant<...>` or the like, and no dictionary."""
    dense_arrays: bool = False
    """Whether a list of integers is `array<i64: 1, 2>`, and not `[1, 2]`."""
    resources: bool = False
    """Whether `dense_resource` exists, and stands for elided weights in place of `opaque`."""
    nested_locations: bool = False
    """Whether the alias of a location may name other aliases."""
    properties: bool = False
    """Whether the generic form may have `<{...}>`."""
    custom_form: bool = False
    """Whether an operator may be written without quotes."""
    clauses: bool = False
    """Whether the custom form has `axis(0)` in place of a dictionary."""
    unequal_ranks: bool = True
    """Whether the operands of an elementwise operator may differ in rank."""
    inexact_strides: bool = True
    """Whether the stride of a convolution or pool may leave a remainder."""
    shape_type: bool = False
    """Whether `!tosa.shape` exists."""
    enum_keywords: bool = False
    """Whether the value of an enum is a keyword, and not a string."""
    bound_branches: bool = False
    """Whether the custom form of `cond_if` keeps its operands."""
    target_env: bool = False
    """Whether a module can say which version of TOSA it is for."""
    packed_bools: bool = True
    """Whether i1 in hex has a bit for each element, and not a byte."""


# Each release has the traits of the one before it, but for these.
_CHANGES: dict[int, dict[str, object]] = {
    13: {},
    14: {},
    15: {"func_dialect": True, "plain_aliases": True, "quantization_structs": True},
    16: {"version": "0.50", "dense_arrays": True, "resources": True, "nested_locations": True},
    17: {"version": "0.70", "properties": True},
    18: {"version": "0.80", "custom_form": True},
    19: {},
    20: {"unequal_ranks": False, "shape_type": True},
    21: {"version": "1.0", "inexact_strides": False},
    22: {"holds_draft": True, "enum_keywords": True, "bound_branches": True, "target_env": True},
    23: {"packed_bools": False},
    24: {"clauses": True},
}

RELEASES = tuple(_CHANGES)
FIRST, LAST = RELEASES[0], RELEASES[-1]
WRITABLE = RELEASES[1:]
"""The releases that text can be written for."""
DEFAULT_RELEASE = 22


def _accumulated() -> dict[int, ReleaseTraits]:
    current = ReleaseTraits()
    return {
        release: (current := current._replace(**new))  # type: ignore[arg-type]
        for release, new in _CHANGES.items()
    }


_TRAITS = _accumulated()


def release_traits(release: int) -> ReleaseTraits:
    return _TRAITS[release]


@cache
def span(since: int = FIRST, until: int = LAST) -> frozenset[int]:
    """The releases in a range that includes both its ends."""
    return frozenset(range(since, until + 1))


@cache
def releases_with(trait: str, value: object = True) -> frozenset[int]:
    """The releases whose trait of that name has a value."""
    return frozenset(release for release in RELEASES if getattr(_TRAITS[release], trait) == value)


def holds(release: int, version: str) -> bool:
    """Whether it is the release's version, or the draft of which the release has operators."""
    traits = release_traits(release)
    return version == traits.version or (traits.holds_draft and version == NEWEST)


def release_for(version: str | None, own: frozenset[int] = frozenset()) -> int:
    """A release that has the version, if possible one of a text's `own`."""
    fitting = {release for release in RELEASES if version is None or holds(release, version)}
    if not (choices := (fitting & own) or fitting.intersection(WRITABLE)):
        raise UsageError(f"no release of LLVM has TOSA {version}; write another format than MLIR")
    return DEFAULT_RELEASE if DEFAULT_RELEASE in choices else max(choices)


def describe(releases: frozenset[int]) -> str:
    """Releases in words, such as "LLVM 15 to 17, 19"."""
    firsts = sorted(release for release in releases if release - 1 not in releases)
    lasts = sorted(release for release in releases if release + 1 not in releases)
    runs = [str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True)]
    return f"LLVM {', '.join(runs)}" if runs else "no release of LLVM"
