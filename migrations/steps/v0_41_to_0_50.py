"""Between 0.41 and 0.50."""

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import FILE_FLOATS, HALVES
from tosa_schema.migrations.needs import error_if, only_check, refuse_if, require
from tosa_schema.migrations.rewrites.control_flow import (
    is_wrapped_condition,
    make_conditions_scalar,
)

_ACCUMULATING_TABLES = ("Pool", "Conv", "TransposeConv", "MatMul", "FullyConnected")


class RenameFloat(Change):
    """FLOAT is renamed FP32.

    The number on the wire stays the same.
    """

    def up(self, draft: Draft) -> None:
        self._rename(draft, "FLOAT", "FP32")

    def down(self, draft: Draft) -> None:
        self._rename(draft, "FP32", "FLOAT")

    def _rename(self, draft: Draft, old: str, new: str) -> None:
        for tensor in draft.tensors_of(old):
            tensor.type = new
            draft.note(f"{old} was renamed {new}")
        for op in draft.having(*_ACCUMULATING_TABLES):
            if op["accum_dtype"] == old:
                op["accum_dtype"] = new


class AddAccumulatorType(Change):
    """Convolutions, FULLY_CONNECTED, MATMUL and AVG_POOL2D name their accumulator type.

    Up, `accum_dtype` is set where the file lacks it: to the output type, or for AVG_POOL2D to
    INT32 or FP32. Down, it is dropped, which gives the layout that all 0.41 tools read. A graph
    with FP16, BF16 or another accumulator keeps it, and needs a tool from the last 0.41 drafts.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.having(*_ACCUMULATING_TABLES):
            if op["accum_dtype"] == "UNKNOWN" and op.kind != "MAX_POOL2D":
                op["accum_dtype"] = self._implied(op)
                draft.note("accum_dtype was filled in")

    def down(self, draft: Draft) -> None:
        operators = draft.having(*_ACCUMULATING_TABLES)
        summing = [op for op in operators if op.kind != "MAX_POOL2D"]
        require(draft, summing, error_if(self._lacks_type, "an accum_dtype of UNKNOWN"))
        if draft.tensors_of(*HALVES) or any(
            op["accum_dtype"] != self._implied(op) for op in summing
        ):
            draft.caution("only tools of the last 0.41 drafts read FP16, BF16 and accum_dtype")
            return
        for op in operators:
            if op.take("accum_dtype") != "UNKNOWN":
                draft.note("accum_dtype was dropped")

    def _lacks_type(self, op: DraftOperator) -> bool:
        return bool(op["accum_dtype"] == "UNKNOWN" != self._implied(op))

    def _implied(self, op: DraftOperator) -> str:
        if op.table == "Pool":
            return "FP32" if op.input(0).type in FILE_FLOATS else "INT32"
        return op.output().type


def _converts_floats(op: DraftOperator) -> bool:
    return len({op.input(0).type, op.output().type} & FILE_FLOATS) == 2


class AddFloatCasts(Change):
    """CAST converts between float types.

    Down, such a CAST is refused.
    """

    down = only_check("CAST", refuse_if(_converts_floats, "a CAST from {0.type} to {output.type}"))


class AllowConditionsOfAnyRank(Change):
    """A condition needs one element, and no longer rank 0.

    Down, it is reshaped to rank 0.
    """

    up = only_check(
        "COND_IF",
        error_if(lambda op: is_wrapped_condition(op.input(0)), "a condition that is not of rank 0"),
    )

    def down(self, draft: Draft) -> None:
        make_conditions_scalar(draft)


CHANGES = (RenameFloat(), AddAccumulatorType(), AddFloatCasts(), AllowConditionsOfAnyRank())
