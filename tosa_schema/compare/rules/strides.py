"""Where each element of a result lies in its operand, with both taken in row-major order."""

from __future__ import annotations

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

import numpy as np

from tosa_schema.spec.tensors import Array, Shape


def steps_of(shape: Shape) -> list[int]:
    """The distance between neighbours along each axis."""
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]


class Strides(NamedTuple):
    """A walk through an operand. Two made by `of` are equal if they visit the same places."""

    axes: tuple[tuple[int, int], ...]
    """The size and the step of each."""
    start: int

    @staticmethod
    def of(axes: Iterable[tuple[int, int]], start: int = 0) -> Strides:
        merged: list[tuple[int, int]] = []
        for size, step in axes:
            if merged and merged[-1][1] == size * step:
                merged[-1] = merged[-1][0] * size, step
            elif size != 1:
                merged.append((size, step))
        return Strides(tuple(merged), start)

    @property
    def size(self) -> int:
        return prod(size for size, _ in self.axes)

    def places(self, positions: Array) -> Array:
        places = np.full_like(positions, self.start)
        for size, step in reversed(self.axes):
            positions, index = np.divmod(positions, size)
            places += index * step
        return places

    def inverse(self) -> Strides:
        """The walk that undoes this one, which must visit each place once."""
        sizes = tuple(size for size, _ in self.axes)
        axes, start = [], 0
        for (size, step), back in zip(self.axes, steps_of(sizes), strict=True):
            axes.append((abs(step), size, back if step > 0 else -back))
            start += 0 if step > 0 else (size - 1) * back
        return Strides.of((axis[1:] for axis in sorted(axes, reverse=True)), start)


def transposed(shape: Shape, perms: Iterable[int]) -> Strides:
    steps = steps_of(shape)
    return Strides.of((shape[axis], steps[axis]) for axis in perms)


def reversed_along(shape: Shape, axis: int) -> Strides:
    steps = steps_of(shape)
    start, steps[axis] = (shape[axis] - 1) * steps[axis], -steps[axis]
    return Strides.of(zip(shape, steps, strict=True), start)


def sliced(shape: Shape, start: Shape, size: Shape) -> Strides:
    steps = steps_of(shape)
    first = sum(index * step for index, step in zip(start, steps, strict=True))
    return Strides.of(zip(size, steps, strict=True), first)


def tiled(shape: Shape, result: Shape) -> Strides:
    """TILE, of which a broadcast is one case."""
    axes = zip(shape, steps_of(shape), result, strict=True)
    return Strides.of(x for size, step, total in axes for x in ((total // size, 0), (size, step)))
