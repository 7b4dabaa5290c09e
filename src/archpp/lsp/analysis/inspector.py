"""Answers the editor's questions about a document: its branches, and what is under the cursor."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archpp.ascend.platform import Ascend
from archpp.engine.lexer import WORD
from archpp.engine.scanner import INCLUDES, Directive
from archpp.engine.source import Place, Source
from archpp.errors import ArchppError
from archpp.explain.location import directive_on
from archpp.lsp.analysis.apis import api_hover
from archpp.lsp.analysis.base import Analysis, Buffers
from archpp.lsp.analysis.branches import BranchMap, branch_map_of
from archpp.lsp.analysis.includes import include_hover, included_files
from archpp.lsp.analysis.keys import is_template_macro, key_hover
from archpp.lsp.analysis.macros import MacroUse, constant_spans
from archpp.lsp.analysis.places import Destination, Point, Stretch
from archpp.lsp.analysis.setup import Options
from archpp.lsp.analysis.view import DocumentView
from archpp.workspace.memo import Memo

_VIEWS_KEPT = 16
_DIGITS = re.compile(r"\b[0-9]+\b")


class Hover(NamedTuple):
    stretch: Stretch
    markdown: str


class Inspector(Analysis[BranchMap]):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._views = Memo(self.workspace, _VIEWS_KEPT)

    def result_for(self, path: str) -> BranchMap:
        view = self._views(self._view, path)
        return branch_map_of(view) if view else BranchMap()

    def prepare(self) -> None:
        for path in list(self.inputs)[-1:]:
            view = self._views(self._view, path)
            for reading in view.readings if view else ():
                constant_spans(reading.session)

    def branch_map(self, path: str, buffers: Buffers) -> BranchMap:
        self.mirror(buffers)
        return self.result_for(path)

    def hover(self, path: str, buffers: Buffers, point: Point) -> Hover | None:
        self.mirror(buffers)
        if not (view := self._views(self._view, path)):
            return None
        source, offset = view.source, point.offset_in(view.source)
        if include := _include_at(source, offset):
            place, text = source.place(None, include), include_hover(view, include)
        elif word := _match_at(WORD, source.code, source, offset) or _match_at(
            _DIGITS, source.text, source, offset
        ):
            place, text = word, "\n\n---\n\n".join(filter(None, _sections(view, word)))
        else:
            return None
        return Hover(Stretch.of(place), text) if text else None

    def destinations(self, path: str, buffers: Buffers, point: Point) -> list[Destination]:
        self.mirror(buffers)
        if not (view := self._views(self._view, path)):
            return []
        source, offset = view.source, point.offset_in(view.source)
        if include := _include_at(source, offset):
            return [Destination(file, Stretch.on_line(1)) for file in included_files(view, include)]
        word = _match_at(WORD, source.code, source, offset)
        return MacroUse(view, word).destinations() if word else []

    def _view(self, path: str) -> DocumentView | None:
        try:
            session = self.setups.session(self.setups.of(path).settings)
            return DocumentView(path, session, self.entries.builds(path, session))
        except ArchppError:  # The check reports it.
            return None


def _sections(view: DocumentView, word: Place) -> Iterator[str]:
    """The word may also be a number in a comment, where a key from a log is often pasted."""
    is_ascend = isinstance(view.session.platform, Ascend)
    yield (keys := key_hover(view, word) if is_ascend else "")
    if not (keys and is_template_macro(word)):
        yield MacroUse(view, word).hover() or (api_hover(view.session, word) if is_ascend else "")


def _include_at(source: Source, offset: int) -> Directive | None:
    directive = directive_on(source, range(offset, offset + 1))
    return directive if directive and directive.kind in INCLUDES else None


def _match_at(pattern: re.Pattern[str], text: str, source: Source, offset: int) -> Place | None:
    """The match that the cursor is in, or just after."""
    for match in pattern.finditer(text, text.rfind("\n", 0, offset) + 1):
        if match.end() >= offset:
            return Place(source, *match.span()) if match.start() <= offset else None
    return None
