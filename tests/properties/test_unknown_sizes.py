"""Sizes that are rubbed out of a valid graph are reported once, and found again."""

import contextlib
import warnings

import pytest
from hypothesis import given, strategies as st

import tosa_schema as ts
from tosa_schema.compare.margin import clear_difference
from tosa_schema.ir.write import write
from tosa_schema.strategies import graphs, inputs

some_versions = pytest.mark.parametrize("version", ["0.50", "0.80", "0.90", "1.0", "1.1"])


def rubbed_out(graph, random):
    normalized = ts.normalize(graph)
    for block in normalized.blocks:
        for value in block.values.values():
            is_custom = value.producer and value.producer.op == "CUSTOM"
            if not (value.constant or value.type == "SHAPE" or value.variable or is_custom):
                value.set_shape(tuple(random.choice((size, -1)) for size in value.shape))
    return write(normalized) if any(-1 in value.shape for value in normalized.inputs) else graph


def assert_same(graph, found, expected):
    assert list(found) == list(expected)
    for value in ts.normalize(graph).outputs:
        assert clear_difference(found[value.name], expected[value.name], value.type) is None


@some_versions
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_the_shapes_of_the_inputs_give_all_others_back(version, data, random):
    graph = data.draw(graphs(version=version))
    dynamic, arrays = rubbed_out(graph, random), data.draw(inputs(graph))
    errors = ts.validate(dynamic, level="8K").errors
    assert [error.code for error in errors] in ([], ["InvalidDimension"])
    shapes = {name: array.shape for name, array in arrays.items()}
    with warnings.catch_warnings(action="ignore", category=ts.TosaWarning):
        static = ts.specialize(dynamic, shapes)
        assert ts.diff(ts.specialize(graph, shapes), static) == ()
    assert ts.validate(static).ok
    assert version == "1.1" or ts.verify(graph, static).status != "different"
    assert_same(graph, ts.run(dynamic, arrays), ts.run(graph, arrays))


@some_versions
@given(data=st.data(), factor=st.integers(2, 3), axis=st.integers(0, 3))
def test_another_size_gives_a_valid_graph_or_names_an_operator(version, data, factor, axis):
    graph = data.draw(graphs(version=version))
    shapes = {
        value.name: tuple(n * factor if at == axis else n for at, n in enumerate(value.shape))
        for value in ts.normalize(graph).inputs
    }
    with contextlib.suppress(ts.InputError), warnings.catch_warnings(action="ignore"):
        try:
            resized = ts.specialize(graph, shapes)
        except ts.InvalidGraphError as error:
            assert error.report.errors[0].location.operator
        else:
            assert ts.validate(resized).ok
            assert {value.name: value.shape for value in ts.normalize(resized).inputs} == shapes
