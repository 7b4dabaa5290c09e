"""Spread work over processes that never outlive the one that asked."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from types import ModuleType
from typing import Any

from archpp.errors import ArchppError

Work = Callable[[Any], Any]


class Pool:
    """Each process has its own copy of `work`, and keeps it from one `map` to the next."""

    def __init__(self, work: Work, processes: int) -> None:
        self._others = set(multiprocessing.active_children())
        self._executor = ProcessPoolExecutor(processes, initializer=_start, initargs=(work,))

    def map(self, items: Iterable[object]) -> Iterator[Any]:
        try:
            with _without_main_module():
                results = self._executor.map(_do, items)
            yield from results
        except BrokenProcessPool:
            raise ArchppError("a worker process died, perhaps for lack of memory; try -j 1") from None

    def close(self) -> None:
        # Nothing more is wanted of them, and after Ctrl-C the executor would wait for their work.
        for child in set(multiprocessing.active_children()) - self._others:
            child.kill()
        self._executor.shutdown()


@contextmanager
def _without_main_module() -> Iterator[None]:
    """Where Python does not fork, it would run the caller's script again in each process."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


_work: list[Work] = []


def _start(work: Work) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent alone answers Ctrl-C.
    Thread(target=_end_with_parent, daemon=True).start()
    _work.append(work)


def _end_with_parent() -> None:
    """A parent that is killed cannot clean up, so each process watches for its end."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: object) -> object:
    return _work[0](item)
