"""Arm's reference model takes generated 1.0 graphs, and computes what our executor does.

TOSA_GRAPHS=2000 makes the long run; with `-s`, pytest shows the tally.
"""

import os
from collections import Counter

import numpy as np
import pytest
from hypothesis import strategies as st

import tosa_schema as ts
from tests.drawn import computing_nodes, sample
from tosa_schema.executor.compare import BOUNDS, difference
from tosa_schema.ir.edit import Editor
from tosa_schema.ir.write import write
from tosa_schema.ops.registry import operators
from tosa_schema.strategies import graphs, inputs
from tosa_schema.strategies.valid import ONLY_WHEN_NAMED

pytestmark = pytest.mark.arm

GRAPHS = int(os.environ.get("TOSA_GRAPHS", "100"))
AGREES = "agrees"


def distinct_cases(strategy, wanted):
    """Hypothesis varies a graph many times over, so each seed gives just a few."""
    cases = strategy.flatmap(lambda graph: st.tuples(st.just(graph), inputs(graph)))
    found = {}
    for start in range(wanted):
        for graph, given in sample(cases, 12, start):
            found.setdefault(ts.dumps(graph), (graph, given))
        if len(found) >= wanted:
            break
    return list(found.values())[-wanted:]


def compare(arm, graph, given):
    """The outputs that differ, as (theirs, ours)."""
    theirs, ours = arm.run(graph, given), ts.run(graph, given)
    pairs = [
        (theirs[value.name].astype(ours[value.name].dtype), ours[value.name], value.type)
        for value in ts.normalize(graph).outputs
    ]
    return [pair[:2] for pair in pairs if difference(*pair)]


def alone(graph, node):
    """The graph of one operator of the main block, whose operands are inputs or constants."""
    editor = Editor(ts.normalize(graph))
    main = editor.graph.entry
    node = next(other for other in main.nodes if other.index == node.index)
    main.inputs, main.outputs = (), node.outputs
    for value in dict.fromkeys(value for value in node.inputs if not value.constant):
        editor.make_input(main, value)
    editor.prune(main)
    return write(editor.graph)


def reason(node, operands, theirs, ours):
    """Why the specification lets the two differ on one operator, if it does."""
    if node.parameters.get("rounding_mode") == "INEXACT_ROUND":
        # Computed in FP32, the result is off by a few of its 24 bits, and then rounded.
        error = np.abs(theirs.astype(np.int64) - ours)
        if (error <= 1 + np.abs(ours.astype(np.int64)) / 2**22).all():
            return "INEXACT_ROUND may use floats"
    if "FFT" in node.op:
        # The bound of a dot product goes by the size of its terms, however small their sum.
        terms = sum(np.abs(operand).sum((1, 2), keepdims=True) for operand in operands)
        if (np.abs(theirs - ours) <= BOUNDS["FP32"] * terms).all():
            return "the terms of a Fourier transform cancel, and FP32 leaves a residue"
    return f"UNEXPLAINED {node.op} {node.inputs[0].type}: {theirs.ravel()[:8]} {ours.ravel()[:8]}"


def verdict(arm, graph, given):
    if not compare(arm, graph, given):
        return AGREES
    tensors = dict(given)
    ts.run(graph, given, on_tensor=lambda block, name, array: tensors.setdefault(name, array))
    for node in ts.normalize(graph).entry.nodes:
        if node.inputs and not any(value.variable for value in node.inputs + node.outputs):
            part = alone(graph, node)
            operands = {value.name: tensors[value.name] for value in ts.normalize(part).inputs}
            for theirs, ours in compare(arm, part, operands):
                return reason(node, [tensors[value.name] for value in node.inputs], theirs, ours)
    chain = " ".join(node.op for node in computing_nodes(graph))
    return f"each operator agrees within its bound, and a later one magnifies the rest: {chain}"


def check(arm, cases):
    tally = Counter(verdict(arm, graph, given) for graph, given in cases)
    print(*(f"\n{number:5} {what}" for what, number in tally.most_common()))
    assert [what for what in tally if what.startswith("UNEXPLAINED")] == []
    return tally


def test_graphs_of_several_operators(arm):
    tally = check(arm, distinct_cases(graphs(), GRAPHS))
    assert tally.total() == GRAPHS
    assert tally[AGREES] >= 0.95 * GRAPHS


def test_each_operator_alone(arm):
    ops = [op.name for op in operators("1.0") if op.name not in ONLY_WHEN_NAMED]
    each = max(2, GRAPHS // 50)
    cases = [case for op in ops for case in distinct_cases(graphs(ops=[op], max_ops=1), each)]
    assert check(arm, cases)[AGREES] >= 0.95 * len(cases)
