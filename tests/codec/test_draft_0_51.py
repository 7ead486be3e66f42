"""Files with regions and some attribute tables of 0.50."""

import json
import struct

import pytest

import tosa_schema as ts
from tests.codec.raw import binary
from tests.samples import tour

MATMUL, CLAMP, FP32, FP16 = 7, 10, 8, 10
MATMUL_TABLE, CLAMP_TABLE = 18, 10
SIX = struct.pack("<f", 6)


def draft(accumulator, upper_bound):
    """min(x @ x, 6), without a stamp."""
    operators = [
        {0: MATMUL, 1: ("u8", MATMUL_TABLE), 2: {2: accumulator}, 3: ["x", "x"], 4: ["square"]},
        {0: CLAMP, 1: ("u8", CLAMP_TABLE), 2: {3: upper_bound}, 3: ["square"], 4: ["y"]},
    ]
    tensors = [{0: name, 1: [1, 2, 2], 2: FP32} for name in ("x", "square", "y")]
    main = {0: "main", 1: operators, 2: tensors, 3: ["x"], 4: ["y"]}
    return binary({0: {}, 1: [{0: "main", 1: [main]}]})


@pytest.mark.parametrize("given", [None, "0.60"])
@pytest.mark.parametrize("bound", [SIX, int.from_bytes(SIX, "little")], ids=["bytes", "inline"])
def test_a_draft_is_read_as_0_60(bound, given):
    graph = ts.loads(draft(FP32, bound), given)
    assert str(graph.version.stamp) == "0.60.0" and ts.loads(ts.dumps(graph)) == graph
    for each in (graph, ts.migrate(graph)):
        assert ts.run(each, {"x": [[[1, 2], [0, 3]]]})["y"].tolist() == [[[1, 6], [0, 6]]]


def test_an_accumulator_that_0_60_cannot_have_is_not_dropped():
    with pytest.raises(ts.ReadError, match=r"operators\[0\]: .*FP32, but its accum_dtype is FP16"):
        ts.loads(draft(FP16, SIX))


@pytest.mark.parametrize("regions", [False, True])
def test_a_dump_with_the_stamp_of_the_drafts_is_told_by_its_structure(regions):
    document = json.loads(ts.dumps(tour("0.50"), "json"))
    document["version"] = {"_major": 0, "_minor": 51, "_patch": 0, "_draft": True}
    if regions:
        document["regions"] = [{"name": "main", "blocks": document.pop("blocks")}]
    graph = ts.loads(json.dumps(document))
    assert ts.version_of(graph) == ("0.60" if regions else "0.50")
    assert ts.diff(graph, tour("0.50")) == ()
