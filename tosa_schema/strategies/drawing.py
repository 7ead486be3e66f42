"""The state of one graph while it is drawn, and the choices that recipes make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
from hypothesis import strategies as st

from tosa_schema.builder import Builder, Value
from tosa_schema.spec.dtypes import BLOCK, DTYPES, RANGES, SCALE_TYPE
from tosa_schema.spec.tensors import Array, Shape

_Choice = TypeVar("_Choice")

MODEST = 2**14
"""The magnitude of wide integers that go into arithmetic, which leaves room to grow."""
LARGEST_FLOAT = 64.0


@cache
def integers(least: int, greatest: int) -> st.SearchStrategy[int]:
    return st.integers(least, greatest)


def elements(type: str, least: float, greatest: float) -> st.SearchStrategy[float]:
    if type in RANGES:
        return integers(int(least), int(greatest))
    return st.floats(least, greatest, width=32)


def limits_of(type: str) -> tuple[float, float]:
    if type in RANGES:
        return RANGES[type]
    if type == SCALE_TYPE:
        return 2**-4, 2**4
    largest = LARGEST_FLOAT if DTYPES[type].element else min(LARGEST_FLOAT, DTYPES[type].greatest)
    return -largest, largest


def grain(type: str, shape: Sequence[int], axis: int) -> int:
    """What the size of an axis must be a multiple of."""
    return BLOCK if DTYPES[type].element and axis == len(shape) - 1 else 1


def entries(shape: Value) -> Shape:
    """The builder works out every shape."""
    return shape.items() or ()


def magnitude(type: str) -> float:
    return max(map(abs, limits_of(type)))


def is_wide(type: str) -> bool:
    """Whether it is an integer type that sums and products go into, and so can overflow."""
    return type in RANGES and DTYPES[type].bits >= 32


@dataclass(eq=False)
class Item:
    """A result that later operators can take."""

    type: str
    shape: Shape
    bound: float
    """On modest inputs no integer in it is larger. Infinite for floats that may be NaN."""
    value: Value | None = None
    """None until an operator that stays in the graph makes or needs it."""
    is_open: bool = False
    """Whether it is a result that nothing uses yet."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Drawing:
    def __init__(self, draw: st.DrawFn, version: str) -> None:
        self.draw, self.version = draw, version
        self.graph = Builder()
        self.b = self.graph
        """The builder of the current operator: `graph`, or a spare for one that is left out."""
        self.pool: list[Item] = []
        self.bound: float = 0
        """The bound of the current operator's operands so far."""
        self._counts: dict[tuple[Builder, str], int] = {}

    def integer(self, least: int, greatest: int) -> int:
        return self.draw(integers(least, greatest))

    def integers(self, count: int, least: int, greatest: int) -> list[int]:
        return [self.integer(least, greatest) for _ in range(count)]

    def choose(self, choices: Sequence[_Choice]) -> _Choice:
        return choices[self.integer(0, len(choices) - 1)]

    def flag(self) -> bool:
        return bool(self.integer(0, 1))

    def number(self, type: str) -> float:
        return self.draw(elements(type, *limits_of(type)))

    def name(self, stem: str) -> str:
        count = self._counts[self.b, stem] = self._counts.get((self.b, stem), -1) + 1
        return f"{stem}-{count}"

    def input(self, type: str, shape: Sequence[int]) -> Value:
        if type == "SHAPE":
            return self.b.const_shape(range(1, shape[0] + 1))
        return self.b.input(self.name("input"), type, shape)

    def take(self, item: Item) -> Value:
        self.bound = max(self.bound, item.bound)
        if self.b is not self.graph:
            return self.input(item.type, item.shape)
        if item.value is None:
            item.value = self.input(item.type, item.shape)
        item.is_open = False
        return item.value

    def array(self, type: str, shape: Sequence[int], least: float, greatest: float) -> Array:
        """A seeded fill, since drawing each element is slow, with a drawn first element."""
        seed, size = self.integer(0, 2**16), math.prod(shape)
        random = np.random.default_rng(seed)
        filled: Array
        if not seed:
            filled = np.full(size, min(max(0, least), greatest))
        elif type in RANGES:
            filled = random.integers(int(least), int(greatest), size, endpoint=True)
        else:
            filled = random.standard_normal(size).clip(least, greatest)
        filled = filled.astype(np.int64 if type in RANGES else np.float64)
        filled[0] = self.draw(elements(type, least, greatest))
        return filled.reshape(shape)

    def constant(self, type: str, shape: Sequence[int], least: float, greatest: float) -> Value:
        return self.b.const(self.array(type, shape, least, greatest), type)

    def own_operand(self, type: str, shape: Sequence[int], least: float, greatest: float) -> Value:
        """An input or constant that nothing else uses, for operands whose values are restricted."""
        if self.flag():
            return self.constant(type, shape, least, greatest)
        return self.input(type, shape)

    def operand(self, type: str, shape: Sequence[int], *, modest: bool = False) -> Value:
        """A new input, a constant, or an earlier value of this type and shape."""
        least, greatest = limits_of(type)
        if modest and greatest > 2 * MODEST:
            least, greatest = -MODEST, MODEST
        earlier = [
            item
            for item in self.pool
            if (item.type, item.shape) == (type, tuple(shape))
            and (not modest or item.bound <= max(-least, greatest))
        ]
        source = self.integer(0, 3)
        if source > 1 and earlier:
            return self.take(self.choose(earlier))
        self.bound = max(self.bound, -least, greatest)
        if source % 2:
            return self.constant(type, shape, least, greatest)
        return self.input(type, shape)

    def broadcast_shape(self, shape: Shape) -> Shape:
        """A shape that broadcasts with this one: the same, or changed in one axis."""
        if not shape or not self.flag():
            return shape
        axis = self.integer(0, len(shape) - 1)
        return (*shape[:axis], 1 if shape[axis] > 1 else 2, *shape[axis + 1 :])
