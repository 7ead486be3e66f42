"""What goes wrong around the program ends in one line, with every file whole."""

import os
import resource
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.samples import EXAMPLE

PROGRAM = "import os, signal; {}\nfrom tosa_schema.cli import main; main()"
# Stops the process between two pieces of the file that it is writing.
SIGNAL_IN_MID_WRITE = """
import tosa_schema.codec.writing as writing
def pieces(*_):
    yield b"half"
    os.kill(os.getpid(), signal.{})
    yield b"rest"
writing.write_json = pieces
"""


@pytest.fixture
def fails(tmp_path):
    for name in ("a.json", "b.json"):
        shutil.copy(EXAMPLE, tmp_path / name)

    def run(line, code, message, setup="", **options):
        command = [sys.executable, "-c", PROGRAM.format(setup), *line.split()]
        done = subprocess.run(
            command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, timeout=60, **options
        )
        (only_line,) = done.stderr.splitlines()
        assert (done.returncode, message in only_line) == (code, True), only_line
        assert [path.read_bytes() for path in tmp_path.glob("*.json")] == [EXAMPLE.read_bytes()] * 2
        return sorted(path.name for path in tmp_path.iterdir())

    return run


@pytest.mark.parametrize("line", ["migrate a.json -o -", "validate a.json", "schema 1.0", "-h"])
def test_a_closed_pipe(line, fails):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        fails(line, 2, "standard output: Broken pipe", stdout=pipe)


def test_a_disk_that_fills_up(fails):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    left = fails(
        "migrate a.json --in-place", 2, "a.json: File too large", preexec_fn=small_files_only
    )
    assert left == ["a.json", "b.json"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt(name, fails):
    setup = f"signal.signal(signal.{name}, signal.SIG_DFL)"
    setup += SIGNAL_IN_MID_WRITE.format(name)
    assert fails("migrate a.json --in-place", 130, "interrupted", setup) == ["a.json", "b.json"]


def test_an_interrupt_ends_workers_that_are_busy(fails):
    setup = """import multiprocessing, time; multiprocessing.set_start_method('fork')
signal.signal(signal.SIGINT, signal.default_int_handler)
import tosa_schema.codec.writing as writing
first = multiprocessing.Lock()
def pieces(*_):
    yield b"half"
    if first.acquire(block=False):
        os.kill(os.getppid(), signal.SIGINT)
    time.sleep(600)
writing.write_json = pieces"""
    assert fails("migrate . --in-place -j 2", 130, "interrupted", setup) == ["a.json", "b.json"]


def test_a_dead_worker(fails):
    setup = "import multiprocessing; multiprocessing.set_start_method('fork')"
    setup += SIGNAL_IN_MID_WRITE.format("SIGKILL")
    fails("migrate . --in-place -j 2", 2, "a worker process died", setup)


def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    for name in ("a.json", "b.json"):
        shutil.copy(EXAMPLE, tmp_path / name)
    setup = """import multiprocessing, time; multiprocessing.set_start_method('fork')
import tosa_schema.codec.writing as writing
both = multiprocessing.Barrier(2)
def pieces(*_):
    yield b"half"
    if both.wait():
        os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(20)
writing.write_json = pieces"""
    command = [sys.executable, "-c", PROGRAM.format(setup), "migrate", ".", "--in-place", "-j2"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)  # waits for the workers' pipes too
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [EXAMPLE.read_bytes()] * 2


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("validate a.json >&-", 2),
        ("migrate a.json -o - >&-", 2),
        ("--version >/dev/full", 2),
        ("validate --no-such-flag 2>/dev/full", 2),
        ("migrate missing.json 2>/dev/full", 2),
        ("migrate missing.json 2>&-", 2),
        ("migrate a.json -o - 2>/dev/full >b.json", 0),
        ("run a.json --input image=~nobody-here/x.npy", 2),
    ],
)
def test_a_closed_or_full_stream_is_no_finding(line, code, tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "a.json")
    command = f"{shlex.quote(sys.executable)} -m tosa_schema {line}"
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False)
