"""Feeds damaged files to both readers, then to `validate` and `migrate`.

    python -m tests.fuzz_files [COUNT [SEED [FILE...]]]

Runs under a cap on memory and on the time per file. Anything but a result or a `TosaError` is a
find, and is saved as `find-<seed>-<number>`.
"""

import random
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import tosa_schema as ts
from tests.migrations.cases import REFUSALS, REWRITES
from tests.mutation import damage
from tests.samples import tour
from tests.sketch import sketch

MEMORY_CAP = 2 << 30
SECONDS_PER_FILE = 5
LIMITS = ts.Limits(memory_bytes=1 << 28)


def originals():
    graphs = [sketch(case.source, case.text) for case in [*REWRITES.values(), *REFUSALS]]
    graphs += [tour(version) for version in ts.VERSIONS] * 3
    formats = ("binary", "binary", "flatc", "json")
    return [ts.dumps(graph, format) for graph in graphs for format in formats]


def exercise(content, rng):
    """How far the file gets."""
    with warnings.catch_warnings(action="ignore", category=ts.TosaWarning):
        try:
            graph = ts.loads(content, limits=LIMITS)
        except ts.TosaError:
            return "unreadable"
    valid = ts.validate(graph, level="8K", limits=LIMITS).ok
    try:
        migrated = ts.migrate(graph, rng.choice(ts.VERSIONS), limits=LIMITS)
    except ts.TosaError:
        return "refused"
    ts.dumps(migrated, rng.choice(("binary", "json")))
    assert ts.validate(migrated, limits=LIMITS).ok or not valid
    return "migrated"


def _time_is_up(*_):
    raise TimeoutError


def main(count="100000", seed="0", *files):
    import resource
    import signal

    pool = [Path(name).read_bytes() for name in files] or originals()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGALRM, _time_is_up)
    rng, tally, slowest = random.Random(int(seed)), Counter(), 0
    for number in range(int(count)):
        content, start = damage(rng.choice(pool), rng), time.perf_counter()
        signal.alarm(SECONDS_PER_FILE)
        try:
            tally[exercise(content, rng)] += 1
        except Exception:
            tally["finds"] += 1
            Path(f"find-{seed}-{number}").write_bytes(content)
            traceback.print_exc()
        slowest = max(slowest, time.perf_counter() - start)
    signal.alarm(0)
    print(dict(tally), f"slowest file: {slowest:.2f} s")
    return bool(tally["finds"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
