"""Pairs that look alike on every input that is likely to be tried."""

import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder


def graph_of(body, **types):
    b = Builder()
    b.output("y", body(b, *(b.input(name, type, [1]) for name, type in types.items())))
    return b.build("1.1")


@pytest.mark.parametrize("type", ["INT32", "INT64"])
def test_one_narrow_input_does_not_make_the_tried_values_all_values(type):
    def plain(b, c, x):
        return b.select(c, b.bitwise_not(x), x)

    def with_a_hole(b, c, x):  # at a number that no constant gives away
        is_hole = b.equal(b.bitwise_xor(x, 0x12345678), 0x0BADCAFE)
        return b.select(b.logical_xor(c, is_hole), b.bitwise_not(x), x)

    pair = [graph_of(body, c="BOOL", x=type) for body in (plain, with_a_hole)]
    assert not ts.verify(*pair).proved


@pytest.mark.parametrize(
    ("method", "count", "type", "can_fail"),
    [
        *[(method, 1, "INT32", True) for method in ("abs", "negate")],
        *[(method, 2, "INT32", True) for method in ("add", "mul", "intdiv", "logical_left_shift")],
        *[(method, 1, "INT32", False) for method in ("bitwise_not", "clz")],
        *[(method, 2, "INT32", False) for method in ("maximum", "bitwise_and", "greater")],
        ("abs", 1, "FP32", False),
        ("add", 2, "FP32", False),
    ],
)
def test_an_unused_operator_voids_the_proof_if_it_can_fail(method, count, type, can_fail):
    def with_more(b, x, z):
        getattr(b, method)(*(x, z)[:count])
        return b.minimum(x, z)

    pair = [graph_of(body, x=type, z=type) for body in (Builder.minimum, with_more)]
    assert ts.verify(*pair).proved != can_fail
