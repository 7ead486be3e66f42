"""Whether two failures of a back end are the same one, though sizes and names differ."""

import re
import tempfile
from collections.abc import Collection

from tosa_schema.backends.complaints import LAST_LINES, complaints, without_noise
from tosa_schema.backends.process import Failure

# MLIR begins a diagnostic with the operator's source location, which does not stay.
_PLACE = r"(?m)^.*(:\d+:\d+|<unknown>:0): (?=error:)|\bloc\(.*\)"
_NUMBER = r"""(?x)
    (?P<kept> \.(c|cc|cpp|h|hpp|inc|py|rs)[:(]\d+ | (?i:code|errno|error|status)\ \d+ )
    | 0x[0-9a-f]{6,} | %\w+
    | (?<![A-Za-z\d]) -? \d+ ( (x|\.|,\ ?|e[-+]?) -?\d+ )* x?"""


def same_failure(first: Failure, second: Failure, names: Collection[str] = ()) -> bool:
    """Whether `second` ends as `first` does, with its first complaint and no new one.

    `names` are those of the tensors in both graphs.
    """
    if not same_ending(first, second):
        return False
    if first.kind == "timeout":  # it stopped at no particular line
        return True
    old, new = _lines(first.output, names), _lines(second.output, names)
    cause = complaints(old)[:1] or old[-1:]
    return {*cause} <= {*new} and {*complaints(new), *new[-LAST_LINES:]} <= {*old}


def same_ending(first: Failure, second: Failure) -> bool:
    if (first.kind, first.status) != (second.kind, second.status):
        return False
    return first.kind == "no output" or first.how == second.how  # that one names the output


def _lines(output: str, names: Collection[str]) -> list[str]:
    """What a run printed, without what changes as its graph shrinks."""
    text = re.sub(_PLACE, "", without_noise(output))
    text = re.sub(rf"{re.escape(tempfile.gettempdir())}[/\\]\w*tmp[\w.-]+", "#", text)
    used = [name for name in names if name.strip() and name in text and not name.isdecimal()]
    if used:
        longest_first = "|".join(map(re.escape, sorted(used, key=len, reverse=True)))
        text = re.sub(rf"(?<![\w.])({longest_first})(?!\w)", "#", text)
    text = re.sub(_NUMBER, lambda found: found["kept"] or "#", text)
    text = re.sub(r"#( \w+?)s\b", r"#\1", text)  # "1 operator" and "2 operators"
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
