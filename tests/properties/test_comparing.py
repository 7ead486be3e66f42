"""What holds for `verify` and `diff` on generated graphs."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, strategies as st

import tosa_schema as ts
from tests.mutation import mutate
from tosa_schema.strategies import documents, graphs, inputs

every_version = pytest.mark.parametrize("version", ts.VERSIONS)
_ENUMS = {"PROPAGATE": "IGNORE", "SINGLE_ROUND": "DOUBLE_ROUND", "NEAREST": "BILINEAR"}
_ENUMS |= {b: a for a, b in _ENUMS.items()}


def altered(value, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + rng.choice((1, -1))
    if isinstance(value, str):
        return _ENUMS.get(value, value)
    items, at = list(value), rng.randrange(len(value))
    is_data = isinstance(value, bytes)
    items[at] = items[at] ^ 1 << rng.randrange(8) if is_data else altered(items[at], rng)
    return type(value)(items)


def planted(graph, rng):
    """Valid copies with one attribute or one bit of a constant changed."""
    fields = graph.model_dump()
    blocks = [b for region in fields.get("regions") or [fields] for b in region["blocks"]]
    places = [
        (table, key)
        for block in blocks
        for table, keys in (
            *((op["attribute"], op["attribute"]) for op in block["operators"] if op["attribute"]),
            *((t, ["data"]) for t in (*block["tensors"], *(block.get("shapes") or ()))),
        )
        for key in keys
        if table[key] not in (None, (), b"")
    ]
    for table, key in rng.sample(places, min(len(places), 3)):
        before, table[key] = table[key], altered(table[key], rng)
        try:
            copy = type(graph).model_validate(fields)
        except ValueError:
            continue
        finally:
            table[key] = before
        if ts.validate(copy).ok:
            yield copy


def results(graph, arrays):
    state = {}
    try:
        outputs = ts.run(graph, arrays, state=state, limits=ts.Limits(loop_iterations=200))
    except (ts.UnpredictableError, ts.LimitError, ts.UsageError):
        return None
    return [np.asarray(array).tobytes() for array in (*outputs.values(), *state.values())]


@every_version
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_a_change_that_a_run_shows_is_never_the_same(version, data, seed):
    graph = data.draw(graphs(version=version))
    arrays = data.draw(inputs(graph))
    expected = results(graph, arrays)
    assert ts.verify(graph, graph).proved
    for copy in planted(graph, Random(seed)):
        if expected is not None and results(copy, arrays) != expected:
            assert not ts.verify(graph, copy).ok


@every_version
@given(data=st.data(), target=st.sampled_from(ts.VERSIONS))
def test_a_migration_verifies(version, data, target):
    graph = data.draw(graphs(version=version))
    try:
        migrated = ts.migrate(graph, target)
    except ts.MigrationError:
        return
    result = ts.verify(graph, migrated)
    assert result.ok, result.message
    assert result.message != "all operators match" or all(
        "local_bound" in difference.message for difference in ts.diff(graph, migrated)
    )


@every_version
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_faulty_graphs_can_be_compared(version, data, seed):
    graph = data.draw(documents(version=version) | graphs(version=version))
    other, _ = mutate(graph, Random(seed))
    assert ts.diff(other, other) == ()
    assert all(str(difference).isprintable() for difference in ts.diff(graph, other))
    assert str(ts.verify(graph, other)).isprintable()
