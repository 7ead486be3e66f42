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
from tosa_schema.spec.versions import traits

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


def _form_of(links: Links, op: DraftOperator, encoding: str) -> _Form | None:
    """The way whose keys the operator searches, if any."""
    keys = op.input(0)
    if not (test := links.operand(keys, "SELECT")):
        return None
    compared = links.operand(links.operand(test, "LOGICAL_AND", 1) or test, "EQUAL")
    x = compared or links.operand(keys, "SELECT", 1)
    if x is None or x.type not in FLOATS or x.dims != keys.dims or not x.rank:
        return None
    for flat in (False, True) if x.rank > _HIGHEST_OLD_RANK else (False,):
        forms = _Keys(x, op["axis"], flat=flat, nan_mode=False)
        for way in ("SKIP", "RESTART", "PROPAGATE", "IGNORE"):
            search = apply("ARGMAX", forms.of(way), axis=op["axis"])
            if found := match(links, op, search, encoding):
                return _Form(way, x, found)
    return None


def _guard(emit: Emitter, way: str, *, flat: bool, nan_mode: bool) -> None:
    """Have the operator rank NaN in this way in every version."""
    draft, op = emit.draft, emit.op
    x, axis = op.input(0), op["axis"]
    if x.dims[axis : axis + 1] == (1,):
        return
    if x.is_unranked:
        draft.refuse_unknown(op, "an unknown rank, where NaN has to keep its place")
    elif (flat and -1 in x.dims) or (way == "RESTART" and x.dims[axis] == -1):
        draft.refuse_unknown(op, "an unknown size, where NaN has to keep its place")
    elif way == "RESTART" and x.dims[axis] > _LONGEST_AXIS:
        draft.refuse(op, f"a search of more than {_LONGEST_AXIS} floats that may be NaN")
    else:
        emit.feed(0, _Keys(x, axis, flat=flat, nan_mode=nan_mode).of(way))
        draft.note("ARGMAX got operators that keep its index on NaN")


def _can_hold_nan(links: Links, x: DraftTensor, encoding: str, cleared: set[DraftTensor]) -> bool:
    """`cleared` collects the tensors that cannot, so that none is traced twice."""
    pending, seen = [x], {x}
    for source in pending:
        if source in cleared or source.type in RANGES or source.type == "SHAPE":
            continue
        if source.type not in FLOATS or not (op := links.definition(source)):
            return True
        numbers = links.array(source, encoding)
        if op.kind not in _MAKE_NO_NAN and (numbers is None or np.isnan(numbers).any()):
            return True
        inputs = [*map(op.block.tensor, op.inputs)]
        pending += [input for input in inputs if input not in seen]
        seen.update(inputs)
    cleared |= seen
    return False


def _searches(draft: Draft) -> list[DraftOperator]:
    """The ARGMAX operators on floats. One whose input, axis or mode is faulty stays as it is."""
    table = "ArgMax" if traits(draft.source).own_tables and draft.source == draft.target else "Axis"

    def is_sound(op: DraftOperator) -> bool:
        x = op.input(0)
        if x.type not in FLOATS or len(op.inputs) != 1 or not op.has(table):
            return False
        has_sizes = all(size > 0 or size == -1 for size in x.dims)
        has_axis = op["axis"] >= 0 and (x.is_unranked or op["axis"] < x.rank)
        return has_sizes and has_axis and op["nan_mode"] != "UNKNOWN"

    return [] if draft.plain_operators else [*filter(is_sound, draft.operators("ARGMAX"))]


def _keep_indices(
    draft: Draft, encoding: str, old: str, *new: str, has_modes: bool = False
) -> None:
    """Take each search from the way `old`, or its own `nan_mode`, to a version with the ways `new`.

    A plain search gets the keys of its old way, and one on the keys of a new way becomes plain.
    """
    if not (searches := _searches(draft)):
        return
    links, freed, cleared = Links(draft), [], set[DraftTensor]()
    for op in searches:
        flat = "SKIP" in new and op.input(0).rank > _HIGHEST_OLD_RANK
        way = old or op["nan_mode"]
        if form := _form_of(links, op, encoding):
            if not (form.way in new or flat):
                continue
            way, op.inputs[0] = form.way, form.x.name or ""
            freed += form.tensors
        if way in new:
            draft.note("ARGMAX lost the operators that kept its index on NaN")
            if has_modes:
                op["nan_mode"] = way
        elif _can_hold_nan(links, op.input(0), encoding, cleared):
            _guard(Emitter(draft, op, encoding), way, flat=flat, nan_mode=has_modes)
    drop_unused(draft, freed)


def keep_first_nan(draft: Draft) -> None:
    """Give each plain ARGMAX in a draft of 0.90 the meaning that it has in 1.0."""
    _keep_indices(draft, "0.90", "PROPAGATE")
    draft.settle()


def keep_own_way(draft: Draft) -> None:
    """Give each plain ARGMAX in a draft of 0.80 or later the keys of what it means there."""
    has_modes = traits(draft.version).own_tables
    if traits(draft.version).inferred_size and _searches(draft):
        resolve_inferred_sizes(draft)
    _keep_indices(draft, draft.version, "" if has_modes else "RESTART", has_modes=has_modes)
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
        if any(-1 in op.input(0).dims for op in _searches(draft)):
            resolve_inferred_sizes(draft)
        _keep_indices(draft, draft.source, old, new)


class RankNanByMode(Change):
    """ARGMAX gives the first NaN, or with IGNORE the greatest number.

    Where the data can hold NaN, operators before the ARGMAX keep the old index: nine on the way
    up, and four or five on the way down. The way back removes them.
    """

    def up(self, draft: Draft) -> None:
        _keep_indices(draft, "1.0", "RESTART", "PROPAGATE", "IGNORE", has_modes=True)

    def down(self, draft: Draft) -> None:
        _keep_indices(draft, "1.0", "", "RESTART")
