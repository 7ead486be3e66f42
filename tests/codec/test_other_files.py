"""ExecuTorch programs, models of other formats, and standard input."""

import io
import sys

import pytest

import tosa_schema as ts
from tests.codec.programs import program
from tests.codec.raw import binary
from tests.codec.test_large_files import WEIGHTS, data_of, with_data
from tests.samples import tour
from tosa_schema.loading import open_input


def tosa(version, backend="TOSABackend"):
    return backend, ts.dumps(tour(version))


@pytest.mark.parametrize("inline", [False, True])
def test_each_tosa_partition_is_read(inline, tmp_path):
    path = tmp_path / "model.pte"
    delegates = tosa("1.0"), ("XnnpackBackend", b"other"), tosa("0.80", "ArmBackend")
    path.write_bytes(program(*delegates, inline=inline))
    assert [ts.load(path, partition=n) for n in (0, 1)] == [tour("1.0"), tour("0.80")]
    source = open_input(path, ts.Limits())
    names = [source.name_of(source.read(None, p.number).partition) for p in source.partitions]
    assert names == [f"{path}, partition {n} (forward, TOSA-1.0+FP)" for n in (0, 1)]


def test_only_one_partition_needs_no_number():
    assert ts.loads(program(tosa("1.0"))) == tour("1.0")
    with pytest.raises(ts.ReadError, match=r"2 TOSA partitions: partition 0 .*, partition 1 .*N"):
        ts.loads(program(tosa("1.0"), tosa("1.0")))


@pytest.mark.parametrize("number", [1, -1, "0"])
def test_a_partition_that_is_not_there(number):
    with pytest.raises(ts.UsageError, match="it holds 1 TOSA partition: partition 0"):
        ts.loads(program(tosa("1.0")), partition=number)
    with pytest.raises(ts.UsageError, match="no ExecuTorch program"):
        ts.loads(ts.dumps(tour("1.0")), partition=number)


def test_a_partition_can_be_mapped(tmp_path):
    graph = with_data("1.0", WEIGHTS)
    (tmp_path / "a.pte").write_bytes(program(tosa("0.80"), ("TOSABackend", ts.dumps(graph))))
    mapped = ts.load(tmp_path / "a.pte", partition=1, mapped=True)
    assert type(data_of(mapped)[0]) is memoryview and ts.dumps(mapped) == ts.dumps(graph)


def test_a_partition_ends_where_its_segment_does():
    backend, data = tosa("1.0")
    content = program((backend, data[:-16]), ("Rest", data[-16:]))
    with pytest.raises(ts.ReadError, match=r"^partition 0 \(forward.*damaged"):
        ts.loads(content)


def test_every_truncation_of_a_program_is_a_read_error():
    content = program(("TOSABackend", ts.dumps(with_data("1.0", b"a")))).rstrip(b"\0")
    for size in range(len(content)):
        with pytest.raises(ts.ReadError):
            ts.loads(content[:size])


def test_a_program_is_never_overwritten(tmp_path):
    (path := tmp_path / "model.pte").write_bytes(content := program(tosa("1.0")))
    with pytest.raises(ts.UsageError, match="never overwritten"):
        ts.save(ts.load(path), path, "binary")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (program(("EthosUBackend", b"vela")), "only Vela's output.*dump_intermediate_artifacts_to"),
        (program(("Xnnpack\n", b"x")), r"another back end \(Xnnpack\\n\).*TOSAPartitioner"),
        (program(), "holds no TOSA. To get TOSA"),
        (program(("TOSABackend", b"{}")), "partition 0.*no TOSA binary"),
        (binary({}, identifier=b"ET13"), "the format ET13"),
        (binary({}, identifier=b"TFL3"), "a TensorFlow Lite model; tosa-converter-for-tflite"),
        (b"\x08\x0a\x12\x07pytorch\x1a\x032.9", "an ONNX model; torch-mlir"),
        (b"ML\xefR\x0dMLIR22.0.0git\0", "bytecode from MLIR22.0.0git.*print-op-generic"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_without_tosa_says_what_it_is_and_how_to_get_tosa(content, message):
    with pytest.raises(ts.ReadError, match=message):
        ts.loads(content)


@pytest.mark.parametrize("format", ["binary", "flatc"])
def test_a_dash_is_standard_input_for_commands_only(format, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ts.dumps(tour("0.80"), format))))
    with pytest.raises(FileNotFoundError):
        ts.load("-")
    assert open_input("-", ts.Limits(), mapped=True, stdin=True).read().graph == tour("0.80")
    with pytest.raises(ts.ReadError, match="standard input: the file is empty"):
        open_input("-", ts.Limits(), stdin=True).read()


def bundle(content, identifier=b"BP08"):
    return binary({0: 2, 1: [], 2: content}, identifier=identifier)


@pytest.mark.parametrize("inline", [False, True])
def test_a_bundled_program_opens_and_is_never_overwritten(inline, tmp_path):
    content = bundle(program(tosa("0.80"), tosa("1.0"), inline=inline))
    (path := tmp_path / "model.bpte").write_bytes(content)
    assert [ts.load(path, partition=n) for n in (0, 1)] == [tour("0.80"), tour("1.0")]
    with pytest.raises(ts.UsageError, match="never overwritten"):
        ts.save(tour("1.0"), path, "binary")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (bundle(b"\0\0\0\0\xff\xff\xff\xff"), "bundled ExecuTorch program .* holds no program"),
        (bundle(program(tosa("1.0")))[:200], "bundled ExecuTorch program .* damaged"),
        (bundle(b"", b"BP07"), "format BP07"),
        (b"VGF1" + bytes(124), "a VGF file"),
        (b"PK\x03\x04" + ts.dumps(tour("1.0"), "json"), "a zip archive"),
        (b"\x1f\x8b\x08" + bytes(20), "gzip"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "git lfs pull"),
    ],
    ids=["empty bundle", "cut bundle", "old bundle", "VGF", "zip", "gzip", "LFS"],
)
def test_what_stands_in_for_a_graph_is_named(content, words):
    with pytest.raises(ts.ReadError, match=words):
        ts.loads(content)
