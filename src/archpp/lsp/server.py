"""The server's state, and its life: from the first message, through each edit, to the last."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from archpp.lsp.analysis.branches import Branch
from archpp.lsp.analysis.checks import Checks
from archpp.lsp.analysis.inspector import Inspector
from archpp.lsp.analysis.setup import Options
from archpp.lsp.diagnostics import RulePages
from archpp.lsp.documents import Document, Documents
from archpp.lsp.follower import Follower
from archpp.lsp.indexing import index_aside
from archpp.lsp.publisher import Publisher
from archpp.lsp.worker import AnalysisWorker, WorkerError
from archpp.project.settings import Settings

Answer = TypeVar("Answer")


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """pygls's own handler keeps a future for every edit, and a text that the server never reads."""
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)


class Server(LanguageServer):
    def __init__(self, options: Options, scratch: Path) -> None:
        # pygls would apply partial changes to lines that it splits at form feeds too.
        super().__init__("archpp", version("archpp"), types.TextDocumentSyncKind.Full, protocol_cls=_Protocol)
        self.documents = Documents(options.given.workspace)
        self._checker = AnalysisWorker(partial(Checks, options))
        self._inspector = AnalysisWorker(partial(Inspector, options))
        self._checks = Follower(Checks, self._checker, self.documents, self._on_check)
        self._branch_maps = Follower(Inspector, self._inspector, self.documents, self._on_progress)
        pages = RulePages(scratch, options.given.platform)
        send = self.text_document_publish_diagnostics
        self.publisher = Publisher(self.documents, self._checks, self._branch_maps, pages, send)
        self._labelled: dict[str, tuple[Document, list[str]]] = {}
        """By URI: the text whose branches the editor last asked about, and the labels that it was given."""
        self._progress = asyncio.Event()
        self._indexed: set[str | None] = set()
        self._tasks: list[asyncio.Task[None]] = []

    def supports(self, capability: str) -> bool:
        """Whether the editor has a capability, such as `text_document.inlay_hint`."""
        try:
            return attrgetter(capability)(self.client_capabilities) not in (None, False)
        except AttributeError:
            return False

    def begin(self) -> None:
        self._tasks = [asyncio.create_task(each.run()) for each in (self._checks, self._branch_maps)]
        self.wake()

    def wake(self) -> None:
        self._checks.wake()
        self._branch_maps.wake()

    def close(self) -> None:
        self._checker.close()
        self._inspector.close()

    def choose_target(self, target: object) -> None:
        self.publisher.target = str(target) if target else None
        self.publisher.publish()

    async def ask(
        self, question: Callable[..., Answer], document: Document, *arguments: object
    ) -> Answer | None:
        """Put a question to the inspector. There is no answer if the document changes meanwhile."""
        try:
            answer = await self._inspector.call(question, document.path, self.documents.buffers, *arguments)
        except WorkerError:  # It is in the log, and an error at every move of the mouse would help nobody.
            return None
        return answer if self.documents.get(document.uri) is document else None

    async def branches(self, document: Document) -> Sequence[Branch]:
        """For the editor to label. It is told to ask again when they no longer hold."""
        if not (branch_map := await self.ask(Inspector.branch_map, document)):
            return []
        self._labelled[document.uri] = document, branch_map.labels
        return branch_map.branches

    async def settled(self, document: Document) -> None:
        """Wait until the document's findings are those of its text, or it has another text."""
        while self.documents.get(document.uri) is document and not self.publisher.is_settled(document.path):
            await self._progress.wait()

    def _on_check(self) -> None:
        self._on_progress()
        for checked in self._checks.results.values():
            if checked.unindexed and checked.unindexed.sdk not in self._indexed:
                self._indexed.add(checked.unindexed.sdk)
                self._tasks.append(asyncio.create_task(self._index(checked.unindexed)))

    async def _index(self, settings: Settings) -> None:
        await index_aside(
            settings, self.work_done_progress if self.supports("window.work_done_progress") else None
        )
        await self._checker.call(Checks.use_index, settings.sdk)
        self._checks.wake()

    def _on_progress(self) -> None:
        self.publisher.publish()
        self._progress.set()
        self._progress.clear()
        self._labelled = {
            uri: each for uri, each in self._labelled.items() if self.documents.get(uri) is each[0]
        }
        if any(self._are_outdated(document.path, labels) for document, labels in self._labelled.values()):
            self._refresh_labels()

    def _are_outdated(self, path: str, labels: list[str]) -> bool:
        branch_map = self._branch_maps.results.get(path)
        return branch_map is not None and self._branch_maps.is_current(path) and branch_map.labels != labels

    def _refresh_labels(self) -> None:
        """An editor asks again by itself only for the document that was edited."""
        self._labelled.clear()
        if self.supports("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        elif self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)
