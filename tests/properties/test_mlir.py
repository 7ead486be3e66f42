"""What holds for any graph that is written as MLIR."""

from contextlib import suppress

import pytest
from hypothesis import given, settings, strategies as st

import tosa_schema as ts
from tosa_schema.spec.releases import LAST, WRITABLE
from tosa_schema.strategies import documents, graphs, invalid_graphs

pytestmark = pytest.mark.filterwarnings("ignore::tosa_schema.MigrationWarning")
releases = st.sampled_from(WRITABLE)


@pytest.mark.parametrize(("version", "llvm"), [("1.0", 21), ("1.0", 22), ("1.1", LAST)])
@given(data=st.data())
def test_a_release_holds_every_graph_of_its_version(version, llvm, data):
    graph = data.draw(graphs(version=version))
    back = ts.loads(ts.dumps(graph, "mlir", llvm=llvm, verify=False))
    assert ts.validate(back).ok
    assert ts.diff(graph, back) == ()


@settings(max_examples=2 * settings().max_examples)
@given(st.one_of([graphs(version=version) for version in ts.VERSIONS]), releases)
def test_a_valid_graph_is_verified_or_refused_by_name(graph, llvm):
    obstacles = None
    try:
        ts.dumps(graph, "mlir", llvm=llvm)
    except ts.MigrationError as error:
        obstacles = error.obstacles
    assert obstacles != ()


@pytest.mark.parametrize("version", ["0.80", "1.1"])
@given(data=st.data(), llvm=releases)
def test_a_fault_is_never_lost(version, data, llvm):
    faulty = invalid_graphs(version=version).map(lambda drawn: drawn[0])
    graph = data.draw(faulty | documents(version=version))
    with suppress(ts.MigrationError, ts.LimitError):
        text = ts.dumps(graph, "mlir", llvm=llvm)
        assert ts.validate(ts.loads(text)).ok == ts.validate(graph).ok
