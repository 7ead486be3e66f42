"""Looks for migrations that change a result or a verdict, or have no proof. Tests run a little.

python -m tools.search_migrations COUNT
"""

import itertools
import random
import sys
import warnings

import numpy as np

import tosa_schema as ts
from tests.migrations.cases import REWRITES
from tests.migrations.faults import faults_of, spoil
from tests.migrations.tangles import tangle
from tests.mutation import mutate
from tests.sketch import sketch
from tosa_schema.ops.registry import exists

_REWRITTEN = (
    "ARGMAX", "ARGMIN", "CAST", "CONCAT", "CONV2D", "DEPTHWISE_CONV2D", "FULLY_CONNECTED", "GATHER",
    "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "MATMUL", "MATMUL_T", "POW", "RESCALE",
    "ROW_GATHER", "TRANSPOSE_CONV2D",
)  # fmt: skip
_NEIGHBOURS = ("ADD", "CLAMP", "COND_IF", "MUL", "NEGATE", "RESHAPE", "SELECT", "TILE", "TRANSPOSE")


def _is_lifted_limit(error, source, target):
    """Rank 4, no -1 in a declared shape, and no CAST between floats."""
    if ts.VERSIONS.index(target) < ts.VERSIONS.index(source):
        return False
    return (
        (error.code == "WrongRank" and "to 4" in error.message)
        or (error.code == "InvalidDimension" and ("-1" in error.message or "?" in error.message))
        or (
            error.code in ("WrongInputType", "WrongOutputType")
            and error.location.operator == "CAST"
            and source == "0.41"
        )
    )


def _runs(graph):
    """The outputs and the variables after each of several runs of a tangle, or None."""
    state, results = {}, []
    try:
        for condition in (True, False, True):
            outputs = ts.run(graph, {"c": condition, "n": 2, "x": [1.5, 2.5]}, state=state)
            results.append({name: array.tolist() for name, array in (outputs | state).items()})
    except (ts.UnpredictableError, ts.InputError, ts.LimitError):
        return None
    return (
        results
        if np.isfinite([v for r in results for a in r.values() for v in np.ravel(a)]).all()
        else None
    )


def complaints(graph, targets, *, run=False):
    """What went wrong on the way to each of these versions."""
    before = ts.validate(graph)
    has_outputs = before.ok and ts.normalize(graph).outputs
    results = _runs(graph) if run and before.ok else None
    for target in targets:
        try:
            migrated = ts.migrate(graph, target, verify=False)
        except (ts.MigrationError, ts.LimitError):
            continue
        after = ts.validate(migrated)
        lifted = any(_is_lifted_limit(error, graph.VERSION, target) for error in before.errors)
        if before.ok and not after.ok:
            yield f"invalid in {target}: {after.errors[0]}"
        elif after.ok and before.errors and not lifted:
            yield f"valid in {target}, despite: {before.errors[0]}"
        elif results and (found := _runs(migrated)) != results:
            yield f"in {target}: {found}, expected {results}"
        elif has_outputs:
            yield from unproved(graph, [target])


def unproved(graph, targets=ts.VERSIONS):
    """The migrations of a valid graph that `verify` does not prove."""
    for target in (version for version in targets if version != graph.VERSION):
        try:
            migrated = ts.migrate(graph, target, verify=False)
        except (ts.MigrationError, ts.LimitError):
            continue
        if not (result := ts.verify(graph, migrated)).ok:
            yield f"{graph.VERSION} to {target} is {result.status}: {result.message}"


def among_drawn(version, count, start=0):
    """Graphs of any operators, and as many in which rewritten ones meet each other."""
    from tests.drawn import sample  # only this search needs Hypothesis
    from tosa_schema.strategies import graphs

    ops = [op for op in _REWRITTEN + _NEIGHBOURS if exists(op, version)]
    strategies = graphs(version=version), graphs(version=version, ops=ops, max_ops=6)
    drawn = [graph for strategy in strategies for graph in sample(strategy, count, start)]
    return [text for graph in drawn for text in unproved(graph)]


def among_tangles(rng):
    graph, fault = tangle(rng.choice(("0.80", "0.90")), rng), None
    if rng.random() < 0.5:
        graph = spoil(graph, *(fault := rng.choice(faults_of(graph)))) or graph
    targets = [version for version in ("0.80", "0.90", "1.0") if version != graph.VERSION]
    return [f"{fault}: {text}" for text in complaints(graph, targets, run=True)]


def _both_ways(case):
    graph = sketch(case.source, case.text)
    return (graph, case.target), (ts.migrate(graph, case.target, verify=False), case.source)


def among_mutants(rng):
    graph, target = rng.choice(_both_ways(rng.choice(list(REWRITES.values()))))
    graph, change = mutate(graph, rng)
    return [f"{graph.VERSION}, {change}: {text}" for text in complaints(graph, [target])]


def among_faults(case, choose=list):
    """Every fault that `choose` leaves, in the case and in what it migrates to."""
    return [
        f"{graph.VERSION}, {fault}: {text}"
        for graph, target in _both_ways(case)
        for fault in choose(faults_of(graph))
        if (spoilt := spoil(graph, *fault))
        for text in complaints(spoilt, [target])
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, case in REWRITES.items():
        for complaint in among_faults(case):
            print(name, complaint)
    for seed, search in itertools.product(range(int(sys.argv[1])), (among_tangles, among_mutants)):
        for complaint in search(random.Random(seed)):
            print(search.__name__, seed, complaint)
    for version in ts.VERSIONS:
        for complaint in among_drawn(version, int(sys.argv[1])):
            print(among_drawn.__name__, complaint)
