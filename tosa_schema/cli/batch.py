"""Working through many files."""

import gc
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from tosa_schema.cli.progress import progress_bar
from tosa_schema.text import counted

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_WORTH_WORKERS = 50  # files


def summary(tally: Counter[str], others: int) -> str:
    """The last line of a batch, from the number of graphs that ended in each way."""
    counts = ", ".join(f"{count:,} {status}" for status, count in tally.most_common())
    passed = f"; passed over {counted(others, 'other file')}" if others else ""
    return f"{counted(tally.total(), 'graph')}{counts and ': '}{counts}{passed}"


def work_through(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int | None
) -> Iterator[_Result]:
    """The results in order, with a progress bar on a terminal."""
    if workers is None:
        workers = (os.cpu_count() or 1) if len(jobs) >= _WORTH_WORKERS else 1
    workers = min(workers, len(jobs))
    if len(jobs) <= 1:
        yield from map(work, jobs)
        return
    from tosa_schema.cli.workers import in_workers  # multiprocessing is slow to import

    gc.freeze()  # or the first collection of each worker goes through all that was imported
    work = partial(_leaving_no_garbage, work)
    results = in_workers(work, jobs, workers) if workers > 1 else map(work, jobs)
    with progress_bar() as advance:
        for result in results:
            yield result
            advance("", len(jobs))


def _leaving_no_garbage(work: Callable[[_Job], _Result], job: _Job) -> _Result:
    """A normalized graph has cycles, which would keep its weights until some later collection."""
    result = work(job)
    gc.collect(0)
    return result
