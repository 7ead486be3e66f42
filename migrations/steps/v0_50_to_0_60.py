"""Between 0.50 and 0.60."""

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft
from tosa_schema.migrations.editing import ACCUMULATORS, fits, refuse_kinds, take_float
from tosa_schema.migrations.needs import UP_TO_RANK_4, error_if, require
from tosa_schema.migrations.rewrites import captures, control_flow, isolation
from tosa_schema.models.wire import float32_bits
from tosa_schema.spec.dtypes import RANGES

_SUMMING_TABLES = ("Conv", "TransposeConv", "MatMul", "FullyConnected")
_FLOAT_FIELDS = {"Clamp": ("min_fp", "max_fp"), "Pad": ("pad_const_fp",)}
_NO_PAD_OF_SCALARS = error_if(
    lambda op: op.input(0).is_scalar and op.output().is_scalar, "an input of rank 0"
)


class AddRegions(Change):
    """Blocks live in regions, and a branch sees the tensors of its caller.

    Up, all blocks go into the region `main`. A tensor of a branch is renamed if another block
    gives its name another type or shape, since Arm's tools look names up across blocks. Down, a
    branch receives as inputs what it took from its caller.
    """

    def up(self, draft: Draft) -> None:
        captures.refuse_captures(draft)
        captures.rename_clashing_tensors(draft)
        draft.note("the blocks moved into the region 'main'")

    def down(self, draft: Draft) -> None:
        control_flow.gather_blocks(draft)
        isolation.pass_captures(draft)
        captures.restore_clashing_tensors(draft)
        draft.note("the blocks moved out of their region")


class DropAccumulatorType(Change):
    """`accum_dtype` leaves convolutions, FULLY_CONNECTED and MATMUL.

    It had to equal the output type, which it is set to on the way down. A graph in which that is
    its only fault is refused.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.having(*_SUMMING_TABLES):
            accumulator, result = op.take("accum_dtype"), op.output().type
            if accumulator != result and result in ACCUMULATORS.get(op.input(0).type, ()):
                draft.refuse_fault(op, f"accum_dtype {accumulator} with an {result} output")
            draft.note("accum_dtype was dropped")

    def down(self, draft: Draft) -> None:
        for op in draft.having(*_SUMMING_TABLES):
            op["accum_dtype"] = op.output().type
            draft.note("accum_dtype was set to the output type")


class StoreFloatsAsBytes(Change):
    """The float attributes of CLAMP and PAD become the four bytes of an FP32 value.

    Every bit is kept both ways. flatc prints only six decimals of the old form, so prefer a
    0.41 or 0.50 binary to flatc's dump of it.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.having(*_FLOAT_FIELDS):
            for field in _FLOAT_FIELDS[op.table]:
                op[field] = float32_bits(op[field]).to_bytes(4, "little")
            draft.note("float attributes became bytes")

    def down(self, draft: Draft) -> None:
        for op in draft.having(*_FLOAT_FIELDS):
            for field in _FLOAT_FIELDS[op.table]:
                op[field] = take_float(draft, op, field)
            draft.note("float attributes became numbers")


class AddFftsAndCustomTable(Change):
    """FFT2D and RFFT2D are new, and CUSTOM gets an attribute table.

    Up, CUSTOM gets an empty table. Down, an FFT or a CUSTOM table that says anything is refused.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.operators("CUSTOM"):
            if op.table == "NONE":
                op.set_table("Custom", identifier="", config="", implementation_attrs=b"")
                draft.note("CUSTOM got an empty attribute table")

    def down(self, draft: Draft) -> None:
        refuse_kinds(draft, "FFT2D", "RFFT2D")
        for op in draft.operators():
            if op.table == "Custom" and op.kind == "CUSTOM" and not any((op.attrs or {}).values()):
                op.set_table("NONE")
            elif op.table in ("Custom", "FFT") or (op.kind == "CUSTOM" and op.table != "NONE"):
                draft.refuse(op, f"the attribute table {op.table}Attribute")


class ChangeRankLimits(Change):
    """PAD needs rank 1 or more; REVERSE, SLICE and TILE may exceed rank 4.

    Up, a PAD on rank 0 becomes IDENTITY. Down, a rank above 4 is refused.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.operators("PAD"):
            type = op.input(0).type
            # A faulty one stays, and has one more fault.
            sound = op.input(0).is_scalar and op.has("Pad") and not op["padding"]
            if type in RANGES:
                sound &= type not in ("INT4", "INT48") and fits([op["pad_const_int"] or 0], type)
            if sound:
                draft.note("PAD on rank 0 became IDENTITY")
                op.kind = "IDENTITY"
                op.set_table("NONE")

    def down(self, draft: Draft) -> None:
        require(draft, draft.operators("REVERSE", "SLICE", "TILE"), UP_TO_RANK_4)
        require(draft, draft.operators("PAD"), _NO_PAD_OF_SCALARS)


CHANGES = (
    AddRegions(),
    DropAccumulatorType(),
    StoreFloatsAsBytes(),
    AddFftsAndCustomTable(),
    ChangeRankLimits(),
)
