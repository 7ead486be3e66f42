"""Convolutions and matrix products on the combinations of float types that 1.1 adds."""

from functools import cache

import numpy as np

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import CONVOLUTIONS, Links
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import cast, constant
from tosa_schema.migrations.needs import (
    LEGAL_IN_1_1,
    Unmet,
    drop_constants,
    error_if,
    flaw_in,
    is_sound_constant,
    known_sizes,
    meets,
    require,
)
from tosa_schema.migrations.padding import trim_zero_point
from tosa_schema.migrations.rewrites.block_scaling import dequantized
from tosa_schema.migrations.rewrites.convolutions import add_bias_after_narrowing
from tosa_schema.spec.dtypes import DTYPES, FLOATS, FP8, SCALED
from tosa_schema.spec.versions import between
from tosa_schema.text import quoted

_SCALED = "block-scaled"
_NARROW = {*FP8, _SCALED}
_MATMUL_T_AS_IN_1_0 = {
    ("INT8", "INT8", "INT32"),
    ("INT16", "INT16", "INT48"),
    ("FP16", "FP16", "FP16"),
    *((type, type, "FP32") for type in FLOATS),
}
_ACCUMULATOR_OF_1_0 = error_if(
    lambda op: op["acc_type"] in DTYPES and not between("1.0", DTYPES[op["acc_type"]].since),
    "acc_type {op[acc_type]}",
)
_ONE_BIAS_PER_CHANNEL = error_if(
    lambda op: op.input(2).rank != 1 or op.input(2).size not in (1, *op.output().dims[-1:]),
    "a bias of shape {2.sizes}",
)


class MixFloatTypes(Change):
    """Convolutions and matrix products take more combinations of float types.

    Down, the operands are CAST to the output's type, which loses nothing. A convolution on
    block-scaled constants that accumulates in FP32 and narrows becomes one to FP32 without bias, a
    CAST and an ADD. Accumulation in BF16 is refused: FP32 is more accurate, but differs.
    """

    def up(self, draft: Draft) -> None:
        require(draft, draft.operators("MATMUL", *CONVOLUTIONS), _row_of_1_0)

    def down(self, draft: Draft) -> None:
        require(draft, draft.operators("AVG_POOL2D", *CONVOLUTIONS), _ACCUMULATOR_OF_1_0)
        products = draft.operators("MATMUL", "MATMUL_T", *CONVOLUTIONS)
        products = require(draft, products, _exact_in_1_0)
        if mixed := [op for op in products if _is_new_row(op) and not _flaw(op)]:
            widening = _Widening(draft)
            for op in mixed:
                widening.rewrite(op)
            drop_constants(draft, widening.links, widening.zero_points)


def _row_of_1_0(op: DraftOperator) -> Unmet | None:
    return Unmet("fault", _described(op) + LEGAL_IN_1_1) if _is_new_row(op) else None


def _exact_in_1_0(op: DraftOperator) -> Unmet | None:
    a, b, result = types = _types(op)
    if not (flaw := _flaw(op)) and _is_new_row(op):
        return Unmet("feature", _described(op)) if _accumulator(op) == "BF16" else None
    # Left alone, an operator of 1.0 keeps its fault, unless its operands change type.
    if _SCALED in types or (op.kind == "MATMUL_T" and types not in _MATMUL_T_AS_IN_1_0):
        return Unmet("fault", flaw or f"{a} and {b} operands with a {result} output")
    return None


def _flaw(op: DraftOperator) -> str | None:
    return flaw_in(op, 5, table=True) if op.kind in CONVOLUTIONS else flaw_in(op, 4)


def _described(op: DraftOperator) -> str:
    return "{} and {} operands accumulated in {}".format(*_types(op)[:2], _accumulator(op))


def _types(op: DraftOperator) -> tuple[str, ...]:
    tensors = op.input(0), op.input(1), op.output()
    return tuple(_SCALED if tensor.is_scaled else tensor.type for tensor in tensors)


def _accumulator(op: DraftOperator) -> str:
    return op["acc_type"] or op.output().type


def _is_new_row(op: DraftOperator) -> bool:
    """Whether 1.1 takes the types of the operands, the output and the accumulator, and 1.0 not."""
    a, b, result = types = _types(op)
    factors, accumulator = {a, b}, _accumulator(op)
    if result not in FLOATS or accumulator not in (result, "FP32"):
        return False
    if a == b and a in FP8 and result == accumulator == "FP16":
        return False
    match op.kind:
        case "MATMUL":
            return factors <= set(FP8) and result != "BF16"
        case "DEPTHWISE_CONV2D":
            return a == b and a in FP8 and result == "FP32"
        case "MATMUL_T" if result == "BF16":
            return factors <= {"FP16", "BF16", *_NARROW} and factors != {"FP16"}
        case "MATMUL_T":
            known = types in _MATMUL_T_AS_IN_1_0
            return result == "FP32" and factors <= {*FLOATS, *_NARROW} and not known
    wide = FLOATS if result == "FP32" else (result,)
    return factors <= {*wide, *_NARROW} and (factors != {result} or accumulator == "BF16")


class _Widening:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.links = draft, Links(draft)
        self.zero_points: list[DraftTensor] = []
        self._fits_fp16 = cache(self._is_fp16_constant)  # many operators may share large weights

    def rewrite(self, op: DraftOperator) -> None:
        draft, result = self.draft, op.output().type
        scaled = [tensor for tensor in op.operands()[:2] if tensor.is_scaled]
        # Every FP8 number is one of FP16 and BF16 too. One with a scale need not be.
        type = _accumulator(op) if scaled else result
        if type == "FP16" and not all(map(self._fits_fp16, scaled)):
            draft.refuse(
                op, "a block-scaled operand accumulated in FP16, unless a constant that fits"
            )
            return
        first_zero_point = len(op.inputs) - 2
        for index, role in enumerate("ab" if op.kind.startswith("MATMUL") else ("input", "weight")):
            factor = op.input(index)
            self._retype_zero_point(op, first_zero_point + index, f"{role}_zp", factor, type)
            if op.refused:
                return
            if not (factor.is_scaled and type == "FP32"):  # that one becomes FP32 by itself
                Emitter(draft, op).feed(index, cast(factor, type, f"{role}_{type.lower()}"))
        draft.note(f"the operands of {op.kind} are now {type}")
        if type != result and meets(draft, op, known_sizes, _ONE_BIAS_PER_CHANNEL):
            add_bias_after_narrowing(draft, op)

    def _is_fp16_constant(self, tensor: DraftTensor) -> bool:
        if tensor.type not in SCALED or not is_sound_constant(self.links, tensor):
            return False
        self.draft.limits.check("memory_bytes", 12 * tensor.size, "reading block-scaled weights")
        if (numbers := dequantized(tensor)) is None:
            return False
        with np.errstate(all="ignore"):
            return np.array_equal(numbers, numbers.astype(np.float16), equal_nan=True)

    def _retype_zero_point(
        self, op: DraftOperator, index: int, role: str, factor: DraftTensor, type: str
    ) -> None:
        tensor, own = op.input(index), "FP32" if factor.is_scaled else factor.type
        if tensor.type != own or tensor.is_scaled:
            self.draft.refuse_fault(op, f"a zero point of type {tensor.type}, not {own}")
        elif own == type:
            return
        elif not self.links.is_constant(tensor):
            Emitter(self.draft, op).feed(index, cast(tensor, type, f"{role}_{type.lower()}"))
        elif tensor.dims != (1,) or self.links.numbers(tensor) != (0,):
            self.draft.refuse_fault(op, f"the zero point {quoted(tensor.name)} is not a single 0")
        else:
            trim_zero_point(self.draft, tensor)
            self.zero_points.append(tensor)
            Emitter(self.draft, op).feed(index, constant(role, type, (0,)))
