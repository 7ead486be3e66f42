"""Running a user's command: without a shell, for a limited time, and with no child left behind."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from tosa_schema.backends.complaints import excerpt
from tosa_schema.errors import UsageError

_KEPT_BYTES = 1 << 20
_SHELL_FAILURES = range(126, 193)  # a script's program did not start, or a signal ended it
_TRACEBACK = "Traceback (most recent call last):"
_BUGS = re.compile(
    r"^(Assertion|Attribute|FileNotFound|Import|Index|Key|Memory|ModuleNotFound|Name|Overflow"
    r"|Recursion|Type|UnboundLocal|ZeroDivision)Error\b",
    re.MULTILINE,
)
_CRASH_REPORTS = re.compile(
    r"^==\d+==ERROR: \w+Sanitizer|^thread '.*'.* panicked at ", re.MULTILINE
)
_SHELL_OPERATORS = ("|", "||", "&&", ">", ">>", "<", "2>", "2>&1")


class Failure(NamedTuple):
    """Why a run gave no result."""

    kind: Literal["crash", "refusal", "timeout", "no output"]
    how: str
    """Such as "exited with 1"."""
    status: int | None = None
    """A command's exit code, or minus the signal that killed it."""
    output: str = ""
    """The end of what it printed, with standard error last, or the text of its exception."""

    def __str__(self) -> str:
        return self.how + "".join(f"\n  | {line}" for line in excerpt(self.output))


class Command:
    """A command line with placeholders such as `{graph}`."""

    def __init__(self, text: str, timeout: float, flag: str) -> None:
        """Errors call it by its `flag`."""
        try:
            self._words = shlex.split(text)
        except ValueError as error:
            raise UsageError(f"{flag} cannot be split into arguments: {error}") from None
        if not timeout > 0:
            raise UsageError("the timeout must be a positive number of seconds")
        self._timeout, self._flag = timeout, flag

    def has(self, placeholder: str) -> bool:
        return any(f"{{{placeholder}}}" in word for word in self._words)

    def check(self) -> None:
        """Refuse what would fail on every case."""
        if shutil.which(program := os.path.expanduser(self._words[0])) is None:  # noqa: PTH111
            raise UsageError(f"{self._flag}: there is no program {program!r} that can be run")
        if operator := next((word for word in self._words if word in _SHELL_OPERATORS), None):
            raise UsageError(f"{self._flag} runs without a shell; put {operator!r} in a script")

    def run(self, places: Mapping[str, Path], scratch: Path) -> Failure | None:
        """Run it, with its output in the files `stdout` and `stderr` of the folder `scratch`."""
        pattern = rf"\{{({'|'.join(places)})\}}"
        words = [re.sub(pattern, lambda name: str(places[name[1]]), w) for w in self._words]
        words[0] = os.path.expanduser(words[0])  # noqa: PTH111
        status = self._wait_for(words, scratch)
        if status == 0:
            return None
        output = printed(scratch)
        if status is None:
            return Failure("timeout", f"did not end within {self._timeout:g} s", None, output)
        if status < 0:
            return Failure("crash", f"was killed by signal {-status}", status, output)
        is_signal = status in _SHELL_FAILURES or status > 255  # Windows has codes for signals
        is_crash = is_signal or _reports_a_crash(output)
        return Failure("crash" if is_crash else "refusal", f"exited with {status}", status, output)

    def _wait_for(self, words: list[str], scratch: Path) -> int | None:
        """The exit status, or None if the time ran out. Files, unlike pipes, cannot block it."""
        with (scratch / "stdout").open("wb") as out, (scratch / "stderr").open("wb") as err:
            try:
                process = subprocess.Popen(
                    words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
                )
            except OSError as error:
                problem = f"{words[0]!r} cannot be started: {error.strerror}"
                raise UsageError(f"{self._flag}: {problem}") from None
            try:
                return process.wait(self._timeout)
            except subprocess.TimeoutExpired:
                return None
            finally:
                _kill_group(process)
                process.wait()


def _reports_a_crash(output: str) -> bool:
    """Python, Rust and the sanitizers end a crashed program with an ordinary exit code."""
    _, traceback, last = output.rpartition(_TRACEBACK)
    return bool((traceback and _BUGS.search(last)) or _CRASH_REPORTS.search(output))


def printed(scratch: Path) -> str:
    """What the run in this folder printed, without the folder's name, which differs each time."""
    text = "\n".join(filter(None, (_tail(scratch / name) for name in ("stdout", "stderr"))))
    return text.replace(f"{scratch}{os.sep}", "")


def _tail(path: Path) -> str:
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, path.stat().st_size - _KEPT_BYTES))
            text = file.read(_KEPT_BYTES).decode(errors="replace").strip()
    except OSError:  # the command has tidied up
        return ""
    return text.split("\n", 1)[-1] if start else text  # half a line would read as another message


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    """Also after a clean exit: a group keeps its id for as long as any child is in it."""
    if not hasattr(os, "killpg"):
        process.kill()
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
