"""The notation of a case, and how one is built and run.

    case("SUB", "INT32[2,1] 5 -7; INT32[1,2] 1 2 -> INT32[2,2] 4 3 -8 -9")

The operands become inputs of the graph, and go to the builder's method for the operator along with
any keywords. A tensor without a shape is a vector. `1..4` is `1 2 3 4`, `7*3` is `7 7 7`, and MIN
and MAX are the ends of an integer type. `-> unpredictable` says that the data breaks a REQUIRE.
In a block-scaled tensor, the scales follow the values after `@`.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

import tosa_schema as ts
from tests.sketch import operator
from tosa_schema.builder import Builder
from tosa_schema.codec.arrays import with_scales
from tosa_schema.ops.registry import operators
from tosa_schema.spec.dtypes import DTYPES, SCALE_TYPE, dtype_of
from tosa_schema.spec.versions import LATEST, traits


class Tensor(NamedTuple):
    type: str
    array: np.ndarray


class Case(NamedTuple):
    op: str
    text: str
    parameters: dict
    version: str | None
    call: Callable | None
    within: float
    custom: dict | None

    def operands(self):
        return _tensors(self.text.partition("->")[0])

    def results(self):
        """None if they are unpredictable."""
        text = self.text.partition("->")[2].strip()
        return None if text == "unpredictable" else _tensors(text)

    def inputs(self):
        operands = enumerate(self.operands())
        return {f"x{n}": array for n, (type, array) in operands if type != "SHAPE"}

    def graphs(self):
        """In the case's version; without one, in the newest release and the oldest that can."""
        if self.version:
            return [self._graph(self.version)]
        *older, newest = _versions_with(self.op)
        for version in older:
            with suppress(ts.MigrationError):
                return [self._graph(newest), self._graph(version)]
        return [self._graph(newest)]

    def _graph(self, version):
        b = Builder()
        values = [
            b.const_shape(array) if type == "SHAPE" else b.input(f"x{n}", type, array.shape)
            for n, (type, array) in enumerate(self.operands())
        ]
        call = self.call or getattr(Builder, self.op.lower())
        results = call(b, *values, **self.parameters)
        for n, result in enumerate(results if isinstance(results, tuple) else [results]):
            if result.type == "SHAPE" and traits(version).shape_list:  # no output can be one
                b.assert_equal_shape(result, result)
                result = b.const(0)
            b.output(f"y{n}", result)
        return b.build(version)

    def run(self, graph):
        """The outputs or, where a shape cannot be one, the result of the case's operator."""
        seen = {}
        outputs = ts.run(
            graph, self.inputs(), custom=self.custom, on_tensor=lambda _, n, a: seen.update({n: a})
        )
        if "-> SHAPE" not in self.text or not traits(graph.VERSION).shape_list:
            return list(outputs.values())
        return [seen[name] for name in operator(graph, self.op).outputs]


def case(op, text, *, version=None, call=None, within=0.0, custom=None, **parameters):
    """`call` takes the builder and the operands, where the method alone will not do.

    Results must be equal to the bit, or `within` that share of the expected value.
    """
    return Case(op, text, parameters, version, call, within, custom)


def _versions_with(op):
    having = [v for v in ts.VERSIONS if any(declared.name == op for declared in operators(v))]
    return having[: having.index(LATEST) + 1] if LATEST in having else having


def _tensors(text):
    return [_tensor(*part.split()) for part in text.split(";") if part.strip()]


def _tensor(declaration, *words):
    type, sizes = re.fullmatch(r"(\w+)(?:\[(.*)\])?", declaration).groups()
    if element := DTYPES[type].element:
        at = words.index("@")
        values = _tensor(declaration.replace(type, element), *words[:at]).array
        return Tensor(type, with_scales(values, _tensor(SCALE_TYPE, *words[at + 1 :]).array, type))
    numbers = [number for word in words for number in _numbers(word, type)]
    shape = [-1] if sizes is None else [int(size) for size in sizes.split(",") if size]
    return Tensor(type, np.array(numbers).astype(dtype_of(type)).reshape(shape))


def _numbers(word, type):
    if ".." in word:
        first, last = map(int, word.split(".."))
        return range(first, last + 1)
    word, _, count = word.partition("*")
    if word in ("MIN", "MAX"):
        half = 2 ** (int(type.removeprefix("INT")) - 1)
        word = str(-half if word == "MIN" else half - 1)
    return [float(word) if "FP" in type or "BF" in type else int(word)] * int(count or 1)
