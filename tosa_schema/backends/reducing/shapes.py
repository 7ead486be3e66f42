"""Smaller shapes. Inputs and constants are cropped around a wrong element, and the rest follows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, partial
from math import gcd, prod
from typing import TypeAlias

import numpy as np

from tosa_schema.backends.cases import Case
from tosa_schema.backends.reducing.operators import computing
from tosa_schema.backends.reducing.reducer import Candidate, Reducer, least
from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, Value, normalize
from tosa_schema.ir.edit import prune
from tosa_schema.ir.lookup import find_block
from tosa_schema.ir.write import write
from tosa_schema.numerics.reals import numbers_of
from tosa_schema.ops.evaluate import call_of
from tosa_schema.sizes.operators import ShapeError, inferred_shapes
from tosa_schema.spec.tensors import Shape

_Axis: TypeAlias = tuple[str, int]
_Focus: TypeAlias = Mapping[int, int]
"""By the size of an axis, the position on it to keep."""

_NEARBY = 8  # sizes tried in turn for one that strides divide
_FEW = 4
_MOST_SINGLE_AXES = 48


def shrink_shapes(reducer: Reducer) -> None:
    """All axes at once, then those of one size, of one size and place, and each alone."""
    sizes = _sizes(reducer.best)
    by_size, by_place = defaultdict(list), defaultdict(list)
    for axis, size in sizes.items():
        by_size[size].append(axis)
        by_place[size, axis[1]].append(axis)
    singles = [[axis] for axis in sizes] if len(sizes) <= _MOST_SINGLE_AXES else []
    groups = [list(sizes), *by_size.values(), *by_place.values(), *singles]
    for group in dict.fromkeys(map(tuple, groups)):
        _shrink(reducer, group)


def _shrink(reducer: Reducer, axes: Iterable[_Axis]) -> None:
    case, focus = reducer.best, _focus(reducer)
    sizes = {axis: size for axis, size in _sizes(case).items() if axis in axes}
    largest = max(sizes.values(), default=1)

    @cache
    def at_most(size: int) -> Case | None:
        smaller = {axis: size for axis in sizes if sizes[axis] > size}
        return reducer.fair(partial(_resized, case, smaller, focus))

    def offer_first(counts: Iterable[int]) -> bool:
        return reducer.offer(next(filter(None, map(at_most, counts)), None))

    def fails(size: int) -> bool:
        return offer_first(range(size, min(size + _NEARBY, largest)))

    if any(map(fails, range(1, _FEW + 1))):
        return
    # Two runs tell of most sizes that they are needed as they are.
    if fails(max(largest // 2, 1)):
        least(largest // 2, fails)
    elif offer_first(range(largest - 1, max(largest - 1 - _NEARBY, 0), -1)):
        least(largest - 1, fails)


def _sources(block: Block) -> list[Value]:
    """The inputs and constants that hold data."""
    data = (value for node in computing(block) for value in call_of(node).data_inputs)
    given = (value for value in data if value.constant or value.is_input)
    return [value for value in dict.fromkeys(given) if value.type != "SHAPE"]


def _sizes(case: Case) -> dict[_Axis, int]:
    return {
        (value.name, axis): size
        for value in _sources(find_block(normalize(case.graph), None))
        for axis, size in enumerate(value.shape)
        if size > 1
    }


def _focus(reducer: Reducer) -> _Focus:
    """Where a result is furthest off."""
    focus: dict[int, int] = {}
    for name, right in (reducer.best.outputs or {}).items():
        if (given := reducer.symptom.outputs.get(name)) is None or given.shape != right.shape:
            continue
        got, want = (numbers_of(array).astype(np.float64) for array in (given, right))
        with np.errstate(all="ignore"):
            is_same = (got == want) | (np.isnan(got) & np.isnan(want))
            gap = np.where(is_same, 0, np.abs(got - want))
        if not is_same.all():  # a NaN counts as the greatest
            place = np.unravel_index(gap.argmax(), gap.shape)
            focus |= dict(zip(gap.shape, map(int, place), strict=True))
    return focus


def _window(size: int, length: int, focus: _Focus) -> slice:
    start = min(focus.get(size, 0), size - length)
    return slice(start, start + length)


def _resized(case: Case, sizes: Mapping[_Axis, int], focus: _Focus) -> Candidate:
    graph, inputs = normalize(case.graph), dict(case.inputs)
    block, changes = find_block(graph, None), dict[int, int]()
    for value in _sources(block):
        array = inputs[value.name] if value.is_input else value.array()
        wanted = [(n, sizes.get((value.name, axis), n)) for axis, n in enumerate(value.shape)]
        if array is None or not (smaller := {old: new for old, new in wanted if new < old}):
            continue
        changes |= smaller
        array = array[
            tuple(slice(None) if old == new else _window(old, new, focus) for old, new in wanted)
        ]
        if value.is_input:
            inputs[value.name] = array
            value.set_shape(tuple(new for _, new in wanted))
        else:
            value.set_array(array)
    for node in computing(block):
        if node.branches or any(value.type == "SHAPE" for value in node.outputs):
            continue
        _fit_parameters(node, changes, focus)
        try:
            shapes = inferred_shapes(call_of(node))
        except ShapeError:
            raise UsageError(f"{node.op} cannot have these shapes") from None
        for value, shape in zip(node.outputs, shapes or (), strict=False):
            value.set_shape(shape)
        if shapes and "output_shape" in node.parameters:
            node.parameters["output_shape"] = shapes[0]
    prune(block, computing(block))
    return write(graph), inputs


def _fit_parameters(node: Node, changes: Mapping[int, int], focus: _Focus) -> None:
    """Those that repeat a size of the input."""
    old, fitted = node.parameters.copy(), dict[str, Shape]()
    shape = node.inputs[0].shape if node.inputs else ()
    if node.op == "RESHAPE" and "shape" in old:
        fitted["shape"] = _refitted(node.outputs[0].shape, prod(shape), changes)
    elif node.op == "SLICE" and {"start", "size"} <= old.keys():
        size = [min(changes.get(n, n), m) for n, m in zip(old["size"], shape, strict=True)]
        starts = zip(old["start"], size, shape, strict=True)
        fitted = {"size": tuple(size), "start": tuple(min(at, m - n) for at, n, m in starts)}
    elif node.op == "RESCALE" and old.get("per_channel"):
        for name in old.keys() & {"multiplier", "shift"}:
            fitted[name] = old[name][_window(len(old[name]), shape[-1], focus)]
    node.parameters.update({name: new for name, new in fitted.items() if new != old[name]})


def _refitted(shape: Shape, count: int, changes: Mapping[int, int]) -> Shape:
    """A shape of `count` elements that is as like the old one as can be."""
    if prod(shape) == count or not shape:
        return shape
    sizes = []
    for size in shape:
        sizes.append(gcd(changes.get(size, size), count))
        count //= sizes[-1]
    sizes[shape.index(max(shape))] *= count
    return tuple(sizes)
