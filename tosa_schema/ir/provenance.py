"""The line of the user's model that an operator came from, out of a converter's location text."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

# Few files have locations, so these are compiled on first use and not at every start.
_PYTHON_FRAME = r'\s*File "(.+?)", line (\d{1,9})\b'
# Every string is consumed, even one that never ends, so that none is searched twice.
_MLIR_STRING = r'"((?:[^"\\]|\\.)*+)"?(?::(\d{1,9})\b)?'
_MLIR_ESCAPE = rb"\\([0-9A-Fa-f]{2}|.)"
_PLAIN = r"([^\n]+?\.\w{1,8}):(\d{1,9})(?::\d+)?"

_FRAMEWORK = r"""(?x)
    -packages/(torch|torchao|torch_mlir|executorch|tensorflow|(tf_)?keras|jax|flax|absl)/
    # In a checkout the name alone says too little: users call their folders so, too.
    | (^|/)(torch/(nn|fx|ao|export|utils|_\w+) | executorch/(src/executorch/)?(backends|exir)
           | tensorflow/(python|lite|compiler) | keras/src | jax/_src)/
    | /lib/python[\d.]+/(?!(site|dist)-packages/)
    | ^<(eval_with_key|frozen|string)"""
_LAYERS = r"(^|/)(torch/nn|layers)/"


class SourceLine(NamedTuple):
    file: str
    line: int


@lru_cache(256)
def source_line(location: str | None) -> SourceLine | None:
    """The innermost frame outside the framework.

    A model made of stock layers has none. It gets that of the layer, or else the innermost.
    """
    frames = _innermost_first(location or "")

    def remoteness(frame: SourceLine) -> tuple[bool, bool]:
        path = frame.file.replace("\\", "/")
        in_framework = bool(re.search(_FRAMEWORK, path))
        return in_framework, in_framework and not re.search(_LAYERS, path)

    return min(frames, key=remoteness, default=None)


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
    raw = re.sub(
        _MLIR_ESCAPE,
        lambda found: bytes.fromhex(found[1].decode()) if len(found[1]) == 2 else found[1],
        text.encode(errors="replace"),
    )
    return raw.decode(errors="replace")
