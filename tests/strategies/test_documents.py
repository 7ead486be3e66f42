import math

import pytest

from tests.drawn import sample
from tosa_schema.strategies import documents


def leaves(value):
    if isinstance(value, dict | tuple) and value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


@pytest.fixture(scope="module")
def values():
    drawn = sample(documents(version="0.50"), 400)
    return [leaf for document in drawn for leaf in leaves(document.model_dump())]


AWKWARD = {
    "absent": lambda value: value is None,
    "an empty vector": lambda value: value == (),
    "no bytes": lambda value: value == b"",
    "the least int32": lambda value: value == -(2**31),
    "the greatest int32": lambda value: value == 2**31 - 1,
    "NaN": lambda value: isinstance(value, float) and math.isnan(value),
    "-0.0": lambda value: repr(value) == "-0.0",
    "a control character": lambda value: isinstance(value, str) and not value.isprintable(),
    "beyond 16 bits": lambda value: isinstance(value, str) and max(value, default="") > "\uffff",
}


@pytest.mark.parametrize("what", AWKWARD)
def test_documents_hold_awkward_values(what, values):
    assert any(map(AWKWARD[what], values))


def test_the_stamp_varies_unless_it_is_spelled_out():
    def stamps(version):
        return {str(graph.version.stamp) for graph in sample(documents(version=version), 30)}

    assert stamps("0.80.1") == {"0.80.1"}
    assert len(stamps("0.80")) > 2
