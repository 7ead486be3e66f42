"""What holds for validation, execution and migration."""

import contextlib

import pytest
from hypothesis import given, strategies as st

import tosa_schema as ts
from tosa_schema.compare.margin import clear_difference
from tosa_schema.ir.write import write
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.strategies import documents, graphs, inputs, invalid_graphs

every_version = pytest.mark.parametrize("version", ts.VERSIONS)


def migrations(graph):
    for target in ts.VERSIONS:
        with contextlib.suppress(ts.MigrationError):
            yield ts.migrate(graph, target)


@every_version
@given(data=st.data())
def test_a_valid_graph_stays_valid_and_gives_equal_outputs_in_every_version(version, data):
    graph = data.draw(graphs(version=version))
    arrays = data.draw(inputs(graph))
    assert ts.validate(graph, level="8K").diagnostics == ()
    expected_state = {}
    expected = ts.run(graph, arrays, state=expected_state)
    for migrated in migrations(graph):
        assert ts.validate(migrated).errors == ()
        normalized, state = ts.normalize(migrated), {}
        assert [value.name for value in normalized.inputs] == list(arrays)
        same_bits = {v.name: arrays[v.name].view(dtype_of(v.type)) for v in normalized.inputs}
        outputs = ts.run(migrated, same_bits, state=state)
        assert (list(outputs), list(state)) == (list(expected), list(expected_state))
        for value in normalized.outputs:
            assert clear_difference(outputs[value.name], expected[value.name], value.type) is None


@every_version
@given(data=st.data())
def test_migration_never_changes_its_argument(version, data):
    faulty = invalid_graphs(version=version).map(lambda pair: pair[0])
    graph = data.draw(documents(version=version) | graphs(version=version) | faulty)
    before = ts.dumps(graph)
    for migrated in migrations(graph):
        assert ts.dumps(ts.loads(content := ts.dumps(migrated))) == content
    assert ts.dumps(graph) == before


@every_version
@given(data=st.data())
def test_a_planted_fault_is_reported_and_the_graph_does_not_run(version, data):
    graph, code = data.draw(invalid_graphs(version=version))
    assert code in [error.code for error in ts.validate(ts.loads(ts.dumps(graph))).errors]
    with pytest.raises(ts.InvalidGraphError):
        ts.run(graph, {})


@every_version
@given(data=st.data())
def test_a_graph_that_is_read_and_written_is_proved_the_same(version, data):
    graph = data.draw(graphs(version=version))
    written = write(ts.normalize(graph))
    assert ts.validate(written).diagnostics == ()
    assert ts.verify(graph, written).proved


@every_version
@given(data=st.data())
def test_any_document_that_is_read_and_written_keeps_its_errors(version, data):
    def errors(graph):
        return {error.code for error in ts.validate(graph).errors}

    graph = data.draw(documents(version=version))
    assert errors(write(ts.normalize(graph))) == errors(graph)


@given(st.one_of([documents(version=version) for version in ts.VERSIONS]))
def test_validation_gives_a_printable_report_on_any_document(document):
    report = ts.validate(document, level="8K")
    assert all(str(diagnostic).isprintable() for diagnostic in report.diagnostics)
