"""Feeds damaged files of every version and format to `loads`, then to `validate` and `migrate`.

Runs under a cap on memory and on the processor time per file. Anything but a result or a
`TosaError` is a find, and is saved as `find-<seed>-<number>`. The same seed gives the same files,
whatever the number of workers.
"""

import argparse
import contextlib
import itertools
import os
import random
import sys
import time
import traceback
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from unittest import mock

import tosa_schema as ts
from tests.codec.programs import program
from tests.codec.raw import without_stamp
from tests.migrations.cases import REFUSALS, REWRITES
from tests.mutation import damage
from tests.samples import ROOT, draft_tour, tour
from tests.sketch import sketch
from tosa_schema.codec import sizes
from tosa_schema.codec.programs import is_program
from tosa_schema.loading import opened_content
from tosa_schema.migrating import migrate_mlir
from tosa_schema.spec.releases import WRITABLE
from tosa_schema.spec.versions import traits

MEMORY_CAP = 2 << 30
SECONDS_PER_FILE = 5
FILES_PER_TASK = 1000
LIMITS = ts.Limits(memory_bytes=1 << 28)


@cache
def originals():
    graphs = [sketch(case.source, case.text) for case in [*REWRITES.values(), *REFUSALS]]
    graphs += [tour(version) for version in ts.VERSIONS] + [draft_tour()] * 4
    formats = ("binary", "binary", "flatc", "json")
    return [ts.dumps(graph, format) for graph in graphs for format in formats] + _unusual() * 4


@cache
def mlir_originals():
    """Each rewrite's graph as one release spells it, and the example that was typed."""
    releases, texts = itertools.cycle(WRITABLE), [(ROOT / "examples" / "old.mlir").read_bytes()] * 4
    with warnings.catch_warnings(action="ignore", category=ts.TosaWarning):
        for case in REWRITES.values():
            with contextlib.suppress(ts.MigrationError):
                graph = sketch(case.source, case.text)
                texts.append(ts.dumps(graph, "mlir", llvm=next(releases), verify=False))
    return texts


def _unusual():
    """Binaries that take other paths through the reader."""
    small = ts.dumps(sketch("1.0", "const a INT8[3] 1\nb INT8[3] = IDENTITY a\noutput b"))
    delegates = [("TOSABackend", small), ("EthosUBackend", b"vela"), ("TOSABackend", small)]
    files = [program(*delegates[:n], inline=inline) for n in (1, 2, 3) for inline in (False, True)]
    files *= 2
    files += [without_stamp(tour(v)) for v in ts.VERSIONS if not traits(v).stamp_required]
    draft = sketch("1.0", "input x FP16[3]\ny FP16[3] = ADD x x\noutput y").model_dump()
    draft["version"]["draft"], draft["regions"][0]["blocks"][0]["shapes"] = True, None
    files.append(ts.dumps(tour("1.0").model_validate(draft)))
    for version in filter(sizes.takes_outlying_data, ts.VERSIONS):
        with mock.patch.object(sizes, "FLATBUFFER_BYTES", 1000):
            files.append(ts.dumps(sketch(version, "const a INT8[1001] 1\noutput a")))
    # Today's writer stamps any graph 1.1, so that the reader has to tell what it needs.
    files += [
        ts.dumps(g).replace(b"+tosa-schema", b"+another-one") for g in (tour("1.1"), draft_tour())
    ]
    with mock.patch.object(sizes, "FLATBUFFER_BYTES", 1000):
        files.append(ts.dumps(sketch("1.1", "const a BS32_FP8UE8M0_MXINT8[32,32] 1\noutput a")))
    return files


def exercise(content, rng):
    """How far the file gets."""
    partition = rng.choice((None, 0, 1)) if is_program(content) else None
    with warnings.catch_warnings(action="ignore", category=ts.TosaWarning):
        try:
            graph = ts.loads(content, limits=LIMITS, partition=partition)
        except ts.TosaError:
            return "unreadable"
        try:
            valid = ts.validate(graph, level="8K", limits=LIMITS).ok
            if opened_content(content, LIMITS).mlir:
                return _edit(content, graph, rng)
            migrated = ts.migrate(graph, rng.choice(ts.VERSIONS), limits=LIMITS)
        except ts.TosaError:
            return "refused"
    ts.dumps(migrated, rng.choice(("binary", "json")))
    assert not valid or ts.validate(migrated, limits=LIMITS).ok
    return "migrated"


def _edit(content, graph, rng):
    llvm = rng.choice(WRITABLE)
    edited = migrate_mlir(content, llvm, limits=LIMITS).data
    assert migrate_mlir(edited, llvm, verify=False, limits=LIMITS).data == edited
    ts.dumps(graph, "mlir", llvm=llvm, limits=LIMITS)
    return "migrated"


def _time_is_up(*_):
    raise TimeoutError


def run_task(seed, paths, mlir, numbers):
    """The tally of these files, and the seconds and number of the slowest."""
    import resource
    import signal

    warnings.simplefilter("ignore", ts.TosaWarning)
    pool = [path.read_bytes() for path in paths] or (mlir_originals if mlir else originals)()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGPROF, _time_is_up)
    tally, slowest = Counter(), (0, 0)
    for number in numbers:
        rng = random.Random(f"{seed}-{number}")
        content, start = damage(rng.choice(pool), rng), time.perf_counter()
        signal.setitimer(signal.ITIMER_PROF, SECONDS_PER_FILE)
        try:
            tally[exercise(content, rng)] += 1
        except Exception:
            tally["finds"] += 1
            Path(f"find-{seed}-{number}").write_bytes(content)
            traceback.print_exc()
        slowest = max(slowest, (time.perf_counter() - start, number))
    signal.setitimer(signal.ITIMER_PROF, 0)
    return tally, slowest


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m tools.fuzz_files", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=100_000)
    parser.add_argument("seed", nargs="?", type=int, default=0)
    parser.add_argument("files", nargs="*", type=Path, help="damage these instead")
    parser.add_argument("--mlir", action="store_true", help="damage MLIR text instead")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args(arguments)
    numbers = range(options.count)
    tasks = [numbers[start : start + FILES_PER_TASK] for start in numbers[::FILES_PER_TASK]]
    with ProcessPoolExecutor(options.jobs) as workers:
        results = list(
            workers.map(partial(run_task, options.seed, options.files, options.mlir), tasks)
        )
    tally = sum((tally for tally, _ in results), Counter())
    seconds, number = max(slowest for _, slowest in results)
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in tally.most_common())
    print(f"{tally.total():,} files: {outcomes}; the slowest took {seconds:.2f} s (file {number})")
    return bool(tally["finds"])


if __name__ == "__main__":
    sys.exit(main())
