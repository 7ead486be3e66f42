"""What the extension of an output's name promises."""

from pathlib import Path

from tosa_schema.errors import UsageError
from tosa_schema.text import printable

_KINDS = {
    "a TOSA graph": ".tosa",
    "JSON": ".json .json5 .jsonc",
    "MLIR text": ".mlir",
    "MLIR bytecode": ".mlirbc",
    "a TensorFlow Lite model": ".tflite .lite",
    "an ONNX model": ".onnx .ort",
    "an ExecuTorch file": ".pte .bpte .ptd",
    "a VGF file": ".vgf",
    "a model of another tool": (
        ".pt .pt2 .pth .pb .pbtxt .h5 .hdf5 .keras .ckpt .safetensors .gguf .mlmodel .mlpackage "
        ".vmfb .spv .pkl .pickle"
    ),
    "NumPy data": ".npy .npz",
    "an archive": ".zip .tar .tgz .gz .bz2 .xz .zst .7z",
    "a picture": ".svg .dot .gv .png .jpg .jpeg .gif .pdf",
    "XML": ".xml",
    "another kind of text": ".yaml .yml .toml .csv .html .md",
    "source code": ".fbs .py .c .cc .cpp .h .hpp",
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}


def refuse_misleading_name(path: Path, content: str, advice: str) -> None:
    """For a name that is not one of the usual ones for the `content`. Unknown extensions pass."""
    if kind := _KIND_OF.get(path.suffix.lower()):
        raise UsageError(
            f"{printable(str(path))} is named like {kind}, but would be {content}; {advice}"
        )


def check_output_folder(folder: Path) -> None:
    """Whoever asks for `results.zip` does not expect a new folder of that name."""
    if not folder.is_dir():
        refuse_misleading_name(folder, "a folder", "leave the extension out")
