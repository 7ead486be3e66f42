"""The operators of 1.1 that compute shapes, and the pools that take them."""

import operator
from collections.abc import Callable, Iterator

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, encode, fits
from tosa_schema.migrations.rewrites.composing import (
    LONGEST_SHAPE,
    become,
    drop_constants,
    is_well_formed,
    parameter,
    set_aside,
)
from tosa_schema.spec.tensors import Shape

_ENTRYWISE: dict[str, tuple[int, Callable[..., int | None]]] = {
    "ADD_SHAPE": (2, operator.add),
    "SUB_SHAPE": (2, operator.sub),
    "MUL_SHAPE": (2, operator.mul),
    "MAX_SHAPE": (2, max),
    "MIN_SHAPE": (2, min),
    "DIV_FLOOR_SHAPE": (2, lambda a, b: a // b if a >= 0 < b else None),
    "DIV_CEIL_SHAPE": (2, lambda a, b: (a + b - 1) // b if a >= 0 < b else None),
    "MOD_SHAPE": (2, lambda a, b: a % b if a >= 0 < b else None),
    "EXP2_SHAPE": (1, lambda a: 2**a if 0 <= a < 63 else None),
    "LOG2_CEIL_SHAPE": (1, lambda a: (a - 1).bit_length() if a > 0 else None),
    "LOG2_FLOOR_SHAPE": (1, lambda a: a.bit_length() - 1 if a > 0 else None),
}
"""The number of inputs, and the result for their entries, which is None if it is unpredictable."""
_UNMEASURABLE = ("UNKNOWN", "SHAPE", "INT4", "INT48")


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
        links = Links(draft)
        operands = [op.input(i) for op in operators + assertions for i in range(len(op.inputs))]
        for op in _sources_first(operators, links):
            _fold(draft, links, op)
        for op in assertions:
            _drop_if_true(draft, links, op)
        drop_constants(draft, links, operands)


def _sources_first(operators: list[DraftOperator], links: Links) -> Iterator[DraftOperator]:
    """Those on a cycle come last, and then find an operand without a value."""
    waiting = dict.fromkeys(operators, 0)
    for op in operators:
        for user in links.users[op.output()] if links.producer(op.output()) is op else ():
            if user in waiting:
                waiting[user] += 1
    ready = [op for op in operators if not waiting[op]]
    for op in ready:
        for user in links.users[op.output()] if links.producer(op.output()) is op else ():
            if user in waiting:
                waiting[user] -= 1
                ready += [user] * (not waiting[user])
    yield from ready
    yield from (op for op in operators if waiting[op])


def _fold(draft: Draft, links: Links, op: DraftOperator) -> None:
    evaluate = {"DIM": _dim, "CONCAT_SHAPE": _concat, "SLICE_SHAPE": _slice}.get(op.kind, _entries)
    if (values := evaluate(draft, links, op)) is None:
        return
    result = op.output()
    if (result.type, result.dims) != ("SHAPE", (len(values),)):
        found = f"{result.type} {list(result.dims)}"
        draft.refuse_fault(op, f"an output of {found} for a shape of length {len(values)}")
    elif links.producer(result) is not op:
        draft.refuse_fault(op, "an output that is also written elsewhere")
    else:
        draft.note(f"{op.kind} was folded into a constant")
        draft.reserve(8 * len(values))
        result.data = encode(values, "SHAPE", draft.target)
        become(op, "CONST_SHAPE", [])


def _shapes(draft: Draft, links: Links, op: DraftOperator, *types: str) -> list[Shape] | None:
    """The values of the inputs, which have to be of these types."""
    found = []
    for index, type in enumerate(types):
        if (values := parameter(draft, links, op, index, type)) is None:
            return None
        found.append(values)
    return found


def _has_value(links: Links, tensor: DraftTensor) -> bool:
    return bool(links.producers[tensor]) or tensor in links.inputs or tensor.is_variable


def _dim(draft: Draft, links: Links, op: DraftOperator) -> Shape | None:
    if not is_well_formed(draft, op, 1, table=True):
        return None
    source = op.input(0)
    if source.is_unsized:
        set_aside(op)
    elif source.type in _UNMEASURABLE:
        draft.refuse_fault(op, f"an input of type {source.type}")
    elif not 0 <= op["axis"] < source.rank:
        draft.refuse_fault(op, f"axis {op['axis']} of an input of rank {source.rank}")
    elif not _has_value(links, source):
        draft.refuse_fault(op, "an input that nothing produces")
    else:
        return (source.dims[op["axis"]],)
    return None


def _concat(draft: Draft, links: Links, op: DraftOperator) -> Shape | None:
    count = max(len(op.inputs), 1)
    if not is_well_formed(draft, op, count):
        return None
    if sum(op.input(index).size for index in range(count)) > LONGEST_SHAPE:
        draft.refuse(op, f"a shape of more than {LONGEST_SHAPE} entries")
    elif parts := _shapes(draft, links, op, *["SHAPE"] * count):
        if all(parts):
            return tuple(entry for part in parts for entry in part)
        draft.refuse_fault(op, "an empty input")
    return None


def _slice(draft: Draft, links: Links, op: DraftOperator) -> Shape | None:
    types = "SHAPE", "INT32", "INT32"
    if is_well_formed(draft, op, 3) and (operands := _shapes(draft, links, op, *types)):
        shape, (start,), (size,) = operands
        if 0 <= start < start + size <= len(shape):
            return shape[start : start + size]
        draft.refuse_fault(op, f"start {start} and size {size} in a shape of length {len(shape)}")
    return None


def _of_one_length(draft: Draft, links: Links, op: DraftOperator) -> list[Shape] | None:
    shapes = _shapes(draft, links, op, *["SHAPE"] * len(op.inputs))
    if shapes and len(shapes[0]) != len(shapes[-1]):
        draft.refuse_fault(op, f"shapes of lengths {len(shapes[0])} and {len(shapes[-1])}")
        return None
    return shapes


def _entries(draft: Draft, links: Links, op: DraftOperator) -> Shape | None:
    count, function = _ENTRYWISE[op.kind]
    if is_well_formed(draft, op, count) and (shapes := _of_one_length(draft, links, op)):
        entries = tuple(entry for entry in map(function, *shapes) if entry is not None)
        if len(entries) == len(shapes[0]) and fits(entries, "SHAPE"):
            return entries
        operands = " and ".join(str(list(shape)) for shape in shapes)
        draft.refuse(op, f"an unpredictable result for {operands}")
    return None


def _drop_if_true(draft: Draft, links: Links, op: DraftOperator) -> None:
    if not is_well_formed(draft, op, 2, outputs=0, table=True):
        return
    if shapes := _of_one_length(draft, links, op):
        pairs = zip(*shapes, strict=True)
        if all(a == b or (op["allow_broadcast"] and 1 in (a, b)) for a, b in pairs):
            draft.note("an ASSERT_EQUAL_SHAPE that holds was dropped")
            op.drop()
        else:
            draft.refuse_fault(op, f"the unequal shapes {list(shapes[0])} and {list(shapes[1])}")


class AddAdaptivePools(Change):
    """AVG_POOL2D_ADAPTIVE and MAX_POOL2D_ADAPTIVE take kernel, stride and pad as shapes.

    Down, they become the plain pools. An entry that needs more than 32 bits is refused.
    """

    def down(self, draft: Draft) -> None:
        if not (operators := draft.operators("AVG_POOL2D_ADAPTIVE", "MAX_POOL2D_ADAPTIVE")):
            return
        links, shapes = Links(draft), []
        for op in operators:
            kept = 3 if op.kind.startswith("AVG") else 1
            if not is_well_formed(draft, op, kept + 3, table=True):
                continue
            for index, name in enumerate(("kernel", "stride", "pad"), kept):
                op[name] = None if op.refused else parameter(draft, links, op, index, "SHAPE")
                if not fits(op[name] or (), "INT32"):
                    draft.refuse(op, f"a {name} of {list(op[name])}, which needs more than 32 bits")
            if not op.refused:
                shapes += op.operands()[kept:-1]
                draft.note(f"{op.kind} became {(plain := op.kind.removesuffix('_ADAPTIVE'))}")
                become(op, plain, op.inputs[:kept], **(op.attrs or {}))
        drop_constants(draft, links, shapes)
