"""Random graphs of many operators on few small tensors, so that the rules find much to do."""

from contextlib import suppress
from math import inf, nan, prod
from random import Random

import numpy as np

import tosa_schema as ts
from tosa_schema.builder import Builder
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES

_SHAPES = [(2, 2, 1), (1, 2, 2), (2, 1, 2), (1, 1, 1), (1, 1, 2), (2, 2, 2), (1, 4, 1), (2, 3, 1)]
_TYPES = ("BOOL", "INT8", "INT16", "INT32", "FP16", "BF16", "FP32")
_DRAFT_TYPES = ("INT64", "FP8E4M3", "FP8E5M2")
_UNARY = "abs bitwise_not ceil clz floor identity logical_not negate reciprocal"
_BINARY = (
    "add sub mul intdiv pow bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor "
    "logical_left_shift logical_right_shift equal greater greater_equal matmul matmul_t"
)
_MOVES = "concat pad reshape reverse slice tile transpose"
_OTHERS = "cast cast cast select clamp clamp rescale scaled extremum reduced searched lookup conv"


def numbers_for(type):
    if type in ALL_FLOATS:
        return [0.0, -0.0, 1, -1, 2, 3, -2, 0.5, 7, 300, 1e-3, inf, -inf, nan]
    return [0, 0, 1, 1, -1, 2, 3, 9, *RANGES[type]] if type in RANGES else [0, 1]


class Crowd:
    """Each method but `graph` adds an operator on `x`, or raises if its choices do not fit."""

    def __init__(self, seed, version):
        self.random, self.version, self.b = Random(seed), version, Builder()
        self.pick = self.random.choice
        self.types = self.random.sample(_TYPES + _DRAFT_TYPES * (version == "1.1"), 3)
        self.shapes = self.random.sample(_SHAPES, 2)
        self.values = [
            self.b.input(f"x{n}", self.types[n // 2], self.pick(self.shapes)) for n in range(3)
        ]

    def graph(self, attempts):
        names = f"{_UNARY} {_BINARY} {_MOVES} {_MOVES} {_OTHERS}".split()
        names = ["cast", *self.random.sample(names, self.pick([4, 8, 30]))]
        for _ in range(attempts):
            name, x = self.pick(names), self.pick(self.pick([self.values, self.values[-2:]]))
            with suppress(ts.TosaError):
                x = self.constant(x.type, x.shape) if self.random.random() < 0.1 else x
                if prod((result := self.apply(name, x)).shape) <= 64:
                    self.values.append(result)
        for number, value in enumerate(self.values[3:]):
            self.b.output(f"y{number}", value)
        with suppress(ts.MigrationError):
            return self.b.build(self.version, plain_operators=True)
        return self.b.build("1.1")

    def apply(self, name, x):
        if name in _UNARY.split():
            return getattr(self.b, name)(x)
        if name in _BINARY.split():
            return getattr(self.b, name)(*self.random.sample([x, self.partner(x)], 2))
        return getattr(self, name)(x)

    def constant(self, type, shape):
        count = self.pick([1, prod(shape)])
        numbers = np.resize(self.random.choices(numbers_for(type), k=count), shape)
        return self.b.const(numbers.astype(bool) if type == "BOOL" else numbers, type)

    def partner(self, x, type=None):
        type = type or x.type
        others = [v for v in self.values if v.type == type and len(v.shape) == len(x.shape)]
        if others and self.random.random() < 0.6:
            return self.pick(others)
        return self.constant(type, self.pick([x.shape, (1,) * len(x.shape)]))

    def axis(self, x):
        return self.random.randrange(len(x.shape) or 1)

    def nan_mode(self):
        return self.pick(["PROPAGATE", "IGNORE"][: 1 + (self.version in ("1.0", "1.1"))])

    def concat(self, x):
        return self.b.concat(self.random.sample([x, self.partner(x)], 2), self.axis(x))

    def pad(self, x):
        padding = [self.pick([0, 0, 0, 1]) for _ in 2 * x.shape]
        return self.b.pad(x, padding, pad_const=self.constant(x.type, (1,)))

    def reshape(self, x):
        size = prod(x.shape)
        shapes = [
            (size,),
            (2, size // 2),
            (1, size // 2, 2),
            self.random.sample(x.shape, len(x.shape)),
        ]
        return self.b.reshape(x, self.pick(shapes))

    def reverse(self, x):
        return self.b.reverse(x, self.axis(x))

    def slice(self, x):
        start = [self.pick([0, self.random.randrange(size)]) for size in x.shape]
        sizes = [
            self.pick([n - at, 1, n - at - 1 or 1]) for n, at in zip(x.shape, start, strict=True)
        ]
        return self.b.slice(x, start, sizes)

    def tile(self, x):
        return self.b.tile(x, [self.pick([1, 1, 2]) for _ in x.shape])

    def transpose(self, x):
        return self.b.transpose(x, self.random.sample(range(len(x.shape)), len(x.shape)))

    def cast(self, x):
        unsigned = self.version == "1.1" and self.random.random() < 0.3
        return self.b.cast(x, self.pick([*self.types, "INT32", "FP32"]), input_unsigned=unsigned)

    def select(self, x):
        return self.b.select(self.partner(x, "BOOL"), x, self.partner(x))

    def clamp(self, x):
        low, high = sorted(self.random.choices([n for n in numbers_for(x.type) if n == n], k=2))
        return self.b.clamp(x, low, high, nan_mode=self.nan_mode())

    def rescale(self, x):
        count = self.pick([1, *x.shape[-1:]])
        scale32 = self.pick([True, False])
        type = self.pick(["INT8", "INT16", "INT32"])
        sides = [] if "INT32" in (type, x.type) else ["input", "output"]
        unit = 1 << (30 if scale32 else 14)
        return self.b.rescale(
            x,
            type,
            multiplier=self.random.choices([unit, unit + unit // 2], k=count),
            shift=self.random.choices([2, 14, 15, 30, 31], k=count),
            scale32=scale32,
            **self.pick([{}, *({f"{side}_unsigned": True} for side in sides)]),
            **self.pick([{}, {self.pick(["input_zp", "output_zp"]): self.pick([3, 128, 32768])}]),
        )

    def scaled(self, x):
        if self.random.random() < 0.5:
            return self.b.mul(x, self.partner(x), shift=self.pick([0, 1]))
        return self.b.arithmetic_right_shift(x, self.partner(x), round=self.pick([True, False]))

    def extremum(self, x):
        method = self.pick([self.b.maximum, self.b.minimum])
        return method(*self.random.sample([x, self.partner(x)], 2), nan_mode=self.nan_mode())

    def reduced(self, x):
        name = self.pick(["all", "any", "sum", "product", "max", "min"])
        return getattr(self.b, f"reduce_{name}")(x, self.axis(x))

    def searched(self, x):
        return self.pick([self.b.argmax, self.b.argmin])(x, self.axis(x), nan_mode=self.nan_mode())

    def lookup(self, x):
        indices = self.b.const(np.resize(self.random.sample([0, 1], 2), (*x.shape[:1], 2)), "INT32")
        match self.random.randrange(3):
            case 0:
                return self.b.gather(x, indices)
            case 1:
                return self.b.row_gather(x, indices, self.pick([1, 2]))
        return self.b.scatter(x, indices, self.partner(x))

    def conv(self, x):
        image = self.b.reshape(x, (1, 1, -1, 2))
        result = x.type if x.type in ALL_FLOATS else "INT32"
        weight, bias = (
            self.constant(x.type, (2, 1, 1, 2)),
            self.constant(result, (self.pick([1, 2]),)),
        )
        return self.pick([self.b.conv2d, self.b.transpose_conv2d])(image, weight, bias)
