"""Between 1.0 and the draft of 1.1, which only appends. All rewriting is on the way down.

On the way up, a change refuses the faults that it would make legal.
"""

from collections.abc import Iterator

from tosa_schema.migrations.change import Change, Step
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import BYTES_PER_NUMBER, Links, refuse_unknown_sizes
from tosa_schema.migrations.rewrites.block_scaling import AddBlockScaling, AddSeparateScales
from tosa_schema.migrations.rewrites.composing import (
    become,
    computed,
    constant,
    converted,
    drop_constants,
    flaw_in,
    is_well_formed,
    parameter,
    refuse_as_new,
    reshaped,
    set_aside,
    work_in,
)
from tosa_schema.migrations.rewrites.int64 import AddInt64
from tosa_schema.migrations.rewrites.matrices import AddMatMulT, BroadcastMatMul
from tosa_schema.migrations.rewrites.mixed_floats import MixFloatTypes
from tosa_schema.migrations.rewrites.shape_arithmetic import AddAdaptivePools, AddShapeArithmetic
from tosa_schema.spec.dtypes import DTYPES, FLOATS, FP8, INTS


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
        refuse_unknown_sizes(draft)


class AddArgMin(Change):
    """ARGMIN is new.

    Down, it becomes ARGMAX after NEGATE, or after BITWISE_NOT for integers. FP8 is CAST to FP16
    first.
    """

    def down(self, draft: Draft) -> None:
        for op in draft.operators("ARGMIN"):
            if not is_well_formed(draft, op, 1, table=True):
                continue
            source, type, shape = op.inputs[0], op.input(0).type, op.input(0).dims
            if type in FP8:
                source = converted(draft, op, "input", source, type := "FP16")
            if type in FLOATS:
                zero = constant(draft, op, "zp", type, [0])
                source = computed(draft, op, "negated", (type, shape), "NEGATE", source, zero, zero)
            else:
                source = computed(draft, op, "inverted", (type, shape), "BITWISE_NOT", source)
            become(op, "ARGMAX", [source], **(op.attrs or {}))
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
        for op in operators:
            if is_well_formed(draft, op, 3) and (count := parameter(draft, links, op, 2, "INT32")):
                self._expand(draft, op, *count)
        drop_constants(draft, links, counts)

    def _expand(self, draft: Draft, op: DraftOperator, count: int) -> None:
        indices, result, name = op.input(1), op.output(), op.inputs[1]
        if indices.is_unsized or result.is_unsized:
            set_aside(op)
            return
        sound = count > 0 and indices.rank == 2 and indices.size > 0
        if not sound or result.dims[:2] != (indices.dims[0], indices.dims[1] * count):
            shapes = f"indices {list(indices.dims)} and an output {list(result.dims)}"
            draft.refuse_fault(op, f"a row_count of {count} with {shapes}")
            return
        if count > 1:
            draft.reserve(BYTES_PER_NUMBER * count)
            starts = reshaped(draft, op, "starts", name, (*indices.dims, 1))
            offsets = constant(draft, op, "offsets", "INT32", range(count), (1, 1, count))
            form = "INT32", (*indices.dims, count)
            rows = computed(draft, op, "rows", form, "ADD", starts, offsets)
            name = reshaped(draft, op, "indices", rows, result.dims[:2])
        become(op, "GATHER", [op.inputs[0], name])
        draft.note("ROW_GATHER became GATHER")


class AddTypesToGatherAndResize(Change):
    """GATHER and SCATTER take BOOL, and RESIZE takes FP8.

    Down, they work between CASTs: on INT8, and on FP32.
    """

    def up(self, draft: Draft) -> None:
        for op, _, _ in self._on_new_types(draft):
            refuse_as_new(draft, op, f"{op.kind} on {op.output().type}")

    def down(self, draft: Draft) -> None:
        for op, through, roles in self._on_new_types(draft):
            draft.note(f"{op.kind} on {op.output().type} now works on {through}")
            work_in(draft, op, through, roles)

    def _on_new_types(self, draft: Draft) -> Iterator[tuple[DraftOperator, str, dict[int, str]]]:
        """Each with the type that 1.0 has in its place, and the inputs that hold data."""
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


class AddCasts(Change):
    """CAST converts between BOOL and FP32, and can read an integer as unsigned.

    Down, FP32 to BOOL becomes LOGICAL_NOT of EQUAL to 0, and BOOL to FP32 goes through INT8. An
    unsigned CAST that widens becomes a signed one and BITWISE_AND; from INT32 to a float it is
    refused.
    """

    def up(self, draft: Draft) -> None:
        for op in self._between_bool_and_fp32(draft):
            refuse_as_new(draft, op, f"CAST from {op.input(0).type} to {op.output().type}")

    def down(self, draft: Draft) -> None:
        for op in draft.having("Cast"):
            unsigned = op.take("input_unsigned")
            if op.kind == "CAST" and unsigned and not flaw_in(op, 1):
                self._mask(draft, op)
        for op in self._between_bool_and_fp32(draft):
            source = op.input(0)
            draft.note(f"CAST from {source.type} to {op.output().type} now takes two steps")
            if source.type == "BOOL":
                op.inputs[0] = converted(draft, op, "input", op.inputs[0], "INT8")
            else:
                zero = constant(draft, op, "zero", "FP32", [0], (1,) * source.rank)
                form = "BOOL", source.dims
                is_zero = computed(draft, op, "is_zero", form, "EQUAL", op.inputs[0], zero)
                become(op, "LOGICAL_NOT", [is_zero])

    def _between_bool_and_fp32(self, draft: Draft) -> Iterator[DraftOperator]:
        for op in draft.operators("CAST"):
            if {op.input(0).type, op.output().type} == {"BOOL", "FP32"} and not flaw_in(op, 1):
                yield op

    def _mask(self, draft: Draft, op: DraftOperator) -> None:
        source, result = op.input(0), op.output()
        if source.type not in INTS:
            draft.refuse_fault(op, f"input_unsigned on {source.type}")
            return
        bits = DTYPES[source.type].bits
        widens = result.type in INTS and DTYPES[result.type].bits > bits
        if not widens and result.type not in FLOATS:
            draft.note("an input_unsigned without effect was dropped")
        elif source.type == "INT32":
            draft.refuse(op, f"an unsigned CAST from INT32 to {result.type}")
        elif widens and source.dims != result.dims and not (source.is_unsized or result.is_unsized):
            draft.refuse_fault(op, "an output of another shape than the input")
        else:
            type = result.type if widens else "INT32"
            signed = converted(draft, op, "input", op.inputs[0], type)
            mask = constant(draft, op, "mask", type, [2**bits - 1], (1,) * source.rank)
            if widens:
                become(op, "BITWISE_AND", [signed, mask])
            else:
                form = type, source.dims
                op.inputs[0] = computed(draft, op, "unsigned", form, "BITWISE_AND", signed, mask)
            draft.note("an unsigned CAST became a signed one and a mask")


# Down, from the last to the first, each may leave to the next what it has made of an operator.
STEP = Step(
    "1.0",
    "1.1",
    (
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
    ),
)
