"""Worker processes, which never outlive the command."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing import active_children, parent_process
from threading import Thread
from typing import TypeVar

from tosa_schema.cli.console import ENDING_SIGNALS, INTERRUPTED
from tosa_schema.errors import TosaError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def in_workers(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Iterator[_Result]:
    pool = ProcessPoolExecutor(workers, initializer=_start_worker)
    size = max(1, min(8, len(jobs) // (16 * workers)))
    try:
        chunks = [
            pool.submit(_work_on, work, jobs[i : i + size]) for i in range(0, len(jobs), size)
        ]
        for chunk in chunks:
            yield from chunk.result()
    except BrokenProcessPool:
        raise TosaError(
            "a worker process died, perhaps for lack of memory; every file is whole. Try -j 1"
        ) from None
    except BaseException:
        for worker in active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown()


def _start_worker() -> None:
    _leave_signals_to_parent()
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, and they would go on replacing files."""
    parent = parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _leave_signals_to_parent() -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _work_on(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """In a worker. Ended by the parent, it unwinds first, so that no temporary file stays."""
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return [work(job) for job in jobs]
        finally:
            _leave_signals_to_parent()
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)
