"""Looks for migrations that change a result or a verdict. `test_search.py` runs a little of it.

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
