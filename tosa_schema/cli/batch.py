"""Finding the graphs under some paths, and working through them."""

import json
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from tosa_schema.cli.console import INTERRUPTED
from tosa_schema.codec.binary_reader import is_binary
from tosa_schema.errors import TosaError, UsageError
from tosa_schema.text import counted

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_TEXT_SUFFIXES = ("", ".json", ".json5", ".jsonc", ".txt")
_GRAPH_KEY = re.compile(r"""\b(?:_m(?:aj|in)or|operators|tensors)["']?\s*:\s*[\[\d]""")
_ROOT_KEY = re.compile(r"""\b(?:version["']?\s*:\s*\{|(?:blocks|regions)["']?\s*:\s*\[)""")
_HEAD_BYTES = 1 << 20
_WORTH_WORKERS = 50  # files


class Found(NamedTuple):
    path: Path
    relative: Path
    """The path below the folder that was given, or the bare name of a file that was."""
    named: bool
    """Whether the user named this very file."""


def find_graphs(paths: Iterable[Path]) -> tuple[list[Found], int]:
    """The files to work on, and the number of other files that were passed over."""
    found: dict[Path, Found] = {}
    others = 0
    for given in paths:
        if not given.is_dir():
            found.setdefault(given, Found(given, Path(given.name), named=True))
            continue
        for folder, subfolders, names in os.walk(given, onerror=_reraise):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            here, below = Path(folder), Path(folder).relative_to(given)
            for name in sorted(names):
                if _may_be_graph(folder, name):
                    found.setdefault(here / name, Found(here / name, below / name, named=False))
                else:
                    others += 1
    if not found:
        raise UsageError(f"found no TOSA file in {', '.join(map(str, paths))}")
    return _told_apart(list(found.values())), others


def _told_apart(found: list[Found]) -> list[Found]:
    """As in `suite/*/test.json`, names may repeat. Then the folders that differ belong to them."""
    if len({item.relative for item in found}) == len(found):
        return found
    common = os.path.commonpath([item.path.parent.resolve() for item in found])
    return [
        item._replace(relative=item.path.parent.resolve().relative_to(common) / item.path.name)
        for item in found
    ]


def _reraise(error: OSError) -> None:
    raise error


def _may_be_graph(folder: str, name: str) -> bool:
    """A graph that is damaged or cannot be opened has to pass, so that it is reported."""
    suffix = name[name.rfind(".") :].lower() if "." in name else ""
    if name.startswith(".") or suffix == ".npy":
        return False
    path = Path(folder, name)
    try:
        if not path.is_file() or suffix == ".tosa":
            return suffix == ".tosa" and not path.is_fifo()
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES if suffix in _TEXT_SUFFIXES else 8)
    except OSError:
        return suffix in (".tosa", ".json")
    text = head.decode(json.detect_encoding(head), "replace")
    return is_binary(head) or bool(_ROOT_KEY.search(text) and _GRAPH_KEY.search(text))


def summary(tally: Counter[str], others: int) -> str:
    """The last line of a batch, from the number of graphs that ended in each way."""
    counts = ", ".join(f"{count:,} {status}" for status, count in tally.most_common())
    passed = f"; passed over {counted(others, 'other file')}" if others else ""
    return f"{counted(tally.total(), 'graph')}: {counts}{passed}"


def work_through(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int | None
) -> Iterator[_Result]:
    """The results in order, with a progress bar on a terminal."""
    if workers is None:
        workers = (os.cpu_count() or 1) if len(jobs) >= _WORTH_WORKERS else 1
    workers = min(workers, len(jobs))
    results = _in_workers(work, jobs, workers) if workers > 1 else map(work, jobs)
    if len(jobs) > 1 and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(
            *columns,
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            auto_refresh=False,  # a thread must not be running while workers are forked
            redirect_stdout=sys.stdout.isatty(),
        ) as progress:
            task, drawn = progress.add_task("", total=len(jobs)), 0.0
            for result in results:
                yield result
                due = progress.get_time() - drawn > 0.1
                progress.update(task, advance=1, refresh=due)
                drawn = progress.get_time() if due else drawn
    else:
        yield from results


def _in_workers(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Iterator[_Result]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children

    pool = ProcessPoolExecutor(workers, initializer=_leave_signals_to_parent)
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


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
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
