"""One constant or parameter of a migrated graph is changed. Where a run shows it, no proof may."""

from copy import deepcopy
from functools import partial
from itertools import islice
from random import Random

import pytest

import tosa_schema as ts
from tests.compare.rules.judging import rules_that_prove, telling_inputs
from tests.migrations.cases import REWRITES
from tests.powers import power_of
from tests.sketch import sketch
from tosa_schema.codec.layout import fields_of
from tosa_schema.compare.cutting import fitted_to
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.spec.dtypes import DTYPES

_CHANGES = 4  # of each form
_RUNS = 40
_LIMITS = ts.Limits(loop_iterations=20)
_POWERS = [(None, None), (None, [0]), (None, [7]), (None, [-1.5]), ([2], None), ([-0.5], None)]
FORMS = {name: (sketch(case.source, case.text), case.target) for name, case in REWRITES.items()}
FORMS |= {
    f"POW of {operands} in {target}": (power_of("0.80", "FP32", *operands)[0], target)
    for operands in _POWERS
    for target in ("0.90", "1.0")
}


def _other_bytes(data, width):
    """The first and the last element, each with its lowest and its highest bit turned, and as 0."""
    for start in {0, max(len(data) - width, 0)}:
        for at, bit in ((start, 1), (min(start + width, len(data)) - 1, 0x80)):
            yield data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :]
        yield data[:start] + bytes(len(data[start : start + width])) + data[start + width :]


def _others(value, field, width):
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1)
    elif isinstance(value, bytes):
        yield from _other_bytes(value, width) if value else ()
    elif isinstance(value, tuple):
        yield value[::-1]
        for at, item in enumerate(value):
            yield from ((*value[:at], x, *value[at + 1 :]) for x in _others(item, field, width))
    else:
        yield from field.values or ()


def changes(table, path=()):
    """The path to each constant or parameter within a table, with each other value to try."""
    width = DTYPES[table.type].bits // 8 if getattr(table, "type", "") in DTYPES else 4
    for field in fields_of(type(table)):
        value, place = getattr(table, field.name, None), (*path, field.name)
        if value is None or field.name == "version":
            continue
        if field.tables and field.repeated:
            for at, item in enumerate(value):
                yield from changes(item, (*place, at))
        elif field.tables:
            yield from changes(value, place)
        elif "attribute" in path or field.name in ("data", "scale_data"):
            value = bytes(value) if isinstance(value, memoryview) else value
            others = dict.fromkeys(_others(value, field, width or 1))
            yield from ((place, other) for other in others if other != value)


def changed_graphs(graph, edits):
    """The valid ones among the graphs that have one edit each."""
    document = graph.model_dump()
    for (*path, name), value in edits:
        table = fields = deepcopy(document)
        for key in path:
            table = table[key]
        table[name] = value
        try:
            changed = type(graph).model_validate(fields)
        except ValueError:
            continue
        if ts.validate(changed).ok:
            yield changed, (*path, name, value)


def _outcome(graph, arrays):
    """The outputs of two runs, the second of which shows what the first left in the variables."""
    inputs = {v.name: fitted_to(v, arrays[v.name]) for v in ts.normalize(graph).inputs}
    run = partial(ts.run, graph, inputs, state={}, limits=_LIMITS)
    try:
        return [*run().values(), *run().values()]
    except (ts.UnpredictableError, ts.LimitError):
        return None


def shows(old, new, changed):
    """Whether the change shows on inputs that `old` defines. `new` has the migration's rounding."""
    for arrays in islice(telling_inputs(new), _RUNS):
        if _outcome(old, arrays) is not None:
            want, got = _outcome(new, arrays), _outcome(changed, arrays)
            if got is None or any(unequal(a, b).any() for a, b in zip(want, got, strict=True)):
                return True
    return False


@pytest.mark.parametrize("name", FORMS)
def test_no_change_that_shows_is_proved(name):
    old, target = FORMS[name]
    new = ts.migrate(old, target, verify=False)
    edits = list(changes(new))
    Random(0).shuffle(edits)
    for at, (changed, edit) in enumerate(islice(changed_graphs(new, edits), _CHANGES)):
        # `verify` also tries every input of small parts, but takes long to find a difference.
        is_suspect = at == 0 or rules_that_prove(old, changed) is not None
        if is_suspect and ts.verify(old, changed, limits=_LIMITS).ok:
            assert not shows(old, new, changed), edit


def test_changes_are_made_and_seen():
    old, _ = FORMS["POW of (None, [0]) in 1.0"]
    new = ts.migrate(old)
    seen = [shows(old, new, changed) for changed, _ in changed_graphs(new, changes(new))]
    assert sum(seen) > len(seen) / 2 > 2
    assert not shows(old, new, new)
