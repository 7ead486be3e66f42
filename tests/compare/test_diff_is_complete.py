"""`diff` reports something wherever `verify` or `validate` can tell two graphs apart."""

import warnings
from contextlib import suppress

import pytest

pytest.importorskip("hypothesis")

from hypothesis import given, settings, strategies as st
from pydantic import ValidationError

import tosa_schema as ts
from tests.sketch import sketch
from tests.validator.examples import EXAMPLES
from tosa_schema.builder import Builder
from tosa_schema.spec.versions import VERSIONS
from tosa_schema.strategies import graphs

WORDS = ("UNKNOWN", "IGNORE", "INT8", "UINT8", "INT32", "FP16", "FP32", "DOUBLE_ROUND", "NEAREST")
ANY_GRAPH = st.sampled_from(VERSIONS).flatmap(lambda version: graphs(version=version, max_ops=3))


def messages(a, b):
    return [difference.message for difference in ts.diff(a, b)]


def assert_not_silent(first, second):
    if not ts.diff(first, second):
        assert ts.validate(first).ok == ts.validate(second).ok
        result = ts.verify(first, second)
        assert result.ok or not ts.validate(first).ok, result.message


def others(value):
    """What a field could hold instead."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, -value - 1]
    if isinstance(value, str):
        return WORDS
    if isinstance(value, bytes) and value:
        return [bytes([value[0] ^ 1]) + value[1:], value[:-1]]
    if isinstance(value, tuple | list) and value and isinstance(value[0], int):
        return [(value[0] + 1, *value[1:]), value[1:]]
    return []


def edits(fields):
    for region in fields.get("regions") or [fields]:
        for block in region["blocks"]:
            attributes = [op["attribute"] for op in block["operators"] if op["attribute"]]
            for table in (*attributes, *block["tensors"]):
                for key in [key for key in table if key != "name"]:
                    yield from ((table, key, other) for other in others(table[key]))


@settings(max_examples=settings().max_examples // 2)
@given(ANY_GRAPH, st.randoms(use_true_random=True))
def test_any_edit_of_one_field(graph, random):
    fields = graph.model_dump()
    choices = list(edits(fields))
    for table, key, other in random.sample(choices, min(len(choices), 6)):
        before, table[key] = table[key], other
        with suppress(ValidationError):
            edited = type(graph).model_validate(fields)
            assert_not_silent(graph, edited)
            assert_not_silent(edited, graph)
        table[key] = before


@given(ANY_GRAPH, st.sampled_from(VERSIONS))
def test_the_same_operators_in_another_version(graph, version):
    with suppress(ts.MigrationError), warnings.catch_warnings(action="ignore"):
        assert_not_silent(graph, ts.migrate(graph, version, verify=False, plain_operators=True))


def test_each_fault_that_validate_knows():
    for code, example in EXAMPLES.items():
        valid, faulty = example.twin(), example.faulty()
        if ts.validate(valid).ok and not ts.validate(faulty).ok:
            assert ts.diff(valid, faulty), code
            assert ts.diff(faulty, valid), code


def lines(version, text):
    return sketch(version, text.replace(";", "\n"))


@pytest.mark.parametrize(("amount", "count"), [("input b INT8[4]", 1), ("const b INT8[4] 7", 0)])
def test_a_gap_between_versions_unless_constants_rule_it_out(amount, count):
    old = lines("0.80", f"input a INT8[4]; {amount}; y INT8[4] = LOGICAL_LEFT_SHIFT a b; output y")
    found = messages(old, ts.migrate(old, plain_operators=True, verify=False))
    assert len(found) == count
    assert all(message.startswith("0.80 and 1.0 differ on LOGICAL_LEFT") for message in found)


def test_an_idle_parameter_that_is_invalid_beside_another_change():
    text = "input a INT32[2]; m INT32[2] = MAXIMUM a a | Maximum nan_mode={}; y INT32[2] = {}"
    first = lines("1.0", text.format("PROPAGATE", "ABS m | Abs; output y"))
    second = lines("1.0", text.format("UNKNOWN", "CLZ m | Clz; output y"))
    fault, replaced = messages(first, second)
    assert fault.startswith("only the second graph has the error ")
    assert replaced == "ABS is replaced by CLZ"


def test_an_unused_operator_counts_if_it_can_fail():
    text = "input x INT32[2]; {} y INT32[2] = CLZ x; output y"
    plain, adding, negating = (
        lines("0.80", text.format(unused))
        for unused in ("", "u INT32[2] = ADD x x;", "u INT32[2] = BITWISE_NOT x;")
    )
    assert messages(plain, adding) == ["only the second graph does this here, and it can fail"]
    assert messages(adding, plain) == ["only the first graph does this here, and it can fail"]
    assert messages(plain, negating) == []


def checking(*names, attributes=b"1", type="INT8"):
    b = Builder()
    x = b.input("x", type, [4])
    for name in names:
        b.custom([x], [], operator_name=name, implementation_attrs=attributes)
    b.output("y", b.custom([x], [("FP32", [4])], operator_name="last")[0])
    return b.build("0.80")


def test_custom_operators():
    first = checking("a", "b")
    assert messages(first, checking("a", "b")) == []
    assert messages(first, checking("b")) == ["CUSTOM is removed"]
    assert messages(first, checking("a", "c")) == ["operator_name is b, now c"]
    assert len(messages(first, checking("a", "b", attributes=b"9"))) == 2
    assert set(messages(first, checking("a", "b", type="UINT8"))) == {
        "'x' is INT8 [4], now UINT8 [4]"
    }
    for names in ("ba", "abb"):
        assert messages(first, checking(*names)) == [
            "the CUSTOM operators run in another order, number or branch"
        ]
