"""Unchecked, padding stays harmless and surplus data stays a fault."""

import pytest

import tosa_schema as ts
from tests.sketch import sketch, tensor

_BF16 = "const k BF16[1] 2\noutput k"
_SHAPE = "const k SHAPE[3] 1 2 3\nconst y INT8[1] 1\noutput y"
_NEGATE = "const k INT8[1] 3\ninput x INT8[1]\ny INT8[1] = NEGATE x k k | Negate\noutput y"


def extended(version, text, tail):
    fields = sketch(version, text).model_dump()
    fields["regions"][0]["blocks"][0]["tensors"][0]["data"] += tail
    return type(sketch(version, text)).model_validate(fields)


@pytest.mark.parametrize(
    ("source", "target", "text", "padding", "length"),
    [("1.0", "0.90", _BF16, 6, 4), ("0.80", "0.90", _SHAPE, 6, 24)],
)
def test_padding_does_not_grow_into_a_surplus(source, target, text, padding, length):
    graph = extended(source, text, bytes(padding))
    migrated = ts.migrate(graph, target, verify=False)
    assert ts.validate(graph).ok
    assert ts.validate(migrated).ok
    assert len(tensor(migrated, "k").data) == length


@pytest.mark.parametrize(
    ("source", "target", "text", "tail"),
    [("0.90", "1.0", _BF16, bytes(8)), ("1.0", "0.90", _NEGATE, b"\4")],
)
def test_a_surplus_that_would_vanish_is_refused(source, target, text, tail):
    with pytest.raises(ts.MigrationError, match="tensor 'k': more data than its elements"):
        ts.migrate(extended(source, text, tail), target, verify=False)


def test_a_zero_point_that_is_written_for_each_channel_migrates():
    migrated = ts.migrate(extended("1.0", _NEGATE, b"\3" * 20), "0.90", verify=False)
    assert ts.run(migrated, {"x": [5]})["y"].tolist() == [1]
