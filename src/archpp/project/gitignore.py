"""Which entries of a folder git would pass over."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from archpp.project.patterns import Patterns
from archpp.workspace.git import tracked_files
from archpp.workspace.workspace import Workspace


def is_ignored(path: str, is_folder: bool, gitignores: Sequence[Patterns]) -> bool:
    """The nearest .gitignore that has anything to say decides."""
    for patterns in gitignores:
        if (selects := patterns.selects(path, is_folder)) is not None:
            return selects
    return False


def gitignores_above(workspace: Workspace, root: str) -> list[Patterns]:
    """Up to the top of the repository or, in a tree that is none, to the working directory."""
    folders = [Path(root), *Path(root).parents]
    top = next((folder for folder in folders if workspace.exists(folder / ".git")), Path(workspace.directory))
    above = folders[1 : folders.index(top) + 1] if top in folders else []
    return [patterns for folder in above for patterns in gitignore_in(workspace, str(folder))]


def gitignore_in(workspace: Workspace, folder: str) -> list[Patterns]:
    path = Path(folder, ".gitignore")
    if not workspace.is_file(path):
        return []
    return [Patterns(folder, workspace.read(path).decode("utf-8-sig", "surrogateescape").splitlines())]


class Tracked:
    """The files below a folder that git tracks, and the folders that hold them. No pattern hides these."""

    def __init__(self, workspace: Workspace, folder: str) -> None:
        self._workspace = workspace
        self._folder = folder

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    @cached_property
    def _paths(self) -> set[str]:
        paths = {self._folder}
        for path in tracked_files(self._workspace, self._folder):
            while path not in paths:
                paths.add(path)
                path = os.path.dirname(path)
        return paths
