"""Levels, profiles and extensions: what a graph needs, and what the caller's target has."""

from collections.abc import Iterable
from functools import cache

from tosa_schema.codec.arrays import byte_count
from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ops.declaration import Call, Code, UnknownError
from tosa_schema.ops.type_matching import match_types
from tosa_schema.report import Diagnostic, Needs
from tosa_schema.spec.versions import NEWEST, between
from tosa_schema.validator.locating import diagnose, locate

Names = str | Iterable[str] | None

LEVEL_EXCEEDED = Code(
    "LevelExceeded",
    "A rank, size, kernel, stride, scale, nesting depth or list is beyond the chosen level.",
    "Split the operator or the tensor, or choose a higher level.",
)
PROFILE_REQUIRED = Code(
    "ProfileRequired",
    "An operator's types belong to a profile that was not chosen.",
    "Add the profile, or use types that the chosen one has.",
)
EXTENSION_REQUIRED = Code(
    "ExtensionRequired",
    "An operator, type, rounding mode or run-time parameter needs an extension that is not chosen.",
    "Add the extension, or avoid the feature.",
)

LEVELS = ("8K", "none")
# Each limit for the two levels, from the version on that introduced or changed it.
_LIMITS = {
    "0.50": {
        "MAX_RANK": (6, 32),
        "MAX_KERNEL": (8192, 2**31 - 1),
        "MAX_STRIDE": (8192, 2**31 - 1),
        "MAX_SCALE": (64, 2048),
    },
    "0.70": {"MAX_LOG2_SIZE": (2**32 - 1, 2**64 - 1)},
    "0.80": {"MAX_SCALE": (256, 2048), "MAX_NESTING": (6, 256)},
    "1.0": {"MAX_LOG2_SIZE": (2**31 - 1, 2**63 - 1), "MAX_TENSOR_LIST_SIZE": (64, 256)},
}
# The profiles of every version, by the 1.0 profiles whose types they have.
_PROFILES = {
    "PRO-INT": ("PRO-INT",),
    "PRO-FP": ("PRO-FP",),
    "BI": ("PRO-INT",),
    "MI": ("PRO-INT", "PRO-FP"),
    "MT": ("PRO-INT", "PRO-FP"),
}
EXTENSIONS = (
    "EXT-BF16",
    "EXT-CONTROLFLOW",
    "EXT-DOUBLEROUND",
    "EXT-DYNAMIC",
    "EXT-FFT",
    "EXT-FP8E4M3",
    "EXT-FP8E5M2",
    "EXT-INEXACTROUND",
    "EXT-INT16",
    "EXT-INT4",
    "EXT-VARIABLE",
)
_ROUNDING_EXTENSIONS = {"DOUBLE_ROUND": "EXT-DOUBLEROUND", "INEXACT_ROUND": "EXT-INEXACTROUND"}


def _key(name: str) -> str:
    bare = name.strip().upper().replace("_", "-").removeprefix("TOSA-")
    return bare.removeprefix("PRO-").removeprefix("EXT-").replace("EIGHTK", "8K")


def _choose(kind: str, names: Names, choices: Iterable[str]) -> list[str]:
    texts = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    by_key = {_key(choice): choice for choice in choices}
    words = [word for text in texts for word in str(text).replace(",", " ").split()]
    for word in words:
        if _key(word) not in by_key:
            raise UsageError(f"{word!r} is no {kind}; choose from {', '.join(by_key.values())}")
    return [by_key[_key(word)] for word in words]


@cache
def _limits(version: str) -> dict[str, tuple[int, int]]:
    return {
        name: bounds
        for since, limits in _LIMITS.items()
        if between(version, since)
        for name, bounds in limits.items()
    }


class Target:
    """Gathers the needs of a graph, and reports those that the caller's choice does not meet."""

    def __init__(
        self,
        version: str,
        level: str | None = None,
        profile: Names = None,
        extensions: Names = None,
    ) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._has_extensions = between(version, since="1.0")
        self._limits = _limits(version)
        self._level = None
        if level is not None:
            chosen = _choose("level", level, LEVELS)
            if len(chosen) != 1:
                raise UsageError(f"choose one level from {', '.join(LEVELS)}")
            self._level = LEVELS.index(chosen[0])
        self._profiles = None
        if profile is not None and (chosen := _choose("profile", profile, _PROFILES)):
            self._profiles = {part for name in chosen for part in _PROFILES[name]}
            if not self._has_extensions:
                self._profiles.add("PRO-INT")  # every 0.x profile includes the integer one
        # A profile describes a whole target, so it has only the extensions that come with it.
        self._extensions = None if self._profiles is None else set[str]()
        if extensions is not None:
            self._extensions = set(_choose("extension", extensions, EXTENSIONS))
        self._needed: set[str] = set()
        self._needed_level = 0

    def needs(self) -> Needs:
        profiles: tuple[str, ...] = tuple(p for p in ("PRO-INT", "PRO-FP") if p in self._needed)
        if not self._has_extensions:
            profiles = ("MI",) if "PRO-FP" in profiles else ("BI",)
        level = (*LEVELS, None)[self._needed_level] if self._limits else None
        return Needs(profiles, tuple(name for name in EXTENSIONS if name in self._needed), level)

    def add_block(self, block: Block) -> None:
        self._measure("MAX_NESTING", "the depth of control flow", block.depth, block)
        for value in block.values.values():
            if value.has_shape and not value.captured:
                self._measure("MAX_RANK", "the rank", len(value.shape), block, value=value)
                if value.type != "UNKNOWN":
                    size = value.size * _element_bytes(value.type)
                    self._measure("MAX_LOG2_SIZE", "the size in bytes", size, block, value=value)
            if value.variable is not None:
                self._extension("EXT-VARIABLE", "a variable", block, value=value)

    def add_call(self, call: Call, block: Block) -> None:
        node, operator = call.node, call.operator
        match = match_types(call)
        if match.rows and not match.faults:
            row = match.rows[0]
            if row.profile:
                self._profile(row.profile, row.types, block, node)
            for extension in row.extensions:
                self._extension(extension, f"this operator on {row.types[0]}", block, node)
        if operator.level:
            try:
                for limit, what, amount in operator.level(call):
                    self._measure(limit, what, amount, block, node)
            except UnknownError:
                pass
        if operator.extension:
            self._extension(operator.extension, "this operator", block, node)
        if (mode := call.params.get("rounding_mode")) in _ROUNDING_EXTENSIONS:
            self._extension(_ROUNDING_EXTENSIONS[mode], mode, block, node)
        for name in node.signature.parameters:
            value = node.operands.get(name)
            if value and not (value.producer and value.producer.op in ("CONST", "CONST_SHAPE")):
                self._extension("EXT-DYNAMIC", f"a {name} that is no constant", block, node, value)

    def _measure(
        self,
        limit: str,
        what: str,
        amount: int,
        block: Block,
        node: Node | None = None,
        value: Value | None = None,
    ) -> None:
        bounds = self._limits.get(limit)
        if bounds is None or amount <= bounds[0]:
            return
        self._needed_level = max(self._needed_level, sum(amount > bound for bound in bounds))
        if self._level is not None and amount > bounds[self._level]:
            allows = f"level {LEVELS[self._level]} allows {bounds[self._level]} ({limit})"
            message = f"{what} is {amount}, but {allows}"
            self.diagnostics.append(diagnose(LEVEL_EXCEEDED, locate(block, node, value), message))

    def _profile(self, profile: str, types: tuple[str, ...], block: Block, node: Node) -> None:
        self._needed.add(profile)
        if self._profiles is not None and profile not in self._profiles:
            name = profile if self._has_extensions else "MI or MT"
            message = f"this operator on {', '.join(dict.fromkeys(types))} needs {name}"
            self.diagnostics.append(diagnose(PROFILE_REQUIRED, locate(block, node), message))

    def _extension(
        self,
        extension: str,
        what: str,
        block: Block,
        node: Node | None = None,
        value: Value | None = None,
    ) -> None:
        if not self._has_extensions:
            return
        self._needed.add(extension)
        if self._extensions is not None and extension not in self._extensions:
            location = locate(block, node, value)
            message = f"{what} needs {extension}"
            self.diagnostics.append(diagnose(EXTENSION_REQUIRED, location, message))


@cache
def _element_bytes(type: str) -> int:
    return byte_count(type, 1, NEWEST)
