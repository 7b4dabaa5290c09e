"""An object that lives in a process of its own, and whose methods the server awaits."""

import asyncio
import gc
import multiprocessing
import signal
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

Result = TypeVar("Result")


class WorkerError(Exception):
    """A fault in archpp itself, or the death of the process. The next call starts afresh."""


class AnalysisWorker:
    """Calls run one at a time, in order. One that is cancelled while it waits its turn never runs."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make
        self._turns = ThreadPoolExecutor(1)
        self._running: tuple[BaseProcess, Connection] | None = None
        self._closed = False

    async def call(self, method: Callable[..., Result], *arguments: object) -> Result:
        result: Result = await asyncio.wrap_future(self._turns.submit(self._exchange, method, arguments))
        return result

    def close(self) -> None:
        self._closed = True
        self._turns.shutdown(wait=False, cancel_futures=True)
        self._stop()

    def _exchange(self, method: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        _, connection = self._running or self._start()
        try:
            if self._closed:
                raise EOFError
            connection.send((method, arguments))
            failure, result = connection.recv()
        except (EOFError, OSError):
            failure = "the worker process died, perhaps for lack of memory"
        if failure:
            self._stop()  # Its caches may be half written.
            raise WorkerError(failure)
        return result

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")  # A fork would copy the locks of other threads.
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._make, theirs), daemon=True)
        process.start()
        theirs.close()
        self._running = process, ours
        return self._running

    def _stop(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()


def collect_garbage_steadily() -> None:
    """Seldom enough to cost little, yet often enough that old versions of a file do not pile up."""
    gc.set_threshold(20_000, 4, 4)


def _serve(make: Callable[[], object], connection: Connection) -> None:
    """It ends with the server, however that ends, because the connection closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_steadily()
    subject = make()
    with suppress(EOFError, OSError):
        while True:
            method, arguments = connection.recv()
            try:
                answer = "", method(subject, *arguments)
            except Exception as error:
                traceback.print_exc()  # Editors keep the server's stderr as its log.
                answer = repr(error), None
            connection.send(answer)
