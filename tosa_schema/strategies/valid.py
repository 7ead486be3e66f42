"""Valid graphs: the declarations say which types and ranks fit, and the recipes do the rest."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hypothesis import strategies as st

from tosa_schema.builder import Builder, Value
from tosa_schema.builder.checking import judging_versions
from tosa_schema.errors import UsageError
from tosa_schema.models import Graph
from tosa_schema.ops.declaration import TYPED_ATTRIBUTES
from tosa_schema.ops.registry import operator, operators
from tosa_schema.spec.dtypes import ALL_FLOATS, BLOCK, DTYPES, canonical
from tosa_schema.spec.stamps import parse_version
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.spec.versions import position, traits
from tosa_schema.strategies import recipes, shape_recipes  # noqa: F401 (they fill RECIPES)
from tosa_schema.strategies.drawing import (
    MODEST,
    Drawing,
    Item,
    entries,
    integers,
    is_wide,
    limits_of,
    magnitude,
)
from tosa_schema.strategies.ordinary import RECIPES, Recipe, Types, has_blocks

ONLY_WHEN_NAMED = ("CONST", "CONST_SHAPE", "CUSTOM", "VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE")
"""Constants come as operands anyway. The rest would keep a graph from running everywhere."""
_HIGHEST_RANK = 6  # that of level 8K
_LARGEST_OPERAND = 256


class Kind(NamedTuple):
    """An operator with the rows and ranks that it may be drawn with."""

    op: str
    rows: tuple[Types, ...]
    """The type of the first operand is under "first"."""
    ranks: range
    recipe: Recipe

    def __repr__(self) -> str:
        return self.op  # Hypothesis prints the whole plan beside an exception


class Plan(NamedTuple):
    target: str
    """The version as the caller spelled it, which may be a stamp."""
    kinds: tuple[Kind, ...]
    max_ops: int
    last: tuple[Kind, ...] = ()
    """Other choices for the final operator."""


def graphs(
    *,
    version: str = "1.0",
    ops: Iterable[str] | None = None,
    dtypes: Iterable[str] | None = None,
    max_ops: int = 5,
) -> st.SearchStrategy[Graph]:
    """Valid graphs of 1 to `max_ops` operators, each of which takes an earlier result if it can.

    The operators are drawn from `ops` and their tensors' types from `dtypes`. Constants, variable
    accesses and the contents of branches come on top.
    """
    if not isinstance(max_ops, int) or max_ops < 1:
        raise UsageError(f"max_ops is {max_ops!r}, expected an integer of 1 or more")
    plan = Plan(version, kinds_of(parse_version(version)[0], ops, dtypes), max_ops)
    return planned_graphs(plan).map(lambda drawn: drawn[0])


def _names(what: str, given: object, known: Sequence[str], version: str) -> list[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    chosen = {canonical(str(name).upper()) for name in names}
    if not chosen or not chosen <= set(known):
        wrong = f"has {', '.join(sorted(chosen - set(known)))}" if chosen else "is empty"
        raise UsageError(f"{what} {wrong}; for {version}, choose from {', '.join(known)}")
    return sorted(chosen)


def kinds_of(
    version: str, ops: Iterable[str] | None = None, dtypes: Iterable[str] | None = None
) -> tuple[Kind, ...]:
    every = {declared.name: kind_of(declared.name, version) for declared in operators(version)}
    names = [n for n in every if n not in ONLY_WHEN_NAMED and not operator(n, version).withdrawn]
    if ops is not None:
        names = _names("ops", ops, list(every), version)
    if dtypes is None:
        return tuple(every[name] for name in names)
    allowed = set(_names("dtypes", dtypes, types_of(version), version))
    kinds = []
    for kind in map(every.__getitem__, names):
        others = set(kind.recipe.other_types)
        rows = [row for row in kind.rows if _tensor_types(row) | others <= allowed]
        if ops is not None and not rows:  # such as CONV2D on INT8, which cannot but give INT32
            rows = [row for row in kind.rows if row["first"] in allowed]
            if not rows:
                raise UsageError(f"{kind.op} takes none of {', '.join(sorted(allowed))}")
        kinds += [kind._replace(rows=tuple(rows))] if rows else []
    if not kinds:
        raise UsageError(f"no operator of {version} works on {', '.join(sorted(allowed))} alone")
    return tuple(kinds)


def types_of(version: str) -> list[str]:
    """The types that can be drawn."""
    kinds = [kind_of(declared.name, version) for declared in operators(version)]
    return sorted({type for kind in kinds for row in kind.rows for type in _tensor_types(row)})


def _tensor_types(row: Types) -> set[str]:
    return {type for slot, type in row.items() if slot not in TYPED_ATTRIBUTES}


@cache
def kind_of(op: str, version: str) -> Kind:
    recipe = RECIPES.get(op, Recipe())
    like = "RESHAPE" if op == "CONST_SHAPE" and traits(version).shape_list else recipe.rows_like
    declared, rows = operator(like or op, version), []
    operands = declared.signature(version).operands
    fixed: Types = {s: types[0] for s, types in declared.fixed_types.items() if s in operands}
    for row in declared.rows:
        # In 0.80, ADD and its like on SHAPE and unsigned constants have no form in the builder.
        is_odd = row.types[0] == "SHAPE" and not traits(version).shape_operands
        if not is_odd and not (op == "CONST" and DTYPES[row.types[0]].kind == "unsigned"):
            columns = zip(declared.columns, row.types, strict=True)
            slots = {slot: type for names, type in columns for slot in names.split()}
            rows.append({"first": row.types[0], **fixed, **slots})
    is_on_shapes = all(row["first"] == "SHAPE" for row in rows)
    return Kind(op, tuple(rows), range(1, 2) if is_on_shapes else _ranks(op, version), recipe)


def _ranks(op: str, version: str) -> range:
    least, greatest = 0, _HIGHEST_RANK
    # The builder holds older versions to the ranks of the one that it asks first.
    for judge in (version, max(version, judging_versions(op)[0], key=position)):
        declared = operator(op, judge)
        first = next(iter(declared.signature(version).operands), "input")
        if first in declared.axes:
            least = greatest = len(declared.axes[first].split())
        low, high = declared.ranks.get(first, (0, MAX_RANK))
        least, greatest = max(least, low), min(greatest, high)
    return range(least, greatest + 1)


@st.composite
def planned_graphs(draw: st.DrawFn, plan: Plan) -> tuple[Graph, str]:
    """A graph, and the name of its final operator."""
    d = Drawing(draw, parse_version(plan.target)[0])
    steps = (draw(_steps(d, plan, count)) for count in range(1, plan.max_ops + 1))
    final, has_output = next(filter(None, steps)), False
    for item in d.pool:
        if not item.is_open or item.value is None:
            continue
        if item.type == "SHAPE" and traits(d.version).shape_list:  # where it cannot be an output
            d.graph.assert_equal_shape(item.value, entries(item.value))
        else:
            d.graph.output(d.name("result"), item.value)
            has_output = True
    if not has_output:
        d.graph.output(d.name("result"), d.graph.const(True))
    return d.graph.build(plan.target, plain_operators=True), final


@st.composite
def _steps(draw: st.DrawFn, d: Drawing, plan: Plan, count: int) -> str | None:
    """Add an operator, and return its name if it is the final one.

    One that is not final may be left out, and its results become inputs. That is how a graph
    shrinks to the one operator at fault: removing the draws of the earlier ones would not keep
    the type and shape of its operand.
    """
    is_final = not draw(integers(0, 2 * plan.max_ops)) or count == plan.max_ops
    stays = bool(d.integer(0, 15)) or is_final
    d.b, d.bound = d.graph if stays else Builder(), 0
    choices = plan.last if is_final and plan.last else plan.kinds
    kinds = [kind for kind in choices for _ in range(kind.recipe.weight)]
    start = d.integer(0, len(kinds) - 1)
    kind, fitting = next(
        ((k, found) for k in kinds[start:] + kinds[:start] if (found := list(_fits(d, k)))),
        (kinds[start], []),
    )
    item, types = d.choose(fitting) if fitting else _new_operand(d, kind)
    if kind.op == "CONST":
        x, d.bound = d.constant(item.type, item.shape, *limits_of(item.type)), magnitude(item.type)
    else:
        x = d.take(item)
    results = kind.recipe.make(d, kind.op, x, types)
    grown = kind.recipe.bound(d.bound, x)
    for value in [results] if isinstance(results, Value) else results:
        may_be_nan = value.type in ALL_FLOATS and math.inf in (d.bound, grown)
        bound = math.inf if may_be_nan else magnitude(value.type)
        if is_wide(value.type):
            bound = min(bound, grown)
        d.pool.append(Item(value.type, value.shape, bound, value if stays else None, stays))
    return kind.op if is_final else None


def _fits(d: Drawing, kind: Kind) -> Iterator[tuple[Item, Types]]:
    """The earlier results that the operator can take, with a row each. The newest come first."""
    for item in reversed(d.pool):
        if len(item.shape) in kind.ranks and item.size <= _LARGEST_OPERAND:
            is_whole = bool(item.shape) and item.shape[-1] % BLOCK == 0
            for types in kind.rows:
                if types["first"] != item.type or (has_blocks(types) and not is_whole):
                    continue
                if kind.recipe.takes(item, types):
                    yield item, types


def _new_operand(d: Drawing, kind: Kind) -> tuple[Item, Types]:
    types = d.choose(kind.rows)
    # Ranks 3 and 4 come up more often, since more operators take them.
    rank = d.choose([*kind.ranks, *(rank for rank in (3, 4, 4) if rank in kind.ranks)])
    sizes = kind.recipe.sizes[: 5 if rank < 4 else 4 if rank == 4 else 3]
    if has_blocks(types):
        shape = (*(d.choose(sizes[:2]) for _ in range(rank - 1)), BLOCK * d.integer(1, 2))
    else:
        shape = tuple(d.choose(sizes) for _ in range(rank))
    bound = magnitude(types["first"])
    return Item(types["first"], shape, bound if bound <= 2**16 else MODEST), types
