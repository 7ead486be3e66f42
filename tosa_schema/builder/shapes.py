"""The builder's methods for shapes. Each result is worked out at once."""

from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

import numpy as np

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers
from tosa_schema.builder.checking import Request
from tosa_schema.builder.recorder import Recorder
from tosa_schema.builder.scope import unnamed
from tosa_schema.errors import UsageError
from tosa_schema.ir import Value
from tosa_schema.ops.evaluate import call_of, evaluate
from tosa_schema.validator.unknown_sizes import is_open

Sizes: TypeAlias = Value | Integers
"""A shape, or its entries."""


class ShapeOperators(Recorder):
    def const_shape(self, sizes: Integers) -> Value:
        """A shape, for wherever a method takes a list of sizes."""
        array = np.array(arguments.integers("the shape", sizes))
        return self._value(self._constant("the shape", array, "SHAPE"))

    def dim(self, x: Value, axis: SupportsIndex) -> Value:
        """The size of an axis, as a shape of length 1."""
        return self._shape_operator("DIM", [x], axis=axis)

    def concat_shape(self, shapes: Sequence[Sizes]) -> Value:
        """The sizes of several shapes, one after the other."""
        return self._shape_operator("CONCAT_SHAPE", arguments.listed_items("shapes", shapes))

    def add_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a + b` on shapes of one length."""
        return self._shape_operator("ADD_SHAPE", [a, b])

    def sub_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a - b` on shapes of one length."""
        return self._shape_operator("SUB_SHAPE", [a, b])

    def mul_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a * b` on shapes of one length."""
        return self._shape_operator("MUL_SHAPE", [a, b])

    def div_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a / b` on shapes of one length, rounded towards zero."""
        return self._shape_operator("DIV_SHAPE", [a, b])

    def div_floor_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a / b` rounded down, for `a >= 0` and `b >= 1`."""
        return self._shape_operator("DIV_FLOOR_SHAPE", [a, b])

    def div_ceil_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a / b` rounded up, for `a >= 0` and `b >= 1`."""
        return self._shape_operator("DIV_CEIL_SHAPE", [a, b])

    def mod_shape(self, a: Sizes, b: Sizes) -> Value:
        """`a % b`, for `a >= 0` and `b >= 1`."""
        return self._shape_operator("MOD_SHAPE", [a, b])

    def max_shape(self, a: Sizes, b: Sizes) -> Value:
        """The larger of each pair of entries."""
        return self._shape_operator("MAX_SHAPE", [a, b])

    def min_shape(self, a: Sizes, b: Sizes) -> Value:
        """The smaller of each pair of entries."""
        return self._shape_operator("MIN_SHAPE", [a, b])

    def exp2_shape(self, x: Sizes) -> Value:
        """2 to the power of each entry."""
        return self._shape_operator("EXP2_SHAPE", [x])

    def log2_ceil_shape(self, x: Sizes) -> Value:
        """The logarithm to base 2 of each entry, rounded up."""
        return self._shape_operator("LOG2_CEIL_SHAPE", [x])

    def log2_floor_shape(self, x: Sizes) -> Value:
        """The logarithm to base 2 of each entry, rounded down."""
        return self._shape_operator("LOG2_FLOOR_SHAPE", [x])

    def slice_shape(self, x: Sizes, start: SupportsIndex, size: SupportsIndex) -> Value:
        """`size` entries from `start` on."""
        first, count = arguments.integer("start", start), arguments.integer("size", size)
        return self._shape_operator("SLICE_SHAPE", [x], start=[first], size=[count])

    def assert_equal_shape(self, a: Sizes, b: Sizes, *, allow_broadcast: bool = False) -> None:
        """Demand equal entries; with `allow_broadcast`, a 1 goes with any. Only 1.1 writes it."""
        parameters = {"shape1": a, "shape2": b, "allow_broadcast": allow_broadcast}
        self._apply_all("ASSERT_EQUAL_SHAPE", [], parameters, [])

    def _shape_operator(self, op: str, operands: Sequence[Sizes], **parameters: object) -> Value:
        """The result is a constant that remembers its node, for the versions that have one."""
        values = [x if isinstance(x, Value) else self.const_shape(x) for x in operands]
        attributes = {n: arguments.parameter(op, n, given) for n, given in parameters.items()}
        if any(is_open(x) if op == "DIM" else x.type == "SHAPE" and not x.constant for x in values):
            raise UsageError(f"{op} is worked out at once, so it needs known sizes")
        result = unnamed()
        request = Request(op, list(map(self._owned, values)), attributes, [result])
        node = result.producer = request.node(self._next_index())
        call = call_of(node)
        shapes = [array for x in call.data_inputs if (array := x.array()) is not None]
        result.set_array(evaluate(call, shapes)[0])
        return self._value(result)
