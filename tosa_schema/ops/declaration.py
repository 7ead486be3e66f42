"""The vocabulary in which operators are declared. Version ranges include both their ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tosa_schema.ir import Node, Value
from tosa_schema.report import Severity
from tosa_schema.spec.dtypes import ALL_FLOATS
from tosa_schema.spec.signatures import Signature, signature
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import NEWEST, OLDEST, between

Check: TypeAlias = Callable[["Call"], str | None]
Kernel: TypeAlias = Callable[..., Any]
"""Takes the call and an array for each data operand; returns an array for each output."""

_NOTHING: Mapping[str, Any] = MappingProxyType({})
_Fact = TypeVar("_Fact")


class UnknownError(Exception):
    """A rule needs something that is missing, faulty or known only at run time, and is skipped."""


class Facts(dict[str, _Fact]):
    def __missing__(self, name: str) -> _Fact:
        raise UnknownError(name)


class Call:
    """What is known of one node, by the names of its operands, outputs and parameters."""

    __slots__ = ("arrays", "node", "operator", "params", "ranks", "shapes", "types")

    def __init__(self, operator: Operator, node: Node) -> None:
        self.operator = operator
        self.node = node
        self.params: Facts[Any] = Facts(node.parameters)
        self.types: Facts[str] = Facts()
        self.shapes: Facts[Shape] = Facts()
        self.ranks: Facts[int] = Facts()
        self.arrays: Mapping[str, Array] = _NOTHING
        """The operands' values, during a run."""
        for name, value in node.operands.items():
            self._learn(name, value)
        for name, value in zip(node.signature.outputs, node.outputs, strict=False):
            self._learn(name, value)
        if node.inputs and not node.operands:
            self._learn("input", node.inputs[0])  # the first of a list stands for it

    def _learn(self, name: str, value: Value) -> None:
        if value.type != "UNKNOWN":
            self.types[name] = value.type
        if value.has_shape:
            self.shapes[name] = value.shape
            self.ranks[name] = len(value.shape)

    def input_shapes(self) -> list[Shape]:
        """The shapes of all inputs that hold data."""
        inputs = self.node.inputs[: len(self.node.inputs) - len(self.node.signature.parameters)]
        if not inputs or not all(value.has_shape for value in inputs):
            raise UnknownError("inputs")
        return [value.shape for value in inputs]

    def length(self, name: str) -> int:
        """The number of entries of a vector parameter, even if their values are unknown."""
        if name in self.node.operands:
            return prod(self.shapes[name])
        return len(self.params[name])

    def array(self, name: str) -> Array:
        """The value of a data operand: during a run any, before it that of a constant."""
        if name in self.arrays:
            return self.arrays[name]
        value = self.node.operands[name]
        if not value.constant or (array := value.array()) is None:
            raise UnknownError(name)
        return array


class Code(NamedTuple):
    """A kind of fault, with the text that `explain` and the docs print."""

    name: str
    summary: str
    mend: str
    severity: Severity = "error"


class Rule(NamedTuple):
    code: Code
    check: Check
    """Returns a message if the call has the fault."""
    spoils: tuple[str, ...] = ()
    """The parameters from which no size can be worked out once the rule has fired."""
    since: str = OLDEST
    until: str = NEWEST

    def during(self, since: str = OLDEST, until: str = NEWEST) -> Rule:
        return self._replace(since=since, until=until)


def rule(
    code: Code, *, spoils: str = "", since: str = OLDEST, until: str = NEWEST
) -> Callable[[Check], Rule]:
    return lambda check: Rule(code, check, tuple(spoils.split()), since, until)


class Row(NamedTuple):
    """A combination of types that an operator takes: one for each of its `columns`."""

    types: tuple[str, ...]
    profile: str | None
    """The 1.0 profile that has it, or None if both do."""
    extensions: tuple[str, ...]
    since: str
    until: str


_TYPE_EXTENSIONS = {
    "BF16": "EXT-BF16",
    "FP8E4M3": "EXT-FP8E4M3",
    "FP8E5M2": "EXT-FP8E5M2",
    "INT4": "EXT-INT4",
    "INT48": "EXT-INT16",
}


def rows(
    *combinations: str,
    since: str = OLDEST,
    until: str = NEWEST,
    extension: str | None = None,
    any_profile: bool = False,
) -> tuple[Row, ...]:
    """Rows from text such as "INT8 INT32". The types imply the profile and most extensions."""
    made = []
    for combination in combinations:
        types = tuple(combination.split())
        profile = "PRO-INT" if ALL_FLOATS.isdisjoint(types) else "PRO-FP"
        extensions = {_TYPE_EXTENSIONS[type] for type in types if type in _TYPE_EXTENSIONS}
        extensions.update([extension] if extension else [])
        first = "1.0" if "FP8" in combination else since
        made.append(
            Row(types, None if any_profile else profile, tuple(sorted(extensions)), first, until)
        )
    return tuple(made)


def elementwise_scratch(call: Call) -> int:
    """Room for three 8-byte copies of the largest tensor."""
    return 24 * max((value.size for value in call.node.inputs + call.node.outputs), default=0)


class Operator(NamedTuple):
    """Everything about one operator. The names of its operands are in its `signature`."""

    name: str
    columns: tuple[str, ...] = ()
    """Groups of operands, outputs and attributes of one type. The very first picks the rows."""
    rows: tuple[Row, ...] = ()
    infer: Callable[[Call], Shape] | None = None
    """The shape of every output. None where only the file can say."""
    kernel: Kernel | None = None
    """None for operators that the executor carries out itself."""
    fixed_types: Mapping[str, tuple[str, ...]] = _NOTHING
    """Operands whose type is the same in every row."""
    axes: Mapping[str, str] = _NOTHING
    """Operands and outputs of a fixed rank. Axes of one name have one size in all operands."""
    ranks: Mapping[str, tuple[int, int]] = _NOTHING
    """The least and greatest rank of other operands."""
    lengths: Mapping[str, int | Callable[[Call], int]] = _NOTHING
    """The number of entries of vector parameters."""
    rules: tuple[Rule, ...] = ()
    """Rules that are independent of each other."""
    size_rules: tuple[Rule, ...] = ()
    """Rules that need sound parameters, and so come second."""
    requires: tuple[Rule, ...] = ()
    """REQUIREs on operands: a warning if constants break them, an error during a run."""
    level: Callable[[Call], Iterable[tuple[str, str, int]]] | None = None
    """For each level check: the limit's name, what is measured, and the amount."""
    moves_data: bool = False
    """Whether elements are only copied. Other kernels get narrow floats as FP32."""
    stretches: bool = False
    """Whether the output may be larger than inferred, in axes of size 1."""
    scratch: Callable[[Call], int] = elementwise_scratch
    """An upper bound on the bytes of the kernel's temporaries."""
    extension: str | None = None
    since: str = OLDEST
    until: str = NEWEST
    changes: Mapping[str, Mapping[str, Any]] = _NOTHING
    """Fields that have another value from a version on, oldest first."""

    def signature(self, version: str) -> Signature:
        return signature(self.name, version)

    def at(self, version: str) -> Operator:
        """The operator with the rows, rules and fields of one version alone."""
        fields = self._asdict()
        for since, changed in self.changes.items():
            if between(version, since):
                fields.update(changed)
        for name in ("rows", "rules", "size_rules", "requires"):
            fields[name] = tuple(x for x in fields[name] if between(version, x.since, x.until))
        return Operator(**{**fields, "changes": _NOTHING})
