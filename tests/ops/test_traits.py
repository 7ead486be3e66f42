"""What a declaration claims is held against its kernel, and no consumer keeps a list instead."""

import ast
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings

import tosa_schema as ts
from tests.samples import ROOT
from tosa_schema.ops.evaluate import call_of, evaluate
from tosa_schema.ops.links import specification_link
from tosa_schema.ops.registry import declarations, exists
from tosa_schema.spec.dtypes import DTYPES, FLOATS, RANGES, dtype_of
from tosa_schema.strategies import graphs
from tosa_schema.validator.explain import explain

# Every walker must know the operators that give a graph its structure.
STRUCTURE = ("CONST", "COND_IF", "WHILE_LOOP", "IDENTITY", "VARIABLE", "CUSTOM")
NAMES = sorted(name for name in declarations() if not name.startswith(STRUCTURE))
MOST_NAMED = 20


def test_consumers_keep_no_lists_of_operators():
    named = []
    for package in ("compare", "executor", "numerics", "suites"):
        for path in (ROOT / "tosa_schema" / package).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(text := getattr(node, "value", None), str) and text.isupper():
                    named += [(path.name, word) for word in text.split() if word in NAMES]
    assert len(named) <= MOST_NAMED, f"ask the declaration instead: {named}"


@cache
def calls(name):
    """Uses of an operator on plain types, from its last release and from the draft."""
    found = []
    for version in [v for v in ts.VERSIONS if exists(name, v)][-2:]:

        @settings(
            max_examples=12,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(graphs(version=version, ops=[name], max_ops=1))
        def collect(graph):
            found.extend(call_of(n) for n in ts.normalize(graph).entry.nodes if n.op == name)

        collect()
    return [
        call
        for call in found
        if not call.unbound
        and all(v.type in (*RANGES, *FLOATS) for v in (*call.data_inputs, *call.node.outputs))
    ]


def drawn(rng, value, *, extreme):
    """Floats come as FP32, as the executor hands them to a kernel."""
    if value.type in FLOATS:
        specials = [0, -0.0, np.inf, -np.inf, DTYPES[value.type].greatest, -1]
        numbers = rng.choice(specials, value.shape) if extreme else rng.normal(0, 9, value.shape)
        return np.asarray(numbers).astype(dtype_of(value.type)).astype(np.float32)
    least, greatest = RANGES[value.type]
    choices = [least, greatest] if extreme else [min(n, greatest) for n in (0, 1, 1, 2, 3, 5, 7)]
    return np.asarray(rng.choice(choices, value.shape)).astype(dtype_of(value.type))


def trials(name, *, extreme):
    rng = np.random.default_rng(0)
    for call in calls(name) * 3:
        yield call, [drawn(rng, value, extreme=extreme) for value in call.data_inputs]


def result(call, operands):
    return np.broadcast_to(evaluate(call, operands)[0], call.node.outputs[0].shape)


def shuffled(array, orders):
    for axis, order in enumerate(orders):
        array = array.take(order, axis) if array.shape[axis] == len(order) else array
    return array


def elementwise(name):
    """Shuffling the places of all operands shuffles the result alike."""
    rng = np.random.default_rng(0)
    for call, operands in trials(name, extreme=False):
        shape = call.node.outputs[0].shape
        axes = shape[:-1] if call.params.get("per_channel") else shape
        orders = [rng.permutation(size) for size in axes]
        with suppress(ts.UnpredictableError):
            want = shuffled(result(call, operands), orders)
            got = result(call, [shuffled(operand, orders) for operand in operands])
            fits = np.broadcast_shapes(*(operand.shape for operand in operands)) == shape
            yield fits and np.allclose(got, want, rtol=1e-12, atol=0, equal_nan=True)


def cannot_overflow(name):
    for call, operands in trials(name, extreme=True):
        if call.node.outputs[0].type in RANGES:
            try:
                evaluate(call, operands, requires=False)
            except ts.UnpredictableError:
                yield False
            else:
                yield True


def exact(name):
    """Worked out in FP64, each result is a value of its type."""
    for call, operands in trials(name, extreme=False):
        if (type := call.node.outputs[0].type) in FLOATS:
            wide = result(call, [operand.astype(np.float64) for operand in operands])
            yield np.array_equal(wide.astype(dtype_of(type)).astype(np.float64), wide, True)


def makes_no_nan(name):
    for call, operands in trials(name, extreme=True):
        if call.node.outputs[0].type in FLOATS:
            with suppress(ts.UnpredictableError):
                indexed = zip(call.node.signature.operands + ("",) * 99, operands, strict=False)
                operands = [x * 0 if slot == "indices" else x for slot, x in indexed]
                yield not np.isnan(result(call, operands)).any()


def moves_data(name):
    """Each result is an element of an operand, or the padding."""
    for call, operands in trials(name, extreme=False):
        if call.node.outputs[0].type in FLOATS:
            with suppress(ts.UnpredictableError):
                sources = [x.ravel() for x in operands if x.dtype.kind == "f"]
                padding = np.float32(call.params.get("pad_const") or 0).ravel()
                yield np.isin(result(call, operands), np.concatenate([*sources, padding])).all()


def converts(name):
    """Small whole numbers, which every type but BOOL holds, stay what they are."""
    for call, operands in trials(name, extreme=False):
        if "BOOL" not in (call.data_inputs[0].type, call.node.outputs[0].type):
            whole = [np.abs(x).clip(0, 7).round().astype(x.dtype) for x in operands]
            yield np.array_equal(result(call, whole), whole[0])


def commutes(name):
    """Also in the sign of a zero."""
    integers_only = declarations()[name].commutes == "integers"
    for extreme in (False, True):
        for call, (a, b, *rest) in trials(name, extreme=extreme):
            if not (integers_only and a.dtype.kind == "f"):
                with suppress(ts.UnpredictableError):
                    one, other = result(call, [a, b, *rest]), result(call, [b, a, *rest])
                    yield repr(one.tolist()) == repr(other.tolist())


def reduces(name):
    """New elements in the first line along the axis change the first result at most."""
    rng = np.random.default_rng(1)
    for call, (x,) in trials(name, extreme=False):
        line = tuple(slice(None) if axis == call.params["axis"] else 0 for axis in range(x.ndim))
        changed = x.copy()
        changed[line] = drawn(rng, call.data_inputs[0], extreme=False)[line]
        with suppress(ts.UnpredictableError):
            one, other = (result(call, [operand]).ravel() for operand in (x, changed))
            yield one.size * x[line].size == x.size and np.array_equal(one[1:], other[1:], True)


CLAIMS = {
    commutes: lambda op: op.commutes,
    reduces: lambda op: op.reduces,
    moves_data: lambda op: (
        op.moves_data
        and op.reads_elements
        and op.kernel
        and any(FLOATS[0] in r.types for r in op.rows)
    ),
    converts: lambda op: op.is_cast,
    elementwise: lambda op: op.elementwise,
    cannot_overflow: lambda op: not op.can_overflow,
    exact: lambda op: op.exact,
    makes_no_nan: lambda op: not op.makes_nan,
}


@pytest.mark.parametrize(
    ("check", "name"),
    [(check, name) for name in NAMES for check, by in CLAIMS.items() if by(declarations()[name])],
)
def test_a_kernel_does_what_its_declaration_claims(check, name):
    with np.errstate(all="ignore"):
        assert set(check(name)) == {True}


@pytest.mark.parametrize(
    ("check", "name"),
    [
        (elementwise, "REVERSE"),
        (cannot_overflow, "ADD"),
        (exact, "MUL"),
        (makes_no_nan, "SUB"),
        (moves_data, "NEGATE"),
        (converts, "NEGATE"),
        (commutes, "SUB"),
        (reduces, "REVERSE"),
    ],
)
def test_a_false_claim_would_be_found(check, name):
    with np.errstate(all="ignore"):
        assert not all(check(name))


def test_every_operator_that_computes_floats_says_how_it_rounds():
    for op in declarations().values():
        outputs = op.signature(op.until).outputs
        types = {op.slot_types(row).get(name) for row in op.at(op.until).rows for name in outputs}
        if op.kernel and not op.moves_data and types.intersection(FLOATS):
            assert op.precision or op.dot_product, op.name


def test_every_operator_links_to_the_specification():
    assert [op.name for op in declarations().values() if not (op.chapter or op.pull_request)] == []
    link = specification_link(declarations()["FULLY_CONNECTED"])
    assert link.endswith("/blob/v0.90.0/chapters/tensor_ops.adoc#fully_connected")
    assert explain("tanh").endswith("/blob/v1.0.2/chapters/activation_funcs.adoc#tanh")
