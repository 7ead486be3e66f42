"""What the tests of the rules share. A graph is a model, or a `sketch` with ";" between lines."""

import math

import numpy as np

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.restating import Restating
from tosa_schema.compare.verification import proof_flows
from tosa_schema.ir import normalize
from tosa_schema.numerics.samples import special_values, telling_values
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.spec.dtypes import DTYPES, dtype_of

_MOST_RUNS = 200


def graph(text, version="1.0"):
    return sketch(version, text.replace(";", "\n"))


def rules_that_prove(first, second, **limits):
    """The names of the rules by which two valid graphs agree, or None. Nothing is run."""
    for model in (first, second):
        assert (report := ts.validate(model)).ok, report
    interfaces = Interfaces(normalize(first), normalize(second))
    assert not list(interfaces.differences(output_forms=True))
    flows = proof_flows(interfaces, ts.Limits())
    versions = first.VERSION, second.VERSION
    restating = Restating(flows.keys, flows.rules.implied(), versions, ts.Limits(**limits))
    return restating.proof(flows.first, flows.second, flows.roots)


def telling_inputs(model):
    """Inputs for many runs: all values of an 8-bit type, else small integers and special values."""
    random, values = np.random.default_rng(0), normalize(model).inputs
    choices = {value: _numbers(value.type) for value in values}
    combinations = math.prod(map(len, choices.values()))
    size = min((value.size for value in values), default=1)
    for run in range(min(_MOST_RUNS, 8 + combinations // size)):
        arrays, period = {}, 1
        for value, numbers in choices.items():
            places = (run * size + np.arange(value.size)) // period % len(numbers)
            arrays[value.name] = numbers[places].reshape(value.shape)
            period *= len(numbers)
        yield arrays
        yield {v.name: random.choice(numbers, v.shape) for v, numbers in choices.items()}


def _numbers(type):
    if DTYPES[type].bits <= 8:
        return telling_values(type)
    return np.concatenate([special_values(type), np.arange(-3, 4).astype(dtype_of(type))])


def runs_differ(first, second, inputs=None):
    """Whether a run that the first graph defines gives something else in the second."""
    defined = False
    for arrays in telling_inputs(first) if inputs is None else inputs:
        try:
            want = ts.run(first, arrays)
        except ts.UnpredictableError:
            continue
        defined = True
        try:
            got = ts.run(second, arrays)
        except ts.UnpredictableError:
            return True
        if any(unequal(got[name], want[name]).any() for name in want):
            return True
    assert defined, "the first graph is unpredictable on all inputs tried"
    return False


def assert_proves(rule, first, second, inputs=None):
    """The rule takes part in a proof, and no run refutes it. `inputs` has a dict for each run."""
    assert rule.name in (rules_that_prove(first, second) or ())
    assert not runs_differ(first, second, inputs)


def assert_unproved(first, second):
    assert rules_that_prove(first, second) is None
