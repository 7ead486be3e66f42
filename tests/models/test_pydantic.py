"""The models as users of Pydantic meet them."""

import copy
import json
import pickle
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, TypeAdapter, ValidationError

import tosa_schema as ts
from tests.samples import tour
from tosa_schema.models import graph_class, v0_50, v0_80, v1_0, v1_1
from tosa_schema.models.wire import float32_bits, float32_from_bits


class Job(BaseModel):
    graph: ts.Graph


def in_graph(models, version=None, **block):
    stamp = {"version": version} if version else {}
    return models.TosaGraph(regions=[{"blocks": [block]}], **stamp)


CUSTOM = v0_80.TosaOperator(
    attribute=v0_80.CustomAttribute(operator_name="f", domain_name="", implementation_attrs=b"\xff")
)
EMPTY_AND_ABSENT = [{"name": "", "shape": [], "data": b""}, {}]
GRAPHS = [
    *map(tour, ts.VERSIONS),
    *(graph_class(version)() for version in ts.VERSIONS),
    in_graph(v0_80, operators=[CUSTOM], tensors=EMPTY_AND_ABSENT),
    in_graph(v1_0, v1_1.TosaGraph().version, tensors=EMPTY_AND_ABSENT),
    in_graph(v1_1, tensors=EMPTY_AND_ABSENT),
]


@pytest.mark.parametrize("graph", GRAPHS, ids=ts.version_of)
def test_json_means_what_dumps_writes(graph):
    text, ours = graph.model_dump_json(), ts.dumps(graph, "json")
    assert json.loads(text) == graph.model_dump(mode="json")
    assert TypeAdapter(ts.Graph).dump_json(graph) == text.encode()
    short = graph.model_dump_json(exclude_defaults=True, exclude_unset=True, indent=1)
    for dump in text, ours, short, graph.model_dump_json(by_alias=True):
        assert ts.loads(dump) == graph
        for kind in type(graph), ts.Graph:
            assert kind.model_validate_json(dump) == graph
            assert kind.model_validate(json.loads(dump)) == graph


@pytest.mark.parametrize("graph", GRAPHS, ids=ts.version_of)
def test_a_field_holds_any_version(graph):
    job = Job(graph=graph)
    assert job.graph is graph
    assert job.model_dump() == {"graph": graph.model_dump()}
    assert Job.model_validate(job.model_dump()) == job
    assert Job.model_validate_json(job.model_dump_json()) == job


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_json_schema_describes_both_dumps(mode):
    schema = Job.model_json_schema(mode=mode)
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    for graph in GRAPHS:
        validator.validate({"graph": json.loads(ts.dumps(graph, "json"))})
    validator = Draft202012Validator(v1_1.TosaGraph.model_json_schema(mode=mode))
    validator.validate(tour("1.1").model_dump(mode="json"))
    for block in {"tensors": [{"data": [256]}]}, {"operators": [{"attribute": {"axes": 1}}]}:
        assert not validator.is_valid({"regions": [{"blocks": [block]}]})


@pytest.mark.parametrize(
    ("bits", "spelled"),
    [
        (0x7F800000, "inf"),
        (0xFF800000, "-inf"),
        (0xFFC00000, "-nan"),
        (0x7F800001, "nan(0x1)"),
        (0x80000000, -0.0),
        (0x3DCCCCCD, 0.1),
    ],
)
def test_a_float_keeps_its_bits(bits, spelled):
    clamp = v0_50.ClampAttribute(max_fp=float32_from_bits(bits))
    assert repr(clamp.model_dump(mode="json")["max_fp"]) == repr(spelled)
    assert clamp != v0_50.ClampAttribute()
    for options in {}, {"exclude_defaults": True}, {"serialize_as_any": True}:
        text = clamp.model_dump_json(**options)
        for other in clamp.model_validate_json(text), pickle.loads(pickle.dumps(clamp)):
            assert float32_bits(other.max_fp) == bits
            assert (other, hash(other)) == (clamp, hash(clamp))


@pytest.mark.parametrize(
    ("table", "text"),
    [
        (v1_0.TosaTensor, '{"data": "AAAA"}'),
        (v1_0.TosaTensor, '{"data": [256]}'),
        (v1_0.TosaTensor, '{"data": [0.5]}'),
        (v1_1.TosaTensor, '{"offset": 64, "size": 8}'),
        (v1_1.TosaGraph, '{"compatibility": {"features": 64}}'),
        (ts.Graph, '{"regions": []}'),
        (ts.Graph, '{"version": {"_major": 2, "_minor": 0}}'),
    ],
)
def test_json_that_would_be_misread_is_refused(table, text):
    with pytest.raises(ValidationError):
        table.model_validate_json(text)


def test_a_mapped_graph_dumps_and_copies_until_its_file_changes(tmp_path):
    graph = in_graph(v1_0, tensors=[{"data": bytes(range(256)) * 4096}])
    ts.save(graph, path := tmp_path / "large.tosa")
    mapped = ts.load(path, mapped=True)
    assert mapped.model_dump_json() == graph.model_dump_json()
    assert hash(mapped) == hash(graph)
    copies = [copy.deepcopy(mapped), pickle.loads(pickle.dumps(mapped))]
    path.write_bytes(b"")
    assert copies == [graph, graph]
    assert "data=<1,048,576 bytes>" in repr(mapped)
    with pytest.raises(ts.ReadError):
        pickle.dumps(mapped)
    with pytest.raises(ValueError, match="the file changed"):
        mapped.model_dump_json()


def test_tables_that_were_read_and_never_validated_dump(tmp_path):
    ts.save(tour("1.0"), path := tmp_path / "tour.tosa")
    program = "import sys, tosa_schema as ts; print(ts.load(sys.argv[1]).model_dump_json())"
    assert ts.loads(subprocess.check_output([sys.executable, "-c", program, path])) == tour("1.0")


def test_repr_stays_short():
    tensor = {"name": "n" * 10_000, "shape": [1] * 1000, "data": bytes(100_000)}
    graph = in_graph(v1_0, tensors=[tensor] * 1000, inputs=["x"] * 1000)
    assert max(len(repr(graph)), len(str(graph))) < 2000
    assert "<1,000 in all>" in repr(graph)
    assert (
        repr(v1_0.TosaShape(name="s", data=b"\1")) == "TosaShape(name='s', rank=0, data=b'\\x01')"
    )
