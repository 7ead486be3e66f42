"""ARGMAX over NaN, which the versions rank in four ways.

Each way has a form: a plain ARGMAX of keys that hold no NaN, and so mean the same in any version.
The keys are floats, so that a graph needs no profile that it did not need before.
"""

from math import inf, prod
from typing import NamedTuple

import numpy as np

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.rewrites.patterns import Computed, Constant, Pattern, Patterns
from tosa_schema.migrations.rewrites.shapes import resolve_inferred_sizes
from tosa_schema.spec.dtypes import FLOATS, RANGES
from tosa_schema.spec.tensors import Shape

_LONGEST_AXIS = 2**24  # FP32 holds every index up to here
_HIGHEST_OLD_RANK = 4  # of a reduction, up to 0.70
_MAKE_NO_NAN = (
    "ABS", "CAST", "CONCAT", "GATHER", "IDENTITY", "MAXIMUM", "MINIMUM", "NEGATE", "REDUCE_MAX",
    "REDUCE_MIN", "RESHAPE", "REVERSE", "SELECT", "SLICE", "TILE", "TRANSPOSE",
)  # fmt: skip


class _Keys:
    """For each way to rank NaN, the keys whose first greatest is where an ARGMAX of `x` points."""

    def __init__(self, x: DraftTensor, axis: int, *, flat: bool, nan_mode: bool) -> None:
        self.x, self.axis, self.flat, self.nan_mode = x, axis, flat, nan_mode
        self.ok = self._test("is_number", "EQUAL", x, x)

    def of(self, way: str) -> Computed:
        ways = {"SKIP": self._skip, "RESTART": self._restart, "IGNORE": self._ignore}
        return ways.get(way, self._propagate)()

    def _skip(self) -> Computed:
        """Up to 0.70: a NaN counts as -inf."""
        return self._select("numbers", self.ok, self.x, self._number("lowest", -inf))

    def _restart(self) -> Computed:
        """0.80 and 0.90: the greatest behind the last NaN wins, or else the last element."""
        size = self.x.dims[self.axis]
        shape = tuple(size if axis == self.axis else 1 for axis in range(self.x.rank))
        indices = Constant("indices", "FP32", shape, range(size))
        nans = self._select("nan_indices", self.ok, self._number("none", -1, "FP32"), indices)
        behind = self._test("is_behind", "GREATER", indices, self._reduced("last_nan", "MAX", nans))
        rest = self._select("rest", behind, self.x, self._number("lowest", -inf))
        wins = self._test("wins", "LOGICAL_AND", behind, self._is_greatest(rest))
        return self._select("keys", wins, self._number("size", size, "FP32"), indices)

    def _propagate(self) -> Computed:
        """From 1.0: the first NaN wins."""
        nans = self._select("nans", self.ok, self._number("zero", 0), self._number("one", 1))
        return self._select("keys", self._reduced("all_numbers", "ALL", self.ok), self.x, nans)

    def _ignore(self) -> Computed:
        """From 1.0: a NaN loses even against -inf."""
        wins = self._is_greatest(self._skip())
        return self._select("keys", wins, self._number("one", 1), self._number("zero", 0))

    def _is_greatest(self, among: Computed) -> Computed:
        return self._test("is_greatest", "EQUAL", self.x, self._reduced("greatest", "MAX", among))

    def _number(self, role: str, value: float, type: str = "") -> Constant:
        return Constant(role, type or self.x.type, (1,) * self.x.rank, [value])

    def _test(self, role: str, kind: str, *inputs: Pattern) -> Computed:
        return Computed(role, "BOOL", self.x.dims, kind, inputs)

    def _select(self, role: str, test: Pattern, then: Pattern, otherwise: Pattern) -> Computed:
        return Computed(role, then.type, self.x.dims, "SELECT", (test, then, otherwise))

    def _reduced(self, role: str, how: str, source: Computed) -> Computed:
        before, (size, *after) = self.x.dims[: self.axis], self.x.dims[self.axis :]
        mode = {"nan_mode": "PROPAGATE"} if self.nan_mode and how == "MAX" else {}

        def along(axis: int, shape: Shape, input: Computed) -> Computed:
            attrs = {"axis": axis} | mode
            return Computed(role, input.type, shape, f"REDUCE_{how}", [input], attrs)

        kept, outer, inner = (*before, 1, *after), prod(before), prod(after)
        if not self.flat:
            return along(self.axis, kept, source)
        rows = Computed("rows", source.type, (outer, size, inner), "RESHAPE", [source])
        return Computed(role, source.type, kept, "RESHAPE", [along(1, (outer, 1, inner), rows)])


class _Form(NamedTuple):
    way: str
    x: DraftTensor
    operators: list[DraftOperator]


class _Rewriter:
    def __init__(self, draft: Draft, encoding: str, *, nan_mode: bool = False) -> None:
        """`nan_mode` says whether the operators of the draft have that attribute."""
        self.draft, self.nan_mode = draft, nan_mode
        self.patterns = Patterns(draft, encoding)
        self._without_nan: set[DraftTensor] = set()

    def form_of(self, op: DraftOperator) -> _Form | None:
        x = self._source_of(op.input(0))
        if x is None or x.type not in FLOATS or x.dims != op.input(0).dims or not x.rank:
            return None
        for flat in (False, True) if x.rank > _HIGHEST_OLD_RANK else (False,):
            keys = _Keys(x, op["axis"], flat=flat, nan_mode=False)
            for way in ("SKIP", "RESTART", "PROPAGATE", "IGNORE"):
                if found := self.patterns.find(op, keys.of(way)):
                    return _Form(way, x, found)
        return None

    def _source_of(self, keys: DraftTensor) -> DraftTensor | None:
        """What the keys would be made from, in one form or another."""
        operand = self.patterns.operand
        if not (test := operand(keys, "SELECT")):
            return None
        compared = operand(operand(test, "LOGICAL_AND", 1) or test, "EQUAL")
        return compared or operand(keys, "SELECT", 1)

    def undo(self, op: DraftOperator, form: _Form) -> None:
        op.inputs[0] = form.x.name or ""
        self.patterns.release(form.operators)

    def guard(self, op: DraftOperator, way: str, *, flat: bool = False) -> None:
        """Have the operator rank NaN in this way in every version."""
        x, axis = op.input(0), op["axis"]
        if not self._can_hold_nan(x) or x.dims[axis : axis + 1] == (1,):
            return
        if x.is_unranked:
            self.draft.refuse_unknown(op, "an unknown rank, where NaN has to keep its place")
        elif (flat and -1 in x.dims) or (way == "RESTART" and x.dims[axis] == -1):
            self.draft.refuse_unknown(op, "an unknown size, where NaN has to keep its place")
        elif way == "RESTART" and x.dims[axis] > _LONGEST_AXIS:
            self.draft.refuse(op, f"a search of more than {_LONGEST_AXIS} floats that may be NaN")
        else:
            keys = _Keys(x, axis, flat=flat, nan_mode=self.nan_mode)
            op.inputs = self.patterns.write(op, keys.of(way))
            self.draft.note("ARGMAX got operators that keep its index on NaN")

    def _can_hold_nan(self, tensor: DraftTensor) -> bool:
        pending, seen = [tensor], {tensor}
        for source in pending:
            if source in self._without_nan or source.type in RANGES or source.type == "SHAPE":
                continue
            if source.type not in FLOATS or not (op := self.patterns.maker(source)):
                return True
            numbers = self.patterns.numbers(source)
            if op.kind not in _MAKE_NO_NAN and (numbers is None or np.isnan(numbers).any()):
                return True
            inputs = [*map(op.block.tensor, op.inputs)]
            pending += [input for input in inputs if input not in seen]
            seen.update(inputs)
        self._without_nan |= seen
        return False


def _searches(draft: Draft) -> list[DraftOperator]:
    """The ARGMAX operators on floats. One whose input or axis is faulty stays as it is."""

    def is_sound(op: DraftOperator) -> bool:
        x = op.input(0)
        if x.type not in FLOATS or len(op.inputs) != 1 or not op.has("Axis"):
            return False
        has_sizes = all(size > 0 or size == -1 for size in x.dims)
        return has_sizes and op["axis"] >= 0 and (x.is_unranked or op["axis"] < x.rank)

    return [] if draft.plain_operators else [*filter(is_sound, draft.operators("ARGMAX"))]


def keep_first_nan(draft: Draft) -> None:
    """Give each plain ARGMAX in a draft of 0.90 the meaning that it has in 1.0."""
    rewriter = _Rewriter(draft, "0.90")
    for op in _searches(draft):
        if not rewriter.form_of(op):
            rewriter.guard(op, "PROPAGATE")
    draft.settle()


class RestartArgmaxAtNan(Change):
    """ARGMAX no longer skips NaN, but starts its search anew behind one.

    Where the data can hold NaN, operators before the ARGMAX keep the old index: two on the way up,
    nine on the way down. The way back removes them.
    """

    def up(self, draft: Draft) -> None:
        self._cross(draft, "SKIP", "RESTART")

    def down(self, draft: Draft) -> None:
        self._cross(draft, "RESTART", "SKIP")

    def _cross(self, draft: Draft, old: str, new: str) -> None:
        if not (searches := _searches(draft)):
            return
        if any(-1 in op.input(0).dims for op in searches):
            resolve_inferred_sizes(draft)
        rewriter = _Rewriter(draft, draft.source)
        for op in searches:
            flat = not draft.going_up and op.input(0).rank > _HIGHEST_OLD_RANK
            if not (form := rewriter.form_of(op)):
                rewriter.guard(op, old, flat=flat)
            elif form.way == new:
                rewriter.undo(op, form)
                draft.note("ARGMAX lost the operators that kept its index on NaN")
            elif flat:
                rewriter.undo(op, form)
                rewriter.guard(op, form.way, flat=True)
        rewriter.patterns.sweep()


class RankNanByMode(Change):
    """ARGMAX gives the first NaN, or with IGNORE the greatest number.

    Where the data can hold NaN, operators before the ARGMAX keep the old index: nine on the way
    up, and four or five on the way down. The way back removes them.
    """

    def up(self, draft: Draft) -> None:
        if not (searches := _searches(draft)):
            return
        rewriter = _Rewriter(draft, "1.0", nan_mode=True)
        for op in searches:
            if not (form := rewriter.form_of(op)):
                rewriter.guard(op, "RESTART")
            elif form.way in ("PROPAGATE", "IGNORE"):
                rewriter.undo(op, form)
                op["nan_mode"] = form.way
                draft.note("ARGMAX lost the operators that kept its index on NaN")
        rewriter.patterns.sweep()

    def down(self, draft: Draft) -> None:
        if not (searches := [op for op in _searches(draft) if op["nan_mode"] != "UNKNOWN"]):
            return
        rewriter = _Rewriter(draft, "1.0")
        for op in searches:
            if not (form := rewriter.form_of(op)):
                rewriter.guard(op, op["nan_mode"])
            elif form.way == "RESTART":
                rewriter.undo(op, form)
                draft.note("ARGMAX lost the operators that kept its index on NaN")
        rewriter.patterns.sweep()
