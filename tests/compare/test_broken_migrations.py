"""Each change of a migration is broken in turn, and `verify` has to notice."""

import contextlib

import pytest

import tosa_schema as ts
from tests.migrations.cases import REWRITES
from tests.samples import tour
from tests.sketch import sketch
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.route import STEPS, steps_between

_HALVES = [
    pytest.param(step, type(change), half, id=f"{type(change).__name__}.{half}")
    for step in STEPS
    for change in step.changes
    for half in ("up", "down")
    if getattr(type(change), half) is not getattr(Change, half)
]


def routes(step, half):
    """Graphs, each with a target to which the way leads through this half of the step."""
    ends = (step.older, step.newer) if half == "up" else (step.newer, step.older)
    yield tour(ends[0]), ends[1]
    for case in REWRITES.values():
        if step in steps_between(case.source, case.target):
            graph = sketch(case.source, case.text)
            going_up = ts.VERSIONS.index(case.source) < ts.VERSIONS.index(case.target)
            if going_up == (half == "up"):
                yield graph, case.target
            else:
                yield ts.migrate(graph, case.target), case.source


def snapshot(draft):
    return {
        op: repr((op.kind, op.inputs, op.attrs, [(t.type, t.shape, t.data) for t in op.operands()]))
        for block in draft.blocks
        for op in block.operators
    }


def spoil(op):
    """Change one bit of a constant operand or of a number among the attributes."""
    for tensor in op.operands():
        if tensor.data:
            at = 2 * (tensor.type == "BF16" and len(tensor.data) >= 4 * tensor.size)
            tensor.data = tensor.data[:at] + bytes([tensor.data[at] ^ 1]) + tensor.data[at + 1 :]
            return True
    for name, value in (op.attrs or {}).items():
        if type(value) is int and (value or name == "axis"):
            op[name] = value ^ 1 if abs(value) < 128 else 0
            return True
    return False


@pytest.mark.parametrize(("step", "change", "half"), _HALVES)
def test_a_change_that_spoils_what_it_touches_is_caught(step, change, half, monkeypatch):
    sound, spoilt = getattr(change, half), []

    def broken(self, draft):
        before = snapshot(draft)
        sound(self, draft)
        draft.settle()
        touched = [op for op, now in snapshot(draft).items() if before.get(op) != now]
        others = [op for block in draft.blocks for op in block.operators]
        spoilt.append(any(map(spoil, reversed(touched))) or any(map(spoil, others)))

    graphs, caught = list(routes(step, half)), 0
    monkeypatch.setattr(change, half, broken)
    for graph, target in graphs:
        spoilt.clear()
        with contextlib.suppress(ts.MigrationError):
            result = ts.migrate(graph, target)
            monkeypatch.setattr(change, half, sound)
            if any(spoilt) and result != ts.migrate(graph, target):
                assert not ts.verify(graph, result).ok
                caught += 1
        monkeypatch.setattr(change, half, broken)
        if caught == 2:
            break
    assert caught
