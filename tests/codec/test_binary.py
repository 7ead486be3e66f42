import pytest

import tosa_schema as ts
from tests.codec.raw import binary, stamp, without_stamp
from tests.samples import tour
from tests.sketch import blocks_of, sketch

ADD = {0: 15, 1: ("u8", 15), 2: {}}
RELEASED = {0: stamp(1, 0)}
TODAY = {0: stamp(1, 1, draft=True), 2: {0: 2026, 1: 11, 2: 0}, 3: {0: {0: 2026}}}


def graph_of(root=TODAY, operators=(ADD,), tensors=()):
    return {**root, 1: [{0: "main", 1: [{0: "main", 1: [*operators], 2: [*tensors]}]}]}


@pytest.mark.parametrize("format", ["binary", "flatc", "json"])
@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_graph_survives_each_format(version, format):
    assert ts.loads(ts.dumps(tour(version), format)) == tour(version)


def test_data_is_aligned_to_eight_bytes():
    graph = sketch("1.0", "const a INT8[3] 101\nconst b INT8[5] 102\nconst c INT8[9] 103")
    assert [ts.dumps(graph).index(run) % 8 for run in (b"eee", b"fff", b"ggg")] == [0, 0, 0]


@pytest.mark.parametrize(
    ("written", "text", "found"),
    [
        ("0.41", "y = CONV2D x | Conv", "0.41"),
        ("0.41", "y = MAX_POOL2D x | Pool", "0.50"),
        ("0.41", "y = ADD x x", "0.50"),
        ("0.50", "y = CONV2D x | Conv accum_dtype=INT32", "0.50"),
        ("0.60", "y = ADD x x", "0.60"),
        ("0.70", "y = RESHAPE x | Reshape new_shape=[-1]", "0.70"),
        ("0.70", "y = COND_IF x | CondIf then_branch=a else_branch=a\nregion a", "0.70"),
    ],
)
def test_a_binary_without_a_stamp_is_told_by_its_structure(written, text, found):
    graph = sketch(written, text)
    assert ts.version_of(ts.loads(without_stamp(graph))) == found
    assert ts.loads(without_stamp(graph), version=written) == graph


def test_where_candidates_differ_the_version_is_asked_for():
    graph = sketch("0.60", "y = COND_IF x | CondIf then_branch=a else_branch=a\nblock a\nregion a")
    with pytest.raises(ts.ReadError, match="--from"):
        ts.loads(without_stamp(graph))


def test_a_given_version_overrides_the_stamp_but_not_the_layout():
    assert ts.loads(ts.dumps(tour("0.70")), version="0.60") == tour("0.60")
    with pytest.raises(ts.ReadError, match=r"slot 2 is in use, which a TosaRegion of TOSA 0\.60"):
        ts.loads(ts.dumps(tour("0.50")), version="0.60")


def test_the_additions_of_todays_writer_are_skipped():
    tensor = {0: "x", 2: 3, 6: "", 7: ("u64", 1), 10: b""}
    graph = ts.loads(binary(graph_of(tensors=[tensor])))
    assert ts.version_of(graph) == "1.0"
    assert blocks_of(graph)[0].tensors[0].type == "INT8"
    assert ts.migrate(graph).version.stamp == (1, 0, 0, False)


def test_data_after_the_flatbuffer_is_read():
    def content(offset, tail):
        return binary(graph_of(tensors=[{0: "x", 7: ("u64", offset), 8: ("u64", 3)}]), tail)

    size = len(content(2, b""))
    assert blocks_of(ts.loads(content(size, b"abc")))[0].tensors[0].data == b"abc"
    with pytest.raises(ts.ReadError, match="past the end of the file"):
        ts.loads(content(size, b"ab"))


DRAFT = {0: stamp(1, 0, draft=True)}
CONV_WITH_ACCUMULATOR = {0: 3, 1: ("u8", 2), 2: {5: 6}}


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (graph_of({0: stamp(0, 30)}), "0.30.0 is older than 0.41"),
        (graph_of({0: stamp(0, 100, draft=True)}), "0.100.0-draft belongs to drafts"),
        (graph_of({0: stamp(1, 1)}), "1.1.0 is newer than 1.1.0-draft"),
        (graph_of(RELEASED, [{0: 101}]), "1.0 has no Op 101; ARGMIN came with 1.1"),
        (graph_of(RELEASED, tensors=[{2: 17}]), "1.0 has no DType 17; INT64 came with 1.1"),
        (graph_of(RELEASED, tensors=[{10: b"\1"}]), "block-scaled tensor"),
        (graph_of(RELEASED, [{0: 65, 1: ("u8", 65), 2: {0: ("u8", 1)}}]), "input_unsigned on CAST"),
        (graph_of(operators=[{0: 250}]), "TOSA 1.1 has no Op 250"),
        (graph_of({**TODAY, 3: {1: ("u64", 8)}}), "demands feature 3"),
        (graph_of(tensors=[{14: 1}]), "tensors[0]: slot 14 is in use"),
        (graph_of(DRAFT, [{0: 14}]), "first draft layout"),
        (graph_of(DRAFT, [{0: 27, 1: ("u8", 7), 2: {}}]), "first draft layout"),
        (graph_of(DRAFT, tensors=[{1: [8], 2: 8, 3: bytes(32)}]), "second draft layout"),
        (graph_of({0: stamp(0, 80)}, [CONV_WITH_ACCUMULATOR]), "local_bound: 6 is not a bool"),
        (graph_of({0: stamp(0, 70)}, [{0: 71}]), "operators[0].op: TOSA 0.70 has no Op 71"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_layout_that_is_not_supported_is_refused_by_name(root, message):
    with pytest.raises(ts.ReadError) as caught:
        ts.loads(binary(root))
    assert message in str(caught.value)


def test_every_truncation_is_a_read_error():
    content = ts.dumps(sketch("0.80", "const a INT8[3] 1\noutput a")).rstrip(b"\0")
    for size in range(len(content)):
        with pytest.raises(ts.ReadError):
            ts.loads(content[:size])


def test_shared_offsets_cannot_blow_a_file_up():
    block = {1: [ADD] * 500}
    content = binary({0: stamp(1, 0), 1: [{1: [block] * 500}] * 500})
    assert len(content) < 7000
    with pytest.raises(ts.ReadError, match="shared offsets"):
        ts.loads(content)


def test_shared_weights_are_ordinary():
    weights = bytes(1 << 20)
    graph = ts.loads(binary(graph_of(tensors=[{3: weights} for _ in range(8)])))
    assert [tensor.data for tensor in blocks_of(graph)[0].tensors] == [weights] * 8


@pytest.mark.parametrize("format", ["binary", "json"])
@pytest.mark.parametrize("limit", ["file_bytes", "tables"])
def test_a_limit_names_itself(limit, format):
    with pytest.raises(ts.LimitError, match=f"{limit}=20"):
        ts.loads(ts.dumps(tour("1.0"), format), limits=ts.Limits(**{limit: 20}))
