"""From the tables that operators shared in 0.90 to the one per operator of 1.0."""

from functools import cache

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import refuse_kinds
from tosa_schema.spec.versions import OLDEST, between, traits

_SHARED_TABLES = {
    "Pool": "AVG_POOL2D MAX_POOL2D",
    "Conv": "CONV2D CONV3D DEPTHWISE_CONV2D",
    "TransposeConv": "TRANSPOSE_CONV2D",
    "Axis": "ARGMAX CONCAT DIM REVERSE REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN "
    "REDUCE_PRODUCT REDUCE_SUM",
    "FFT": "FFT2D",
    "RFFT": "RFFT2D",
}
_NAMED_AS_IN_1_0 = (
    "ARITHMETIC_RIGHT_SHIFT", "CLAMP", "COND_IF", "CUSTOM", "FULLY_CONNECTED", "MATMUL", "MUL",
    "NEGATE", "PAD", "RESCALE", "RESIZE", "TABLE", "TRANSPOSE", "WHILE_LOOP",
)  # fmt: skip
_TABLE_SINCE = {"CUSTOM": "0.60", "RFFT2D": "0.80"}
_IRREGULAR = {
    "UNKNOWN": "NONE",
    "ARGMAX": "ArgMax",
    "MATMUL": "MatMul",
    "INTDIV": "IntDiv",
    "FFT2D": "FFT2d",
    "RFFT2D": "RFFT2d",
    "ARGMIN": "ArgMin",
    "MATMUL_T": "MatMulT",
    "MATMUL_T_BLOCK_SCALED": "MatMulTBlockScaled",
}
# Their table of 1.0 is empty or says nothing that they need, so a file may leave it out.
_SELF_SUFFICIENT = ("MATMUL", "MUL", "NEGATE", "PAD", "TABLE", "CUSTOM")


@cache
def own_table(kind: str) -> str:
    regular = "".join(map(str.capitalize, kind.split("_")))
    return _IRREGULAR.get(kind, regular)


_OLD_TABLES = {kind: table for table, kinds in _SHARED_TABLES.items() for kind in kinds.split()}
_OLD_TABLES |= {kind: own_table(kind) for kind in _NAMED_AS_IN_1_0}


def shared_table(kind: str) -> str:
    """The table of an operator that has attributes before 1.0."""
    return _OLD_TABLES.get(kind) or kind.title()


def refuse_table(draft: Draft, op: DraftOperator) -> None:
    found = "no attribute table" if op.attrs is None else f"the table {op.table}Attribute"
    draft.refuse_fault(op, found)


def drop_idle_tables(draft: Draft) -> None:
    """Drop the tables that their operators do not read, so that no change acts on them."""
    own_tables = traits(draft.source).own_tables
    for op in draft.operators():
        if op.attrs is None:
            op.table = "NONE"
        elif own_tables:
            # Converters of 2025 put these on the IDENTITY that accesses a variable.
            if op.kind == "IDENTITY" and op.table in ("VariableRead", "VariableWrite"):
                op.set_table("Identity")
        elif not _reads_a_table(op.kind, draft.source):
            draft.note("an attribute table that its operator does not read was dropped")
            op.set_table("NONE")


def _reads_a_table(kind: str, version: str) -> bool:
    if kind in ("RESHAPE", "SLICE", "TILE"):
        return not traits(version).shape_operands
    return kind in _OLD_TABLES and between(version, since=_TABLE_SINCE.get(kind, OLDEST))


def require_shared_tables(draft: Draft) -> None:
    """Refuse operators of 0.90 whose attributes are missing or another operator's."""
    for op in draft.operators():
        if op.table == "NONE" and op.kind == "CUSTOM":
            op.set_table("Custom")
        elif op.table != _OLD_TABLES.get(op.kind, "NONE"):
            refuse_table(draft, op)


class GiveEachOperatorItsTable(Change):
    """Every operator has an attribute table of its own, and the enums are renumbered.

    Operators also get a `location`, which is dropped on the way down. An operator whose table is
    missing or belongs to another is refused.
    """

    def up(self, draft: Draft) -> None:
        refuse_kinds(draft, "RESERVED")
        for op in draft.operators():
            op.table = own_table(op.kind)
            op.attrs = None if op.table == "NONE" else op.attrs or {}
        draft.note("every operator got its own attribute table")

    def down(self, draft: Draft) -> None:
        for op in draft.operators():
            if op.origin.location and vars(op.origin.location)["text"]:
                draft.note("a location was dropped")
            table = _OLD_TABLES.get(op.kind, "NONE")
            optional = op.kind in _SELF_SUFFICIENT or (
                table == "NONE" and op.kind not in ("MAXIMUM", "MINIMUM")
            )
            if op.table == own_table(op.kind) or (optional and op.table == "NONE"):
                # `nan_mode` still has to be read, also where 0.90 has no table for it.
                op.table, op.attrs = table, op.attrs or (None if table == "NONE" else {})
            else:
                refuse_table(draft, op)
        draft.note("the operators share their attribute tables again")
