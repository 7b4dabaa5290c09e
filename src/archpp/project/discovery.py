"""Finding the source files that paths stand for."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from archpp.errors import ArchppError
from archpp.files import display_path
from archpp.project.patterns import Patterns
from archpp.project.settings import Settings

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
    excludes = exclusions(settings)
    found: dict[str, str] = {}
    try:
        for path in paths:
            os.stat(path)
            absolute = os.path.abspath(path)
            is_folder = os.path.isdir(path)
            files = (
                _walk(absolute, excludes, ignored_too, on_ignored)
                if is_folder
                else _named(absolute, excludes)
            )
            for file, real in files:
                # Of several ways to one file, the one through no link reads best.
                if real not in found or file == real:
                    found[real] = file
    except OSError as error:
        raise ArchppError(f"{display_path(error.filename)}: {error.strerror}") from None
    return sorted(map(display_path, found.values()))


def is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES)


def exclusions(settings: Settings) -> Patterns:
    folder = settings.config_file.parent if settings.config_file else Path.cwd()
    return Patterns(str(folder), settings.exclude)


def _named(file: str, excludes: Patterns) -> Iterator[tuple[str, str]]:
    if not excludes.covers(file):
        yield file, os.path.realpath(file)


def _walk(
    root: str, excludes: Patterns, ignored_too: bool, on_ignored: Callable[[str], None] | None
) -> Iterator[tuple[str, str]]:
    """The sources below `root`, each with its real path. As in git, links to folders are not followed."""
    real_root = os.path.realpath(root)
    pending = [] if excludes.covers(root, is_folder=True) else [(root, real_root, _gitignores_above(root))]
    while pending:
        folder, real_folder, gitignores = pending.pop()
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if entries.pop(".git", None):
            gitignores = []
        if ".gitignore" in entries:
            gitignores = _gitignore_in(folder) + gitignores
        for name, entry in sorted(entries.items()):
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (is_folder or is_source(name)):
                continue
            if excludes.verdict(entry.path, is_folder):
                continue
            if not ignored_too and _is_ignored(entry.path, is_folder, gitignores):
                if on_ignored and (not is_folder or _holds_sources(entry.path)):
                    on_ignored(display_path(entry.path))
            elif is_folder:
                pending.append((entry.path, os.path.join(real_folder, name), gitignores))
            elif entry.is_file(follow_symlinks=False):
                yield entry.path, os.path.join(real_folder, name)
            elif os.path.isfile(entry.path):  # Neither a pipe nor a dangling link, such as an editor's lock.
                yield entry.path, os.path.realpath(entry.path)


def _holds_sources(folder: str) -> bool:
    """Only at its top, since an ignored folder may be a huge build tree."""
    try:
        return any(map(is_source, os.listdir(folder)))
    except OSError:
        return False


def _is_ignored(path: str, is_folder: bool, gitignores: Sequence[Patterns]) -> bool:
    """The nearest .gitignore that has anything to say decides."""
    for patterns in gitignores:
        if (verdict := patterns.verdict(path, is_folder)) is not None:
            return verdict
    return False


def _gitignores_above(root: str) -> list[Patterns]:
    """Up to the top of the repository or, in a tree that is none, to the working directory."""
    folders = [Path(root), *Path(root).parents]
    top = next((folder for folder in folders if os.path.lexists(folder / ".git")), Path.cwd())
    above = folders[1 : folders.index(top) + 1] if top in folders else []
    return [patterns for folder in above for patterns in _gitignore_in(str(folder))]


def _gitignore_in(folder: str) -> list[Patterns]:
    path = Path(folder, ".gitignore")
    if not os.path.isfile(path):
        return []
    return [Patterns(folder, path.read_text("utf-8-sig", "surrogateescape").split("\n"))]
