"""Tensors above the level's rank, with numpy as the judge."""

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder

SHAPE = (2, 3, 2, 2, 3, 2, 2)
X = np.random.default_rng(0).integers(-99, 99, SHAPE).astype(np.int32)
ALTERNATING = X[:, :1, :, :1, :, :1, :]
PERMS = (6, 4, 2, 0, 5, 3, 1)
SCALE = {"multiplier": [1 << 30, 1 << 29], "shift": [30, 29]}


def _graph(body, array=X, type="INT32", version="1.0"):
    b = Builder()
    x = b.reshape(b.input("x", type, [array.size]), array.shape)
    b.output("y", b.reshape(body(b, x), [-1]))
    return b.build(version)


def _check(graph, array, want):
    result = ts.legalize_with_notes(graph, level="8K")
    assert "axes" in result.steps
    assert ts.validate(result.graph, level="8K").ok
    assert ts.run(result.graph, {"x": array.ravel()})["y"].tolist() == want.ravel().tolist()
    return result.graph


@pytest.mark.parametrize("version", ["0.80", "1.0"])
@pytest.mark.parametrize(
    ("body", "want"),
    [
        (lambda b, x: x, X),
        (lambda b, x: b.abs(b.identity(x)), abs(X)),
        (lambda b, x: b.mul(x, b.const(X[:1, :1])), X * X[:1, :1]),
        (lambda b, x: b.sub(b.const(ALTERNATING), x), ALTERNATING - X),
        (lambda b, x: b.select(b.greater(x, 0), x, b.const(X[:1])), np.where(X > 0, X, X[:1])),
        (lambda b, x: b.rescale(x, "INT32", **SCALE), X),
        (lambda b, x: b.transpose(x, [0, 1, 5, 6, 2, 3, 4]), X.transpose(0, 1, 5, 6, 2, 3, 4)),
        (lambda b, x: b.transpose(x, PERMS), X.transpose(PERMS)),
        (lambda b, x: b.reduce_sum(x, 0), X.sum(0)),
        (lambda b, x: b.reduce_max(x, 4), X.max(4)),
        (lambda b, x: b.argmax(b.cast(x, "INT8"), 6), X.argmax(6)),
        (lambda b, x: b.reverse(x, 1), X[:, ::-1]),
        (lambda b, x: b.concat([x, b.const(X[:, :1])], 1), np.concatenate([X, X[:, :1]], 1)),
        (lambda b, x: b.slice(x, [0, 1, 0, 0, 0, 0, 0], [2, 1, 2, 2, 3, 2, 2]), X[:, 1:2]),
        (lambda b, x: b.slice(x, [1] * 7, np.subtract(SHAPE, 1)), X[(slice(1, None),) * 7]),
        (lambda b, x: b.pad(x, [[1, 0]] * 7, 7), np.pad(X, [[1, 0]] * 7, constant_values=7)),
        (lambda b, x: b.tile(x, [1, 2, 1, 1, 1, 3, 1]), np.tile(X, [1, 2, 1, 1, 1, 3, 1])),
        (lambda b, x: b.add(b.reshape(x, [-1]), b.reshape(b.const(X), [-1])), 2 * X),
    ],
)
def test_each_operator(body, want, version):
    _check(_graph(body, version=version), X, want)


def random_chain(seed, type="INT32", version="1.0"):
    """A graph of up to six operators at a rank of 7 to 9, an input, and what numpy makes of it."""
    random = np.random.default_rng(seed)
    start = random.integers(-9, 9, random.choice([1, 2, 2, 2, 3], random.integers(7, 10)))
    start = want = start.astype(np.int32 if type == "INT32" else np.float32)

    def body(b, x):
        nonlocal want
        for _ in range(random.integers(1, 7)):
            x, want = _random_step(b, x, want, random)
        return x

    return _graph(body, start, type, version), start, want


def _random_step(b, x, a, random):
    axis, order = int(random.integers(a.ndim)), random.permutation(a.ndim)
    some = (random.random(a.ndim) < 0.4) * (a.size < 2000)
    other = random.integers(-3, 4, np.where(some, 1, a.shape)).astype(a.dtype)
    starts = some * np.minimum(np.array(a.shape) - 1, 1)
    pads, multiples = np.stack([some, some[order]], 1).astype(int), some + 1
    steps = [
        lambda: (b.add(x, b.const(other)), a + other),
        lambda: (b.maximum(b.const(other), x), np.maximum(other, a)),
        lambda: (b.sub(x, b.reduce_min(x, axis)), a - a.min(axis, keepdims=True)),
        lambda: (b.add(x, b.const(other * 0)), a),
        lambda: (b.abs(x), abs(a)),
        lambda: (b.transpose(x, order), a.transpose(order)),
        lambda: (b.reshape(x, np.take(a.shape, order)), a.reshape(np.take(a.shape, order))),
        lambda: (b.reduce_sum(x, axis), a.sum(axis, keepdims=True, dtype=a.dtype)),
        lambda: (b.reverse(x, axis), np.flip(a, axis)),
        lambda: (b.concat([x, x], axis), np.concatenate([a, a], axis)),
        lambda: (b.slice(x, starts, a.shape - starts), a[tuple(slice(n, None) for n in starts)]),
        lambda: (b.pad(x, pads.tolist(), 5), np.pad(a, pads, constant_values=5)),
        lambda: (b.tile(x, multiples), np.tile(a, multiples)),
    ]
    return steps[random.integers(len(steps))]()


@pytest.mark.parametrize("seed", [*range(14), 123, 211])
def test_chains(seed):
    _check(*random_chain(seed, ("INT32", "FP32")[seed % 2]))


def test_a_form_that_another_rule_knows_is_proved_in_parts():
    floats = X.astype(np.float32)
    _check(_graph(lambda b, x: b.argmax(x, 3), floats, "FP32", "0.80"), floats, X.argmax(3))


def test_a_chain_is_reshaped_only_at_its_ends():
    graph = _check(_graph(lambda b, x: b.negate(b.abs(x))), X, -abs(X))
    ops = [node.op for node in ts.normalize(graph).entry.nodes if "CONST" not in node.op]
    assert ops == ["ABS", "NEGATE", "RESHAPE"]


def test_what_the_level_allows_is_left_alone():
    assert ts.legalize(graph := _graph(lambda b, x: b.abs(x), X[0]), level="8K") is graph
    assert ts.legalize(graph := _graph(lambda b, x: b.abs(x)), level="none") is graph


def test_the_interface_keeps_its_rank():
    b = Builder()
    b.output("y", b.abs(b.input("x", "INT32", SHAPE)))
    with pytest.raises(ts.MigrationError, match="the rank is 7"):
        ts.legalize(b.build("1.0"), level="8K")
