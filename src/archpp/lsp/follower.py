"""Keeps a worker's result for each open document up to date."""

import asyncio
import traceback
from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from archpp.lsp.analysis.base import Analysis
from archpp.lsp.documents import Documents
from archpp.lsp.worker import AnalysisWorker, WorkerError

Result = TypeVar("Result")

_PAUSE_SECONDS = 0.03
"""Lets a burst of edits pass before work starts."""
_IDLE_SECONDS = 1.0
"""How often to look for changes on disk. Many editors report none, and none reports those of an SDK."""
_IDLE_SHARE = 0.02
"""The most of a core that looking may take."""


class Failure(NamedTuple):
    text: str
    message: str


class Follower(Generic[Result]):
    def __init__(
        self,
        analysis: type[Analysis[Result]],
        worker: AnalysisWorker,
        documents: Documents,
        on_progress: Callable[[], None],
    ) -> None:
        self.results: dict[str, Result] = {}
        """By real path. Some may be stale: see `is_current`."""
        self.failures: dict[str, Failure] = {}
        """A text that broke the worker is not tried again."""
        self._analysis = analysis
        self._worker = worker
        self._documents = documents
        self._on_progress = on_progress
        self._buffers: Mapping[str, str] = {}
        """As the worker last saw them."""
        self._stale: list[str] = []
        self._idle_seconds = _IDLE_SECONDS
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    def is_current(self, path: str) -> bool:
        return path not in self._stale and self._buffers == self._documents.buffers

    async def run(self) -> None:
        while True:
            try:
                while await self._step():
                    pass
                await self._rest()
                await asyncio.sleep(_PAUSE_SECONDS)
            except Exception:  # Such as a worker's death between two documents. The next call replaces it.
                traceback.print_exc()
                await asyncio.sleep(_IDLE_SECONDS)

    async def _rest(self) -> None:
        """Until the editor says something, or it is time to look for changes on disk."""
        waking = asyncio.create_task(self._woken.wait())
        # Before Python 3.12, `wait_for` can swallow the cancellation that ends the server.
        woken, _ = await asyncio.wait([waking], timeout=self._idle_seconds)
        if not woken:
            waking.cancel()
            await self._worker.call(self._analysis.prepare)
            seconds = await self._worker.call(self._analysis.look_at_disk)
            self._idle_seconds = max(_IDLE_SECONDS, seconds / _IDLE_SHARE)

    async def _step(self) -> bool:
        """Analyse the stale document that was edited last. Returns whether there was one."""
        self._woken.clear()
        buffers = self._documents.buffers
        stale = await self._worker.call(self._analysis.stale, buffers)
        self.failures = {path: each for path, each in self.failures.items() if buffers.get(path) == each.text}
        self.results = {path: result for path, result in self.results.items() if path in buffers}
        self._buffers, self._stale = buffers, [path for path in stale if path not in self.failures]
        self._on_progress()
        if not self._stale:
            return False
        path = self._stale[-1]
        try:
            self.results[path] = await self._worker.call(self._analysis.analyse, path, buffers)
        except WorkerError as error:
            self.results.pop(path, None)
            self.failures[path] = Failure(buffers[path], str(error))
        self._stale.remove(path)
        self._on_progress()
        return True
