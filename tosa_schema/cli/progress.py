"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_DRAWINGS = 0.1


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int | None], None]]:
    """Gives a function to call after each item, with the title and the total of its bar.

    Only a terminal shows the bars.
    """
    if not sys.stderr.isatty():
        yield lambda title, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    tasks: dict[str, TaskID] = {}
    drawn = 0.0

    def advance(title: str, total: int | None) -> None:
        nonlocal drawn
        if title not in tasks:
            tasks[title] = progress.add_task(title, total=total)
        progress.advance(tasks[title])
        if progress.get_time() - drawn > _SECONDS_BETWEEN_DRAWINGS:
            progress.refresh()
            drawn = progress.get_time()

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        auto_refresh=False,  # a thread must not be running while workers are forked
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        yield advance
