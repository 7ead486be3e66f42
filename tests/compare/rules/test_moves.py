"""Chains of moves, and the operators that do not mind where their elements lie."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import (
    assert_proves,
    assert_unproved,
    rules_that_prove,
    runs_differ,
)
from tests.compare.rules.pairs import built
from tosa_schema.builder import Builder
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.restating import Restating
from tosa_schema.compare.rules import views
from tosa_schema.compare.rules.moves import same_elements
from tosa_schema.compare.verification import proof_flows
from tosa_schema.ir import normalize


def _moved(b, random, x, values):
    shape, rank = list(x.shape), len(x.shape)
    axis = int(random.integers(rank))
    match random.integers(8):
        case 0 | 1:
            return b.transpose(x, random.permutation(rank))
        case 2:
            first = random.choice([n for n in (1, 2, 3, 4) if x.size % n == 0])
            rest = x.size // first
            return b.reshape(x, [first, 2, rest // 2] if rest % 2 == 0 else [first, rest])
        case 3:
            return b.reverse(x, axis)
        case 4:
            start = [random.integers(n) * (a == axis) for a, n in enumerate(shape)]
            shape[axis] = random.integers(shape[axis] - start[axis]) + 1
            return b.slice(x, start, shape)
        case 5:
            return b.pad(x, (random.random(2 * rank) < 0.3).astype(int), int(random.integers(2)))
        case 6:
            return b.tile(x, [1 + (a == axis) for a in range(rank)])
    return b.concat([x, _like(random, x, values)], axis)


def _like(random, x, values):
    alike = [value for value in values if value.shape == x.shape]
    return alike[random.integers(len(alike))]


def _moved_or_worked_on(b, random, x, values):
    match random.integers(12):
        case 0:
            return b.bitwise_not(x)
        case 1:
            return b.sub(x, _like(random, x, values))
        case 2:
            return b.add(x, _like(random, x, values))
        case 3:
            return b.add(b.reduce_sum(x, random.integers(len(x.shape))), _like(random, x, values))
    return _moved(b, random, x, values)


def _keys_and_results(seed, step):
    """For each of many values: its restated key, and its elements in a run on distinct numbers."""
    b, random = Builder(), np.random.default_rng(seed)
    values = [b.input("a", "INT32", [2, 3]), b.input("b", "INT32", [2, 1, 2])]
    inputs = {
        name: random.integers(2, 1 << 16, x.shape, np.int32)
        for name, x in zip("ab", values, strict=True)
    }
    while len(values) < 300:
        x = values[int(len(values) * random.random() ** 3)]
        if (result := step(b, random, x, values)).size <= 48:
            values.append(result)
            b.output(f"y{len(values)}", result)
    model = b.build("1.0")
    flows = proof_flows(Interfaces(normalize(model), normalize(model)), ts.Limits())
    restating = Restating(flows.keys, flows.rules.implied(), ("1.0", "1.0"), ts.Limits())
    results = [(x.shape, x.tobytes()) for x in ts.run(model, inputs).values()]
    assert len({term.key for term in flows.first.outputs}) > len(set(results)) + 10
    return [restating.value(term).key for term in flows.first.outputs], results


@pytest.mark.parametrize("seed", range(3))
def test_chains_agree_exactly_when_their_indices_do(seed):
    keys, results = _keys_and_results(seed, _moved)
    assert len(set(keys)) == len(set(results)) == len(set(zip(keys, results, strict=True)))


@pytest.mark.parametrize("seed", range(3))
def test_work_among_moves_agrees_only_when_runs_do(seed):
    keys, results = _keys_and_results(seed, _moved_or_worked_on)
    assert len(set(keys)) == len(set(zip(keys, results, strict=True)))


def _rescale(b, x):
    return b.rescale(x, "INT8", multiplier=[1 << 30] * 2, shift=[31, 33], per_channel=True)


def _turned(b, x):
    return b.transpose(x, [1, 0])


_BIAS = np.array([1, 2, 3], np.int32)
_SAME = {
    "a split that is joined again": (
        "FP32 2,4",
        lambda b, x: b.concat([b.slice(x, [0, 0], [2, 1]), b.slice(x, [0, 1], [2, 3])], 1),
        lambda b, x: x,
    ),
    "a PAD as a CONCAT": (
        "FP16 2,2",
        lambda b, x: b.pad(x, [0, 0, 1, 0], -1.5),
        lambda b, x: b.concat([b.const([[-1.5]] * 2, "FP16"), x], 1),
    ),
    "a PAD of truth values": (
        "BOOL 2",
        lambda b, x: b.pad(b.pad(x, [1, 0], False), [0, 1], True),
        lambda b, x: b.concat([b.const([False]), x, b.const([True])], 0),
    ),
    "merged axes of a broadcast": (
        "INT32 2,2,3",
        lambda b, x: b.add(x, b.const(_BIAS.reshape(1, 1, 3))),
        lambda b, x: b.reshape(b.add(b.const(_BIAS[None]), b.reshape(x, [4, 3])), [2, 2, 3]),
    ),
    "a broadcast as a TILE": (
        "INT32 2,3; INT32 1,3",
        lambda b, x, y: b.sub(x, y),
        lambda b, x, y: b.sub(x, b.tile(y, [2, 1])),
    ),
    "TRANSPOSEs around work": (
        "INT32 2,3; INT32 2,3",
        lambda b, x, y: _turned(b, b.abs(b.sub(_turned(b, x), _turned(b, y)))),
        lambda b, x, y: b.abs(b.sub(x, y)),
    ),
    "a TRANSPOSE of the other operand": (
        "INT32 2,3; INT32 3,2",
        lambda b, x, y: b.sub(x, _turned(b, y)),
        lambda b, x, y: _turned(b, b.sub(_turned(b, x), y)),
    ),
    "several reorderings around work": (
        "FP32 2,3",
        lambda b, x: b.exp(b.reverse(b.reshape(_turned(b, x), [2, 3]), 1)),
        lambda b, x: b.reverse(b.reshape(_turned(b, b.exp(x)), [2, 3]), 1),
    ),
    "merged axes of a sum": (
        "INT32 2,2,3",
        lambda b, x: b.reduce_sum(x, 2),
        lambda b, x: b.reshape(b.reduce_sum(b.reshape(x, [4, 3]), 1), [2, 2, 1]),
    ),
    "a search along a moved axis": (
        "FP32 2,3",
        lambda b, x: b.argmax(x, 0),
        lambda b, x: b.argmax(_turned(b, x), 1),
    ),
    "channels that stay last": (
        "INT8 2,2,2",
        _rescale,
        lambda b, x: b.reshape(_rescale(b, b.reshape(x, [4, 2])), [2, 2, 2]),
    ),
}
_OTHER = {
    "the sign of a padding": (
        "FP32 2",
        lambda b, x: b.pad(x, [1, 0], 0.0),
        lambda b, x: b.pad(x, [1, 0], -0.0),
    ),
    "one element between the probes": (
        "INT32 40000",
        lambda b, x: x,
        lambda b, x: b.concat(
            [b.slice(x, [0], [39990]), b.slice(x, [0], [1]), b.slice(x, [39991], [9])], 0
        ),
    ),
    "a broadcast along the other axis": (
        "INT32 3,3",
        lambda b, x: b.add(x, b.const(_BIAS[None])),
        lambda b, x: b.add(x, b.const(_BIAS[:, None])),
    ),
    "channels that move": (
        "INT8 2,2",
        _rescale,
        lambda b, x: _turned(b, _rescale(b, _turned(b, x))),
    ),
    "other parameters": (
        "INT32 4",
        lambda b, x: b.mul(x, x, shift=1),
        lambda b, x: b.mul(x, x, shift=2),
    ),
    "another type on the way": (
        "FP32 4",
        lambda b, x: b.cast(b.cast(x, "INT8"), "FP32"),
        lambda b, x: b.cast(b.cast(x, "INT16"), "FP32"),
    ),
    "lines of another length": (
        "INT32 2,2",
        lambda b, x: b.tile(b.reduce_max(b.reshape(x, [1, 4]), 1), [2, 1]),
        lambda b, x: b.reduce_max(x, 1),
    ),
    "another reduction": (
        "INT32 2,2",
        lambda b, x: b.reduce_min(x, 1),
        lambda b, x: b.reduce_max(x, 1),
    ),
    "another way with NaN": (
        "FP32 2,2",
        lambda b, x: b.reduce_max(x, 1),
        lambda b, x: b.reduce_max(x, 1, nan_mode="IGNORE"),
    ),
    "a search from the other end": (
        "INT8 2,3",
        lambda b, x: b.argmax(x, 1),
        lambda b, x: b.argmax(b.reverse(x, 1), 1),
    ),
    "an overflow in elements that are dropped": (
        "INT32 2",
        lambda b, x: b.slice(x, [0], [1]),
        lambda b, x: b.slice(b.concat([x, b.add(x, x)], 0), [0], [1]),
    ),
}


@pytest.mark.parametrize("case", _SAME)
def test_the_same_elements(case):
    first, second = built(*_SAME[case])
    assert_proves(same_elements, first, second)
    assert rules_that_prove(second, first)


@pytest.mark.parametrize("case", _OTHER)
def test_other_elements(case):
    first, second = built(*_OTHER[case])
    assert_unproved(first, second)
    assert runs_differ(first, second)


@pytest.mark.parametrize(
    ("name", "type", "commutes"),
    [(name, "INT32", True) for name in ("add", "mul", "maximum", "minimum", "equal")]
    + [(name, "FP32", True) for name in ("add", "mul", "equal")]
    + [(f"bitwise_{name}", "INT8", True) for name in ("and", "or", "xor")]
    + [(f"logical_{name}", "BOOL", True) for name in ("and", "or", "xor")]
    + [(name, "FP32", False) for name in ("maximum", "minimum", "sub", "greater")],
)
def test_swapped_operands(name, type, commutes):
    first, second = built(
        f"{type} 512; {type} 512" if type != "INT32" else "INT32 1; INT32 1",
        lambda b, x, y: getattr(b, name)(x, y),
        lambda b, x, y: getattr(b, name)(y, x),
    )
    assert bool(rules_that_prove(first, second)) == commutes != runs_differ(first, second)


def test_a_moved_shift_is_held_to_its_own_version():
    def moved(b, x, y):
        return _turned(b, b.logical_left_shift(_turned(b, x), _turned(b, y)))

    def plain(b, x, y):
        return b.logical_left_shift(x, y)

    (new,), (old,) = (
        built("INT8 2,3; INT8 2,3", moved),
        built("INT8 2,3; INT8 2,3", plain, version="0.90"),
    )
    assert rules_that_prove(new, old)
    assert_unproved(old, new)


@pytest.mark.parametrize("swap", [False, True])
def test_weights_are_compared_in_place(swap):
    weights = np.random.default_rng(0).integers(-99, 99, (300, 250)).astype(np.int8)
    changed = weights.T.copy()
    changed[200, 7] += 1
    moved, folded, wrong = built(
        "INT8 1",
        lambda b, x: _turned(b, b.const(weights)),
        lambda b, x: b.const(weights.T),
        lambda b, x: b.const(changed),
    )
    assert rules_that_prove(*(moved, folded)[:: -1 if swap else 1]) == [same_elements.name]
    assert_unproved(*(moved, wrong)[:: -1 if swap else 1])


def test_huge_tensors_need_no_indices():
    def merged(b, x):
        turned = _turned(b, b.reshape(x, [1 << 20, 1 << 10]))
        return b.reshape(b.exp(turned), [1 << 10] * 3)

    assert rules_that_prove(
        *built("FP16 1024,1024,1024", merged, lambda b, x: b.transpose(b.exp(x), [2, 0, 1]))
    )


def test_a_comparison_past_the_bound_proves_nothing(monkeypatch):
    monkeypatch.setattr(views, "_MOST_WORK", 10)
    assert_unproved(*built(*_SAME["a split that is joined again"]))


def test_a_long_chain_that_branches_is_cut():
    def doubling(b, x):
        for _ in range(60):
            x = b.slice(b.concat([x, b.reverse(x, 0)], 0), [2], [5])
        return x

    def reshaped(b, x):
        return b.reshape(b.reshape(doubling(b, x), [1, 5]), [5])

    assert_proves(same_elements, *built("INT32 5", doubling, reshaped))


def test_a_parameter_that_is_an_input_is_no_known_move():
    pair = built(
        "FP32 2; FP32 1", lambda b, x, k: b.pad(x, [1, 0], k), lambda b, x, k: b.pad(x, [1, 0], 0)
    )
    assert_unproved(*pair)
    assert runs_differ(*pair)
