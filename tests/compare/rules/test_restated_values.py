"""Whatever the rules make of a random graph is run beside it, term by term."""

from collections import Counter
from random import Random

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.crowds import Crowd, numbers_for
from tests.compare.rules.judging import graph, rules_that_prove
from tosa_schema.builder import Builder
from tosa_schema.compare.cutting import fitted_to
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.restating import Restating
from tosa_schema.compare.rules.folding import folded
from tosa_schema.compare.rules.rule import rule
from tosa_schema.compare.rules.table import BY_OPERATOR
from tosa_schema.compare.verification import proof_flows
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.ops.evaluate import call_of, evaluate
from tosa_schema.spec.dtypes import ALL_FLOATS, dtype_of

_FAILS, _NO_OPERAND = "fails", "lacks an operand"


class Run(dict):
    """Each term's array on random inputs, or why it has none."""

    def __init__(self, random):
        self.random = random

    def __missing__(self, term):
        with np.errstate(all="ignore"):
            self[term] = self._result(term)
        return self[term]

    def _result(self, term):
        type, shape = term.form
        if term.kind == "constant":
            return term.value.array()
        if term.kind == "free":
            numbers = self.random.choices(numbers_for(type), k=term.value.size)
            return np.reshape(numbers, shape).astype(dtype_of(type))
        arrays = [self[operand] for operand in term.operands]
        if any(isinstance(array, str) for array in arrays):
            return _NO_OPERAND
        call, arrays = call_of(term.node), list(map(fitted_to, term.node.inputs, arrays))
        if not call.operator.moves_data:
            pairs = zip(arrays, term.operands, strict=True)
            arrays = [a.astype(np.float32) if x.form[0] in ALL_FLOATS else a for a, x in pairs]
        try:
            result = evaluate(call, arrays)[term.index].astype(dtype_of(term.value.type))
        except ts.UnpredictableError:
            return _FAILS
        return np.broadcast_to(result, shape).view(dtype_of(type))

    def has(self, term):
        return not isinstance(self[term], str)


def broken_claims(model, seed, used):
    """Where a run refutes the value of a restated term, or what is said of its failures."""
    flows = proof_flows(Interfaces(ts.normalize(model), ts.normalize(model)), ts.Limits())
    versions = model.VERSION, model.VERSION
    restating = Restating(flows.keys, flows.rules.implied(), versions, ts.Limits())
    values = {term: restating.value(term) for term in flows.first.terms()}
    used.update(name for names in restating.used.values() for name in names)
    random = Random(seed)
    for run in (Run(random) for _ in range(4)):
        for term, value in values.items():
            if run.has(term) and run.has(value) and unequal(run[value], run[term]).any():
                yield "another value", term
        for term, implied in restating.implies.items():
            if run.has(term) and any(run[other] is _FAILS for other in implied):
                yield "what was built fails", term
        for term, groups in restating.covers.items():
            if run[term] is _FAILS and any(all(map(run.has, group)) for group in groups):
                yield "what was covered fails", term


@pytest.mark.parametrize("version", ["0.90", "1.0", "1.1"])
def test_no_run_refutes_a_rule(version):
    used = Counter()
    for seed in range(12):
        for claim, term in broken_claims(Crowd(seed, version).graph(60), seed, used):
            pytest.fail(f"seed {seed}: {claim} at {term.location()}")
    assert len(used) >= 5


@pytest.mark.parametrize(
    ("claim", "restate"),
    [
        ("another value", lambda term, new: term.operands[0]),
        ("what was covered fails", lambda term, new: new.covers(term) or term),
        ("what was built fails", lambda term, new: new.op("NEGATE", term.form, *term.operands)),
    ],
)
def test_a_false_rule_is_refuted(claim, restate, monkeypatch):
    b = Builder()
    x = b.input("x", "INT32", [16])
    b.output("y", b.bitwise_not(x))
    b.output("z", b.abs(x))
    for op in ("ABS", "BITWISE_NOT"):
        monkeypatch.setitem(BY_OPERATOR, op, (rule("false", op)(restate),))
    assert claim in dict(broken_claims(b.build(), 0, Counter()))


def test_a_built_operator_is_folded_like_a_written_one():
    call = "RESCALE x | Rescale multiplier=[1288490189] shift=[31] scale32=True input_zp=130"
    old = graph(f"const x UINT8[3] 1 2 200; y UINT8[3] = {call} output_zp=3; output y", "0.80")
    with pytest.warns(ts.MigrationWarning):
        new = ts.migrate(old, verify=False)
    assert folded.name in rules_that_prove(old, new)
