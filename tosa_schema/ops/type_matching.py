"""Matching the types of a call against the rows of its operator."""

from functools import cache
from typing import Any, NamedTuple

from tosa_schema.ops.declaration import TYPED_ATTRIBUTES, Call, Code, Fault, Row, slot_type
from tosa_schema.ops.registry import operator
from tosa_schema.ops.rules import WRONG_INPUT_TYPE, WRONG_OUTPUT_TYPE
from tosa_schema.spec.dtypes import DTYPES

WRONG_BIAS_TYPE = Code(
    "WrongBiasType",
    "The bias does not have the type of the output.",
    "Store the bias in the output's type.",
)
WRONG_ACCUMULATOR_TYPE = Code(
    "WrongAccumulatorType",
    "The accumulator type does not go with the types of the tensors.",
    "Set acc_type (accum_dtype before 1.0) to a type of the listed combinations.",
)
UNKNOWN_BLOCK_SIZE = Code(
    "UnknownBlockSizeEnum",
    "block_size is neither 1 nor 32, or not the one that the operator takes for its type.",
    "Set it to BLOCK_SIZE_32 for values that have scales, and to BLOCK_SIZE_1 for others.",
)
_SLOT_CODES = {
    "acc_type": WRONG_ACCUMULATOR_TYPE,
    "bias": WRONG_BIAS_TYPE,
    "block_size": UNKNOWN_BLOCK_SIZE,
}
_ROWS_SHOWN = 4


class Match(NamedTuple):
    rows: tuple[Row, ...]
    """The rows that fit every type which is known and not at fault."""
    faults: tuple[Fault, ...]


def code_for(slot: str) -> Code:
    if slot.startswith("output") and not slot.endswith("_zp"):
        return WRONG_OUTPUT_TYPE
    return _SLOT_CODES.get(slot, WRONG_INPUT_TYPE)


@cache
def _slots(op: str, version: str) -> dict[str, int]:
    """The column of each slot, in the order of blame: what comes first is taken as meant."""
    columns = operator(op, version).columns
    slots = [(slot, index) for index, column in enumerate(columns) for slot in column.split()]
    rest = sorted(slots[1:], key=lambda s: (s[0] != "mode", code_for(s[0]) != WRONG_OUTPUT_TYPE))
    return dict(slots[:1] + rest)


def match_types(call: Call) -> Match:
    node = call.node
    known: dict[Any, Any] = {**call.types}
    for name in TYPED_ATTRIBUTES:
        if (value := call.params.get(name)) is not None:
            known[name] = str(value)  # a block size may be a number that its enum has no name for
    return _match(node.op, node.version, tuple(map(known.get, _slots(node.op, node.version))))


@cache
def _match(op: str, version: str, found: tuple[str | None, ...]) -> Match:
    rows = operator(op, version).rows
    slots = _slots(op, version)
    present = [(s, slots[s], type) for s, type in zip(slots, found, strict=True) if type]
    faults = []
    blamed = set()
    for slot, column, type in present:
        if fitting := tuple(row for row in rows if slot_type(slot, row.types[column]) == type):
            rows = fitting
        elif (column, type) not in blamed:
            blamed.add((column, type))
            expected = " or ".join(
                dict.fromkeys(slot_type(slot, row.types[column]) for row in rows)
            )
            message = f"{slot} is {type}, expected {expected}{_nearest(op, version, present)}"
            faults.append(Fault(code_for(slot), message, slot))
            if slot == present[0][0]:
                return Match((), tuple(faults))
    return Match(rows, tuple(faults))


def _unlikeness(first: str, second: str) -> int:
    """Types of one kind are nearer than any two that are not, and then those of a like width."""
    if first not in DTYPES or second not in DTYPES:  # modes
        return 0
    a, b = DTYPES[first], DTYPES[second]
    return 100 * (a.kind != b.kind) + abs(a.bits - b.bits)


def _nearest(op: str, version: str, present: list[tuple[str, int, str]]) -> str:
    """The rows that the fewest changes of type would reach, in words."""
    heads: dict[int, tuple[str, str]] = {}
    for slot, column, type in present:
        heads.setdefault(column, (slot, type))
    if len(heads) < 2:
        return ""
    columns = sorted(heads)
    slots, found = zip(*(heads[column] for column in columns), strict=True)
    taken = (tuple(row.types[column] for column in columns) for row in operator(op, version).rows)
    changes = {types: sum(map(str.__ne__, types, found)) for types in taken}
    fewest = min(changes.values())
    nearest = [types for types, count in changes.items() if count == fewest]
    nearest.sort(key=lambda types: sum(map(_unlikeness, types, found)))
    shown = " ".join(f"({', '.join(types)})" for types in nearest[:_ROWS_SHOWN])
    return f"; nearest for ({', '.join(slots)}): {shown}"
