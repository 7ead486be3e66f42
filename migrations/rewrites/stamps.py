"""What differs between the stamps of one version."""

from tosa_schema.migrations.draft import Draft
from tosa_schema.migrations.rewrites.captures import (
    captures,
    copy_captured_constants,
    pass_captures,
    separate_branches,
)
from tosa_schema.migrations.rewrites.control_flow import gather_blocks, spread_blocks
from tosa_schema.spec.stamps import Stamp, release_stamp

_SECOND_0_80 = Stamp(0, 80, 1, draft=False)


def apply_stamp(draft: Draft, version: str, wanted: Stamp | None) -> Stamp:
    """Fit the draft to the wanted stamp, or else to the oldest that holds all of it."""
    if version != "0.80":
        return wanted or release_stamp(version)
    needs_second = any(op["local_bound"] for op in draft.operators()) or any(
        tensor.extra.get("variable_name") is not None for tensor in draft.tensors()
    )
    stamp = wanted or (_SECOND_0_80 if needs_second else release_stamp(version))
    if stamp.patch == 0:
        draft.source, draft.target = str(_SECOND_0_80), str(stamp)
        drop_0_80_1_fields(draft)
    else:
        add_rfft_tables(draft)
    return stamp


def is_early_1_x(stamp: Stamp) -> bool:
    """Whether the stamp is one under which converters let branches see their callers."""
    return stamp.major == 1 and stamp.draft and stamp.patch == 0


def isolate_branches(draft: Draft) -> None:
    """Turn a graph with such a stamp into one of the 1.0 release."""
    if not any(captures(draft).values()):
        return
    gather_blocks(draft)
    separate_branches(draft)
    copy_captured_constants(draft)
    for op in draft.operators("CONST", "CONST_SHAPE"):
        if op.table == "NONE":
            op.set_table("Const" if op.kind == "CONST" else "ConstShape")
    pass_captures(draft)
    spread_blocks(draft)


def add_rfft_tables(draft: Draft) -> None:
    for op in draft.operators("RFFT2D"):
        if op.table == "NONE":
            op.set_table("RFFT", local_bound=False)


def drop_0_80_1_fields(draft: Draft) -> None:
    for op in draft.operators():
        if op.take("local_bound"):
            draft.note("local_bound was dropped")
        if op.table == "RFFT" and op.kind == "RFFT2D":
            op.set_table("NONE")
        elif op.table == "RFFT":
            draft.refuse(op, "the attribute table RFFTAttribute")
    # Without `variable_name`, a variable is known by its tensor's name.
    variables = {
        t: t.extra.get("variable_name") or t.name for t in draft.tensors() if t.is_variable
    }
    pairs = {(tensor.name, variable) for tensor, variable in variables.items()}
    if any(len(set(names)) < len(pairs) for names in zip(*pairs, strict=True)):
        draft.refuse("variables", "a variable_name that tensor names cannot stand in for")
    for tensor in draft.tensors():
        if tensor.extra.pop("variable_name", None):
            draft.note("variable_name was dropped")
