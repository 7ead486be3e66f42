"""Models in other formats, and other files that people mistake for TOSA files."""

import re

from tosa_schema.codec.faults import FileFault
from tosa_schema.text import printable

_FORMATS = {
    rb"(?s:....)TFL3": (
        "a TensorFlow Lite model; tosa-converter-for-tflite turns it into TOSA's MLIR, "
        "which every command reads"
    ),
    rb"VGF1|\xc3\xd2\xe1\xf0": (
        "a VGF file, which Arm's model converter compiles from TOSA; "
        "use the file that the converter was given"
    ),
    rb"PK(?:\x03\x04|\x05\x06)": "a zip archive; unpack it, and give the file inside",
    rb"\x1f\x8b\x08|\xfd7zXZ\x00": "compressed with gzip or xz; unpack it first",
    # A protocol buffer: the field ir_version, then the producer, the graph or the operator sets.
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": (
        "an ONNX model; torch-mlir (`torch-mlir-import-onnx`, then `torch-mlir-opt`) turns it into "
        "TOSA's MLIR, which every command reads"
    ),
}
# The magic number, the version of the format in one byte, and the producer.
_BYTECODE = rb"(?s)ML\xefR.?([^\0]{0,80})"
_LFS_POINTER = "version https://git-lfs."
_HEAD = 1 << 16


def refuse_foreign_binary(content: bytes) -> None:
    if bytecode := re.match(_BYTECODE, content):
        producer = printable(bytecode[1].decode(errors="replace")) or "an unknown tool"
        raise FileFault(
            f"this is MLIR bytecode from {producer}, and only MLIR text is read; print it with "
            "that release's `mlir-opt --mlir-print-op-generic FILE -o OUT.mlir`"
        )
    for pattern, what in _FORMATS.items():
        if re.match(pattern, content):
            raise _not_tosa(what)


def refuse_foreign_text(text: str) -> None:
    """For a text that is no graph."""
    if text.startswith(_LFS_POINTER):
        raise _not_tosa("a Git LFS pointer; `git lfs pull` fetches the file that it stands for")
    if re.search(r'"tosa_file"\s*:', text[:_HEAD]):
        raise _not_tosa("the descriptor of a test, which `tosa-schema test` runs")


def _not_tosa(what: str) -> FileFault:
    return FileFault(f"this is no TOSA file, but {what}")
