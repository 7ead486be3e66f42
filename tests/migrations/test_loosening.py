"""Unchecked, a graph with open sizes, variables and moved operators runs alike or is refused."""

import random
from collections import Counter

import pytest

pytest.importorskip("hypothesis")

from hypothesis import given, strategies as st

import tosa_schema as ts
from tools.search_loosening import among_rewrites, among_tangles, outcomes, wrong
from tosa_schema.strategies import graphs, inputs


@pytest.mark.parametrize("version", ts.VERSIONS)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_generated_graphs(version, data, seed):
    graph = data.draw(graphs(version=version))
    assert not wrong(outcomes(graph, data.draw(inputs(graph)), random.Random(seed)))


@pytest.mark.parametrize(("search", "count"), [(among_rewrites, 150), (among_tangles, 20)])
def test_graphs_that_are_rewritten(search, count):
    found = [search(random.Random(seed)) for seed in range(count)]
    assert not [(seed, wrong(one)) for seed, one in enumerate(found) if wrong(one)]
    counts = Counter(outcome for one in found for outcome in one.values())
    assert counts["equal"] > count / 2 < counts["refused"]
