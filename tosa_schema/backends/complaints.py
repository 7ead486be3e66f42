"""Finding the lines that say what went wrong, among all that a program printed."""

import re

from tosa_schema.text import printable

LAST_LINES = 3
_SHOWN_CHARACTERS = 400
_TELLING = r"""(?ix) error | assert | fatal | exception | panic | fail | abort | unsupported
    | invalid | illegal | \b(bad|too|not|cannot)\b"""
# Warnings, notes, frames of a stack, and a quoted line with the marks under it.
_NOISE = r"""(?imx) ^( (\W*|\S+\ )warning.* | .*\bnote:.*
    | [ \t]*(\#?\d+\ +\S+\ +0x | \#\d+\  | File\ ").*
    | ([ \t].*\n)? [ \t]*[\^~]+ )$"""


def without_noise(output: str) -> str:
    return re.sub(_NOISE, "", output)


def complaints(lines: list[str]) -> list[str]:
    return [line for line in lines if re.search(_TELLING, line)]


def excerpt(output: str) -> list[str]:
    """The first complaint, which as a rule names the cause, and the last lines."""
    text = without_noise(output).strip() or output
    lines = [line for line in text.splitlines() if line.strip()]
    earlier, shown = lines[:-LAST_LINES], lines[-LAST_LINES:]
    for first in complaints(earlier)[:1]:
        start = earlier.index(first)
        end = start + 1 + first.rstrip().endswith(":")  # Arm's model goes on in the next line
        shown = [*earlier[start:end], *["..."] * (end < len(earlier)), *shown]
    return [printable(_shortened(line.expandtabs())) for line in shown]


def _shortened(line: str) -> str:
    """A failed assertion of C++ has its condition after a long path and signature."""
    half = _SHOWN_CHARACTERS // 2
    return line if len(line) <= _SHOWN_CHARACTERS else f"{line[:half]} ... {line[-half:]}"
