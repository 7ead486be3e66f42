import numpy as np
import pytest

import tosa_schema as ts
from tests.arm import carried, generating
from tests.arm.verdicts import verdicts
from tests.samples import ROOT


def generate(arm, operator, *flags):
    flags = ("--tosa-version=1.0", "--target-dtype=bf16", *flags)
    return generating.generate(arm, operator, arm.scratch / "generated", *flags, shapes=["3,4"])


def statuses(tests):
    return {test.status for test in ts.run_tests(tests)}


@pytest.mark.parametrize("operator", ["ceil", "exp"])
def test_generated_tests_pass_in_both_layouts_and_are_judged_alike(arm, operator):
    tests = generate(arm, operator)
    generating.publish(arm, tests, arm.scratch / "published")
    assert statuses(tests) == statuses(arm.scratch / "published") == {"pass"}
    rng = np.random.default_rng(0)
    pairs = {(ours.status, arms) for test in tests for *_, ours, arms in verdicts(arm, test, rng)}
    assert pairs == {("pass", "pass"), ("fail", "fail")}


def test_the_command_that_a_skip_names_makes_the_data(arm):
    tests = generate(arm, "maximum", "--lazy-data-generation", "--test-type=positive")
    assert statuses(tests) == {"skip"}
    generating.run_tests(arm, tests[0])
    assert statuses(tests[0]) == {"pass"}


def test_a_carried_suite_runs_on_the_model(arm):
    ts.migrate_tests(ROOT / "examples" / "suite", arm.scratch / "new")
    outcomes = [carried.outcome(arm, test) for test in generating.tests_in(arm.scratch / "new")]
    assert outcomes == [carried.REJECTED, carried.SAME, carried.SAME]
