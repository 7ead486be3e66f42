"""INT64 tensors whose numbers INT32 can hold."""

from tosa_schema.codec import arrays
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import Links, decode, fits, moved_operands, refuse_at_interface
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.needs import flaw_in, meets, refuse_if, require, well_formed
from tosa_schema.migrations.padding import refuse_surplus

_INDEXED = ("GATHER", "ROW_GATHER", "SCATTER")


class AddInt64(Change):
    """INT64 is new.

    Down, it becomes INT32 where that loses nothing: the numbers come from a CAST, ARGMAX, ARGMIN or
    a constant that fits, are at most rearranged, and end as indices or in a CAST. Arithmetic on
    INT64 is refused, and so is an input, output or variable of that type.
    """

    def down(self, draft: Draft) -> None:
        if not (tensors := draft.tensors_of("INT64")):
            return
        links = Links(draft)
        operators = links.touching(tensors)
        require(
            draft, operators, refuse_if(lambda op: not _needs_32_bits_only(op), "the type INT64")
        )
        refuse_at_interface(draft, links, dict.fromkeys(tensors, "the type INT64"))
        for op in (op for op in operators if not op.refused):
            if op.kind == "CONST" and meets(draft, op, well_formed(0)):
                _narrow_data(draft, op)
            elif op.kind == "CAST" and "BOOL" not in (op.input(0).type, op.output().type):
                Emitter(draft, op).replace(op.input(0))  # `input_unsigned` only set the upper half
        for tensor in tensors:
            tensor.type = "INT32"
            draft.note("an INT64 tensor became INT32")


def _needs_32_bits_only(op: DraftOperator) -> bool:
    """Whether the results fit in INT32 if the inputs do. A fault in the types must not vanish."""
    wide = [tensor.type == "INT64" for tensor in op.operands()]
    if op.kind == "CAST":
        other = op.output() if wide[0] else op.input(0)
        return not flaw_in(op, 1) and other.type in ("BOOL", "INT32")
    if op.kind in ("ARGMAX", "ARGMIN"):  # 1.0 searches no INT32
        return wide == [False, True] and op.input(0).type != "INT32"
    if op.kind in _INDEXED:
        return sum(wide) == 1 and op.input(1).type == "INT64"
    moved = moved_operands(op)
    only_moves = sum(wide) == len(moved) and all(tensor.type == "INT64" for tensor in moved)
    return only_moves or op.kind == "CONST"


def _narrow_data(draft: Draft, op: DraftOperator) -> None:
    tensor = op.output()
    if (values := decode(tensor, draft.source)) is None or not values.size:
        draft.refuse_fault(op, "an INT64 constant without all its values")
    elif not fits([int(values.min()), int(values.max())], "INT32"):
        draft.refuse(op, "an INT64 constant that INT32 cannot hold")
    else:
        refuse_surplus(draft, tensor)
        draft.reserve(4 * values.size)
        tensor.data = arrays.pack(values, "INT32", draft.target)
