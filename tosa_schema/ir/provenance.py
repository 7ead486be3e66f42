"""The line of the user's model that an operator came from, out of a converter's location text."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

_PYTHON_FRAME = r'\s*File "(.+?)", line (\d{1,9})\b'
# Every string is consumed, even one that never ends, so that none is searched twice.
_MLIR_STRING = r'"((?:[^"\\]|\\.)*+)"?(?::(\d{1,9})\b)?'
_MLIR_ESCAPE = rb'\\([0-9A-F]{2}|[\\"])'
_PLAIN = r"((?:[^\n]*[/\\])?[\w .+@-]+\.\w{1,8}):(\d{1,9})(?::\d+)?"

_FRAMEWORK = r"""(?x)
    -packages/(torch|torchao|torch_mlir|executorch|tensorflow|(tf_)?keras|jax|flax|absl|iree
               |(ai_edge|litert)_\w+|tosa\w*)/
    # In a checkout the name alone says too little: users call their folders so, too.
    | (^|/)(torch/(nn|fx|ao|export|utils|_\w+) | executorch/(src/executorch/)?(backends|exir)
           | backends/arm | torch_mlir/(extras|dialects) | torchao/quantization
           | tensorflow/(python|lite|compiler) | keras/src | jax/_src)/
    | /lib/python[\d.]+/(?!(site|dist)-packages/)
    | ^<(eval_with_key|frozen|string)"""
# The parts of a framework that models are made of. Its module.py only calls them.
_LAYERS = r"""(?x)
    (^|/)(torch/(ao/)?nn/(?!modules/module\.py) | keras/(src/)?layers/ | tf_keras/(src/)?layers/
          | flax/(linen|nnx/nn)/(?!module\.py) | executorch/examples/models/)"""


class SourceLine(NamedTuple):
    file: str
    line: int


@lru_cache(256)
def source_line(location: str | None) -> SourceLine | None:
    """The innermost frame outside the framework.

    A model made of stock layers has none, and gets that of the layer. A converter's never counts.
    """
    layer = None
    for frame in _innermost_first(location or ""):
        path = frame.file.replace("\\", "/")
        if not re.search(_FRAMEWORK, path):
            return frame
        if layer is None and re.search(_LAYERS, path):
            layer = frame
    return layer


def public_location(location: str | None) -> str | None:
    """The file name and number of the `source_line`, as an MLIR location, and nothing else."""
    found = source_line(location)
    if found is None or not (name := re.split(r"[/\\]", found.file)[-1]):
        return None
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) != '"' else f"\\{byte:02X}"
        for byte in name.encode(errors="replace")
    )
    return f'loc("{escaped}":{found.line}:0)'


def _innermost_first(text: str) -> list[SourceLine]:
    if not (text := text.strip()):
        return []
    if text.startswith("{"):
        text = _executorch_trace(text)
    elif text.startswith("loc("):  # callsite(callee at caller)
        places = re.findall(_MLIR_STRING, text)
        return [SourceLine(_unescaped(file), int(line)) for file, line in places if file and line]
    elif plain := re.fullmatch(_PLAIN, text):
        return [SourceLine(plain[1], int(plain[2]))]
    frames = filter(None, (re.match(_PYTHON_FRAME, line) for line in reversed(text.split("\n"))))
    return [SourceLine(frame[1], int(frame[2])) for frame in frames]


def _executorch_trace(text: str) -> str:
    try:
        trace = json.loads(text)["torch_info"]["stack_trace"]
        return trace if isinstance(trace, str) else "\n".join(trace)
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""


def _unescaped(text: str) -> str:
    """MLIR writes each byte beyond ASCII as a backslash and two hexadecimal digits."""
    raw = text.encode(errors="replace")
    if b"\\" in re.sub(_MLIR_ESCAPE, b"", raw):
        return text  # a Windows path that its writer did not escape
    raw = re.sub(
        _MLIR_ESCAPE,
        lambda found: bytes.fromhex(found[1].decode()) if len(found[1]) == 2 else found[1],
        raw,
    )
    return raw.decode(errors="replace")
