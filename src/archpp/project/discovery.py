"""Finding the source files that paths stand for."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from archpp.errors import ArchppError
from archpp.project.patterns import Patterns
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace

SOURCE_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".asc", ".cce", ".inl", ".tpp")


def find_sources(
    paths: Sequence[str | Path],
    settings: Settings,
    ignored_too: bool = False,
    on_ignored: Callable[[str], None] | None = None,
) -> list[str]:
    """Each file once, sorted, spelt as findings show it.

    A named file is taken whatever its suffix and whatever .gitignore says. `exclude` holds for it too,
    because a commit hook names every changed file. `ignored_too` disregards .gitignore in folders as well.
    `on_ignored` is told of each source, and each folder of sources, that only .gitignore leaves out.
    """
    workspace, search = settings.workspace, _Search(settings, ignored_too, on_ignored)
    found: dict[str, str] = {}
    try:
        for path in paths:
            if not workspace.exists(path):
                workspace.read(path)  # It says why.
            absolute = workspace.absolute(path)
            for file, real in search.below(absolute) if workspace.is_folder(path) else search.named(absolute):
                # Of several ways to one file, the one through no link reads best.
                if real not in found or file == real:
                    found[real] = file
    except OSError as error:
        raise ArchppError(f"{workspace.shown(error.filename)}: {error.strerror}") from None
    return sorted(map(workspace.shown, found.values()))


def is_source(name: str, settings: Settings) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES + settings.suffixes)


def exclusions(settings: Settings) -> Patterns:
    folder = settings.config_file.parent if settings.config_file else settings.workspace.directory
    return Patterns(str(folder), settings.exclude)


class _Search:
    """Gives each source with its real path."""

    def __init__(
        self, settings: Settings, ignored_too: bool, on_ignored: Callable[[str], None] | None
    ) -> None:
        self._settings = settings
        self._workspace = settings.workspace
        self._excludes = exclusions(settings)
        self._ignored_too = ignored_too
        self._on_ignored = on_ignored

    def named(self, file: str) -> Iterator[tuple[str, str]]:
        if not self._excludes.covers(file):
            yield file, self._workspace.real_path(file)

    def below(self, root: str) -> Iterator[tuple[str, str]]:
        """As in git, links to folders are not followed."""
        workspace = self._workspace
        if self._excludes.covers(root, is_folder=True):
            return
        pending = [(root, workspace.real_path(root), _gitignores_above(workspace, root))]
        while pending:
            folder, real_folder, gitignores = pending.pop()
            entries = {entry.name: entry for entry in workspace.entries(folder)}
            if entries.pop(".git", None):
                gitignores = []
            if ".gitignore" in entries:
                gitignores = _gitignore_in(workspace, folder) + gitignores
            for name, path, is_file, is_folder in entries.values():
                if not (is_folder or is_source(name, self._settings)) or self._excludes.selects(
                    path, is_folder
                ):
                    continue
                if not self._ignored_too and _is_ignored(path, is_folder, gitignores):
                    if self._on_ignored and (not is_folder or self._holds_sources(path)):
                        self._on_ignored(workspace.shown(path))
                elif is_folder:
                    pending.append((path, os.path.join(real_folder, name), gitignores))
                elif is_file:
                    yield path, os.path.join(real_folder, name)
                elif workspace.is_file(path):  # Neither a pipe nor a dangling link, such as an editor's lock.
                    yield path, workspace.real_path(path)

    def _holds_sources(self, folder: str) -> bool:
        """Only at its top, since an ignored folder may be a huge build tree."""
        try:
            return any(is_source(entry.name, self._settings) for entry in self._workspace.entries(folder))
        except OSError:
            return False


def _is_ignored(path: str, is_folder: bool, gitignores: Sequence[Patterns]) -> bool:
    """The nearest .gitignore that has anything to say decides."""
    for patterns in gitignores:
        if (selects := patterns.selects(path, is_folder)) is not None:
            return selects
    return False


def _gitignores_above(workspace: Workspace, root: str) -> list[Patterns]:
    """Up to the top of the repository or, in a tree that is none, to the working directory."""
    folders = [Path(root), *Path(root).parents]
    top = next((folder for folder in folders if workspace.exists(folder / ".git")), Path(workspace.directory))
    above = folders[1 : folders.index(top) + 1] if top in folders else []
    return [patterns for folder in above for patterns in _gitignore_in(workspace, str(folder))]


def _gitignore_in(workspace: Workspace, folder: str) -> list[Patterns]:
    path = Path(folder, ".gitignore")
    if not workspace.is_file(path):
        return []
    return [Patterns(folder, workspace.read(path).decode("utf-8-sig", "surrogateescape").splitlines())]
