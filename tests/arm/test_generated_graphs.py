"""Arm's reference model takes generated 1.x graphs, and computes what our executor does.

TOSA_GRAPHS=2000 makes the long run; with `-s`, pytest shows the tally. Integers must be equal,
and floats within a fixed margin. Where outputs differ, each operator is run by itself on the same
operands, since a later one, such as COS, can magnify earlier rounding. The model also differs by
computing INEXACT_ROUND and Fourier sums in FP32, by rounding each partial sum to FP16 or BF16, and
by giving 0 for TANH of a tiny number. Its `.npy` files cut off a row of FP4 or FP6 that ends within
a byte, so those are not compared.
"""

import os
from collections import Counter

import numpy as np
import pytest
from hypothesis import strategies as st

import tosa_schema as ts
from tests.drawn import computing_nodes, sample
from tosa_schema.builder import Builder
from tosa_schema.compare.margin import MARGINS, clear_difference
from tosa_schema.ir.edit import make_input, prune
from tosa_schema.ir.write import write
from tosa_schema.ops.registry import operators
from tosa_schema.spec.dtypes import FP8
from tosa_schema.strategies import graphs, inputs
from tosa_schema.strategies.valid import ONLY_WHEN_NAMED

pytestmark = pytest.mark.arm

GRAPHS = int(os.environ.get("TOSA_GRAPHS", "100"))
AGREES = "agrees"
# What the model says of a file, and what we say of one that it wrote.
_CUT_ROWS = ("Buffer size does not match numpy file size", "is packed into")

versions = pytest.mark.parametrize("version", ["1.0", "1.1"])


def runnable(version):
    return [op.name for op in operators(version) if op.name not in ONLY_WHEN_NAMED]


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
    return [pair[:2] for pair in pairs if clear_difference(*pair)]


def alone(graph, node):
    """The graph of one operator of the main block, whose operands are inputs or constants."""
    form = ts.normalize(graph)
    main = form.entry
    node = next(other for other in main.nodes if other.index == node.index)
    main.inputs, main.outputs = (), node.outputs
    for value in dict.fromkeys(value for value in node.inputs if not value.constant):
        make_input(value)
    prune(main)
    return write(form)


def summed_in_fp32(node, operands):
    """A convolution or matrix product of the same numbers, with an FP32 result."""
    b = Builder()
    data = [b.const(operands[n], node.inputs[n].type) for n in (0, 1)]
    data += [operands[2].astype(np.float32)] if "bias" in node.operands else []
    names = node.parameters.keys() & {"stride", "pad", "dilation", "out_pad"}
    geometry = {name: node.parameters[name] for name in names}
    b.output("y", getattr(b, node.op.lower())(*data, out_type="FP32", **geometry))
    return b.build("1.1")


def resized_in_fp32(node, image):
    b = Builder()
    parameters = {name: node.parameters[name] for name in ("scale", "offset", "border", "mode")}
    b.output("y", b.resize(image.astype(np.float32), **parameters))
    return b.build()


def reason(arm, node, operands, theirs, ours):
    """Why the specification lets the two differ on one operator, if it does."""
    if node.parameters.get("rounding_mode") == "INEXACT_ROUND":
        # Computed in FP32, the result is off by a few of its 24 bits, and then rounded.
        error = np.abs(theirs.astype(np.int64) - ours)
        if (error <= 1 + np.abs(ours.astype(np.int64)) / 2**22).all():
            return "INEXACT_ROUND may use floats"
    if "FFT" in node.op:
        # The bound of a dot product goes by the size of its terms, however small their sum.
        terms = sum(np.abs(operand).sum((1, 2), keepdims=True) for operand in operands)
        if (np.abs(theirs - ours) <= MARGINS["FP32"] * terms).all():
            return "the terms of a Fourier transform cancel, and FP32 leaves a residue"
    if node.op == "TANH" and (np.abs(theirs - ours) <= 2**-23).all():
        return "TANH near 0 may err by a step of 1.0"
    if node.op == "RESIZE" and node.outputs[0].type in FP8:
        steps = np.abs(theirs.view(np.uint8).astype(int) - ours.view(np.uint8))
        if steps.max() == 1 and not compare(arm, resized_in_fp32(node, operands[0]), {}):
            return "RESIZE agrees in FP32, and the last bit there decides a tie in FP8"
    accumulator = node.parameters.get("acc_type", node.outputs[0].type)
    if "AVG_POOL2D" in node.op and accumulator == "FP16":
        largest = np.abs(operands[0].astype(np.float64)).max() * np.prod(node.parameters["kernel"])
        finite = np.isfinite(theirs)
        if largest > 65504 and not clear_difference(
            theirs[finite], ours[finite], node.outputs[0].type
        ):
            return "the sum of a window overflows the model's FP16 accumulator"
    is_narrow = accumulator in ("FP16", "BF16") and ("CONV" in node.op or "MATMUL" in node.op)
    if is_narrow and not compare(arm, summed_in_fp32(node, operands), {}):
        return "the model rounds each partial sum to a 16-bit accumulator; in FP32 the two agree"
    return f"UNEXPLAINED {node.op} {node.inputs[0].type}: {theirs.ravel()[:8]} {ours.ravel()[:8]}"


def ends_within_a_byte(value):
    return value.type.startswith(("FP4", "FP6")) and value.shape[-1:] != () and value.shape[-1] % 4


def verdict(arm, graph, given):
    try:
        if not compare(arm, graph, given):
            return AGREES
    except (AssertionError, ts.InputError) as error:
        normalized = ts.normalize(graph)
        is_cut = any(map(ends_within_a_byte, normalized.inputs + normalized.outputs))
        if is_cut and any(sign in str(error) for sign in _CUT_ROWS):
            return "it loads, but the model's .npy files cut off a row that ends within a byte"
        raise
    tensors = dict(given)
    ts.run(graph, given, on_tensor=lambda block, name, array: tensors.setdefault(name, array))
    for node in ts.normalize(graph).entry.nodes:
        gives_tensors = node.outputs and node.outputs[0].type != "SHAPE"
        if (
            gives_tensors
            and node.inputs
            and not any(v.variable for v in node.inputs + node.outputs)
        ):
            part = alone(graph, node)
            operands = {value.name: tensors[value.name] for value in ts.normalize(part).inputs}
            for theirs, ours in compare(arm, part, operands):
                return reason(arm, node, [tensors[v.name] for v in node.inputs], theirs, ours)
    chain = " ".join(node.op for node in computing_nodes(graph))
    return f"each operator agrees within its bound, and a later one magnifies the rest: {chain}"


def check(arm, cases):
    tally = Counter(verdict(arm, graph, given) for graph, given in cases)
    print(*(f"\n{number:5} {what}" for what, number in tally.most_common()))
    assert [what for what in tally if what.startswith("UNEXPLAINED")] == []
    return tally


@versions
def test_graphs_of_several_operators(arm, version):
    tally = check(arm, distinct_cases(graphs(version=version, ops=runnable(version)), GRAPHS))
    assert tally.total() == GRAPHS
    assert tally[AGREES] >= 0.95 * GRAPHS


@versions
def test_each_operator_alone(arm, version):
    strategies = [graphs(version=version, ops=[op], max_ops=1) for op in runnable(version)]
    cases = [case for one in strategies for case in distinct_cases(one, max(2, GRAPHS // 50))]
    assert check(arm, cases)[AGREES] >= 0.95 * len(cases)


def test_graphs_of_1_1_verify_wherever_they_reach_1_0():
    tally = Counter()
    for graph, _ in distinct_cases(graphs(version="1.1", ops=runnable("1.1")), GRAPHS):
        try:
            result = ts.verify(graph, ts.migrate(graph, "1.0"))
        except ts.MigrationError:
            tally["refused"] += 1
            continue
        assert result.ok, result.message
        tally["proved" if result.proved else "tested"] += 1
    print(tally)
    assert tally["refused"] < GRAPHS / 2
