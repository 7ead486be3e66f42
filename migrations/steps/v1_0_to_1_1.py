"""Between 1.0 and the draft of 1.1, which only appends. All the work is on the way down."""

from tosa_schema.migrations.change import Change, Step
from tosa_schema.migrations.draft import Draft
from tosa_schema.migrations.editing import refuse_kinds, refuse_tensors

_NO_SCALES = {"scale_type": "UNKNOWN", "scale_data": b"", "block_shape": "UNKNOWN"}
_NEW_OPERATORS = """MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED DIM
    CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE SLICE_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE
    LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE ASSERT_EQUAL_SHAPE
    CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE RESHAPE_BLOCK_SCALED
    ROW_GATHER_BLOCK_SCALED ROW_GATHER MATMUL_T ARGMIN"""
_NEW_TYPES = ("INT64", "FP6E2M3", "FP6E3M2", "FP4E2M1", "FP8UE8M0", "MXINT8")


class AddOperatorsAndTypes(Change):
    """26 operators, INT64, block scaling and CAST's `input_unsigned` are new.

    Down, all are refused.
    """

    def down(self, draft: Draft) -> None:
        refuse_kinds(draft, *_NEW_OPERATORS.split())
        features = {t: f"the type {t.type}" for t in draft.tensors_of(*_NEW_TYPES)}
        for tensor in draft.tensors():
            if [1 for name, blank in _NO_SCALES.items() if tensor.extra.pop(name, blank) != blank]:
                features[tensor] = "a block-scaled tensor"
        refuse_tensors(draft, features)
        for op in draft.having("Cast"):
            if op.take("input_unsigned"):
                draft.refuse(op, "input_unsigned")


STEP = Step("1.0", "1.1", (AddOperatorsAndTypes(),))
