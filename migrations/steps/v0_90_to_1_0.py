"""Between 0.90 and 1.0. The larger changes have files of their own."""

import numpy as np

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import FILE_FLOATS, refuse_kinds, refuse_tensors
from tosa_schema.migrations.needs import each, error_if, refuse_if, require
from tosa_schema.migrations.padding import set_recoded
from tosa_schema.migrations.rewrites import (
    captures,
    clamp,
    control_flow,
    convolutions,
    isolation,
    rescale,
)
from tosa_schema.migrations.rewrites.argmax import RankNanByMode
from tosa_schema.migrations.rewrites.attribute_tables import (
    GiveEachOperatorItsTable,
    own_table,
    require_shared_tables,
)
from tosa_schema.migrations.rewrites.ordering import sort_operators
from tosa_schema.migrations.rewrites.parameters import MakeParametersOperands
from tosa_schema.migrations.rewrites.powers import NarrowPowDomain
from tosa_schema.migrations.rewrites.shape_arithmetic import fold_shape_operators
from tosa_schema.migrations.rewrites.shapes import (
    NO_CONCAT_OF_SCALARS,
    SHAPE_OPERATORS,
    give_concat_inputs_rank_one,
    refuse_unfolded,
)
from tosa_schema.migrations.rewrites.shifts import NarrowShiftAmounts
from tosa_schema.migrations.rewrites.unsigned import SIGNED
from tosa_schema.spec.dtypes import FP8
from tosa_schema.text import quoted

_VARIABLE_TYPES = ("INT8", "FP16", "FP32")
_NAN_AWARE = ("ARGMAX", "MAX_POOL2D", "CLAMP", "MAXIMUM", "MINIMUM", "REDUCE_MAX", "REDUCE_MIN")
_NO_SHAPE_OPERAND = refuse_if(
    lambda op: any(tensor.type == "SHAPE" for tensor in op.operands()), "an operand of type SHAPE"
)
_SIGNED_ACCUMULATOR = error_if(
    lambda op: op["accum_dtype"] in SIGNED, "an accum_dtype of {op[accum_dtype]}"
)


class RequireWellFormedOperators(Change):
    """Operators come in dependency order, and CONCAT no longer takes rank 0.

    Operators are sorted, and the inputs of such a CONCAT are reshaped to [1].
    """

    def up(self, draft: Draft) -> None:
        require_shared_tables(draft)
        sort_operators(draft)
        give_concat_inputs_rank_one(draft)

    def down(self, draft: Draft) -> None:
        require(draft, draft.operators("CONCAT"), NO_CONCAT_OF_SCALARS)
        sort_operators(draft)


class MakeShapesConstant(Change):
    """Shapes are constants with a list of their own; DIM and shape arithmetic are gone.

    Up, those operators are folded. A shape that is a graph input or output, or passes through
    control flow, is refused.
    """

    def up(self, draft: Draft) -> None:
        fold_shape_operators(draft, keep_final_dims=False)
        # 1.0 can pass neither a shape to a branch, nor INT4 weights through RESHAPE.
        isolation.copy_captured_constants(draft, "SHAPE", "INT4")
        interface = {b.tensor(name) for b in draft.blocks for name in b.inputs + b.outputs}
        features = {}
        for tensor in draft.tensors_of("SHAPE"):
            if tensor in interface:
                features[tensor] = "a shape that is an input or output of its block"
            elif tensor.is_variable or tensor.is_unranked:
                features[tensor] = "a shape that is a variable or unranked"
        refuse_tensors(draft, features)
        refuse_unfolded(draft, draft.operators(*SHAPE_OPERATORS))
        require(draft, draft.operators("CUSTOM"), _NO_SHAPE_OPERAND)

    def down(self, draft: Draft) -> None:
        for block in draft.blocks:
            for name in block.inputs + block.outputs:
                if block.tensor(name).type == "SHAPE":
                    draft.refuse_fault(f"shape {quoted(name)}", "an input or output of its block")
            self._list_among_tensors(block)

    def _list_among_tensors(self, block: DraftBlock) -> None:
        """Declare each shape before the next operator's result, as the writers of 0.90 do."""
        before: dict[DraftTensor, list[DraftTensor]] = {}
        waiting: dict[DraftTensor, None] = {}
        for op in block.operators:
            result = block.declared.get(op.outputs[0]) if op.outputs else None
            if result and result.type == "SHAPE":
                waiting[result] = None
            elif result and waiting:
                before.setdefault(result, []).extend(waiting)
                waiting = {}
        order = [t for tensor in block.tensors for t in (*before.get(tensor, ()), tensor)]
        block.set_tensors(list(dict.fromkeys(order)))


class MoveBranchesToRegions(Change):
    """Each branch is a region, and sees nothing of its caller.

    `then_branch` becomes `then_graph`, and so on. Up, a branch receives as inputs what it took
    from its caller. Down, the branches become blocks again, and a condition is reshaped to rank
    0, the only rank that Arm's earlier models take.
    """

    def up(self, draft: Draft) -> None:
        control_flow.gather_blocks(draft)
        isolation.pass_captures(draft)
        control_flow.spread_blocks(draft)
        self._rename(draft, "branch", "graph")

    def down(self, draft: Draft) -> None:
        self._rename(draft, "graph", "branch")
        captures.refuse_captures(draft)
        control_flow.gather_blocks(draft)
        control_flow.make_conditions_scalar(draft)

    def _rename(self, draft: Draft, old: str, new: str) -> None:
        for op in draft.operators(*control_flow.ROLES):
            for role in control_flow.ROLES[op.kind]:
                op[f"{role}_{new}"] = op.take(f"{role}_{old}")


class SplitPoolTable(Change):
    """AVG_POOL2D's `accum_dtype` is renamed `acc_type`; MAX_POOL2D loses it and its zero points.

    They never had an effect on MAX_POOL2D, and are dropped.
    """

    def up(self, draft: Draft) -> None:
        for op in require(draft, draft.operators("AVG_POOL2D"), _SIGNED_ACCUMULATOR):
            op["acc_type"] = op.take("accum_dtype")
        for op in draft.operators("MAX_POOL2D"):
            if {*map(op.take, ("input_zp", "output_zp", "accum_dtype"))} - {0, "UNKNOWN"}:
                draft.note("MAX_POOL2D's idle zero points and accum_dtype were dropped")

    def down(self, draft: Draft) -> None:
        for op in draft.operators("AVG_POOL2D"):
            op["accum_dtype"] = op.take("acc_type")


def _ignores_nan(op: DraftOperator) -> bool:
    return op["nan_mode"] == "IGNORE" and op.kind != "ARGMAX" and op.input(0).type in FILE_FLOATS


class AddNanMode(Change):
    """ARGMAX, MAX_POOL2D, CLAMP and the minimum and maximum operators get `nan_mode`.

    Up, it is PROPAGATE, on integers too. Down, IGNORE on floats is refused, except for ARGMAX.
    """

    @each(*_NAN_AWARE)
    def up(self, draft: Draft, op: DraftOperator) -> None:
        op.attrs = {**(op.attrs or {}), "nan_mode": "PROPAGATE"}
        draft.note("nan_mode was set to PROPAGATE")

    @each(
        *_NAN_AWARE,
        error_if(lambda op: op["nan_mode"] == "UNKNOWN", "nan_mode UNKNOWN"),
        refuse_if(_ignores_nan, "nan_mode IGNORE on floats"),
    )
    def down(self, draft: Draft, op: DraftOperator) -> None:
        op.take("nan_mode")
        op.set_table(op.table, **(op.attrs or {}))
        draft.note("nan_mode was dropped")


class NarrowBf16Data(Change):
    """A BF16 constant takes two bytes per value, not four.

    The two bytes that are dropped had to be zero.
    """

    def up(self, draft: Draft) -> None:
        for tensor in draft.tensors_of("BF16"):
            if tensor.data:
                halves = np.frombuffer(tensor.data, "<u2", len(tensor.data) // 4 * 2)
                if halves[::2][: tensor.size].any():
                    draft.refuse_fault(tensor, "data that is not BF16")
                set_recoded(draft, tensor, halves[1::2].tobytes())
                draft.note("BF16 data was narrowed to two bytes")

    def down(self, draft: Draft) -> None:
        for tensor in draft.tensors_of("BF16"):
            if tensor.data:
                values = np.frombuffer(tensor.data, "<u2", len(tensor.data) // 2)
                set_recoded(draft, tensor, np.left_shift(values, 16, dtype="<u4").tobytes())
                draft.note("BF16 data was widened to four bytes")


class AddOperatorsAndFp8(Change):
    """SIN, COS and the FP8 types are new.

    Down, all are refused.
    """

    def down(self, draft: Draft) -> None:
        refuse_kinds(draft, "SIN", "COS")
        refuse_tensors(draft, {t: f"the type {t.type}" for t in draft.tensors_of(*FP8)})


def _misses_its_variable(op: DraftOperator) -> bool:
    names = op.inputs if op.kind == "VARIABLE_READ" else op.outputs
    return not all(op.block.tensor(name).is_variable for name in names)


class AddVariableOperators(Change):
    """VARIABLE, VARIABLE_READ and VARIABLE_WRITE are new.

    Up, variables stay behind IDENTITY, since Arm's reference model does not run VARIABLE_READ.
    1.0 has variables of INT8, FP16 and FP32 only; for another type the summary warns. Down, reads
    and writes become IDENTITY, and VARIABLE goes.
    """

    def up(self, draft: Draft) -> None:
        for tensor in draft.variables():
            if tensor.type not in _VARIABLE_TYPES:
                draft.caution(
                    f"the variable {quoted(tensor.variable_name)} is {tensor.type}, "
                    f"but 1.0 has variables of {', '.join(_VARIABLE_TYPES)} only"
                )

    @each(
        *("VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE"),
        error_if(_misses_its_variable, "a tensor that is not a variable"),
        error_if(
            lambda op: op.table not in ("NONE", own_table(op.kind)), "the table {op.table}Attribute"
        ),
        error_if(
            lambda op: (
                op.inputs if op.kind == "VARIABLE" else op.input(0).type not in _VARIABLE_TYPES
            ),
            "an input that the operator does not take",
        ),
    )
    def down(self, draft: Draft, op: DraftOperator) -> None:
        if op.kind == "VARIABLE":
            op.drop()
        else:
            draft.note(f"{op.kind} became IDENTITY")
            op.kind, op.table, op.attrs = "IDENTITY", "Identity", {}


# Up, those that add operators in the form of 0.90 come before those that convert them.
CHANGES = (
    RequireWellFormedOperators(),
    MakeShapesConstant(),
    NarrowPowDomain(),
    NarrowShiftAmounts(),
    MoveBranchesToRegions(),
    NarrowBf16Data(),
    rescale.ReplaceUnsignedTypes(),
    convolutions.RemoveFullyConnected(),
    convolutions.SeparateAccumulatorFromOutput(),
    convolutions.DropOutputShape(),
    rescale.AddRoundingMode(),
    SplitPoolTable(),
    clamp.EncodeClampBounds(),
    AddNanMode(),
    RankNanByMode(),
    MakeParametersOperands(),
    GiveEachOperatorItsTable(),
    AddVariableOperators(),
    AddOperatorsAndFp8(),
)
