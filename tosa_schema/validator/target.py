"""Levels, profiles and extensions: what a graph needs, held against the caller's choice."""

from contextlib import suppress
from functools import cache
from typing import TypeAlias

from tosa_schema.codec.arrays import byte_count
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ops.declaration import Call, Row, UnknownError, rows
from tosa_schema.ops.type_matching import match_types
from tosa_schema.ops.unknown_size import UNKNOWN_SIZE
from tosa_schema.report import Diagnostic, Needs
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST, between, traits
from tosa_schema.validator.choices import ANY_TARGET, DYNAMIC, LEVELS, Choice
from tosa_schema.validator.codes import graph_code
from tosa_schema.validator.locating import diagnose, locate

LEVEL_EXCEEDED = graph_code(
    "LevelExceeded",
    "A rank, size, shape entry, kernel, stride, scale, nesting depth or list is beyond the level.",
    "Split the operator or the tensor, or choose a higher level.",
    since="0.50",
)
PROFILE_REQUIRED = graph_code(
    "ProfileRequired",
    "An operator's types belong to a profile that was not chosen.",
    "Add the profile, or use types that the chosen one has.",
)
EXTENSION_REQUIRED = graph_code(
    "ExtensionRequired",
    "An operator, type, rounding mode or run-time parameter needs an extension that is not chosen.",
    "Add the extension, or avoid the feature.",
    since="1.0",
)
VERSION_MISMATCH = graph_code(
    "VersionMismatch",
    "The target names a version of TOSA whose tools cannot take the graph.",
    "Run `tosa-schema migrate FILE --to VERSION`, or leave the version out of the target.",
)
WITHDRAWN_OPERATOR = graph_code(
    "WithdrawnOperator",
    "The operator is in the draft of 1.1 that Arm's tools follow, but a later draft dropped it.",
    "Use the operator that the message names, if the file is to outlive the draft.",
    "warning",
    since="1.1",
)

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
    "1.1": {"MAX_SHAPE_LEN": (16, 64)},
}


@cache
def _limits(version: str) -> dict[str, tuple[int, int]]:
    return {
        name: bounds
        for since, limits in _LIMITS.items()
        if between(version, since)
        for name, bounds in limits.items()
    }


TARGET_CODES = frozenset(
    code.name for code in (LEVEL_EXCEEDED, PROFILE_REQUIRED, EXTENSION_REQUIRED, VERSION_MISMATCH)
)
"""These say that a target lacks something, and nothing against the graph itself."""


def level_limit(name: str, level: int | None, version: str) -> int | None:
    """None without a level, or if the version has no such limit."""
    bounds = _limits(version).get(name)
    return None if bounds is None or level is None else bounds[level]


_Place: TypeAlias = tuple[Block, Node | None, Value | None]


class Target:
    """Gathers the needs of a graph, and reports those that the caller's choice does not meet."""

    def __init__(self, version: str, choice: Choice = ANY_TARGET) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.exceeded: dict[Diagnostic, str] = {}
        """The name of the limit, for each diagnostic about the level."""
        self._has_extensions = traits(version).extensions
        self._limits = _limits(version)
        self._level, self._profiles = choice.level, choice.profiles
        self._extensions = choice.extensions
        if self._profiles is not None:
            # A profile describes a whole target, so it has only the extensions that come with it.
            self._extensions = self._extensions or frozenset()
            if not self._has_extensions:
                self._profiles |= {"PRO-INT"}  # every 0.x profile includes the integer one
        self._needed: set[str] = set()
        self._needed_level = 0

    def needs(self) -> Needs:
        profiles: tuple[str, ...] = tuple(p for p in ("PRO-INT", "PRO-FP") if p in self._needed)
        if not self._has_extensions:
            profiles = ("MI",) if "PRO-FP" in profiles else ("BI",)
        level = (*LEVELS, None)[self._needed_level] if self._limits else None
        return Needs(profiles, tuple(sorted(self._needed - {"PRO-INT", "PRO-FP"})), level)

    def add_block(self, block: Block) -> None:
        self._measure("MAX_NESTING", "the depth of control flow", block.depth, (block, None, None))
        fitting = set()  # declarations that the level allows: measuring one again adds nothing
        for value in block.values.values():
            at = block, None, value
            if value.has_shape and not value.captured and (value.type, value.shape) not in fitting:
                before = len(self.diagnostics)
                self._measure("MAX_RANK", "the rank", len(value.shape), at)
                if value.type != "UNKNOWN":
                    size = value.size * _element_bytes(value.type)
                    self._measure("MAX_LOG2_SIZE", "the size in bytes", size, at)
                if value.type == "SHAPE":
                    self._measure("MAX_SHAPE_LEN", "the length", value.size, at)
                if len(self.diagnostics) == before:
                    fitting.add((value.type, value.shape))
            if value.variable is not None:
                self._extension("EXT-VARIABLE", "a variable", at)
                if value.type != "UNKNOWN":
                    self._row(rows(value.type)[0], "a variable of", at)

    def add_call(self, call: Call, block: Block) -> None:
        node, operator = call.node, call.operator
        at, match = (block, node, None), match_types(call)
        if match.rows and not match.faults:
            self._row(match.rows[0], "this operator on", at)
        if operator.level:
            for name, shape in list(call.shapes.items()):
                if any(size is UNKNOWN_SIZE for size in shape):
                    del call.shapes[name]  # the checks of a level are not written for unknown sizes
            with suppress(UnknownError):
                for limit, what, amount in operator.level(call):
                    self._measure(limit, what, amount, at)
        if operator.extension:
            self._extension(operator.extension, "this operator", at)
        for (name, mode), extension in operator.mode_extensions.items():
            if call.params.get(name) == mode:
                self._extension(extension, mode, at)
        for flag, profile in operator.flag_profiles.items():
            if call.params.get(flag) and not (match.rows and match.rows[0].profile == profile):
                self._profile(profile, flag, at)
        if operator.withdrawn:
            message = f"a later draft of {node.version} has dropped it for {operator.withdrawn}"
            self.diagnostics.append(diagnose(WITHDRAWN_OPERATOR, locate(block, node), message))

    def add_shape(self, entries: Array | None, block: Block, node: Node) -> None:
        """The result of a node. From 1.0 the level sets the width of the integers in a SHAPE."""
        if entries is not None and entries.size and traits(node.version).shape_list:
            amount = max(int(entries.max()), -1 - int(entries.min()))
            at = block, node, node.outputs[0]
            self._measure("MAX_LOG2_SIZE", "the size of an entry", amount, at)

    def add_parameters(self, node: Node, block: Block) -> None:
        for name in node.signature.parameters:
            value = node.operands.get(name)
            if value and not _is_resolvable(value):
                self._extension(DYNAMIC, f"a {name} that is no constant", (block, node, value))

    def _measure(self, limit: str, what: str, amount: int, at: _Place) -> None:
        bounds = self._limits.get(limit)
        if bounds is None or amount <= bounds[0]:
            return
        self._needed_level = max(self._needed_level, sum(amount > bound for bound in bounds))
        if self._level is not None and amount > bounds[self._level]:
            allows = f"level {LEVELS[self._level]} allows {bounds[self._level]} ({limit})"
            message = f"{what} is {amount}, but {allows}"
            self.diagnostics.append(diagnose(LEVEL_EXCEEDED, locate(*at), message))
            self.exceeded[self.diagnostics[-1]] = limit

    def _row(self, row: Row, what: str, at: _Place) -> None:
        if row.profile:
            types = ", ".join(dict.fromkeys(row.types))
            self._profile(row.profile, f"{what} {types}", at)
        for extension in row.extensions:
            self._extension(extension, f"{what} {_cause(row, extension)}", at)

    def _profile(self, profile: str, what: str, at: _Place) -> None:
        self._needed.add(profile)
        if self._profiles is not None and profile not in self._profiles:
            message = f"{what} needs {profile if self._has_extensions else 'MI or MT'}"
            self.diagnostics.append(diagnose(PROFILE_REQUIRED, locate(*at), message))

    def _extension(self, extension: str, what: str, at: _Place) -> None:
        if not self._has_extensions:
            return
        self._needed.add(extension)
        if self._extensions is not None and extension not in self._extensions:
            message = f"{what} needs {extension}"
            self.diagnostics.append(diagnose(EXTENSION_REQUIRED, locate(*at), message))


def _is_resolvable(value: Value) -> bool:
    """Whether a compiler can work the value out: it is a constant, or arithmetic on shapes."""
    producer = value.producer
    return producer is not None and (producer.op in CONSTANTS or value.type == "SHAPE")


def _cause(row: Row, extension: str) -> str:
    """The type of a row that needs the extension, or else the first."""
    needing = (t for t in row.types if t in DTYPES and DTYPES[t].extension == extension)
    return next(needing, row.types[0])


@cache
def _element_bytes(type: str) -> int:
    return byte_count(type, 1, NEWEST)
