"""Has each SDK indexed once, in a process of its own, so that neither checks nor answers wait for it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.progress import Progress

from archpp.lsp.analysis.checks import index_sdk
from archpp.lsp.worker import AnalysisWorker, WorkerError
from archpp.project.settings import Settings


async def index_aside(settings: Settings, progress: Progress | None) -> None:
    worker, token = AnalysisWorker(partial(replace, settings)), f"index {settings.sdk}"
    try:
        with suppress(JsonRpcException, WorkerError):  # The next check does it then, and reports what fails.
            if progress:
                await progress.create_async(token)
                message = "once; names and APIs are checked after it"
                progress.begin(token, types.WorkDoneProgressBegin("Indexing the SDK", message=message))
            await worker.call(index_sdk)
    finally:
        worker.close()
    if progress:
        progress.end(token, types.WorkDoneProgressEnd())
