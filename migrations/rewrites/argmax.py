"""ARGMAX over NaN, which the versions rank in four ways.

Each way has a form: a plain ARGMAX of keys that hold no NaN, and so mean the same in any version.
The keys are floats, so that a graph needs no profile that it did not need before.
"""

from functools import partial
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused
from tosa_schema.migrations.emitter import Emitter, match
from tosa_schema.migrations.expressions import Expr, Term, apply, constant, reshape, scalar
from tosa_schema.migrations.rewrites.shapes import resolve_inferred_sizes
from tosa_schema.spec.dtypes import FLOATS, RANGES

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
        self.ok = apply("EQUAL", x, x, role="is_number")

    def of(self, way: str) -> Expr:
        ways = {"SKIP": self._skip, "RESTART": self._restart, "IGNORE": self._ignore}
        return ways.get(way, self._propagate)()

    def _skip(self) -> Expr:
        """Up to 0.70: a NaN counts as -inf."""
        return apply("SELECT", self.ok, self.x, scalar(self.x, -inf, "lowest"), role="numbers")

    def _restart(self) -> Expr:
        """0.80 and 0.90: the greatest behind the last NaN wins, or else the last element."""
        x, size = self.x, self.x.dims[self.axis]
        shape = tuple(size if axis == self.axis else 1 for axis in range(x.rank))
        indices = constant("indices", "FP32", range(size), shape)
        nans = apply("SELECT", self.ok, scalar(indices, -1, "none"), indices, role="nan_indices")
        behind = apply("GREATER", indices, self._reduced("last_nan", "MAX", nans), role="is_behind")
        rest = apply("SELECT", behind, x, scalar(x, -inf, "lowest"), role="rest")
        wins = apply("LOGICAL_AND", behind, self._is_greatest(rest), role="wins")
        return apply("SELECT", wins, scalar(indices, size, "size"), indices, role="keys")

    def _propagate(self) -> Expr:
        """From 1.0: the first NaN wins."""
        x = self.x
        nans = apply("SELECT", self.ok, scalar(x, 0, "zero"), scalar(x, 1, "one"), role="nans")
        return apply("SELECT", self._reduced("all_numbers", "ALL", self.ok), x, nans, role="keys")

    def _ignore(self) -> Expr:
        """From 1.0: a NaN loses even against -inf."""
        x, wins = self.x, self._is_greatest(self._skip())
        return apply("SELECT", wins, scalar(x, 1, "one"), scalar(x, 0, "zero"), role="keys")

    def _is_greatest(self, among: Expr) -> Expr:
        return apply("EQUAL", self.x, self._reduced("greatest", "MAX", among), role="is_greatest")

    def _reduced(self, role: str, how: str, source: Expr) -> Term:
        before, (size, *after) = self.x.dims[: self.axis], self.x.dims[self.axis :]
        mode: dict[str, Any] = {"nan_mode": "PROPAGATE"} if self.nan_mode and how == "MAX" else {}
        kept, outer, inner = (*before, 1, *after), prod(before), prod(after)
        reduce = partial(apply, f"REDUCE_{how}", role=role, **mode)
        if not self.flat:
            return reduce(source, dims=kept, axis=self.axis)
        rows = reshape(source, (outer, size, inner), "rows")
        return reshape(reduce(rows, dims=(outer, 1, inner), axis=1), kept, role)


class _Form(NamedTuple):
    way: str
    x: DraftTensor
    tensors: list[DraftTensor]


class _Rewriter:
    def __init__(self, draft: Draft, encoding: str, *, nan_mode: bool = False) -> None:
        """`nan_mode` says whether the operators of the draft have that attribute."""
        self.draft, self.nan_mode = draft, nan_mode
        self.encoding, self.links = encoding, Links(draft)
        self.freed: list[DraftTensor] = []
        self._without_nan: set[DraftTensor] = set()

    def form_of(self, op: DraftOperator) -> _Form | None:
        x = self._source_of(op.input(0))
        if x is None or x.type not in FLOATS or x.dims != op.input(0).dims or not x.rank:
            return None
        for flat in (False, True) if x.rank > _HIGHEST_OLD_RANK else (False,):
            keys = _Keys(x, op["axis"], flat=flat, nan_mode=False)
            for way in ("SKIP", "RESTART", "PROPAGATE", "IGNORE"):
                search = apply("ARGMAX", keys.of(way), axis=op["axis"])
                if found := match(self.links, op, search, self.encoding):
                    return _Form(way, x, found)
        return None

    def _source_of(self, keys: DraftTensor) -> DraftTensor | None:
        """What the keys would be made from, in one form or another."""
        operand = self.links.operand
        if not (test := operand(keys, "SELECT")):
            return None
        compared = operand(operand(test, "LOGICAL_AND", 1) or test, "EQUAL")
        return compared or operand(keys, "SELECT", 1)

    def undo(self, op: DraftOperator, form: _Form, *, for_now: bool = False) -> None:
        op.inputs[0] = form.x.name or ""
        self.freed += form.tensors
        if not for_now:
            self.draft.note("ARGMAX lost the operators that kept its index on NaN")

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
            Emitter(self.draft, op, self.encoding).feed(0, keys.of(way))
            self.draft.note("ARGMAX got operators that keep its index on NaN")

    def _can_hold_nan(self, tensor: DraftTensor) -> bool:
        pending, seen = [tensor], {tensor}
        for source in pending:
            if source in self._without_nan or source.type in RANGES or source.type == "SHAPE":
                continue
            if source.type not in FLOATS or not (op := self.links.definition(source)):
                return True
            numbers = self.links.array(source, self.encoding)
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
            elif flat:
                rewriter.undo(op, form, for_now=True)
                rewriter.guard(op, form.way, flat=True)
        drop_unused(draft, rewriter.freed)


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
        drop_unused(draft, rewriter.freed)

    def down(self, draft: Draft) -> None:
        if not (searches := [op for op in _searches(draft) if op["nan_mode"] != "UNKNOWN"]):
            return
        rewriter = _Rewriter(draft, "1.0")
        for op in searches:
            if not (form := rewriter.form_of(op)):
                rewriter.guard(op, op["nan_mode"])
            elif form.way == "RESTART":
                rewriter.undo(op, form)
        drop_unused(draft, rewriter.freed)
