"""Weights that are mapped, and graphs past the size of a FlatBuffer."""

import os
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
from pydantic import ValidationError

import tosa_schema as ts
from tests.samples import tour
from tests.sketch import blocks_of, sketch
from tosa_schema.codec import binary_reader, sizes
from tosa_schema.codec.sizes import too_large_for
from tosa_schema.codec.writing import FORMATS, encode, write_atomically
from tosa_schema.loading import open_input
from tosa_schema.models import mapping
from tosa_schema.models.v1_0 import TosaTensor

WEIGHTS = np.random.default_rng(0).bytes(3 << 20)


def with_data(version, *contents, type="INT8"):
    names = [f"w{index}" for index in range(len(contents))]
    text = "".join(f"const {name} {type}[1] 0\n" for name in names) + f"output {' '.join(names)}"
    graph = sketch(version, text)
    fields = graph.model_dump()
    for tensor, data in zip(fields["regions"][0]["blocks"][0]["tensors"], contents, strict=True):
        tensor.update(data=data, shape=[len(data or b"")])
    return graph.model_validate(fields)


def data_of(graph):
    return [tensor.data for tensor in blocks_of(graph)[0].tensors]


@pytest.fixture
def heavy(tmp_path):
    ts.save(with_data("0.80", WEIGHTS, b"small"), tmp_path / "heavy.tosa")
    return tmp_path / "heavy.tosa"


def test_only_large_data_is_mapped_and_only_on_request(heavy):
    assert [type(data) for data in data_of(ts.load(heavy))] == [bytes, bytes]
    large, small = data_of(ts.load(heavy, mapped=True))
    assert (type(large), large.readonly, type(small)) == (memoryview, True, bytes)
    assert large.tobytes() == WEIGHTS


def test_a_model_keeps_a_view_only_if_it_is_of_frozen_bytes():
    view = memoryview(b"abcd")
    assert TosaTensor.model_validate(TosaTensor(data=view).model_dump()).data is view
    for other in (memoryview(bytearray(4)), view[::2], view.cast("I")):
        with pytest.raises(ValidationError, match="valid bytes"):
            TosaTensor(data=other)


@pytest.mark.parametrize("format", FORMATS)
def test_a_mapped_graph_is_written_as_a_copied_one_is(format, heavy):
    assert ts.dumps(ts.load(heavy, mapped=True), format) == ts.dumps(ts.load(heavy), format)


@pytest.mark.parametrize("format", FORMATS)
def test_the_weights_are_never_held_whole(format, tmp_path):
    ts.save(with_data("0.80", WEIGHTS * 2), tmp_path / "a.tosa")
    ts.dumps(ts.migrate(tour("0.80")), format)  # the imports do not count
    tracemalloc.start()
    try:
        ts.save(ts.migrate(ts.load(tmp_path / "a.tosa", mapped=True)), os.devnull, format)
        assert tracemalloc.get_traced_memory()[1] < len(WEIGHTS)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("source", ts.VERSIONS)
def test_all_data_may_be_views(source, tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "LARGE_FILE", 1)
    monkeypatch.setattr(binary_reader, "LARGE_DATA", 1)
    ts.save(tour(source), tmp_path / "a.tosa")
    graph = ts.load(tmp_path / "a.tosa", mapped=True)
    assert memoryview in map(type, data_of(graph)) and ts.validate(graph).ok
    for target in (ts.VERSIONS[0], "latest"):
        assert ts.dumps(ts.migrate(graph, target)) == ts.dumps(ts.migrate(tour(source), target))


def test_a_mapped_file_can_be_replaced_by_its_own_migration(heavy):
    graph = ts.load(heavy, mapped=True)
    for _ in range(2):
        ts.save(ts.migrate(graph), heavy)
    assert data_of(ts.load(heavy)) == [WEIGHTS, b"small"]


def shrink(path):
    os.truncate(path, 100)


def rewrite(path):
    size = path.stat().st_size
    path.write_bytes(bytes(size))
    os.utime(path, (1, 1))  # the clock of a file system may be coarse


@pytest.mark.parametrize("change", [shrink, rewrite])
@pytest.mark.parametrize("format", FORMATS)
def test_an_input_that_changes_in_mid_write_leaves_no_output(format, change, heavy, tmp_path):
    reading = open_input(heavy, ts.Limits(), mapped=True).read()

    def pieces():
        for index, piece in enumerate(encode(reading.graph, format)):
            if index == 1:
                change(heavy)
            yield piece

    with pytest.raises(ts.ReadError, match=r"heavy\.tosa: the file changed"):
        write_atomically(tmp_path / "new", pieces())
    assert list(tmp_path.iterdir()) == [heavy]
    with pytest.raises(ts.ReadError, match="the file changed"):
        reading.check_unchanged()


def test_a_command_that_touches_a_lost_page_ends_with_a_message(heavy):
    program = """import os, sys, tosa_schema as ts
from tosa_schema.loading import open_input
graph = open_input(sys.argv[1], ts.Limits(), mapped=True).read().graph
os.truncate(sys.argv[1], 100)
graph.regions[0].blocks[0].tensors[0].data.tobytes()"""
    done = subprocess.run(
        [sys.executable, "-c", program, heavy], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 2 and done.stderr.startswith(f"error: {heavy}: the file changed")


@pytest.fixture
def small_flatbuffers(monkeypatch):
    monkeypatch.setattr(sizes, "FLATBUFFER_BYTES", 5000)


def test_data_goes_behind_a_flatbuffer_that_cannot_hold_it(small_flatbuffers, tmp_path):
    contents = [WEIGHTS[:-3], None, b"", b"hello", WEIGHTS[:1001]]
    graph = with_data("1.0", *contents)
    assert not too_large_for(graph, ["1.0"])
    content = ts.dumps(graph)
    assert content.endswith(WEIGHTS[:-3] + b"\0\0\0hello\0\0\0" + WEIGHTS[:1001])
    assert content.index(WEIGHTS[:99]) in range(0, 5000, 8)
    (tmp_path / "a.tosa").write_bytes(content)
    assert ts.load(tmp_path / "a.tosa") == graph
    assert ts.dumps(ts.load(tmp_path / "a.tosa", mapped=True)) == content


def test_older_versions_refuse_before_and_when_they_are_written(small_flatbuffers):
    graph = with_data("1.0", bytes(5001))
    assert too_large_for(graph, ["0.90", "1.0"]) == ["0.90"]
    with pytest.raises(ts.LimitError, match=r"2 GiB needs 1\.0"):
        encode(ts.migrate(graph, "0.90"), "binary")


def test_data_is_counted_at_the_width_of_the_target(small_flatbuffers):
    assert not too_large_for(with_data("1.0", bytes(3000)), ["0.90"])
    assert too_large_for(with_data("1.0", bytes(3000), type="BF16"), ["0.90"])


def test_tables_alone_can_be_too_large(small_flatbuffers):
    with pytest.raises(ts.LimitError, match="even without"):
        ts.dumps(with_data("1.0", *[b"a"] * 100))


@pytest.mark.arm
def test_arms_model_finds_the_data_behind_the_flatbuffer(small_flatbuffers, arm):
    contents = [WEIGHTS[:5001], b"hello"]
    outputs = arm.run(with_data("1.0", *contents), {})
    assert [array.astype("i1").tobytes() for array in outputs.values()] == contents


def rewrite_in_secret(path):
    """As `cp -p` does, from a file of the same size and age."""
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # until a coarse clock moves
        path.write_bytes(bytes(before.st_size))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


USES = {
    "run": lambda graph, _: ts.run(graph, {}),
    "verify": ts.verify,
    "verify by name": lambda graph, other: ts.verify(other, b=graph),
    "diff": ts.diff,
    "validate": lambda graph, _: ts.validate(graph),
    "migrate": lambda graph, _: ts.migrate(graph, "0.80", verify=False),
    "extract": lambda graph, _: ts.extract(graph, outputs="w0"),
    "specialize": lambda graph, _: ts.specialize(graph),
    "normalize": lambda graph, _: ts.normalize(graph),
    "dumps": lambda graph, _: ts.dumps(graph),
    "equality": lambda graph, other: other == graph,
}


@pytest.mark.parametrize("change", [shrink, rewrite, rewrite_in_secret])
def test_nothing_uses_the_data_of_a_file_that_has_changed(change, heavy):
    graph, other = ts.load(heavy, mapped=True), ts.load(heavy)
    migrated, weights = ts.migrate(graph), ts.normalize(graph).outputs[0]
    change(heavy)
    uses = [partial(use, graph, other) for use in USES.values()]
    for use in (*uses, partial(ts.run, migrated, {}), weights.array, weights.items):
        with pytest.raises(ts.ReadError, match=r"heavy\.tosa: the file changed"):
            use()
    assert ts.run(other, {})["w0"].tobytes() == WEIGHTS


def test_a_change_in_mid_run_gives_no_result(heavy):
    graph = ts.load(heavy, mapped=True)
    with pytest.raises(ts.ReadError, match="the file changed"):
        ts.run(graph, {}, on_tensor=lambda *_: rewrite(heavy))


@pytest.mark.parametrize(
    "touch",
    [
        lambda path: path.chmod(0o400),
        lambda path: path.rename(path.with_name("moved")),
        lambda path: path.with_name("link").hardlink_to(path),
        lambda path: path.unlink(),
    ],
    ids=["chmod", "rename", "link", "unlink"],
)
def test_a_file_that_keeps_its_content_stays_in_use(touch, heavy):
    graph = ts.load(heavy, mapped=True)
    touch(heavy)
    assert ts.run(graph, {})["w0"].tobytes() == WEIGHTS
