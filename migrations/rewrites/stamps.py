"""What differs between the stamps of one version."""

from tosa_schema.migrations.draft import Draft
from tosa_schema.migrations.rewrites.captures import free_names
from tosa_schema.migrations.rewrites.control_flow import gather_blocks, spread_blocks
from tosa_schema.migrations.rewrites.isolation import copy_captured_constants, pass_captures
from tosa_schema.migrations.rewrites.shared_branches import separate_branches
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.stamps import Stamp, release_stamp
from tosa_schema.spec.versions import traits

TWO_LAYOUTS = "0.80"
"""The version whose first patch release added fields."""
_SECOND_0_80 = Stamp(0, 80, 1, draft=False)
_BOUNDED = ("Conv", "TransposeConv", "FFT", "RFFT")


def apply_stamp(draft: Draft, version: str, wanted: Stamp | None) -> Stamp:
    """Fit the draft to the wanted stamp, or else to the oldest that holds all of it."""
    if version != TWO_LAYOUTS:
        return wanted or release_stamp(version)
    stamp = wanted or (_SECOND_0_80 if _needs_0_80_1(draft) else release_stamp(version))
    if stamp.patch == 0:
        draft.source, draft.target, draft.going_up = str(_SECOND_0_80), str(stamp), False
        drop_0_80_1_fields(draft)
    else:
        add_rfft_tables(draft)
    return stamp


def _needs_0_80_1(draft: Draft) -> bool:
    """`local_bound` says something only of floats, and a name only of a variable."""
    return any(
        op["local_bound"] and op.input(0).type not in RANGES for op in draft.having(*_BOUNDED)
    ) or any(tensor.variable_name != (tensor.name or "") for tensor in draft.variables())


def isolate_branches(draft: Draft) -> None:
    """Turn a graph whose stamp `is_early_1_x` into one of the 1.0 release."""
    if not free_names(draft):
        return
    if traits(draft.source).always_draft:  # every file of this version has a draft stamp
        draft.caution(
            f"a branch uses tensors of its caller, which {draft.source} forbids; "
            "it now receives them as inputs"
        )
    gather_blocks(draft)
    separate_branches(draft)
    copy_captured_constants(draft)
    for op in draft.operators("CONST", "CONST_SHAPE"):
        if op.table == "NONE":
            op.set_table("Const" if op.kind == "CONST" else "ConstShape")
    pass_captures(draft)
    spread_blocks(draft)


def hand_over_captures(draft: Draft) -> None:
    """Mend branches that use their callers' tensors, in any version that forbids that."""
    if traits(draft.source).regions:
        isolate_branches(draft)
    else:
        separate_branches(draft)
        pass_captures(draft)


def add_rfft_tables(draft: Draft) -> None:
    for op in draft.operators("RFFT2D"):
        if op.table == "NONE":
            op.set_table("RFFT", local_bound=False)


def drop_0_80_1_fields(draft: Draft) -> None:
    for op in draft.having(*_BOUNDED):
        if op.take("local_bound"):
            draft.note("local_bound was dropped")
        if op.table == "RFFT" and op.kind == "RFFT2D":
            op.set_table("NONE")
        elif op.table == "RFFT":
            draft.refuse(op, "the attribute table RFFTAttribute")
    # Without `variable_name`, a variable is known by its tensor's name.
    pairs = {(tensor.name, tensor.variable_name) for tensor in draft.variables()}
    if any(len(set(names)) < len(pairs) for names in zip(*pairs, strict=True)):
        draft.refuse("variables", "a variable_name that tensor names cannot stand in for")
    for tensor in draft.tensors():
        if tensor.extra.pop("variable_name", None):
            draft.note("variable_name was dropped")
