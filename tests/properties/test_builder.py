"""A FULLY_CONNECTED takes the graph through 0.90, or goes alone if the rest needs 1.0."""

from unittest import mock

from hypothesis import given, strategies as st

import tosa_schema as ts
from tosa_schema.builder import Builder
from tosa_schema.strategies import graphs, inputs


@given(st.data())
def test_an_operator_that_1_0_lacks_changes_nothing_else(data):
    with mock.patch.object(Builder, "build", autospec=True, side_effect=Builder.build) as build:
        graph = data.draw(graphs())
    b, arrays = build.call_args.args[0], data.draw(inputs(graph))
    b.output("product", b.fully_connected([[2.0]], [[3.0]]))
    outputs = ts.run(b.build(), arrays)
    assert outputs.pop("product").item() == 6
    expected = ts.run(graph, arrays)
    assert [a.tobytes() for a in outputs.values()] == [a.tobytes() for a in expected.values()]
