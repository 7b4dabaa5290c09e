"""Which of a project's files include others, directly or not, in any branch.

Preprocessing a whole tree would be far too slow for a commit hook. So the text of each file is searched for
the names that it includes, these are kept on disk, and only those that could mean a sought file are resolved.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from archpp.engine.includes import IncludeFinder
from archpp.project.config import Configs
from archpp.project.config_file import CONFIG_NAME
from archpp.project.discovery import find_sources
from archpp.project.session import Session
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

# A macro that stands for a header's name counts too, since `#include MACRO` may use it.
_INCLUDE = re.compile(rb'#[ \t]*(?:include|include_next|define[ \t]+\w+)[ \t]*("[^"\r\n\0]+"|<[^>\r\n\0]+>)')


def includers_of(paths: Sequence[str], configs: Configs) -> list[str]:
    """Sorted, and spelt as findings show them. A path need not exist: a deleted header had includers too."""
    workspace = configs.given.workspace
    sought = set(map(workspace.real_path, paths))
    graph = _Graph({_project_root(path, workspace) for path in paths}, configs)
    found: dict[str, str] = {}
    waiting = {*sought, *map(workspace.absolute, paths)}
    while waiting:
        for includer in graph.includers(waiting.pop()):
            if (real_path := workspace.real_path(includer)) not in sought and real_path not in found:
                found[real_path] = includer
                waiting |= {real_path, workspace.absolute(includer)}
    return sorted(found.values())


def spellings_in(path: str, workspace: Workspace) -> list[str]:
    """With their quotes or angle brackets."""
    with suppress(OSError):  # A check of the file says that it cannot be read.
        return list(map(decode, _INCLUDE.findall(workspace.read(path))))
    return []


def resolved(spelling: str, includer: str, finder: IncludeFinder) -> str | None:
    header = finder.find(spelling, finder.header_at(includer))
    return header.real_path if header else None


def could_name(spelling: str, path: str) -> bool:
    """Whether some include folder would make a spelling lead to an absolute path."""
    tail = os.path.normpath(os.path.join(os.sep, spelling[1:-1]))
    return path.endswith(tail)


class _Graph:
    def __init__(self, roots: Iterable[str], configs: Configs) -> None:
        self._configs = configs
        self._workspace = configs.given.workspace
        self._sessions: dict[int, Session] = {}
        self._by_name: dict[str, list[tuple[str, str]]] = {}
        for root in roots:
            for path, (_, *spellings) in self._scan(root).items():
                for spelling in spellings:
                    self._by_name.setdefault(spelling[1:-1].rpartition("/")[2], []).append((path, spelling))

    def includers(self, path: str) -> Iterator[str]:
        """An include that leads nowhere may well lead here with the build's own folders."""
        real_path = self._workspace.real_path(path)
        for includer, spelling in self._by_name.get(os.path.basename(path), ()):
            found = resolved(spelling, includer, self._finder(includer))
            if found == real_path or (
                (not found or not self._workspace.exists(path)) and could_name(spelling, path)
            ):
                yield includer

    def _finder(self, path: str) -> IncludeFinder:
        settings = self._configs.settings_for(path)
        if id(settings) not in self._sessions:
            self._sessions[id(settings)] = Session(settings)
        return self._sessions[id(settings)].preprocessor().finder

    def _scan(self, root: str) -> dict[str, list[str]]:
        """Each file's stamp, followed by its spellings."""
        workspace, settings = self._workspace, self._configs.settings_for(root)
        sources = find_sources([root], settings, governing=self._configs.above)
        return {path: ["", *spellings_in(path, workspace)] for path in sources}


def _project_root(path: str, workspace: Workspace) -> str:
    """The project that the command runs in or, for a file outside that, the file's own."""

    def root_above(start: Path) -> Path:
        folders = (start, *start.parents)
        return next(
            (
                each
                for each in folders
                if any(workspace.exists(each / sign) for sign in (".git", CONFIG_NAME))
            ),
            start,
        )

    file, home = Path(workspace.absolute(path)), root_above(Path(workspace.directory))
    return str(home if file.is_relative_to(home) else root_above(file.parent))
