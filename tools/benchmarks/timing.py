"""The timing of processes and calls, and the table that shows it."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import tosa_schema as ts
from tests.arm.tools import QUIET
from tests.samples import ROOT

COMMAND = Path(sys.executable).with_name("tosa-schema")
# Without cached bytecode, most of a short run would go to compiling numpy and pydantic.
ENVIRONMENT = os.environ | QUIET | {"PYTHONDONTWRITEBYTECODE": ""}
# A child starts with its parent's peak memory, so a small process has to be the parent.
LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
print(usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


class Timer:
    def __init__(self, scratch, repeats, cpu=False):
        """With `cpu` it counts processor time, which other work on the machine changes less."""
        self.scratch, self.repeats, self.cpu = scratch, repeats, cpu

    def process(self, *command, output=None, codes=(0,)):
        """Median seconds and peak megabytes of a whole process, which writes `output` afresh."""
        runs = []
        for _ in range(self.repeats):
            if output:
                (self.scratch / output).unlink(missing_ok=True)
            launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
            printed = subprocess.check_output(launch, cwd=self.scratch, env=ENVIRONMENT)
            elapsed, used, megabytes, code = map(float, printed.split())
            assert code in codes, f"{command} exited with {code}"
            runs.append((used if self.cpu else elapsed, megabytes))
        return tuple(map(statistics.median, zip(*runs, strict=True)))

    def in_process(self, work):
        work()
        clock, runs = time.process_time if self.cpu else time.perf_counter, []
        for _ in range(self.repeats):
            start = clock()
            work()
            runs.append(clock() - start)
        return statistics.median(runs)


def compile_sources():
    """Installing does so, and a checkout may not."""
    for folder in (Path(ts.__file__).parent, ROOT / "migrations"):
        compileall.compile_dir(folder, quiet=1)


def heading(first, second):
    print(f"{'':58}{first:>9}{second:>12}{'ratio':>10}")


def row(work, ours, other, unit="s"):
    digits = 3 if unit == "s" else 0
    cells = "".join(f"{value:9.{digits}f} {unit:2}" for value in (ours, other))
    print(f"{work:58}{cells}{ours / other:7.2f}", flush=True)
