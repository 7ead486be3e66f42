import pytest

import tosa_schema as ts
from tests.samples import ROOT, draft_tour, tour

pytestmark = pytest.mark.arm


def exact_in_flatc(version):
    """flatc prints six decimals of a float."""
    return ts.migrate(
        ts.loads(ts.dumps(tour("0.41"), "json").replace(b"-0.12345678", b"-0.125")), version
    )


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_flatc_with_our_schema_reads_what_we_write_and_writes_what_we_read(version, arm):
    schema, graph = ROOT / "schemas" / f"tosa-{version}.fbs", exact_in_flatc(version)
    assert ts.loads(arm.to_json(schema, ts.dumps(graph))) == graph
    for format in ("flatc", "json"):
        assert ts.loads(arm.to_binary(schema, ts.dumps(graph, format)), version) == graph


@pytest.mark.parametrize("version", ["0.50", "0.60", "0.70", "0.80.1", "0.90", "1.0", "1.1"])
def test_our_flatc_layout_is_flatcs_to_the_byte(version, arm):
    graph = exact_in_flatc(version)
    schema = ROOT / "schemas" / f"tosa-{ts.version_of(graph)}.fbs"
    assert arm.to_json(schema, ts.dumps(graph)) == ts.dumps(graph, "flatc")


def test_arms_own_schema_agrees_on_1_0(arm):
    graph = tour("1.0")
    assert ts.loads(arm.to_json(arm.schema, ts.dumps(graph))) == graph
    assert ts.loads(arm.to_binary(arm.schema, ts.dumps(graph, "flatc"))) == graph


def test_arms_own_schema_agrees_on_1_1(arm):
    graph = draft_tour()
    assert arm.to_json(arm.schema, ts.dumps(graph)) == ts.dumps(graph, "flatc")
    assert ts.loads(arm.to_binary(arm.schema, ts.dumps(graph, "flatc"))) == graph
