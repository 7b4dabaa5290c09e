"""Which of a project's files include others, directly or not, in any branch.

Preprocessing a whole tree would be far too slow for a commit hook. So the text of each file is searched for
the names that it includes, these are kept on disk, and only those that could mean a sought file are resolved.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from archpp.project.config import Configs
from archpp.project.config_file import CONFIG_NAME
from archpp.project.discovery import find_sources
from archpp.project.session import Session
from archpp.workspace.cache import Cache
from archpp.workspace.encoding import decode
from archpp.workspace.git import tracked_files
from archpp.workspace.workspace import Workspace

_ROOT_SIGNS = (".git", CONFIG_NAME)
_SPELLING = rb'[ \t]*("[^"\r\n\0]+"|<[^>\r\n\0]+>)'
_INCLUDE = re.compile(rb"#[ \t]*include(?:_next)?" + _SPELLING)
_INCLUDE_OR_MACRO = re.compile(rb"#[ \t]*(?:include(?:_next)?|define[ \t]+\w+)" + _SPELLING)
"""A macro that stands for a header's name may be what an `#include` is given."""


def includers_of(paths: Sequence[str], configs: Configs, roots: Iterable[str] = ()) -> list[str]:
    """Below `roots`, or else in the paths' projects. Sorted, and spelt as findings show them.

    A path need not exist: a deleted header had includers too.
    """
    return sorted(_Graph(roots or _roots(paths, configs), configs).reaching(paths))


def outermost_includers(path: str, configs: Configs) -> list[str]:
    """Those that no file includes, or all where they include each other. The nearest come first."""
    graph, absolute = _Graph(_roots([path], configs), configs), configs.given.workspace.absolute
    includers = sorted(graph.reaching([path]))
    outermost = [each for each in includers if not any(graph.includers(absolute(each)))] or includers
    return sorted(outermost, key=lambda each: -nearness(absolute(each), absolute(path)))


class Affected(NamedTuple):
    """Spelt as findings show them."""

    files: set[str]
    """Those whose findings a change can alter."""
    among: set[str]
    """All the sources of their projects."""


def affected_by(paths: Sequence[str], configs: Configs) -> Affected:
    workspace, graph = configs.given.workspace, _Graph(_roots(paths, configs), configs)
    includers = set(graph.reaching(paths))
    dependants: set[str] = set()
    for path in {*paths, *includers}:
        session = graph.session_for(path)
        dependants.update(session.platform.dependants(workspace.real_path(path), session))
    return Affected(includers | (graph.files & set(map(workspace.shown, dependants))), graph.files)


def project_root(path: str, workspace: Workspace) -> str:
    """The project that the command runs in or, for a file outside any such, the file's own."""
    file, here = Path(workspace.absolute(path)), Path(workspace.directory)

    def marked_above(folder: Path) -> Path | None:
        folders = (folder, *folder.parents)
        return next(
            (each for each in folders if any(workspace.exists(each / it) for it in _ROOT_SIGNS)), None
        )

    # A home folder holds far more than one project.
    unmarked = None if Path(os.path.expanduser("~")).is_relative_to(here) else here
    roots = (marked_above(here), marked_above(file.parent), unmarked)
    return str(next((root for root in roots if root and file.is_relative_to(root)), file.parent))


def _roots(paths: Iterable[str], configs: Configs) -> set[str]:
    one_a_folder = {os.path.dirname(path): path for path in paths}.values()
    return {project_root(path, configs.given.workspace) for path in one_a_folder}


def nearness(one: str, other: str) -> int:
    """How many folders two absolute paths share."""
    return len(Path(os.path.commonpath((one, other))).parts)


def spellings_in(path: str, workspace: Workspace, pattern: re.Pattern[bytes] = _INCLUDE) -> list[str]:
    """With their quotes or angle brackets."""
    with suppress(OSError):  # A check of the file says that it cannot be read.
        return list(map(decode, pattern.findall(workspace.read(path))))
    return []


def resolved(spelling: str, includer: str, session: Session) -> str | None:
    finder = session.preprocessor().finder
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
        self.files: set[str] = set()
        for root in roots:
            for path, (_, *spellings) in self._scan(root).items():
                self.files.add(path)
                for spelling in spellings:
                    self._by_name.setdefault(spelling[1:-1].rpartition("/")[2], []).append((path, spelling))

    def reaching(self, paths: Sequence[str]) -> Iterator[str]:
        workspace = self._workspace
        seen = set(map(workspace.real_path, paths))
        waiting = {*seen, *map(workspace.absolute, paths)}
        while waiting:
            for includer in self.includers(waiting.pop()):
                if (real_path := workspace.real_path(includer)) not in seen:
                    seen.add(real_path)
                    waiting |= {real_path, workspace.absolute(includer)}
                    yield includer

    def includers(self, path: str) -> Iterator[str]:
        """An include that leads nowhere may well lead here with the build's own folders."""
        real_path, is_gone = self._workspace.real_path(path), not self._workspace.exists(path)
        for includer, spelling in self._by_name.get(os.path.basename(path), ()):
            found = resolved(spelling, includer, self.session_for(includer))
            if found == real_path or ((is_gone or not found) and could_name(spelling, path)):
                yield includer

    def session_for(self, path: str) -> Session:
        settings = self._configs.settings_for(path)
        if id(settings) not in self._sessions:
            self._sessions[id(settings)] = Session(settings)
        return self._sessions[id(settings)]

    def _scan(self, root: str) -> dict[str, list[str]]:
        """Each file's stamp, followed by its spellings."""
        workspace, settings = self._workspace, self._configs.settings_for(root)
        cache, key = Cache(workspace, settings.cache), f"of {root} from {workspace.directory}"
        # New `Configs`, so that reading archpp.toml counts among what the list of sources rests on.
        sources = cache.remember(
            f"sources {key} under {self._configs.named} with {tracked_files(workspace, root)}",
            lambda: find_sources(
                [root], settings, governing=Configs(self._configs.given, self._configs.named).above
            ),
        )
        kept, scanned = cache.get(f"includes {key}") or {}, {}
        for path in sources:
            stamp = workspace.stamp(path) or ""
            unchanged = stamp and path in kept and kept[path][0] == stamp
            scanned[path] = (
                kept[path] if unchanged else [stamp, *spellings_in(path, workspace, _INCLUDE_OR_MACRO)]
            )
        if scanned != kept:
            cache.put(f"includes {key}", scanned)
        return scanned
