"""How a valid call is drawn once its first operand is chosen, as far as declarations tell.

An operator is ordinary if its other operands broadcast with the first or have named axes, and its
parameters are axes, flags, modes, types and zero points. It then needs no recipe of its own.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from tosa_schema.builder import Builder, Value
from tosa_schema.ir.attributes import parameter_fields
from tosa_schema.ops.registry import operator
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SCALED, SCALE_TYPE
from tosa_schema.spec.signatures import signature
from tosa_schema.strategies.drawing import Drawing, Item, is_wide, magnitude

Types: TypeAlias = Mapping[str, str]
"""One row of an operator, by the names of its operands."""
Results: TypeAlias = Value | Sequence[Value]
Make: TypeAlias = Callable[[Drawing, str, Value, Types], Results]
_OF_BLOCKS = frozenset({*BLOCK_SCALED, "BLOCK_SIZE_32"})


def has_blocks(types: Types) -> bool:
    """Whether the last axis of the first operand must be a whole number of blocks."""
    return not _OF_BLOCKS.isdisjoint(types.values())


def call(d: Drawing, op: str, types: Types, x: Value, *others: object, **given: object) -> Results:
    """Call the builder's method. Scales, and ordinary parameters that are not given, are drawn."""
    operands: list[Any] = [x, *others]
    fields = parameter_fields(signature(op, d.version).table, d.version)
    for position, name in enumerate(_arguments(op)):
        if name in given:
            continue
        kind = fields[name][0].kind if name in fields else None
        if name.endswith("scales"):  # those of the operand before
            *outer, last = operands[position - 1].shape or (1,)
            scales = d.operand(SCALE_TYPE, (*outer, last // BLOCK)) if has_blocks(types) else None
            operands.insert(position, scales)
        elif name == "axis":
            given[name] = d.integer(0, len(x.shape) - 1)
        elif name.endswith("_zp"):
            given[name] = d.number("INT8") if types[name] == "INT8" else 0
        elif name in ("out_type", "acc_type", "mode"):
            given[name] = types[name.replace("out_type", "output")]
        elif kind == "bool":
            given[name] = d.flag()
        elif kind == "enum":
            given[name] = d.choose([mode for mode in fields[name][0].values if mode != "UNKNOWN"])
    results: Results = getattr(d.b, op.lower())(*operands, **given)
    return results


@cache
def _arguments(op: str) -> tuple[str, ...]:
    return tuple(inspect.signature(getattr(Builder, op.lower())).parameters)[1:]


def ordinary(d: Drawing, op: str, x: Value, types: Types, *, modest: bool = True) -> Results:
    """`x` is the operand that picks the rows. With `modest`, the others leave room to grow."""
    declared, slots = operator(op, d.version), signature(op, d.version).operands
    first = declared.columns[0].split()[0]
    # Lower case gives an axis a name of its own only so that a mismatch has a code of its own.
    axes = {slot: names.upper().split() for slot, names in declared.axes.items()}
    sizes = dict(zip(axes.get(first, ()), x.shape, strict=False))
    operands: list[Value] = []
    for slot in (slot for slot in slots if not slot.endswith("_scale")):
        if slot == first:
            operands.append(x)
        elif types[slot] == "SHAPE":
            operands.append(d.b.const_shape(d.integers(x.shape[0], 1, 8)))
        else:
            sizes |= {axis: d.integer(1, 4) for axis in axes.get(slot, ()) if axis not in sizes}
            shape = [sizes[a] for a in axes[slot]] if slot in axes else d.broadcast_shape(x.shape)
            operands.append(d.operand(types[slot], shape, modest=modest))
    if declared.columns[0].startswith("input1 input2") and x.type != "SHAPE" and d.flag():
        operands.reverse()
    return call(d, op, types, *operands)


def _has_headroom(item: Item, types: Types) -> bool:
    """Whether the item can be doubled, or summed along an axis."""
    return not is_wide(item.type) or item.bound * max((2, *item.shape)) < magnitude(item.type) / 2


class Recipe(NamedTuple):
    """The defaults assume the worst: that the operator can overflow, and give any value."""

    make: Make = ordinary
    takes: Callable[[Item, Types], bool] = _has_headroom
    """Whether an earlier result can be the first operand, besides having a fit type and rank."""
    bound: Callable[[float, Value], float] = lambda bound, x: math.inf
    """The bound of the results, from that of the operands and from the first."""
    sizes: Sequence[int] = (1, 2, 3, 4, 5)
    """For the axes of a new first operand."""
    weight: int = 1
    """Operators with many parameters, which few results fit, are tried more often."""
    rows_like: str | None = None
    """For an operator that declares no types, one whose rows will do."""
    other_types: tuple[str, ...] = ()
    """The types of the further tensors that the recipe makes."""


RECIPES: dict[str, Recipe] = {}
SAFE = Recipe(takes=lambda item, types: True)
"""For operators that cannot overflow."""
KEEPS = SAFE._replace(bound=lambda bound, x: bound)
"""For operators whose results are no larger than their operands."""


def recipe(ops: str, like: Recipe) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        RECIPES.update(dict.fromkeys(ops.split(), like._replace(make=make)))
        return make

    return register
