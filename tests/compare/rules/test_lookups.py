"""INT16 operators and their forms with GATHER, in which each constant counts."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import (
    assert_proves,
    assert_unproved,
    rules_that_prove,
    runs_differ,
)
from tosa_schema.builder import Builder
from tosa_schema.compare.rules import lookups

SHAPE = (2, 4, 5, 3)
INPUTS = [{"x": np.random.default_rng(0).integers(-32768, 32768, SHAPE)}]
ENTRIES = np.random.default_rng(1).integers(-16000, 16000, 513)


def single(call, type="INT16", shape=SHAPE):
    b = Builder()
    b.output("y", call(b, b.input("x", type, shape)))
    return b.build()


def gathering(model):
    return ts.legalize(model, profile="TOSA-1.0+INT")


CASES = {
    "table": (lookups.gathered_table, lambda b, x: b.table(x, ENTRIES)),
    "resize": (lookups.gathered_resize, lambda b, x: b.resize(x, [2, 1, 3, 2], offset=[-1, 2])),
    "max": (lookups.gathered_pool, lambda b, x: b.max_pool2d(x, (2, 3), pad=(1, 0, 2, 1))),
    "average": (lookups.gathered_pool, lambda b, x: b.avg_pool2d(x, (2, 3), pad=(1, 0, 2, 1))),
}


@pytest.mark.parametrize(("rule", "call"), CASES.values(), ids=CASES)
def test_the_form_is_proved_and_no_other_constant_is(rule, call):
    first = single(call)
    second = gathering(first)
    assert_proves(rule, first, second, INPUTS)
    assert_proves(rule, second, first, INPUTS)
    for name, value in ts.normalize(second).entry.values.items():
        if value.constant and value.type != "SHAPE" and not name.endswith("_zp"):
            e, array = ts.Editor(second), value.array().copy()
            array.flat[0] ^= True
            e.set_constant(e.value(name), array)
            if ts.validate(changed := e.build(verify=False)).ok:
                assert_unproved(first, changed)


def interpolation(bases, slopes):
    def call(b, x):
        wide = b.cast(x, "INT32")
        index = b.add(b.arithmetic_right_shift(b.reshape(wide, [1, 4]), 7), 256)
        base, slope = (b.gather(np.int32(r).reshape(1, -1, 1), index) for r in (bases, slopes))
        fraction = b.bitwise_and(b.reshape(wide, [1, 4, 1]), 127)
        return b.reshape(b.add(base, b.mul(slope, fraction)), [2, 2])

    return single(call, shape=(2, 2))


def test_a_slope_beyond_int16_is_defined_only_in_the_form():
    entries = np.array([-20000] + [20000] * 512)
    form = interpolation(entries[:-1] << 7, np.diff(entries))
    table = single(lambda b, x: b.table(x, entries), shape=(2, 2))
    assert runs_differ(form, table, [{"x": np.full((2, 2), -32768)}])
    assert_unproved(form, table)


def test_a_pool_needs_room_for_its_indices():
    first = single(CASES["max"][1])
    assert rules_that_prove(first, gathering(first), memory_bytes=1000) is None
