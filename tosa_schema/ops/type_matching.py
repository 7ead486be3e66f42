"""Matching the types of a call against the rows of its operator."""

from functools import cache
from typing import NamedTuple

from tosa_schema.ops.declaration import Call, Code, Row
from tosa_schema.ops.registry import operator
from tosa_schema.ops.rules import WRONG_INPUT_TYPE, WRONG_OUTPUT_TYPE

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
_ATTRIBUTES = ("mode", "acc_type")


class Match(NamedTuple):
    rows: tuple[Row, ...]
    """The rows that fit every type which is known and not at fault."""
    faults: tuple[tuple[Code, str, str], ...]
    """The code, the operand and the message of each fault."""


def code_for(slot: str) -> Code:
    if slot.startswith("output") and not slot.endswith("_zp"):
        return WRONG_OUTPUT_TYPE
    return {"bias": WRONG_BIAS_TYPE, "acc_type": WRONG_ACCUMULATOR_TYPE}.get(slot, WRONG_INPUT_TYPE)


@cache
def _slots(op: str, version: str) -> dict[str, int]:
    """The column of each slot, in the order of blame: what comes first is taken as meant."""
    columns = operator(op, version).columns
    slots = [(slot, index) for index, column in enumerate(columns) for slot in column.split()]
    rest = sorted(slots[1:], key=lambda s: (s[0] != "mode", code_for(s[0]) != WRONG_OUTPUT_TYPE))
    return dict(slots[:1] + rest)


def match_types(call: Call) -> Match:
    node, types, params = call.node, call.types, call.params
    found = [
        params.get(slot) if slot in _ATTRIBUTES else types.get(slot)
        for slot in _slots(node.op, node.version)
    ]
    return _match(node.op, node.version, tuple(found))


@cache
def _match(op: str, version: str, found: tuple[str | None, ...]) -> Match:
    rows = operator(op, version).rows
    slots = _slots(op, version)
    present = [(s, slots[s], type) for s, type in zip(slots, found, strict=True) if type]
    faults = []
    blamed = set()
    for slot, column, type in present:
        if fitting := tuple(row for row in rows if row.types[column] == type):
            rows = fitting
        elif (column, type) not in blamed:
            blamed.add((column, type))
            expected = " or ".join(dict.fromkeys(row.types[column] for row in rows))
            message = f"{slot} is {type}, expected {expected}{_combinations(op, version, present)}"
            faults.append((code_for(slot), slot, message))
            if slot == present[0][0]:
                return Match((), tuple(faults))
    return Match(rows, tuple(faults))


def _combinations(op: str, version: str, present: list[tuple[str, int, str]]) -> str:
    heads: dict[int, str] = {}
    for slot, column, _ in present:
        heads.setdefault(column, slot)
    if len(heads) < 2:
        return ""
    columns = sorted(heads)
    taken = (", ".join(row.types[c] for c in columns) for row in operator(op, version).rows)
    return (
        f"; as ({', '.join(heads[c] for c in columns)}), {op} takes "
        f"{' '.join(f'({types})' for types in dict.fromkeys(taken))}"
    )


def output_types(call: Call) -> list[str]:
    """The output types that go with what is known of a call. Several mean a free choice."""
    slots = _slots(call.node.op, call.node.version)
    columns = [column for slot, column in slots.items() if code_for(slot) == WRONG_OUTPUT_TYPE]
    return list(dict.fromkeys(row.types[c] for row in match_types(call).rows for c in columns))
