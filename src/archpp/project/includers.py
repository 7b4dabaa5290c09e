"""Which of a project's files include others, directly or not, in any branch.

Preprocessing a whole tree would be far too slow for a commit hook. So only the includes whose file name is
that of a sought file are resolved.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from archpp.project.config import Configs
from archpp.project.config_file import CONFIG_NAME
from archpp.project.include_index import IncludeIndex, spellings_in
from archpp.project.session import Session
from archpp.workspace.workspace import Workspace

_ROOT_SIGNS = (".git", CONFIG_NAME)


def outermost_includers(path: str, configs: Configs) -> list[str]:
    """Those that no file includes, or all where they include each other. The nearest come first."""
    graph, roots = IncludeGraph(configs), project_roots([path], configs)
    absolute = configs.given.workspace.absolute
    includers = sorted(graph.reaching([path], roots))
    outermost = [each for each in includers if not any(graph.includers(absolute(each), roots))] or includers
    return sorted(outermost, key=lambda each: -nearness(absolute(each), absolute(path)))


def project_root(path: str, workspace: Workspace) -> str:
    """The project that the command runs in or, for a file outside any such, the file's own."""
    file, here = Path(workspace.absolute(path)), Path(workspace.directory)

    def marked_above(folder: Path) -> Path | None:
        signs = (each / sign for each in (folder, *folder.parents) for sign in _ROOT_SIGNS)
        return next((sign.parent for sign in signs if workspace.exists(sign)), None)

    # A home folder holds far more than one project.
    unmarked = None if Path(os.path.expanduser("~")).is_relative_to(here) else here
    roots = (marked_above(here), marked_above(file.parent), unmarked)
    return str(next((root for root in roots if root and file.is_relative_to(root)), file.parent))


def project_roots(paths: Iterable[str], configs: Configs) -> set[str]:
    one_a_folder = {os.path.dirname(path): path for path in paths}.values()
    return {project_root(path, configs.given.workspace) for path in one_a_folder}


def nearness(one: str, other: str) -> int:
    """How many folders two absolute paths share."""
    return len(Path(os.path.commonpath((one, other))).parts)


def resolved(spelling: str, includer: str, session: Session) -> str | None:
    finder = session.preprocessor().finder
    header = finder.find(spelling, finder.header_at(includer))
    return header.real_path if header else None


def could_name(spelling: str, path: str) -> bool:
    """Whether some include folder would make a spelling lead to an absolute path."""
    tail = os.path.normpath(os.path.join(os.sep, spelling[1:-1]))
    return path.endswith(tail)


class IncludeGraph:
    def __init__(self, configs: Configs) -> None:
        self._configs = configs
        self._workspace = configs.given.workspace
        self._sessions: dict[int, Session] = {}
        self._indexes: dict[str, IncludeIndex] = {}

    def reaching(self, paths: Sequence[str], roots: Collection[str]) -> Iterator[str]:
        """The files below `roots` that lead to some paths."""
        workspace = self._workspace
        seen = set(map(workspace.real_path, paths))
        waiting = {*seen, *map(workspace.absolute, paths)}
        while waiting:
            for includer in self.includers(waiting.pop(), roots):
                if (real_path := workspace.real_path(includer)) not in seen:
                    seen.add(real_path)
                    waiting |= {real_path, workspace.absolute(includer)}
                    yield includer

    def includers(self, path: str, roots: Collection[str]) -> Iterator[str]:
        """An include that leads nowhere may well lead here with the build's own folders."""
        real_path, is_gone = self._workspace.real_path(path), not self._workspace.exists(path)
        for root in roots:
            if root not in self._indexes:
                self._indexes[root] = IncludeIndex(root, self._configs)
            for includer, spelling in self._indexes[root].mentions(os.path.basename(path)):
                found = resolved(spelling, includer, self.session_for(includer))
                if found == real_path or ((is_gone or not found) and could_name(spelling, path)):
                    yield includer

    def reached_from(self, paths: Iterable[str], roots: Collection[str]) -> set[str]:
        """The real paths of the files below `roots` that some files lead to."""
        inside = tuple(os.path.join(self._workspace.real_path(root), "") for root in roots)
        seen, waiting = set[str](), list(paths)
        while waiting:
            path = waiting.pop()
            session = self.session_for(path)
            found = {resolved(each, path, session) for each in spellings_in(path, self._workspace)} - seen
            new = [each for each in found if each and each.startswith(inside)]
            waiting += new
            seen.update(new)
        return seen

    def session_for(self, path: str) -> Session:
        settings = self._configs.settings_for(path)
        if id(settings) not in self._sessions:
            self._sessions[id(settings)] = Session(settings)
        return self._sessions[id(settings)]
