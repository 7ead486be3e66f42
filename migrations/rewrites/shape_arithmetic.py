"""The operators of 0.90 and 1.1 that compute shapes, and the pools that take them."""

import operator
from collections.abc import Callable, Iterator
from functools import partial

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused, encode, fits
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import apply, constant
from tosa_schema.migrations.needs import (
    LONGEST_SHAPE,
    Need,
    Unmet,
    constant_operand,
    drop_constants,
    error_if,
    first_unmet,
    meets,
    refuse_if,
    require,
    well_formed,
)
from tosa_schema.migrations.rewrites.shapes import SHAPE_OPERATORS
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.tensors import Shape

_ENTRYWISE: dict[str, tuple[int, Callable[..., int | None]]] = {
    "ADD_SHAPE": (2, operator.add),
    "SUB_SHAPE": (2, operator.sub),
    "MUL_SHAPE": (2, operator.mul),
    "MAX_SHAPE": (2, max),
    "MIN_SHAPE": (2, min),
    "DIV_SHAPE": (2, lambda a, b: a // b if a >= 0 < b else None),
    "DIV_FLOOR_SHAPE": (2, lambda a, b: a // b if a >= 0 < b else None),
    "DIV_CEIL_SHAPE": (2, lambda a, b: (a + b - 1) // b if a >= 0 < b else None),
    "MOD_SHAPE": (2, lambda a, b: a % b if a >= 0 < b else None),
    "EXP2_SHAPE": (1, lambda a: 2**a if 0 <= a < 63 else None),
    "LOG2_CEIL_SHAPE": (1, lambda a: (a - 1).bit_length() if a > 0 else None),
    "LOG2_FLOOR_SHAPE": (1, lambda a: a.bit_length() - 1 if a > 0 else None),
}
"""The number of inputs, and the result for their entries, which is None if it is unpredictable."""
_UNMEASURABLE = ("UNKNOWN", "SHAPE", "INT4", "INT48", "UINT8", "UINT16")
_ONE_LENGTH = error_if(
    lambda op: op.input(0).size != op.input(len(op.inputs) - 1).size,
    "shapes of lengths {0.size} and {1.size}",
)


class _Folder:
    """Turns shape operators into CONST_SHAPE. With `empty_parts`, CONCAT_SHAPE takes those."""

    def __init__(self, draft: Draft, *, empty_parts: bool = False) -> None:
        self.draft, self.links, self._empty_parts = draft, Links(draft), empty_parts

    def in_order(self, operators: list[DraftOperator]) -> list[DraftOperator]:
        """Producers first. A cycle starts the list, and finds an operand without a value."""
        wanted = set(operators)

        def producers(op: DraftOperator) -> Iterator[DraftOperator]:
            found = map(self.links.producer, op.operands()[: len(op.inputs)])
            return (producer for producer in found if producer and producer in wanted)

        ordered, cut = dependencies_first(operators, producers)
        return list(dict.fromkeys([*(start for _, start in cut), *ordered]))

    def fold(self, op: DraftOperator) -> Unmet | None:
        """Fold the operator, or say why it cannot be."""
        values = first_unmet(op, self._needs(op)) or self._evaluate(op)
        result = op.output()
        if isinstance(values, Unmet):
            return values
        if (result.type, result.dims) != ("SHAPE", (len(values),)):
            found = f"{result.type} {result.sizes}"
            return Unmet("fault", f"an output of {found} for a shape of length {len(values)}")
        if self.links.producer(result) is not op:
            return Unmet("fault", "an output that is also written elsewhere")
        self.draft.note(f"{op.kind} was folded into a constant")
        self.draft.reserve(8 * len(values))
        result.data = encode(values, "SHAPE", self.draft.source)
        Emitter(self.draft, op).replace(constant("", "SHAPE", values))
        return None

    def _needs(self, op: DraftOperator) -> Iterator[Need]:
        links = self.links
        if op.kind == "DIM":
            yield from (well_formed(1, table=True), _measurable_axis)
            yield error_if(lambda op: self._is_void(op.input(0)), "an input that nothing produces")
        elif op.kind == "SLICE_SHAPE":
            yield well_formed(3)
            yield from map(constant_operand, [links] * 3, range(3), ("SHAPE", "INT32", "INT32"))
        elif op.kind == "CONCAT_SHAPE":
            yield well_formed(max(len(op.inputs), 1))
            yield refuse_if(
                lambda op: sum(part.size for part in op.operands()[:-1]) > LONGEST_SHAPE,
                f"a shape of more than {LONGEST_SHAPE} entries",
            )
            yield from _constant_shapes(links, range(len(op.inputs)))
            if not self._empty_parts:
                yield error_if(lambda op: not all(self._inputs(op)), "an empty input")
        else:
            count, _ = _ENTRYWISE[op.kind]
            yield from (well_formed(count), *_constant_shapes(links, range(count)), _ONE_LENGTH)

    def _is_void(self, tensor: DraftTensor) -> bool:
        links = self.links
        return not (links.producers[tensor] or tensor in links.inputs or tensor.is_variable)

    def _inputs(self, op: DraftOperator) -> list[Shape]:
        return [*map(self.links.integers, op.operands()[:-1])]

    def _evaluate(self, op: DraftOperator) -> Shape | Unmet:
        if op.kind == "DIM":
            return (op.input(0).dims[op["axis"]],)
        shapes = self._inputs(op)
        if op.kind == "CONCAT_SHAPE":
            return tuple(entry for shape in shapes for entry in shape)
        if op.kind == "SLICE_SHAPE":
            shape, (start,), (size,) = shapes
            if 0 <= start < start + size <= len(shape):
                return shape[start : start + size]
            return Unmet(
                "fault", f"start {start} and size {size} in a shape of length {len(shape)}"
            )
        entries = tuple(n for n in map(_ENTRYWISE[op.kind][1], *shapes) if n is not None)
        if len(entries) == len(shapes[0]) and fits(entries, "SHAPE"):
            return entries
        operands = " and ".join(str(list(shape)) for shape in shapes)
        return Unmet("feature", f"an unpredictable result for {operands}")


def _measurable_axis(op: DraftOperator) -> Unmet | None:
    x, axis = op.input(0), op["axis"]
    if x.type in _UNMEASURABLE:
        return Unmet("fault", f"an input of type {x.type}")
    if x.is_unranked or x.dims[axis : axis + 1] == (-1,):
        return Unmet("blocked")
    fault = f"axis {axis} of an input of rank {x.rank}"
    return None if 0 <= axis < x.rank else Unmet("fault", fault)


def _assertion_holds(links: Links, op: DraftOperator) -> Unmet | None:
    one, other = (list(links.integers(shape)) for shape in op.operands())
    pairs = zip(one, other, strict=True)
    holds = all(a == b or (op["allow_broadcast"] and 1 in (a, b)) for a, b in pairs)
    return None if holds else Unmet("fault", f"the unequal shapes {one} and {other}")


def _constant_shapes(links: Links, indices: range) -> list[Need]:
    return [constant_operand(links, index, "SHAPE") for index in indices]


def fold_shape_operators(draft: Draft, *, keep_final_dims: bool) -> None:
    """Fold the shape operators of 0.90 whose result is known, and leave the others as they are."""
    if not (operators := draft.operators(*SHAPE_OPERATORS)):
        return
    folder, freed = _Folder(draft, empty_parts=True), []
    for op in folder.in_order(operators):
        shapes = [tensor for tensor in op.operands()[:-1] if tensor.type == "SHAPE"]
        is_kept = keep_final_dims and op.kind == "DIM" and not folder.links.users[op.output()]
        if not is_kept and not folder.fold(op):
            freed += shapes
    drop_unused(draft, freed)


class AddShapeArithmetic(Change):
    """DIM, arithmetic on shapes and ASSERT_EQUAL_SHAPE are new.

    Down, each result becomes a CONST_SHAPE, and an assertion that holds is dropped. An
    unpredictable result, such as a division by 0, is refused.
    """

    def down(self, draft: Draft) -> None:
        operators = draft.operators("DIM", "CONCAT_SHAPE", "SLICE_SHAPE", *_ENTRYWISE)
        assertions = draft.operators("ASSERT_EQUAL_SHAPE")
        if not (operators or assertions):
            return
        links = (folder := _Folder(draft)).links
        operands = [op.input(i) for op in operators + assertions for i in range(len(op.inputs))]
        require(draft, folder.in_order(operators), folder.fold)
        needs = well_formed(2, outputs=0, table=True), *_constant_shapes(links, range(2))
        for op in require(draft, assertions, *needs, _ONE_LENGTH, partial(_assertion_holds, links)):
            draft.note("an ASSERT_EQUAL_SHAPE that holds was dropped")
            op.drop()
        drop_constants(draft, links, operands)


class AddAdaptivePools(Change):
    """AVG_POOL2D_ADAPTIVE and MAX_POOL2D_ADAPTIVE take kernel, stride and pad as shapes.

    Down, they become the plain pools. An entry that needs more than 32 bits is refused.
    """

    def down(self, draft: Draft) -> None:
        if not (operators := draft.operators("AVG_POOL2D_ADAPTIVE", "MAX_POOL2D_ADAPTIVE")):
            return
        links, shapes = Links(draft), []
        for op in operators:
            kept = 3 if op.kind == "AVG_POOL2D_ADAPTIVE" else 1
            constants = _constant_shapes(links, range(kept, kept + 3))
            if not meets(draft, op, well_formed(kept + 3, table=True), *constants):
                continue
            inputs = op.operands()[:-1]
            for name, shape in zip(("kernel", "stride", "pad"), inputs[kept:], strict=True):
                op[name] = links.integers(shape)
                if not (op.refused or fits(op[name], "INT32")):
                    draft.refuse(op, f"a {name} of {list(op[name])}, which needs more than 32 bits")
            if not op.refused:
                shapes += inputs[kept:]
                draft.note(f"{op.kind} became {(plain := op.kind.removesuffix('_ADAPTIVE'))}")
                Emitter(draft, op).replace(apply(plain, *inputs[:kept], **(op.attrs or {})))
        drop_constants(draft, links, shapes)
