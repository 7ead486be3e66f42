"""Seeded use of the strategies outside of `@given` tests."""

from random import Random

from hypothesis import HealthCheck, Phase, find, given, seed, settings

import tosa_schema as ts

_UNCHECKED = {"suppress_health_check": list(HealthCheck)}


def sample(strategy, count, start=0):
    drawn = []

    @seed(start)
    @settings(max_examples=count, phases=[Phase.generate], **_UNCHECKED)
    @given(strategy)
    def collect(example):
        drawn.append(example)

    collect()
    return drawn


def smallest(strategy, condition):
    chosen = settings(max_examples=3000, phases=[Phase.generate, Phase.shrink], **_UNCHECKED)
    return find(strategy, condition, settings=chosen, random=Random(0))


def computing_nodes(graph):
    """The operators of the main block, without the constants."""
    return [node for node in ts.normalize(graph).entry.nodes if not node.op.startswith("CONST")]
