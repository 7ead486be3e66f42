"""The values of a loop are told apart from those of the loops around it and beside it."""

from itertools import product

import pytest

import tosa_schema as ts
from tests.compare.rules.pairs import built

LIMITS = ts.Limits(loop_iterations=8)


def twice(b, step, start):
    def body(count, value):
        return b.add(count, 1), step(value)

    zero = b.const([0], "INT32")
    return b.while_loop(lambda count, _: b.greater(2, count), body, [zero, start])[1]


def test_the_order_of_independent_loops_does_not_count():
    def forwards(b, x):
        first, second = twice(b, b.clz, x), twice(b, b.abs, x)
        return b.sub(first, second)

    def backwards(b, x):
        second, first = twice(b, b.abs, x), twice(b, b.clz, x)
        return b.sub(first, second)

    result = ts.verify(*built("INT32 1", forwards, backwards), limits=LIMITS)
    assert (result.proved, result.message) == (True, "all operators match")


def nested(read):
    def body(b, x):
        def outer_step(outer):
            return twice(b, lambda inner: b.add(inner, (outer, inner)[read]), outer)

        return twice(b, outer_step, x)

    return body


@pytest.mark.parametrize(("first", "second"), [*product((0, 1), repeat=2)])
def test_an_inner_loop_may_read_its_own_value_or_the_outer_one(first, second):
    result = ts.verify(*built("INT32 1", nested(first), nested(second)), limits=LIMITS)
    assert result.status == ("same" if first == second else "different")
