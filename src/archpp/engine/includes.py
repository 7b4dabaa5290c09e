"""Find the file that an `#include` names."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from archpp.engine.lexer import Fault, Token, as_written
from archpp.engine.scanner import Directive
from archpp.engine.source import Place, Source, SourceCache

BESIDE = -1
"""The position in the search path of a file that was not found through it."""
_WRITTEN_HEADER = re.compile(r'\s*("\0+"|<[^>]+>)')


@dataclass(frozen=True)
class SearchDir:
    path: str
    prefix: str = ""
    """If given, only spellings that start so are sought here, without that start."""
    quoted_only: bool = False
    toolkit: bool = False
    """Its files, and all that they include, are the vendor's and not the project's."""


class Header(NamedTuple):
    """A file, with all about how it was found that can change what it includes."""

    real_path: str
    directory: str
    position: int = BESIDE
    toolkit: bool = False


def parse_include(source: Source, directive: Directive) -> tuple[Place, str]:
    """The place and spelling of the header. There is no spelling if macros must supply it."""
    written = _WRITTEN_HEADER.match(source.code, directive.body, directive.end)
    if not written:
        return source.place(None, directive), ""
    start, end = written.span(1)
    return Place(source, start, end), source.text[start:end]


def header_spelling(tokens: Sequence[Token]) -> str:
    """`"name"` or `<name>`, from the operand of an `#include` after expansion."""
    texts = [token.text for token in tokens]
    if texts and len(texts[0]) > 1 and texts[0][0] == texts[0][-1] == '"':
        spelling = texts[0]
    elif texts and texts[0].startswith("<") and ">" in texts:
        spelling = as_written(tokens[: texts.index(">")]) + ">"
    else:
        raise Fault('expected "FILE" or <FILE>', tokens[0] if tokens else None)
    if len(spelling) == 2:
        raise Fault("the file name is empty", tokens[0])
    return spelling


class IncludeFinder:
    def __init__(self, search_path: Sequence[SearchDir], sources: SourceCache) -> None:
        self.search_path = search_path
        self.sources = sources
        self.workspace = sources.workspace
        self._found: dict[tuple[str, str, int, bool], Header | None] = {}
        self._real_directories: dict[str, str] = {}

    def find(self, spelling: str, includer: Header, next_only: bool = False) -> Header | None:
        """`next_only` is `#include_next`: go on from where the includer was found."""
        start = includer.position + 1 if next_only else 0
        found = None
        if spelling[0] == '"' and not next_only:
            found = self._cached(spelling, includer.directory, BESIDE, includer.toolkit)
        return found or self._cached(spelling, "", start, includer.toolkit)

    def spelt_path(self, spelling: str, header: Header, includer_path: str) -> str:
        """The path as a compiler would put it together, for `__FILE__` and line markers."""
        name = spelling[1:-1]
        if header.position == BESIDE:
            return name if name[0] == "/" else includer_path[: includer_path.rfind("/") + 1] + name
        entry = self.search_path[header.position]
        return os.path.join(entry.path, name.removeprefix(entry.prefix))

    def header_at(self, path: str, position: int = BESIDE, toolkit: bool = False) -> Header:
        directory, name = os.path.split(path)
        if directory not in self._real_directories:
            self._real_directories[directory] = self.workspace.real_path(directory)
        directory = self._real_directories[directory]
        path = os.path.join(directory, name)
        real_path = self.workspace.real_path(path) if self.workspace.is_link(path) else path
        return Header(real_path, directory, position, toolkit)

    def _cached(self, spelling: str, directory: str, start: int, toolkit: bool) -> Header | None:
        key = spelling, directory, start, toolkit
        if key not in self._found:
            found = self._search(spelling, directory, start)
            self._found[key] = found._replace(toolkit=True) if found and toolkit else found
        return self._found[key]

    def _search(self, spelling: str, directory: str, start: int) -> Header | None:
        name = spelling[1:-1]
        if start == BESIDE or os.path.isabs(name):
            path = os.path.join(directory, name)
            return self.header_at(path) if self.sources.exists(path) else None
        for position, entry in enumerate(self.search_path[start:], start):
            if name.startswith(entry.prefix) and (spelling[0] == '"' or not entry.quoted_only):
                path = self.workspace.absolute(entry.path) + os.sep + name.removeprefix(entry.prefix)
                if self.sources.exists(path.removesuffix(os.sep)):
                    return self.header_at(path.removesuffix(os.sep), position, entry.toolkit)
        return None
