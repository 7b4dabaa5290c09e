"""A progress bar on stderr, for long runs on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from archpp.output.terminal import is_terminal

FEWEST_FILES = 20
SECONDS_BETWEEN_FRAMES = 0.1


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None] | None]:
    """Yields the function that advances the bar, or None where no bar is shown."""
    if total < FEWEST_FILES or not is_terminal(sys.stderr):
        yield None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    # rich would redraw from a thread, which is not safe in a process that forks workers.
    with Progress(
        label,
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=total)
        drawn = time.monotonic()

        def advance(files: int) -> None:
            nonlocal drawn
            bar.advance(task, files)
            if time.monotonic() - drawn >= SECONDS_BETWEEN_FRAMES:
                bar.refresh()
                drawn = time.monotonic()

        yield advance
