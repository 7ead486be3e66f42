"""A COND_IF on a constant is its branch, and only that branch's work can fail."""

import pytest

import tosa_schema as ts
from tests.compare.rules.judging import assert_proves, assert_unproved
from tests.compare.rules.pairs import built
from tosa_schema.compare.rules.choices import constant_condition


def _choice(condition, then, otherwise):
    return lambda b, x: b.cond_if(condition(b, x), lambda: then(b, x), lambda: otherwise(b, x))[0]


def _inverse(b, x):
    return b.bitwise_not(x)


def _zeros(b, x):
    return b.clz(x)


def _inverse_that_can_fail(b, x):
    b.intdiv(7, x)
    return b.bitwise_not(x)


@pytest.mark.parametrize(
    ("truth", "taken", "other"), [(True, _inverse, _zeros), (False, _zeros, _inverse)]
)
def test_the_branch_that_runs(truth, taken, other):
    choice = _choice(lambda b, x: b.logical_not(b.const([not truth])), _inverse, _zeros)
    assert_proves(constant_condition, *built("INT32 1", choice, taken))
    assert_proves(constant_condition, *built("INT32 1", taken, choice))
    assert_unproved(*built("INT32 1", choice, other))


def test_a_condition_that_depends_on_an_input():
    choice = _choice(lambda b, x: b.greater(x, 0), _inverse, _zeros)
    assert_unproved(*built("INT32 1", choice, _inverse))
    assert_unproved(*built("INT32 1", choice, _zeros))


def test_only_the_branch_that_runs_can_fail():
    runs = _choice(lambda b, x: True, _inverse_that_can_fail, _inverse)
    rests = _choice(lambda b, x: False, _inverse_that_can_fail, _inverse)
    assert_proves(constant_condition, *built("INT32 1", runs, _inverse_that_can_fail))
    assert_proves(constant_condition, *built("INT32 1", _inverse, rests))
    assert_unproved(*built("INT32 1", rests, _inverse_that_can_fail))
    assert_unproved(*built("INT32 1", _inverse, runs))


def test_new_work_in_a_branch_that_may_run_can_fail():
    safe, risky = (
        _choice(lambda b, x: b.greater(x, -1), then, _zeros)
        for then in (_inverse, _inverse_that_can_fail)
    )
    assert ts.verify(*built("INT32 1", risky, safe)).proved
    assert not ts.verify(*built("INT32 1", safe, risky)).ok
    assert_unproved(*built("INT32 1", safe, risky))
