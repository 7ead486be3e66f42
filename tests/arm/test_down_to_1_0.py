"""Arm's model gives the same bits for a graph of 1.1 as for its form in 1.0."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.migrations.cases_1_1 import REWRITES
from tests.sketch import sketch
from tosa_schema.compare.samples import samples
from tosa_schema.executor.domains import domains
from tosa_schema.numerics.tolerance import unequal

pytestmark = pytest.mark.arm


def inputs_for(graph):
    """From tame to extreme, with NaN and infinities. Indices stay in range."""
    normalized = ts.normalize(graph)
    for drawn in samples(normalized.inputs, domains(normalized), np.random.default_rng(0), 1):
        inputs = {value.name: array for value, array in drawn.items()}
        try:
            ts.run(graph, inputs)
        except ts.UnpredictableError:
            continue
        yield inputs


@pytest.mark.parametrize("case", REWRITES.values(), ids=REWRITES)
def test_a_form_in_1_0_is_exact_on_the_reference_model(case, arm):
    old = sketch("1.1", case.text)
    new, rounds = ts.migrate(old, "1.0"), list(inputs_for(old))[::2]
    assert len(rounds) > 2
    for inputs in rounds:
        before, after = (arm.run(graph, inputs) for graph in (old, new))
        for name, array in before.items():
            assert not unequal(after[name], array).any(), (inputs, array, after[name])
