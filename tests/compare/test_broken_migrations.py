"""Each change of a migration is broken in turn, and `verify` has to notice."""

import contextlib

import pytest

import tosa_schema as ts
from tests.migrations import cases_1_1
from tests.migrations.cases import REWRITES
from tests.samples import tour
from tests.sketch import sketch
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.rewrites.attribute_tables import own_table
from tosa_schema.migrations.route import finish, start, steps_between, take

STEPS = steps_between(ts.VERSIONS[0], ts.VERSIONS[-1])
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
            result = ts.migrate(graph, target, verify=False)
            monkeypatch.setattr(change, half, sound)
            if any(spoilt) and result != ts.migrate(graph, target, verify=False):
                assert not ts.verify(graph, result).ok
                caught += 1
        monkeypatch.setattr(change, half, broken)
        if caught == 2:
            break
    assert caught


def taken_down(graph, changes):
    draft = start(graph, ts.Limits())
    take(STEPS[-1]._replace(changes=changes), draft, up=False)
    return draft


_LIKE_OPERATORS = {
    "ADD": "SUB",
    "BITWISE_AND": "BITWISE_OR",
    "BITWISE_NOT": "IDENTITY",
    "LOGICAL_NOT": "IDENTITY",
}


def _is_zero(tensor):
    return not any(tensor.data) and (len(tensor.data) == 4 or tensor.type == "FP32")


def spoil_alone(op):
    if op.kind in _LIKE_OPERATORS:
        op.kind = _LIKE_OPERATORS[op.kind]
        op.set_table(own_table(op.kind))
    elif op.kind == "CONST" and _is_zero(op.output()):  # its last bit is lost in any sum
        op.output().data = b"\0\0\x80\x3f" + op.output().data[4:]
    elif op["nan_mode"] and op.input(0).type.startswith("FP"):
        op["nan_mode"] = "IGNORE" if op["nan_mode"] == "PROPAGATE" else "PROPAGATE"
    else:
        return bool(op.attrs or not op.inputs) and spoil(op)
    return True


def test_each_spoilt_operator_or_constant_of_a_form_in_1_0_is_caught():
    caught = 0
    for name, case in cases_1_1.REWRITES.items():
        graph = sketch("1.1", case.text)
        for index in range(len(taken_down(graph, STEPS[-1].changes).operators())):
            draft = taken_down(graph, STEPS[-1].changes)
            if spoil_alone(op := draft.operators()[index]):
                assert not ts.verify(graph, finish(draft, "1.0", None)).ok, (name, op.outputs)
                caught += 1
    assert caught > 100


def test_the_forms_in_1_0_leave_no_change_out():
    """Without any one change, some case must fail to arrive, or to be refused."""
    changes = STEPS[-1].changes
    graphs = [sketch("1.1", case.text) for case in cases_1_1.REWRITES.values()]

    def arrives(graph, left_out):
        draft = taken_down(graph, [change for change in changes if change is not left_out])
        return (result := finish(draft, "1.0", None)) and ts.validate(result).ok

    def refuses(case, left_out):
        draft = taken_down(sketch("1.1", case.text), [c for c in changes if c is not left_out])
        return bool(draft.obstacles)

    idle = [c for c in changes if all(arrives(graph, c) for graph in graphs)]
    refusals = [case for case in cases_1_1.REFUSALS if case.target == "1.0"]
    idle = [c for c in idle if all(refuses(case, c) for case in refusals)]
    assert [type(change).__name__ for change in idle] == ["LoosenAccuracy", "RefuseUnknownSizes"]
