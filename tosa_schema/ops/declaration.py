"""The vocabulary in which operators are declared. Version ranges include both their ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

from tosa_schema.ir import Value
from tosa_schema.numerics.samples import Domain
from tosa_schema.ops.call import Call as Call
from tosa_schema.ops.facts import UnknownError as UnknownError
from tosa_schema.ops.precision import DotProduct, Latitude, Precisions
from tosa_schema.report import Severity
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, SCALE_TYPE, SCALED, zero_point_type
from tosa_schema.spec.signatures import Flag, Parameter, Signature, Slot, signature
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import NEWEST, OLDEST, between

Check: TypeAlias = Callable[["Call"], str | None]
Infer: TypeAlias = Callable[["Call"], Shape]
Kernel: TypeAlias = Callable[..., Array | tuple[Array, ...]]
"""Takes the call and an array for each data operand; returns an array for each output."""
Lengths: TypeAlias = Mapping[Parameter, int | Callable[["Call"], int]]
Ranks: TypeAlias = Mapping[str, tuple[int, int]]
Canonicalize: TypeAlias = Callable[[dict[str, Any], Value, Value], None]
"""Takes the parameters, which it changes, the first input and the first output."""

TYPED_ATTRIBUTES: tuple[Parameter, ...] = ("mode", "acc_type", "block_size")
"""The attributes that can have a column in the rows of types."""

_NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Code(NamedTuple):
    """A kind of fault, with the text that `explain` and the docs print."""

    name: str
    summary: str
    mend: str
    severity: Severity = "error"
    is_remainder: bool = False
    """Whether the fault is a size that does not divide, which no constant is to blame for."""

    def rule(
        self, *, spoils: tuple[Parameter, ...] = (), since: str = OLDEST, until: str = NEWEST
    ) -> Callable[[Check], Rule]:
        """A decorator that turns a check into a rule which reports this code."""
        return lambda check: Rule(self, check, spoils, since, until)


class Fault(NamedTuple):
    code: Code
    message: str
    operand: str | None = None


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


class Row(NamedTuple):
    """A combination of types that an operator takes: one for each of its `columns`."""

    types: tuple[str, ...]
    profile: str | None
    """The 1.0 profile that has it, or None if both do."""
    extensions: tuple[str, ...]
    since: str
    until: str

    def expanded(self) -> tuple[Row, ...]:
        """A row for each choice among the alternatives that `any_of` has put in this one."""
        return rows(
            *map(" ".join, product(*(type.split("|") for type in self.types))),
            since=self.since,
            until=self.until,
            extension=" ".join(self.extensions),
            any_profile=self.profile is None,
        )


def any_of(*types: str) -> str:
    """Alternatives in the text of a row. They are multiplied out once a version is asked for."""
    return "|".join(types)


def rows(
    *combinations: str,
    since: str = OLDEST,
    until: str = NEWEST,
    extension: str | None = None,
    any_profile: bool = False,
) -> tuple[Row, ...]:
    """Rows from text such as "INT8 INT32".

    The types imply the profile and most extensions, and a row exists only while they all do.
    `extension` may name several, apart by spaces.
    """
    return tuple([_row(text, since, until, extension, any_profile) for text in combinations])


@cache
def _row(text: str, since: str, until: str, extension: str | None, any_profile: bool) -> Row:
    types = tuple(text.split())
    # Values with scales in another operand need what a block-scaled tensor of them needs.
    held = [SCALED.get(type, type) for type in types] if "BLOCK_SIZE_32" in types else types
    extensions: set[str | None] = {*(extension or "").split()}
    for dtype in filter(None, map(DTYPES.get, set(held))):
        extensions |= {dtype.extension, dtype.element and DTYPES[SCALE_TYPE].extension}
        since = since if between(since, dtype.since) else dtype.since
        until = until if between(until, until=dtype.until) else dtype.until
    profile = None if any_profile else _profile(held)
    return Row(types, profile, tuple(sorted(filter(None, extensions))), since, until)


def slot_type(slot: str, column_type: str) -> str:
    """What a row demands of one slot of a column."""
    return zero_point_type(column_type) if slot.endswith("_zp") else column_type


_OF_PRO_FP = ALL_FLOATS.union(SCALED, SCALED.values())


def _profile(types: Sequence[str]) -> str | None:
    # A float among alternatives counts too, or `Row.expanded` would give it to either profile.
    if not _OF_PRO_FP.isdisjoint(any_of(*types).split("|")):
        return "PRO-FP"
    return None if "INT64" in types else "PRO-INT"


def elementwise_scratch(call: Call) -> int:
    """Room for three 8-byte copies of the largest tensor."""
    return 24 * max((value.size for value in call.node.inputs + call.node.outputs), default=0)


GapCase: TypeAlias = Literal[
    "nan",
    "zero_to_zero",
    "power_domain",
    "wide_shift",
    "tie",
    "float_bias",
    "large_sum",
    "bf16",
    "large_window",
]


class Gap(NamedTuple):
    """The versions from `since` to `until` treat some inputs of an operator in their own way."""

    case: GapCase
    """Which inputs those are. `compare` works out whether a graph rules them out."""
    inputs: str
    """The same in words, which follow the operator's name."""
    since: str = OLDEST
    until: str = NEWEST
    undefined: bool = False
    """Whether the way is to leave the result open. That matters only in the second graph."""
    last: str = NEWEST
    """Later versions leave these inputs open, which is a gap of its own."""

    def covers(self, version: str) -> bool:
        return between(version, self.since, self.until)

    def lies_between(self, first: str, second: str) -> bool:
        if not all(between(version, until=self.last) for version in (first, second)):
            return False
        there = self.covers(second)
        return self.covers(first) != there and (there or not self.undefined)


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
    latitude: Latitude


class Operator(NamedTuple):
    """Everything about one operator. The names of its operands are in its `signature`."""

    name: str
    columns: tuple[str, ...] = ()
    """Groups of operands, outputs and attributes of one type. The very first picks the rows."""
    rows: tuple[Row, ...] = ()
    infer: Infer | None = None
    """The shape of every output but one of scales. None where only the file can say."""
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
    elementwise: bool = False
    """Whether each result follows from the operands' elements in the same place."""
    commutes: Literal["always", "integers"] | None = None
    """When its two operands can change places. Of 0 and -0, an extremum takes one by its place."""
    reduces: bool = False
    """Whether each result follows from one line of elements along `axis`."""
    finds_index: bool = False
    """Whether the result is the place of an element in such a line."""
    jumps: bool = False
    """Whether a float result moves in whole steps, however little its operand does."""
    converts: bool = False
    """Whether the result stands for the input's numbers, in another type."""
    can_overflow: bool = True
    """False if the kernel is defined for all integers that meet `requires`."""
    makes_nan: bool = True
    """False if a result of 16 bits or more is NaN only where an operand has one."""
    exact: bool = False
    """Whether no float result needs rounding. `moves_data` implies it."""
    monotone: bool = False
    """Whether a result only rises or only falls with a float operand, while that keeps its sign."""
    precision: Precisions = _NOTHING
    """What the specification allows a float result, unless that is a copy or a dot product."""
    error_growth: tuple[Callable[..., Array], ...] = ()
    """What the operands add to an ABS_ERROR bound: without a `base_bound`, and with one."""
    tabled_since: str | None = None
    """The version from which a table fixes the result at both zeros and both infinities."""
    model_errs_until: str | None = None
    """The last version whose reference model misses that version's own `precision`."""
    model_may_not_wrap: bool = False
    """Whether older reference models save a narrow result in 32 bits, without wrapping it."""
    latitude: Latitude | None = None
    """The other results that are allowed, where the result is an integer or a BOOL."""
    dot_product: DotProduct | None = None
    domains: Mapping[Slot, Callable[[Call], Domain]] = _NOTHING
    """For inputs on which the operator is not always defined, values on which it is."""
    gaps: tuple[Gap, ...] = ()
    """Where one version fixes a result, and another fixes another or none."""
    freedoms: tuple[Gap, ...] = ()
    """Where one version leaves an implementation more room than another."""
    canonicalize: Canonicalize | None = None
    """Gives parameters that mean the same one spelling, whichever version they come from."""
    chapter: str = ""
    """The file in the specification's sources that defines the operator."""
    pull_request: int | None = None
    """The change that added it there, if that is later than the sources that `links` knows."""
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
    flag_profiles: Mapping[Flag, str] = _NOTHING
    """The profile that a flag needs when it is set."""
    withdrawn: str | None = None
    """What to use instead, if a later draft of its version no longer has the operator."""
    since: str = OLDEST
    until: str = NEWEST
    absent: tuple[str, ...] = ()
    """The versions in that range which lack the operator."""
    changes: Mapping[str, Revision] = _NOTHING
    """Fields that have another value from a version on, oldest first."""

    @property
    def is_cast(self) -> bool:
        """Whether it converts one tensor to one, with no scales beside either."""
        return self.converts and self.elementwise

    def signature(self, version: str) -> Signature:
        return signature(self.name, version)

    def slot_types(self, row: Row) -> dict[str, str]:
        """The type of every slot that the row or `fixed_types` speaks of."""
        fixed: dict[str, str] = {slot: types[0] for slot, types in self.fixed_types.items()}
        columns = zip(self.columns, row.types, strict=True)
        return fixed | {s: slot_type(s, type) for slots, type in columns for s in slots.split()}

    def at(self, version: str) -> Operator:
        """The operator with the rows, rules and fields of one version alone."""
        fields = self._asdict()
        for since, changed in self.changes.items():
            if between(version, since):
                fields.update(changed)
        for name in ("rows", "rules", "size_rules", "requires"):
            fields[name] = tuple(x for x in fields[name] if between(version, x.since, x.until))
        # Products may overlap with other rows, and the first counts.
        by_types: dict[tuple[str, ...], Row] = {}
        for row in (row for stated in fields["rows"] for row in stated.expanded()):
            if between(version, row.since, row.until):
                by_types.setdefault(row.types, row)
        fields["rows"] = tuple(by_types.values())
        return Operator(**{**fields, "changes": _NOTHING})
