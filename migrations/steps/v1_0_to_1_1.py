"""Between 1.0 and the draft of 1.1, which only appends. All rewriting is on the way down.

On the way up, a change refuses the faults that it would make legal.
"""

from collections.abc import Iterator

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import BYTES_PER_NUMBER, Links
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import apply, cast, constant, reshape, scalar
from tosa_schema.migrations.needs import (
    LEGAL_IN_1_1,
    constant_operand,
    drop_constants,
    each,
    error_if,
    flaw_in,
    known_sizes,
    refuse_if,
    require,
    well_formed,
)
from tosa_schema.migrations.rewrites.block_scaling import AddBlockScaling, AddSeparateScales
from tosa_schema.migrations.rewrites.int64 import AddInt64
from tosa_schema.migrations.rewrites.matrices import AddMatMulT, BroadcastMatMul
from tosa_schema.migrations.rewrites.mixed_floats import MixFloatTypes
from tosa_schema.migrations.rewrites.shape_arithmetic import AddAdaptivePools, AddShapeArithmetic
from tosa_schema.spec.dtypes import DTYPES, FLOATS, FP8, INTS
from tosa_schema.text import quoted


class LoosenAccuracy(Change):
    """Two rules on rounding change, and one on profiles.

    A float AVG_POOL2D holds its divisor in the accumulator's type, and dot products into FP32 may
    err more. ARITHMETIC_RIGHT_SHIFT with rounding needs PRO-INT. Nothing is rewritten.
    """


class RefuseUnknownSizes(Change):
    """Converters write -1, or no rank, where a size is known only at run time.

    Down, both are refused. `specialize` gives the inputs their shapes, and works out all others.
    """

    def down(self, draft: Draft) -> None:
        unsized = [tensor for tensor in draft.tensors() if tensor.is_unsized]
        # The others follow from the inputs, so to name them all would bury the cause.
        for tensor in draft.open_inputs or unsized[:1]:
            sizes = ",".join("?" if size == -1 else str(size) for size in tensor.dims)
            what = "an unknown rank" if tensor.is_unranked else f"an unknown size in [{sizes}]"
            role = "input" if draft.open_inputs else "tensor"
            draft.refuse_unknown(f"{role} {quoted(tensor.name)}", what)


class AddArgMin(Change):
    """ARGMIN is new.

    Down, it becomes ARGMAX after NEGATE, or after BITWISE_NOT for integers. FP8 is CAST to FP16
    first.
    """

    @each("ARGMIN", well_formed(1, table=True))
    def down(self, draft: Draft, op: DraftOperator) -> None:
        x = cast(op.input(0), "FP16", "input_fp16") if op.input(0).type in FP8 else op.input(0)
        if x.type in FLOATS:
            zero = constant("zp", x.type, (0,))
            keys = apply("NEGATE", x, zero, zero, role="negated")
        else:
            keys = apply("BITWISE_NOT", x, role="inverted")
        Emitter(draft, op).replace(apply("ARGMAX", keys, **(op.attrs or {})))
        draft.note("ARGMIN became ARGMAX of the values in reverse order")


class AddRowGather(Change):
    """ROW_GATHER is new: it takes several successive rows at each index.

    Down, it becomes a GATHER with an index for each row. A row count that is known only at run time
    is refused.
    """

    def down(self, draft: Draft) -> None:
        if not (operators := draft.operators("ROW_GATHER")):
            return
        links, counts = Links(draft), [op.input(2) for op in operators]
        needs = well_formed(3), constant_operand(links, 2, "INT32"), known_sizes
        for op in require(draft, operators, *needs):
            self._expand(draft, op, *links.integers(op.input(2)))
        drop_constants(draft, links, counts)

    def _expand(self, draft: Draft, op: DraftOperator, count: int) -> None:
        values, indices, _, result = op.operands()
        sound = count > 0 and indices.rank == 2 and indices.size > 0
        if not sound or result.dims[:2] != (indices.dims[0], indices.dims[1] * count):
            shapes = f"indices {indices.sizes} and an output {result.sizes}"
            draft.refuse_fault(op, f"a row_count of {count} with {shapes}")
            return
        draft.reserve(BYTES_PER_NUMBER * count)
        starts = reshape(indices, (*indices.dims, 1), "starts")
        offsets = constant("offsets", "INT32", range(count), (1, 1, count))
        rows = reshape(apply("ADD", starts, offsets, role="rows"), result.dims[:2], "indices")
        Emitter(draft, op).replace(apply("GATHER", values, rows if count > 1 else indices))
        draft.note("ROW_GATHER became GATHER")


class AddTypesToGatherAndResize(Change):
    """GATHER and SCATTER take BOOL, and RESIZE takes FP8.

    Down, they work between CASTs: on INT8, and on FP32.
    """

    def up(self, draft: Draft) -> None:
        for op, _, _ in self._on_new_types(draft):
            draft.refuse_fault(op, f"{op.kind} on {op.output().type}{LEGAL_IN_1_1}")

    def down(self, draft: Draft) -> None:
        for op, through, roles in self._on_new_types(draft):
            draft.note(f"{op.kind} on {op.output().type} now works on {through}")
            emit, result, suffix = Emitter(draft, op), op.output(), through.lower()
            for index, role in roles.items():
                emit.feed(index, cast(op.input(index), through, f"{role}_{suffix}"))
            inner = emit.divert(emit.declare(suffix, through, result.dims))
            emit.follow(result.name or "", cast(inner, result.type))

    def _on_new_types(self, draft: Draft) -> Iterator[tuple[DraftOperator, str, dict[int, str]]]:
        """Each operator with the type that 1.0 has in its place, and the inputs that hold data."""
        for kind, count, roles, types, through in (
            ("GATHER", 2, {0: "values"}, ("BOOL",), "INT8"),
            ("SCATTER", 3, {0: "values", 2: "input"}, ("BOOL",), "INT8"),
            ("RESIZE", 4, {0: "input"}, FP8, "FP32"),
        ):
            for op in draft.operators(kind):
                type = op.output().type
                alike = type in types and all(op.input(index).type == type for index in roles)
                if alike and not flaw_in(op, count):
                    yield op, through, roles


def _is_between_bool_and_fp32(op: DraftOperator) -> bool:
    return {op.input(0).type, op.output().type} == {"BOOL", "FP32"} and not flaw_in(op, 1)


def _widens(op: DraftOperator) -> bool:
    result = op.output().type
    return result in INTS and DTYPES[result].bits > DTYPES[op.input(0).type].bits


_UNSIGNED_CAST = (
    error_if(lambda op: op.input(0).type not in INTS, "input_unsigned on {0.type}"),
    refuse_if(
        lambda op: op.input(0).type == "INT32" and op.output().type in FLOATS,
        "an unsigned CAST from INT32 to {output.type}",
    ),
    known_sizes,
    error_if(
        lambda op: _widens(op) and op.input(0).dims != op.output().dims,
        "an output of another shape than the input",
    ),
)


class AddCasts(Change):
    """CAST converts between BOOL and FP32, and can read an integer as unsigned.

    Down, FP32 to BOOL becomes LOGICAL_NOT of EQUAL to 0, and BOOL to FP32 goes through INT8. An
    unsigned CAST that widens becomes a signed one and BITWISE_AND; from INT32 to a float it is
    refused.
    """

    def up(self, draft: Draft) -> None:
        fault = "CAST from {0.type} to {output.type}" + LEGAL_IN_1_1
        require(draft, draft.operators("CAST"), error_if(_is_between_bool_and_fp32, fault))

    def down(self, draft: Draft) -> None:
        flagged = [op for op in draft.having("Cast") if op.take("input_unsigned")]
        unsigned = [op for op in flagged if op.kind == "CAST" and not flaw_in(op, 1)]
        for op in require(draft, unsigned, *_UNSIGNED_CAST):
            self._mask(draft, op)
        for op in filter(_is_between_bool_and_fp32, draft.operators("CAST")):
            emit, x = Emitter(draft, op), op.input(0)
            draft.note(f"CAST from {x.type} to {op.output().type} now takes two steps")
            if x.type == "BOOL":
                emit.feed(0, cast(x, "INT8", "input_int8"))
            else:
                is_zero = apply("EQUAL", x, scalar(x, 0, "zero"), role="is_zero")
                emit.replace(apply("LOGICAL_NOT", is_zero))

    def _mask(self, draft: Draft, op: DraftOperator) -> None:
        emit, x, result = Emitter(draft, op), op.input(0), op.output()
        if not _widens(op) and result.type not in FLOATS:
            draft.note("an input_unsigned without effect was dropped")
            return
        type = result.type if _widens(op) else "INT32"
        signed = cast(x, type, f"input_{type.lower()}")
        mask = scalar(signed, 2 ** DTYPES[x.type].bits - 1, "mask")
        masked = apply("BITWISE_AND", signed, mask, role="unsigned")
        emit.replace(cast(masked, result.type))
        draft.note("an unsigned CAST became a signed one and a mask")


# Down, from the last to the first, each may leave to the next what it has made of an operator.
CHANGES = (
    LoosenAccuracy(),
    AddCasts(),
    AddTypesToGatherAndResize(),
    AddRowGather(),
    AddArgMin(),
    BroadcastMatMul(),
    AddMatMulT(),
    AddBlockScaling(),
    MixFloatTypes(),
    AddInt64(),
    AddSeparateScales(),
    AddAdaptivePools(),
    AddShapeArithmetic(),
    RefuseUnknownSizes(),
)
