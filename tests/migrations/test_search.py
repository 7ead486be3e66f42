"""A seeded sample of `python -m tools.search_migrations`."""

import random

import pytest

from tests.migrations.cases import REWRITES
from tools.search_migrations import among_faults, among_mutants, among_tangles


@pytest.mark.parametrize("case", REWRITES.values(), ids=REWRITES)
def test_a_fault_stays_one_and_a_valid_graph_stays_valid(case):
    assert not among_faults(case, lambda faults: random.Random(0).sample(faults, 12))


@pytest.mark.parametrize("name", ["fully connected, weights an input", "a square"])
def test_no_fault_leaves_with_a_tensor(name):
    on_declarations = lambda faults: [f for f in faults if f[-1] in ("unranked", "twice")]  # noqa: E731
    assert not among_faults(REWRITES[name], on_declarations)


def test_mutants_keep_their_verdict():
    assert not [text for seed in range(300) for text in among_mutants(random.Random(seed))]


def test_variables_captures_and_shared_branches_together():
    assert not [text for seed in range(40) for text in among_tangles(random.Random(seed))]
