"""The vocabulary in which operators are declared. Version ranges include both their ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from math import prod
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias, TypedDict, cast

from tosa_schema.ir import Node, Value
from tosa_schema.ops.facts import OperandFacts, Parameters
from tosa_schema.ops.facts import UnknownError as UnknownError
from tosa_schema.report import Severity
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES
from tosa_schema.spec.signatures import Operand, Parameter, Signature, Slot, signature
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import NEWEST, OLDEST, between, position

Check: TypeAlias = Callable[["Call"], str | None]
Infer: TypeAlias = Callable[["Call"], Shape]
Kernel: TypeAlias = Callable[..., Array | tuple[Array, ...]]
"""Takes the call and an array for each data operand; returns an array for each output."""
Lengths: TypeAlias = Mapping[Parameter, int | Callable[["Call"], int]]
Ranks: TypeAlias = Mapping[str, tuple[int, int]]

TYPED_ATTRIBUTES: tuple[Parameter, ...] = ("mode", "acc_type")
"""The attributes that can have a column in the rows of types."""

_NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Call:
    """What is known of one node, by the names of its operands, outputs and parameters."""

    __slots__ = ("arrays", "node", "operator", "params", "ranks", "read_data", "shapes", "types")

    def __init__(self, operator: Operator, node: Node) -> None:
        self.operator = operator
        self.node = node
        self.params = Parameters(cast("dict[Parameter, Any]", node.parameters))
        self.types: OperandFacts[str] = OperandFacts()
        self.shapes: OperandFacts[Shape] = OperandFacts()
        self.ranks: OperandFacts[int] = OperandFacts()
        self.params.node = self.types.node = self.shapes.node = self.ranks.node = node
        self.arrays: Mapping[str, Array] = _NOTHING
        """The operands' values, during a run."""
        self.read_data = False
        """Whether a rule has asked for the elements of a constant."""
        for name, value in zip(node.signature.inputs, node.inputs, strict=False):
            self._learn(name, value)
        for name, value in zip(node.signature.outputs, node.outputs, strict=False):
            self._learn(name, value)
        if node.inputs and not node.operands:
            self._learn("input", node.inputs[0])  # the first of a list stands for it

    def _learn(self, name: Slot, value: Value) -> None:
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

    def length(self, name: Parameter) -> int:
        """The number of entries of a vector parameter, even if their values are unknown."""
        if name in self.node.operands:
            return prod(self.shapes[name])
        return len(cast("Shape", self.params[name]))

    def array(self, name: Operand) -> Array:
        """The value of a data operand: during a run any, before it that of a constant."""
        if name in self.arrays:
            return self.arrays[name]
        value = self.node.operands[name]
        self.read_data |= value.constant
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
    spoils: tuple[Parameter, ...] = ()
    """The parameters from which no size can be worked out once the rule has fired."""
    since: str = OLDEST
    until: str = NEWEST

    def during(self, since: str = OLDEST, until: str = NEWEST) -> Rule:
        return self._replace(since=since, until=until)


def rule(
    code: Code, *, spoils: tuple[Parameter, ...] = (), since: str = OLDEST, until: str = NEWEST
) -> Callable[[Check], Rule]:
    return lambda check: Rule(code, check, spoils, since, until)


class Row(NamedTuple):
    """A combination of types that an operator takes: one for each of its `columns`."""

    types: tuple[str, ...]
    profile: str | None
    """The 1.0 profile that has it, or None if both do."""
    extensions: tuple[str, ...]
    since: str
    until: str


def rows(
    *combinations: str,
    since: str = OLDEST,
    until: str = NEWEST,
    extension: str | None = None,
    any_profile: bool = False,
) -> tuple[Row, ...]:
    """Rows from text such as "INT8 INT32".

    The types imply the profile and most extensions, and a row exists only while they all do.
    """
    made = []
    for combination in combinations:
        types = tuple(combination.split())
        profile = None if any_profile else "PRO-INT" if ALL_FLOATS.isdisjoint(types) else "PRO-FP"
        extensions, first, last = {extension}, since, until
        for dtype in filter(None, map(DTYPES.get, types)):
            extensions.add(dtype.extension)
            first, last = (
                max(first, dtype.since, key=position),
                min(last, dtype.until, key=position),
            )
        made.append(Row(types, profile, tuple(sorted(filter(None, extensions))), first, last))
    return tuple(made)


def elementwise_scratch(call: Call) -> int:
    """Room for three 8-byte copies of the largest tensor."""
    return 24 * max((value.size for value in call.node.inputs + call.node.outputs), default=0)


class Revision(TypedDict, total=False):
    """The fields of an `Operator` that a version can change."""

    columns: tuple[str, ...]
    infer: Infer
    kernel: Kernel
    axes: Mapping[str, str]
    ranks: Ranks
    lengths: Lengths
    stretches: bool
    table_optional: bool


class Operator(NamedTuple):
    """Everything about one operator. The names of its operands are in its `signature`."""

    name: str
    columns: tuple[str, ...] = ()
    """Groups of operands, outputs and attributes of one type. The very first picks the rows."""
    rows: tuple[Row, ...] = ()
    infer: Infer | None = None
    """The shape of every output. None where only the file can say."""
    kernel: Kernel | None = None
    """None for operators that the executor carries out itself."""
    fixed_types: Mapping[Slot, tuple[str, ...]] = _NOTHING
    """Operands whose type is the same in every row."""
    axes: Mapping[str, str] = _NOTHING
    """Operands and outputs of a fixed rank. Axes of one name have one size in all operands."""
    ranks: Ranks = _NOTHING
    """The least and greatest rank of other operands."""
    lengths: Lengths = _NOTHING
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
    reads_elements: bool = True
    """False if the result follows from the shapes of the inputs alone."""
    stretches: bool = False
    """Whether the output may be larger than inferred, in axes of size 1."""
    scratch: Callable[[Call], int] = elementwise_scratch
    """An upper bound on the bytes of the kernel's temporaries."""
    table_optional: bool = False
    """Whether a file may leave out the attribute table, although it has fields."""
    tolerated_tables: tuple[str, ...] = ()
    """Tables of other operators that converters put on this one."""
    extension: str | None = None
    mode_extensions: Mapping[tuple[Parameter, str], str] = _NOTHING
    """The extension that a value of a parameter needs."""
    since: str = OLDEST
    until: str = NEWEST
    changes: Mapping[str, Revision] = _NOTHING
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

    def check_names(self) -> None:
        """Raise unless the declaration and the signature name the same inputs and outputs."""
        latest = self.signature(self.until)
        typed, named = set[str](self.fixed_types), {*self.axes, *self.ranks}
        typed.update(" ".join(self.columns).split())
        for revision in self.changes.values():
            typed.update(" ".join(revision.get("columns", ())).split())
            named.update(revision.get("axes", ()), revision.get("ranks", ()))
        named.update(typed.difference(TYPED_ATTRIBUTES))
        # A family shares its columns, so an operator that is gone may name its heirs' operands.
        if foreign := named - latest.names() - self.signature(NEWEST).names():
            raise KeyError(f"the signature of {self.name} lacks {', '.join(sorted(foreign))}")
        if self.rows and (untyped := latest.names() - typed):
            raise KeyError(f"{self.name} declares no type for {', '.join(sorted(untyped))}")
