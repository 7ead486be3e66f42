"""Between 0.80 and 0.90."""

from collections import defaultdict

from tosa_schema.codec.arrays import byte_count, pack, unpack
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    BYTES_PER_NUMBER,
    Links,
    drop_unused,
    encode,
    fits,
    refuse_tensors,
)
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import constant
from tosa_schema.migrations.needs import (
    addition,
    each,
    error_if,
    input_count,
    meets,
    only_check,
    require,
)
from tosa_schema.migrations.padding import refuse_surplus, set_recoded
from tosa_schema.migrations.rewrites.captures import rename_clashing_tensors
from tosa_schema.migrations.rewrites.dims import drop_lone_concats, keep_rank_one
from tosa_schema.migrations.rewrites.ordering import sort_operators
from tosa_schema.migrations.rewrites.powers import DefineZeroToThePowerZero
from tosa_schema.migrations.rewrites.shape_arithmetic import fold_shape_operators
from tosa_schema.migrations.rewrites.shapes import (
    infers_a_size,
    refuse_unfolded,
    resolve_inferred_sizes,
    shape_value,
    unknown_shapes,
)
from tosa_schema.migrations.rewrites.stamps import add_rfft_tables
from tosa_schema.migrations.rewrites.unsigned import flag_unsigned_types
from tosa_schema.spec.tensors import Shape
from tosa_schema.text import quoted

_SHAPE_FIELDS = {
    "RESHAPE": ("new_shape",),
    "TILE": ("multiples",),
    "SLICE": ("start", "size"),
    "PAD": ("padding",),
}
_SHAPE_KINDS = {
    "CONST": "CONST_SHAPE",
    "CONCAT": "CONCAT_SHAPE",
    "ADD": "ADD_SHAPE",
    "SUB": "SUB_SHAPE",
    "MUL": "MUL_SHAPE",
    "INTDIV": "DIV_SHAPE",
}
_TABLES = {"CONCAT": ("Axis", "axis"), "MUL": ("Mul", "shift")}
_PAD_TABLE = error_if(
    lambda op: op.kind == "PAD" and not op.has("Pad"), "a missing or wrong attribute table"
)
_NO_SHAPE_RESULT = error_if(lambda op: op.output().type == "SHAPE", "an operand of type SHAPE")
_ONLY_SHAPES = error_if(
    lambda op: any((tensor.type, tensor.rank) != ("SHAPE", 1) for tensor in op.operands()),
    "an operand that is not a shape",
)
_ONE_RESULT = error_if(lambda op: op.output().dims != (1,), "a result that is not of shape [1]")
_WIDE_IDENTITY = addition(
    lambda op: op.input(0).type in ("INT4", "INT48"), "an IDENTITY on {0.type}"
)


class ForbidInferredSize(Change):
    """RESHAPE no longer takes -1.

    Up, the size is worked out, in `new_shape` and in the declared output.
    """

    def up(self, draft: Draft) -> None:
        resolve_inferred_sizes(draft)

    def down(self, draft: Draft) -> None:
        if not draft.is_dynamic:
            require(draft, draft.having("Reshape"), error_if(infers_a_size, "a size of -1"))


class AddShapeOperators(Change):
    """Shapes have operators of their own, rank 1 and eight bytes per value.

    Up, CONST, CONCAT and arithmetic on SHAPE become CONST_SHAPE, CONCAT_SHAPE and so on, and DIM
    gives [1] for rank 0. REVERSE on SHAPE is refused. Down, a DIM that is an output keeps its shape
    through a CONCAT, and arithmetic that depends on a graph input is refused.
    """

    def up(self, draft: Draft) -> None:
        unsized = [tensor for tensor in draft.tensors_of("SHAPE") if tensor.is_unsized]
        refuse_tensors(draft, dict.fromkeys(unsized, "a shape of unknown length"), unknown=True)
        for op in draft.operators(*_SHAPE_KINDS, "REVERSE", "DIM"):
            if op.output().type == "SHAPE":
                self._make_shape_operator(draft, op)
        scalars = [tensor for tensor in self._recode(draft) if tensor.rank == 0]
        self._redeclare(draft, scalars, (1,))
        drop_lone_concats(draft)

    def _make_shape_operator(self, draft: Draft, op: DraftOperator) -> None:
        highest_rank = 1 if op.kind in ("CONST", "CONCAT") else 0
        table, field = _TABLES.get(op.kind, ("NONE", ""))
        if op.kind == "REVERSE" or (op.kind == "CONST" and op.output().rank > 1):
            draft.refuse(op, "SHAPE values that are reversed, or above rank 1")
        elif any(t.type == "SHAPE" and t.rank > highest_rank for t in op.operands()):
            draft.refuse_fault(op, f"SHAPE values above rank {highest_rank}")
        elif op.kind == "DIM":
            return
        elif op.table != table or op[field]:
            draft.refuse_fault(op, "an attribute that does not suit SHAPE values")
        else:
            op.kind = _SHAPE_KINDS[op.kind]
            op.set_table("NONE")
            draft.note(f"an operator on SHAPE became {op.kind}")

    def down(self, draft: Draft) -> None:
        require(draft, draft.operators(*_SHAPE_KINDS, "REVERSE"), _NO_SHAPE_RESULT)
        refuse_unfolded(draft, draft.operators("ADD_SHAPE", "SUB_SHAPE", "MUL_SHAPE", "DIV_SHAPE"))
        for op in require(draft, draft.operators("CONST_SHAPE", "CONCAT_SHAPE"), _ONLY_SHAPES):
            op.kind = op.kind.removesuffix("_SHAPE")
            op.set_table("Axis" if op.kind == "CONCAT" else "NONE", axis=0)
        self._lower_dims(draft)
        self._recode(draft)

    def _lower_dims(self, draft: Draft) -> None:
        outputs = {block.tensor(name) for block in draft.blocks for name in block.outputs}
        scalars = []
        for op in require(draft, draft.operators("DIM"), _ONE_RESULT):
            result = op.output()
            if result in outputs and result.type == "SHAPE" and not draft.plain_operators:
                keep_rank_one(draft, op)
            else:
                scalars.append(result)
        self._redeclare(draft, scalars, ())

    def _recode(self, draft: Draft) -> list[DraftTensor]:
        shapes = draft.tensors_of("SHAPE")
        for tensor in shapes:
            if tensor.data:
                count = len(tensor.data) // byte_count("SHAPE", 1, draft.source)
                values = unpack(tensor.data, "SHAPE", count, draft.source)
                if not fits(values[: tensor.size].tolist(), "INT48"):
                    draft.refuse(tensor, "a shape value beyond 48 bits")
                set_recoded(draft, tensor, pack(values, "SHAPE", draft.target))
        return shapes

    def _redeclare(self, draft: Draft, tensors: list[DraftTensor], shape: Shape) -> None:
        interface = {*draft.entry.inputs, *draft.entry.outputs} if draft.entry else set()
        for tensor in tensors:
            tensor.shape = shape
            if tensor.name in interface:
                draft.caution(f"{quoted(tensor.name)} now has the shape {list(shape)}")


class MakeShapesOperands(Change):
    """RESHAPE, TILE, SLICE and PAD take their shapes as operands.

    Up, each attribute becomes a CONST_SHAPE. Down, DIM and shape arithmetic are folded and the
    operand returns to its attribute; one that depends on a graph input is refused.
    """

    @each(
        *_SHAPE_FIELDS,
        error_if(lambda op: not op.has(op.kind.title()), "it lacks its attribute table"),
    )
    def up(self, draft: Draft, op: DraftOperator) -> None:
        emit = Emitter(draft, op)
        for field in _SHAPE_FIELDS[op.kind]:
            role = field.removeprefix("new_")
            op.inputs.append(emit.write(constant(role, "SHAPE", op[field] or ())))
        if op.kind == "PAD":
            op["padding"] = ()
        else:
            op.set_table("NONE")
        draft.note("shape attributes became CONST_SHAPE operands")

    def down(self, draft: Draft) -> None:
        fold_shape_operators(draft, keep_final_dims=True)
        if unknown := unknown_shapes(draft):
            for op in draft.operators(*_SHAPE_FIELDS):
                if not unknown.isdisjoint(op.operands()):
                    draft.refuse_unknown(op, "a shape operand that follows from an unknown size")
        if not (operators := draft.operators(*_SHAPE_FIELDS)):
            return
        links = Links(draft)
        freed: list[DraftTensor] = []
        for op in operators:
            table, fields = op.kind.title(), _SHAPE_FIELDS[op.kind]
            if meets(draft, op, input_count(1 + len(fields)), _PAD_TABLE):
                operands = dict(zip(fields, map(op.block.tensor, op.inputs[1:]), strict=True))
                values = {f: self._value(draft, op, links, f, t) for f, t in operands.items()}
                op.set_table(table, **{**(op.attrs or {}), **values})
                del op.inputs[1:]
                freed += operands.values()
                draft.note("shape operands became attributes")
        drop_unused(draft, freed)

    def _value(
        self, draft: Draft, op: DraftOperator, links: Links, field: str, tensor: DraftTensor
    ) -> Shape:
        values = shape_value(links, tensor)
        draft.reserve(BYTES_PER_NUMBER * len(values or ()))
        if values is None and tensor.type == "SHAPE" and not links.is_constant(tensor):
            draft.refuse(op, f"a {field} operand that is known only at run time")
        elif values is None:
            draft.refuse_fault(op, f"a {field} operand that is not a whole shape")
        elif not fits(values, "INT32"):
            draft.refuse(op, f"a {field} value beyond 32 bits")
        return values or ()


class FillEmptyShapes(Change):
    """Arm's 0.90 model cannot hold the empty shape that a RESHAPE to rank 0 takes.

    It goes by the declared output and never reads that operand, so a 0.90 graph has the shape [1]
    there. On the way to any other version, that is the empty shape again.
    """

    VERSION = "0.90"  # where a route starts or ends here, it calls `restore` or `fill`

    def to_scalars(self, draft: Draft) -> list[DraftOperator]:
        return [op for op in draft.operators("RESHAPE") if op.output().is_scalar]

    def restore(self, draft: Draft) -> None:
        self._replace(draft, (1,), ())

    def fill(self, draft: Draft) -> None:
        if self._replace(draft, (), (1,)):
            draft.note("a RESHAPE to rank 0 got the shape [1]")

    def _replace(self, draft: Draft, old: Shape, new: Shape) -> bool:
        if not (reshapes := self.to_scalars(draft)):
            return False
        links, users = Links(draft), defaultdict(list)
        for op in reshapes:
            shape = shape_value(links, op.input(1))
            if shape == old:
                users[op.input(1)].append(op)
            elif shape == (1,):
                draft.refuse_fault(op, "a shape of [1] for an output of rank 0")
        for tensor, operators in users.items():
            seen_elsewhere = tensor in links.outputs or tensor in links.aliases
            if len(operators) == len(links.users[tensor]) and not seen_elsewhere:
                refuse_surplus(draft, tensor)
                tensor.shape, tensor.data = (len(new),), encode(new, "SHAPE", self.VERSION)
                continue
            for op in operators:
                Emitter(draft, op).feed(1, constant("shape", "SHAPE", new))
        drop_unused(draft, users)
        return bool(users)


class RequireOperatorOrder(Change):
    """Arm's tools need operators in dependency order.

    Up, an operator that comes too late moves to just before its first user.
    """

    def up(self, draft: Draft) -> None:
        sort_operators(draft)


class WidenIdentity(Change):
    """IDENTITY takes INT4 and INT48.

    Down, these are refused.
    """

    up = down = only_check("IDENTITY", _WIDE_IDENTITY)


class FollowArmReaders(Change):
    """Arm's readers of the two versions insist on different things.

    Up, RFFT2D gets its attribute table, and a UINT side of RESCALE its flag. Down, a tensor of a
    branch is renamed if another block gives its name another type or shape.
    """

    def up(self, draft: Draft) -> None:
        add_rfft_tables(draft)
        flag_unsigned_types(draft)

    def down(self, draft: Draft) -> None:
        rename_clashing_tensors(draft)


CHANGES = (
    FollowArmReaders(),
    WidenIdentity(),
    RequireOperatorOrder(),
    ForbidInferredSize(),
    AddShapeOperators(),
    MakeShapesOperands(),
    DefineZeroToThePowerZero(),
    FillEmptyShapes(),
)
