import pickle

import pytest
from pydantic import ValidationError

import tosa_schema as ts
from tests.samples import tour
from tosa_schema.models import graph_class, v0_50, v0_60, v0_80, v1_0
from tosa_schema.spec.stamps import parse_version


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_graph_knows_its_version_and_is_a_value(version):
    graph = tour(version)
    assert ts.version_of(graph) == ts.version_of(graph_class(version)()) == version
    assert pickle.loads(pickle.dumps(graph)) == graph
    assert type(graph).model_validate(graph.model_dump()) == graph
    assert hash(graph) == hash(ts.loads(ts.dumps(graph)))
    with pytest.raises(ValidationError):
        graph.version = graph.version


@pytest.mark.parametrize(
    ("table", "fields"),
    [
        (v0_50.TosaTensor, {"shape": [2**31]}),
        (v0_50.TosaTensor, {"type": "SHAPE"}),
        (v0_50.TosaTensor, {"name": "\ud800"}),
        (v0_50.TosaTensor, {"variable": True}),
        (v0_50.TableAttribute, {"table": [32768]}),
        (v0_50.ClampAttribute, {"max_fp": 1e39}),
        (v0_50.TosaOperator, {"op": "FFT2D"}),
        (v0_50.TosaOperator, {"attribute_type": "FFTAttribute"}),
        (v0_50.TosaOperator, {"attribute": {"axis": 1}}),
        (v0_60.TosaOperator, {"attribute": v0_50.ConvAttribute()}),
        (v0_60.TosaOperator, {"attribute": v0_80.ConvAttribute(local_bound=True)}),
        (v1_0.TosaOperator, {"attribute_type": "AddAttribute", "attribute": v1_0.SubAttribute()}),
        (v1_0.TosaShape, {"rank": -1}),
        (v0_80.TosaGraph, {"version": {"major": 0, "minor": 70, "patch": 0}}),
    ],
)
def test_what_the_wire_cannot_hold_is_refused(table, fields):
    with pytest.raises(ValidationError):
        table(**fields)


def test_the_tag_follows_from_the_table():
    assert v1_0.TosaOperator(attribute=v1_0.SubAttribute()).attribute_type == "SubAttribute"


def test_floats_are_held_as_32_bits():
    assert v0_50.ClampAttribute(max_fp=0.1).max_fp == 0.10000000149011612


@pytest.mark.parametrize(
    ("text", "version", "stamp"),
    [
        ("0.80", "0.80", None),
        ("v0.80.1", "0.80", (0, 80, 1, False)),
        ("0.80.0-draft", "0.80", (0, 80, 0, True)),
        ("0.41.0", "0.41", (0, 41, 0, True)),
        ("latest", "1.0", None),
    ],
)
def test_versions_as_users_type_them(text, version, stamp):
    assert parse_version(text) == (version, stamp)


@pytest.mark.parametrize("text", ["0.8", "1.2", "0.100.0", "", "new"])
def test_an_unknown_version_lists_the_known(text):
    with pytest.raises(ts.UsageError, match=r"0\.41, 0\.50"):
        parse_version(text)


def test_a_copy_is_checked_as_a_new_table_is():
    graph = tour("0.80")
    tensor = graph.regions[0].blocks[0].tensors[0]
    assert tensor.model_copy(update={"shape": [2, 3]}).shape == (2, 3)
    operator = v1_0.TosaOperator(op="ADD", attribute=v1_0.AddAttribute())
    for table, update in [
        (tensor, {"shapes": (2, 3)}),
        (operator, {"attribute": v1_0.ClampAttribute()}),
        (graph, {"version": tour("1.0").version}),
    ]:
        with pytest.raises(ValidationError):
            table.model_copy(update=update)
