"""What every command prints with, and exits with."""

import os
import signal
import sys
from typing import TextIO

from tosa_schema.text import printable

CLEAN, FINDINGS, COULD_NOT_RUN, INTERRUPTED = 0, 1, 2, 130
ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_COLOURS = {"error": "31", "warning": "33"}


def say(text: str) -> None:
    """Print a result."""
    _write(sys.stdout, text)


def log(text: str) -> None:
    """Print anything that is not a result."""
    try:
        _write(sys.stderr, text)
    except OSError:  # there is nowhere to say so, and the exit code still tells the outcome
        abandon(sys.stderr)


def warn(text: str) -> None:
    log(f"warning: {text}")


def exit_on_errors(errors: list[str]) -> None:
    """End a command that went on past the parts of a file that cannot be read."""
    for error in errors:
        log(f"error: {error}")
    if errors:
        sys.exit(COULD_NOT_RUN)


def abandon(stream: TextIO) -> None:
    """Spare a stream that is closed or full Python's last flush, which would fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write(stream: TextIO, text: str) -> None:
    # The one place where text meets the terminal, so nothing from a file can act on it.
    text = "\n".join(map(printable, text.split("\n")))
    if stream.isatty() and not os.environ.get("NO_COLOR"):
        for word, colour in _COLOURS.items():
            text = text.replace(f"{word}:", f"\x1b[{colour}m{word}:\x1b[0m")
    encoding = stream.encoding or "utf-8"
    stream.write(f"{text}\n".encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()  # so that the two streams keep their order in one log
