"""Tensors above the level's rank. Each operator runs on merged axes, between two RESHAPEs.

The next operator looks through the second RESHAPE, so that it ends up unused.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import prod

import numpy as np

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.ops.registry import declaration
from tosa_schema.spec.tensors import Shape


def _operands(node: Node) -> tuple[Value, ...]:
    return node.inputs[: len(node.inputs) - len(node.signature.parameters)]


def _is_plain(value: Value) -> bool:
    is_static = value.has_shape and min(value.shape, default=1) > 0
    return is_static and value.type != "SHAPE" and not value.block_shape


def _sizes(shape: Shape, groups: Sequence[Sequence[int]]) -> Shape:
    return tuple(prod(shape[axis] for axis in group) for group in groups) or (1,)


def _runs(order: Sequence[int]) -> list[list[int]]:
    """The order, cut wherever an axis does not follow its neighbour."""
    return [[x for _, x in run] for _, run in groupby(enumerate(order), lambda x: x[1] - x[0])]


def _places(items: Sequence[int]) -> list[int]:
    """The place of each item, were they sorted."""
    return [sorted(items).index(item) for item in items]


class _Merger:
    def __init__(self, editor: Editor, rank: int) -> None:
        self.e, self.rank = editor, rank
        self.constants: dict[tuple[Value, Shape], Value] = {}

    def __call__(self, node: Node, e: Editor) -> Value | Sequence[Value] | None:
        values = (*_operands(node), *node.outputs)
        if len(node.outputs) != 1 or all(len(value.shape) <= self.rank for value in values):
            return None
        if node.unbound() or not all(map(_is_plain, values)) or values[-1].variable is not None:
            return None
        operator = declaration(node.op)
        if operator.elementwise or node.op == "IDENTITY":
            return self.elementwise(node)
        if operator.reduces or node.op in ("CONCAT", "REVERSE"):
            return self.along_axis(node)
        if node.op in ("SLICE", "PAD", "TILE"):
            return self.e.reshape(self.resized(node), node.outputs[0].shape)
        if node.op == "TRANSPOSE":
            return self.e.reshape(self.transposed(node), node.outputs[0].shape)
        return self.reshape(node) if node.op == "RESHAPE" else None

    def source(self, value: Value) -> Value:
        """The tensor before the RESHAPEs that made this one too high."""
        while len(value.shape) > self.rank and value.producer and value.producer.op == "RESHAPE":
            earlier = value.producer.inputs[0]
            if not _is_plain(earlier) or (value.variable, earlier.variable) != (None, None):
                break
            value = earlier
        return value

    def shaped(self, value: Value, shape: Shape) -> Value:
        value = self.source(value)
        if value.shape == shape:
            return value
        if len(value.shape) <= self.rank or not value.constant or (array := value.array()) is None:
            return self.e.reshape(value, shape)
        if (value, shape) not in self.constants:
            self.constants[value, shape] = self.e.const(array.reshape(shape), value.type)
        return self.constants[value, shape]

    def reshape(self, node: Node) -> Value | Sequence[Value] | None:
        source, shape = self.source(node.inputs[0]), node.outputs[0].shape
        if source.constant and len(source.shape) > self.rank >= len(shape):
            return self.shaped(source, shape)
        if source is node.inputs[0]:
            return None
        self.e.set_input(node, 0, source)
        return node.outputs

    def in_place(self, node: Node, operands: Sequence[Value], shape: Shape) -> Sequence[Value]:
        for index, operand in enumerate(operands):
            self.e.set_input(node, index, operand)
        result, declared = node.outputs[0], node.outputs[0].shape
        result.set_shape(shape)
        self.e.replace(result, self.e.reshape(result, declared))
        return node.outputs

    def along_axis(self, node: Node) -> Sequence[Value]:
        axis, result = node.parameters["axis"], node.outputs[0].shape
        full = node.inputs[0].shape
        before, after = ([prod(part)] if part else [] for part in (full[:axis], full[axis + 1 :]))
        operands = [self.shaped(x, (*before, x.shape[axis], *after)) for x in node.inputs]
        self.e.set_parameter(node, "axis", len(before))
        kept = [result[axis]] if len(result) == len(full) else []  # ARGMAX drops its axis
        return self.in_place(node, operands, (*before, *kept, *after))

    def elementwise(self, node: Node) -> Sequence[Value] | None:
        """Neighbours merge if the same operands broadcast along them. A TILE makes that so."""
        operands, full = list(_operands(node)), node.outputs[0].shape
        if full != tuple(map(max, zip(*(x.shape for x in operands), strict=True))):
            return None
        channels = len(full) - 1 if node.parameters.get("per_channel") else None
        axes = [axis for axis, size in enumerate(full) if size > 1 or axis == channels]
        tiled: list[int] = []

        def kind(axis: int) -> object:
            return axis == channels, [
                axis in tiled or x.shape[axis] == full[axis] for x in operands
            ]

        while len(groups := [list(group) for _, group in groupby(axes, kind)]) > self.rank:
            tiled += groups[0] + groups[1]
        for index, x in enumerate(operands):
            multiples = [full[a] // n if a in tiled else 1 for a, n in enumerate(x.shape)]
            shape = tuple(n * times for n, times in zip(x.shape, multiples, strict=True))
            operands[index] = self.shaped(self.tiled(x, multiples), _sizes(shape, groups))
        return self.in_place(node, operands, _sizes(full, groups))

    def resized(self, node: Node) -> Value:
        x, result, given = node.inputs[0], node.outputs[0].shape, node.parameters
        if node.op == "TILE":
            return self.tiled(x, given["multiples"])
        starts = given["start"] if node.op == "SLICE" else given["padding"][::2]

        def resize(x: Value, starts: Shape, sizes: Shape) -> Value:
            if node.op == "SLICE":
                return self.e.slice(x, starts, sizes)
            ends = np.subtract(sizes, x.shape) - starts
            filler = node.operands.get("pad_const", given.get("pad_const", 0))
            return self.e.pad(x, np.stack([starts, ends], 1).tolist(), filler)

        return self.in_parts(x, starts, result, resize)

    def tiled(self, x: Value, multiples: Sequence[int]) -> Value:
        def tile(x: Value, _: Shape, sizes: Shape) -> Value:
            return self.e.tile(x, np.floor_divide(sizes, x.shape))

        result = tuple(n * times for n, times in zip(x.shape, multiples, strict=True))
        return self.in_parts(x, (0,) * len(result), result, tile)

    def in_parts(
        self, x: Value, starts: Shape, result: Shape, resize: Callable[[Value, Shape, Shape], Value]
    ) -> Value:
        """An axis that keeps its size joins the one before it. If too many change, some wait."""
        shape = x.shape
        changing = [axis for axis, size in enumerate(shape) if size != result[axis]]
        while changing:
            firsts = sorted({0, *changing})[: self.rank]
            now = [axis for axis in firsts if axis in changing]
            groups = [range(a, b) for a, b in zip(firsts, [*firsts[1:], len(shape)], strict=True)]
            offsets = tuple(
                starts[a] * (a in now) if a in firsts else n for a, n in enumerate(shape)
            )
            x = self.shaped(x, _sizes(shape, groups))
            shape = tuple(result[a] if a in now else n for a, n in enumerate(shape))
            x = resize(x, _sizes(offsets, groups), _sizes(shape, groups))
            changing = changing[len(now) :]
        return self.source(x)

    def transposed(self, node: Node) -> Value:
        """Axes that stay neighbours merge. If too many are left, a few move at a time."""
        x = node.inputs[0]
        wanted = [axis for axis in node.parameters["perms"] if x.shape[axis] > 1]
        order, shape = sorted(wanted), x.shape
        while order != wanted:
            # The longest start of the wanted order that one TRANSPOSE can put in front.
            for count in range(len(wanted), 0, -1):
                following = wanted[:count] + [a for a in order if a not in wanted[:count]]
                if len(runs := _runs([order.index(axis) for axis in following])) <= self.rank:
                    break
            groups = [[order[place] for place in run] for run in sorted(runs)]
            perms = _places([run[0] for run in runs])
            x, order = self.e.transpose(self.shaped(x, _sizes(shape, groups)), perms), following
        return self.source(x)


def _merge_axes(editor: Editor, goal: Goal) -> int:
    rank = goal.limit("MAX_RANK")
    return 0 if rank is None else sum(editor.rewrite(_Merger(editor, rank)).values())


MERGED_AXES = Step(
    "axes",
    "exact",
    "axes were merged to get within the level's rank",
    ("LevelExceeded",),
    _merge_axes,
)
