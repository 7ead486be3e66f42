"""Convolutions and matrix products on the combinations of float types that 1.1 adds."""

from functools import cache, partial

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
    refuse_if,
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
            links = Links(draft)
            fits_fp16 = cache(partial(_is_fp16_constant, draft, links))  # weights may be shared
            exact = refuse_if(
                lambda op: _common_type(op) == "FP16" and not all(map(fits_fp16, _scaled(op))),
                "a block-scaled operand accumulated in FP16, unless a constant that fits",
            )
            mixed = require(draft, mixed, exact, partial(_sound_zero_points, links))
            drop_constants(draft, links, [t for op in mixed for t in _widen(draft, links, op)])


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


def _scaled(op: DraftOperator) -> list[DraftTensor]:
    return [tensor for tensor in op.operands()[:2] if tensor.is_scaled]


def _common_type(op: DraftOperator) -> str:
    """Every FP8 number is one of FP16 and BF16 too. One with a scale need not be."""
    return _accumulator(op) if _scaled(op) else op.output().type


def _is_fp16_constant(draft: Draft, links: Links, tensor: DraftTensor) -> bool:
    if tensor.type not in SCALED or not is_sound_constant(links, tensor):
        return False
    draft.limits.check("memory_bytes", 12 * tensor.size, "reading block-scaled weights")
    if (numbers := dequantized(tensor)) is None:
        return False
    with np.errstate(all="ignore"):
        return np.array_equal(numbers, numbers.astype(np.float16), equal_nan=True)


def _sound_zero_points(links: Links, op: DraftOperator) -> Unmet | None:
    inputs = op.operands()[:-1]
    for factor, tensor in zip(inputs[:2], inputs[-2:], strict=True):
        own = "FP32" if factor.is_scaled else factor.type
        if tensor.type != own or tensor.is_scaled:
            return Unmet("fault", f"a zero point of type {tensor.type}, not {own}")
        is_replaced = own != _common_type(op) and links.is_constant(tensor)
        if is_replaced and (tensor.dims != (1,) or links.numbers(tensor) != (0,)):
            return Unmet("fault", f"the zero point {quoted(tensor.name)} is not a single 0")
    return None


def _widen(draft: Draft, links: Links, op: DraftOperator) -> list[DraftTensor]:
    """Bring both factors and their zero points to one type; return the constants replaced."""
    emit, type, replaced = Emitter(draft, op), _common_type(op), []
    for index, role in enumerate(("input", "weight") if op.kind in CONVOLUTIONS else "ab"):
        factor, zero_point = op.input(index), op.input(slot := len(op.inputs) - 2 + index)
        if zero_point.type != type and links.is_constant(zero_point):
            trim_zero_point(draft, zero_point)
            replaced.append(zero_point)
            emit.feed(slot, constant(f"{role}_zp", type, (0,)))
        else:
            emit.feed(slot, cast(zero_point, type, f"{role}_zp_{type.lower()}"))
        if not (factor.is_scaled and type == "FP32"):  # that one becomes FP32 by itself
            emit.feed(index, cast(factor, type, f"{role}_{type.lower()}"))
    draft.note(f"the operands of {op.kind} are now {type}")
    if type != op.output().type and meets(draft, op, known_sizes, _ONE_BIAS_PER_CHANNEL):
        add_bias_after_narrowing(draft, op, (1,))
    return replaced
