"""Unsigned values: a type up to 0.70, a flag of RESCALE in 1.0, and either in between."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links
from tosa_schema.migrations.rewrites.control_flow import ROLES, handovers
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import DTYPES, RANGES
from tosa_schema.text import quoted

SIGNED = {name: name.removeprefix("U") for name, row in DTYPES.items() if row.kind == "unsigned"}
UNSIGNED = {signed: unsigned for unsigned, signed in SIGNED.items()}
HALF_RANGE = {name: -RANGES[name][0] for name in UNSIGNED}


def sides(op: DraftOperator) -> tuple[tuple[str, DraftTensor], tuple[str, DraftTensor]]:
    """Each flag of a RESCALE with the tensor that it is about."""
    return ("input_unsigned", op.input(0)), ("output_unsigned", op.output())


def flag_unsigned_types(draft: Draft) -> None:
    for op in draft.having("Rescale"):
        for flag, tensor in sides(op):
            if tensor.type in SIGNED and not op[flag]:
                op[flag] = True
                draft.note(f"RESCALE's {flag} was set for a UINT tensor")


def retype(draft: Draft, tensors: list[DraftTensor], types: dict[str, str]) -> None:
    """Give each tensor the other type of the same bits, and say so if users will see it."""
    entry = draft.entry
    seen_as = {"variable": {tensor for tensor in tensors if tensor.is_variable}}
    if entry and tensors:
        seen_as["input"] = set(map(entry.tensor, entry.inputs))
        seen_as["output"] = set(map(entry.tensor, entry.outputs))
    for tensor in tensors:
        type = types[tensor.type]
        for role in (role for role, seen in seen_as.items() if tensor in seen):
            name = tensor.variable_name if role == "variable" else tensor.name
            draft.caution(
                f"the {role} {quoted(name)} changes from {tensor.type} to {type}; "
                "its bits stay the same"
            )
        draft.note(f"{tensor.type} became {type}")
        tensor.type = type


def restore_unsigned_types(draft: Draft) -> None:
    """Make UINT each signed tensor that only RESCALEs touch, all of them as unsigned."""
    flagged = [
        (op, flag, tensor)
        for op in draft.having("Rescale")
        for flag, tensor in sides(op)
        if op[flag] and tensor.type in UNSIGNED
    ]
    if not flagged:
        return
    links = Links(draft)
    for op, flag, tensor in flagged:
        zero_point = flag.replace("unsigned", "zp")
        half = HALF_RANGE[tensor.type]
        if -half <= op[zero_point] < 0:  # a bit pattern
            op[zero_point] += 2 * half
    restored = []
    for group in _groups(draft, [tensor for _, _, tensor in flagged]):
        is_one_type = len({tensor.type for tensor in group}) == 1
        if is_one_type and all(_is_only_unsigned(tensor, links) for tensor in group):
            restored += group
    retype(draft, restored, UNSIGNED)


def _is_only_unsigned(tensor: DraftTensor, links: Links) -> bool:
    return (
        not tensor.is_variable
        and all(op.branches or op["input_unsigned"] for op in links.users[tensor])
        and all(op.branches or op["output_unsigned"] for op in links.producers[tensor])
    )


def _groups(draft: Draft, tensors: list[DraftTensor]) -> Iterator[list[DraftTensor]]:
    """Each of the tensors with those that control flow hands its value to or from."""
    partners: dict[DraftTensor, list[DraftTensor]] = defaultdict(list)
    pairs = [pair for op in draft.operators(*ROLES) for pair in handovers(op)]
    for one, other in pairs + [pair for group in draft.aliases for pair in pairwise(group)]:
        partners[one].append(other)
        partners[other].append(one)
    seen: set[DraftTensor] = set()
    for start in tensors:
        if start not in seen:
            group, _ = dependencies_first([start], partners.__getitem__)
            seen.update(group)
            yield group
