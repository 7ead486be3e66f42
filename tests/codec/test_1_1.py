"""Files stamped 1.1 draft: which version they are read as, and what we tell Arm's reader."""

import json

import pytest

import tosa_schema as ts
from tests.codec.raw import binary
from tests.codec.test_binary import graph_of
from tests.samples import draft_tour
from tests.sketch import blocks_of, sketch
from tosa_schema.codec import sizes
from tosa_schema.codec.buffer import FlatBuffer

ADD = "input x FP32[2]\ny FP32[2] = ADD x x | Add\noutput y"
SCALED = "const a BS32_FP8UE8M0_MXINT8[32,32] 1 2 3\noutput a"
NEEDS = {
    "an operator": "input x FP32[2]\ny INT32[] = ARGMIN x | ArgMin nan_mode=IGNORE\noutput y",
    "a type": ADD.replace("FP32", "INT64"),
    "a field": "input x INT8[2]\ny INT32[2] = CAST x | Cast input_unsigned=True\noutput y",
    "block scaling": SCALED,
    "a row of types": "input x BOOL[2]\ny FP32[2] = CAST x | Cast\noutput y",
    "a rank": "input x FP32[2,2]\nconst z FP32[1] 0\ny FP32[2,2] = MATMUL x x z z | MatMul",
}


def from_another_writer(text, format="binary"):
    return ts.dumps(sketch("1.1", text), format).replace(b"+tosa-schema", b"+another-one")


@pytest.mark.parametrize("format", ["binary", "flatc", "json"])
def test_all_that_is_new_survives_each_format(format):
    assert ts.loads(ts.dumps(draft_tour(), format)) == draft_tour()


@pytest.mark.parametrize("format", ["binary", "json"])
@pytest.mark.parametrize("text", NEEDS.values(), ids=NEEDS)
def test_a_file_that_needs_1_1_is_read_as_1_1(text, format):
    assert ts.loads(from_another_writer(text, format)) == sketch("1.1", text)


@pytest.mark.parametrize("text", [ADD, ADD.replace("FP32", "INT8")], ids=["valid", "invalid"])
def test_one_that_needs_nothing_of_it_is_read_as_1_0_unless_1_1_is_meant(text):
    assert ts.version_of(ts.loads(from_another_writer(text))) == "1.0"
    assert ts.version_of(ts.loads(from_another_writer(text), "1.1")) == "1.1"
    assert ts.version_of(ts.loads(ts.dumps(sketch("1.1", text)))) == "1.1"


@pytest.mark.parametrize(
    ("text", "month", "features"),
    [(ADD, 8, 0), (SCALED, 8, 2), (NEEDS["a field"], 11, 4), (NEEDS["an operator"], 11, 0)],
)
def test_the_file_says_what_it_asks_of_its_reader(text, month, features):
    document = json.loads(ts.dumps(sketch("1.1", text), "json"))
    assert document["version"] == {"_major": 1, "_minor": 1, "_patch": 0, "_draft": True}
    oldest = document["compatibility"]["min_reader_version"]
    assert (oldest["_major"], oldest["_minor"]) == (2026, month)
    assert document["compatibility"]["features"] == features


def test_json_that_demands_an_unknown_feature_is_refused():
    document = json.loads(ts.dumps(sketch("1.1", ADD), "json"))
    document["compatibility"]["features"] = 8
    with pytest.raises(ts.ReadError, match="demands feature 3"):
        ts.loads(json.dumps(document))


def test_scales_follow_their_values_behind_the_flatbuffer(monkeypatch):
    graph = sketch("1.1", SCALED)
    monkeypatch.setattr(sizes, "FLATBUFFER_BYTES", 1000)
    content, tensor = ts.dumps(graph), blocks_of(graph)[0].tensors[0]
    assert content.endswith(tensor.data + tensor.scale_data)
    assert ts.loads(content) == graph


@pytest.mark.parametrize(("offset", "size"), [(2**20, 1), (8, 2**20), (2**64 - 1, 2**64 - 1)])
@pytest.mark.parametrize("slot", [7, 12], ids=["values", "scales"])
def test_an_offset_past_the_end_of_the_file_is_refused(slot, offset, size):
    tensor = {0: "x", 2: 18, 9: 16, 11: 32, slot: ("u64", offset), slot + 1: ("u64", size)}
    with pytest.raises(ts.ReadError, match="past the end of the file"):
        ts.loads(binary(graph_of(tensors=[tensor])))


@pytest.mark.parametrize("length", [1, 5])
def test_the_features_are_aligned(length):
    """Arm's reader refuses a file in which a 64-bit field is not on a multiple of 8."""
    fields = draft_tour().model_dump()
    fields["regions"][0]["blocks"][0]["shapes"] = [{"name": "x" * length}]  # written last
    file = FlatBuffer(memoryview(ts.dumps(draft_tour().model_validate(fields))))
    compatibility = file.child(file.root(), 3)
    features = compatibility + file.slots(compatibility)[1]
    assert (features % 8, file.number(features, "Q")) == (0, 6)
