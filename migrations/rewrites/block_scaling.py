"""Block-scaled tensors, in which 32 neighbours share a power of two."""

import typing

import numpy as np

from tosa_schema.codec import arrays
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    Links,
    decode,
    moved_operands,
    refuse_at_interface,
    refuse_kinds,
    refuse_tensors,
)
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import apply
from tosa_schema.migrations.needs import (
    drop_constants,
    error_if,
    flaw_in,
    is_sound_constant,
    refuse_if,
    require,
    well_formed,
)
from tosa_schema.migrations.padding import refuse_surplus
from tosa_schema.migrations.rewrites.attribute_tables import own_table
from tosa_schema.migrations.rewrites.shapes import shape_value
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SHAPE, FLOATS, FP8, MXINT8_UNIT, SCALE_TYPE, SCALED
from tosa_schema.spec.tensors import Array

SCALED_PRODUCTS = ("CONV2D", "CONV3D", "TRANSPOSE_CONV2D", "MATMUL_T")
_PARTS = (*(type for type in SCALED if type not in FP8), SCALE_TYPE)
"""The types that exist only for the values and scales of blocks."""
_WITH_BLOCK_SIZE_1 = {
    "RESHAPE_BLOCK_SCALED": ("RESHAPE", 2),
    "ROW_GATHER_BLOCK_SCALED": ("ROW_GATHER", 3),
}
_ALWAYS_SCALED = ("CAST_TO_BLOCK_SCALED", "CONV2D_BLOCK_SCALED", "MATMUL_T_BLOCK_SCALED")
_FEATURE = "a block-scaled tensor"
_NO_QUANTIZING = refuse_if(
    lambda op: op.kind == "CAST" and op.output().is_scaled, f"quantizing to {_FEATURE}"
)


def dequantized(tensor: DraftTensor) -> Array | None:
    """The numbers of a block-scaled constant as FP32, if it has all its values and scales."""
    values = decode(tensor, "1.1")
    scales = typing.cast("bytes", tensor.extra.get("scale_data", b""))
    if values is None or values.size % BLOCK or len(scales) * BLOCK < values.size:
        return None
    numbers = values.astype(np.float32).reshape(-1, BLOCK)
    if tensor.type == "MXINT8":
        numbers *= MXINT8_UNIT
    exponents = np.frombuffer(scales, np.uint8, len(numbers))
    with np.errstate(all="ignore"):
        np.ldexp(numbers, exponents.astype(np.int32)[:, None] - 127, out=numbers)
    numbers[exponents == 255] = np.nan
    return numbers


class AddSeparateScales(Change):
    """Six operators named `*_BLOCK_SCALED` take values and their scales as separate tensors.

    Down, those with a block size of 1 become RESHAPE and ROW_GATHER, and CAST_FROM_BLOCK_SCALED of
    constants becomes a CAST of one block-scaled constant. All others are refused.
    """

    def down(self, draft: Draft) -> None:
        refuse_kinds(draft, *_ALWAYS_SCALED)
        for kind, (plain, count) in _WITH_BLOCK_SIZE_1.items():
            for op in require(
                draft,
                draft.operators(kind),
                refuse_if(lambda op: op["block_size"] != "BLOCK_SIZE_1", "the operator {op.kind}"),
                error_if(_has_scaled_operand, f"{_FEATURE} with a block size of 1"),
                well_formed(count),
            ):
                draft.note(f"{kind} became {plain}")
                op.kind = plain
                op.set_table(own_table(plain))
        if operators := draft.operators("CAST_FROM_BLOCK_SCALED"):
            self._join_constants(draft, operators)

    def _join_constants(self, draft: Draft, operators: list[DraftOperator]) -> None:
        links = Links(draft)
        joined: dict[tuple[DraftTensor, DraftTensor], DraftTensor] = {}
        constants = refuse_if(
            lambda op: not all(is_sound_constant(links, t) for t in op.operands()[:2]),
            "the operator {op.kind} on operands that are not constant",
        )
        types = error_if(_misfits, "types, shapes or a block size that do not go together")
        for op in require(draft, operators, well_formed(2, table=True), constants, types):
            emit = Emitter(draft, op)
            values, scales = pair = op.input(0), op.input(1)
            if pair not in joined:
                name = emit.store("values", values.type, values.dims, values.data or b"")
                joined[pair] = op.block.tensor(name)
                joined[pair].extra.update(
                    scale_type=SCALE_TYPE, block_shape=BLOCK_SHAPE, scale_data=scales.data
                )
            emit.replace(apply("CAST", joined[pair]))
        drop_constants(draft, links, [tensor for pair in joined for tensor in pair])


def _has_scaled_operand(op: DraftOperator) -> bool:
    return any(tensor.is_scaled for tensor in op.operands())


def _misfits(op: DraftOperator) -> bool:
    values, scales, result = op.operands()
    return not (
        (op["block_size"], scales.type) == ("BLOCK_SIZE_32", SCALE_TYPE)
        and values.type in SCALED
        and result.type in ("BF16", "FP32")
        and not _has_scaled_operand(op)
        and scales.rank > 0
        and values.dims == (*scales.dims[:-1], scales.dims[-1] * BLOCK)
    )


class AddBlockScaling(Change):
    """A tensor may be block-scaled, and its parts may be FP6, FP4, MXINT8 and FP8UE8M0.

    Down, a block-scaled constant becomes FP32 if it is at most rearranged or gathered from before a
    CAST, a convolution or MATMUL_T reads its numbers. Quantizing is refused, and so is an input,
    output or variable of these types.
    """

    def down(self, draft: Draft) -> None:
        tensors = draft.tensors()
        if scaled := [tensor for tensor in tensors if tensor.is_scaled]:
            self._dequantize(draft, scaled)
        for tensor in tensors:
            for field in ("scale_type", "scale_data", "block_shape"):
                tensor.extra.pop(field, None)
        if parts := draft.tensors_of(*_PARTS):
            drop_constants(draft, Links(draft), parts)
            refuse_tensors(draft, {t: f"the type {t.type}" for t in draft.tensors_of(*_PARTS)})

    def _dequantize(self, draft: Draft, tensors: list[DraftTensor]) -> None:
        links = Links(draft)
        for tensor in tensors:
            if fault := _fault_in(tensor):
                draft.refuse_fault(tensor, fault)
        numbers_only = refuse_if(lambda op: not _needs_numbers_only(op, links), _FEATURE)
        operators = require(draft, links.touching(tensors), _NO_QUANTIZING, numbers_only)
        refuse_at_interface(draft, links, dict.fromkeys(tensors, "block scaling"))
        for op in operators:
            if op.kind == "CONST" and not (op.refused or _fault_in(op.output())):
                _write_numbers(draft, links, op)
            elif op.kind == "CAST" and op.output().type == "FP32" and not op.refused:
                Emitter(draft, op).replace(op.input(0))
        for tensor in tensors:
            tensor.type = "FP32"


def _fault_in(tensor: DraftTensor) -> str | None:
    scaling = tensor.extra.get("scale_type"), tensor.extra.get("block_shape")
    if tensor.type not in SCALED or scaling != (SCALE_TYPE, BLOCK_SHAPE):
        return "{} with scale_type {} and block_shape {}".format(tensor.type, *scaling)
    if not tensor.is_unsized and (not tensor.dims or tensor.dims[-1] % BLOCK):
        return f"the shape {list(tensor.dims)}, which has no whole blocks"
    return None


def _needs_numbers_only(op: DraftOperator, links: Links) -> bool:
    """Whether FP32 will do in place of the block-scaled operands, and hides no fault."""
    scaled = [tensor.is_scaled for tensor in op.operands()]
    if op.kind == "CAST":
        sound = not (flaw_in(op, 1) or op["input_unsigned"])
        return sound and op.output().type in FLOATS + FP8
    if op.kind in SCALED_PRODUCTS:  # mixed_floats.py has checked their types
        return not any(scaled[2:])
    if op.kind == "TRANSPOSE" and (op["perms"] or ())[-1:] != (op.input(0).rank - 1,):
        return False
    if op.kind == "SLICE" and sum((shape_value(links, op.input(1)) or ())[-1:]) % BLOCK:
        return False
    gathers = op.kind in ("GATHER", "ROW_GATHER")
    moved = [op.input(0), op.output()] if gathers else moved_operands(op)
    alike = all(tensor.is_scaled and tensor.type == moved[0].type for tensor in moved)
    return op.kind == "CONST" or (alike and sum(scaled) == len(moved))


def _write_numbers(draft: Draft, links: Links, op: DraftOperator) -> None:
    tensor = op.output()
    if is_sound_constant(links, tensor):
        scales = typing.cast("bytes", tensor.extra.get("scale_data"))
        refuse_surplus(draft, tensor)
        refuse_surplus(draft, DraftTensor(tensor.name, SCALE_TYPE, (tensor.size // BLOCK,), scales))
        draft.reserve(4 * tensor.size)
        if (numbers := dequantized(tensor)) is not None:
            tensor.data = arrays.pack(numbers, "FP32", draft.target)
            draft.note("a block-scaled constant became FP32")
            return
    draft.refuse_fault(op, flaw_in(op, 0) or "a constant without all its values and scales")
