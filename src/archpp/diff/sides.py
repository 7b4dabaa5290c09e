"""The two sides of a change: their files, and which file of one is which of the other."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from archpp.diff.renames import renames
from archpp.project.config import Configs
from archpp.project.discovery import is_source
from archpp.project.inventory import Inventory
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.revision import is_same_file
from archpp.workspace.workspace import Workspace


class Side:
    def __init__(
        self, workspace: Workspace, root: str, settings_for: Callable[[str], Settings], sibling: Session
    ) -> None:
        """The `sibling` is the same for both sides, so that they share their work on the SDK."""
        self._sibling = sibling
        self.workspace = workspace
        self.root = root
        self.settings_for = settings_for
        self._sessions: dict[int, Session] = {}

    def session(self, path: str) -> Session:
        settings = self.settings_for(path)
        if id(settings) not in self._sessions:
            self._sessions[id(settings)] = Session(settings, settings.platform.modes, sibling=self._sibling)
        return self._sessions[id(settings)]

    def inventory(self, path: str) -> Inventory:
        session = self.session(path)
        return session.platform.inventory(session)


class Pair(NamedTuple):
    """A file's real path on each side. It need not exist on both."""

    old: str
    new: str


@dataclass
class Sides:
    old: Side
    new: Side
    configs: Configs
    """Of the new side."""
    differing: list[str]
    """The files that differ, by their paths on the new side."""
    only: Pair | None = None
    """The two files, if files were named."""
    submodules: Sequence[str] = ()
    """Those that differ, and whose files the sides cannot tell apart."""

    @property
    def home(self) -> str:
        """Where the settings are sought that concern the comparison as a whole."""
        return (
            self.new.workspace.directory
            if self.old.root == self.new.root and not self.only
            else self.new.root
        )

    @cached_property
    def changed(self) -> list[Pair]:
        renamed = set(self._renames.values())
        return [self.pair(path) for path in self.differing if self.to_old(path) not in renamed]

    def pair(self, new_path: str) -> Pair:
        return Pair(self._renames.get(new_path) or self.to_old(new_path), new_path)

    def pair_of_old(self, old_path: str) -> Pair:
        return Pair(old_path, self._renamed_to.get(old_path) or self.to_new(old_path))

    def having(self, pair: Pair) -> list[tuple[Side, str]]:
        """The sides on which a file exists, with its path there."""
        both = (self.old, pair.old), (self.new, pair.new)
        return [(side, path) for side, path in both if side.workspace.is_file(path)]

    def to_new(self, old_path: str) -> str:
        """The same place below the new side's root."""
        return rerooted(old_path, self.old.root, self.new.root)

    def shown(self, pair: Pair) -> str:
        return self.new.workspace.shown(pair.new if self.new.workspace.is_file(pair.new) else pair.old)

    def status(self, pair: Pair) -> str:
        if not self.old.workspace.is_file(pair.old):
            return "added"
        if not self.new.workspace.is_file(pair.new):
            return "deleted"
        if pair.new in self._renames and not self.only:
            return "renamed"
        is_same = is_same_file(self.old.workspace, pair.old, self.new.workspace, pair.new)
        return "unedited" if is_same else "edited"

    def to_old(self, new_path: str) -> str:
        return rerooted(new_path, self.new.root, self.old.root)

    @cached_property
    def _renames(self) -> Mapping[str, str]:
        """Old paths, by new."""
        if self.only:
            return {self.only.new: self.only.old}
        old, new = self.old.workspace, self.new.workspace
        sources = [path for path in self.differing if is_source(path, self.configs.settings_for(path))]
        gone = [self.to_old(path) for path in sources if not new.is_file(path)]
        added = [path for path in sources if not old.is_file(self.to_old(path))] if gone else []
        return renames(
            {path: old.read(path) for path in filter(old.is_file, gone)},
            {path: new.read(path) for path in filter(new.is_file, added)},
        )

    @cached_property
    def _renamed_to(self) -> Mapping[str, str]:
        return {old: new for new, old in self._renames.items()}


def rerooted(path: str, source: str, destination: str) -> str:
    if source == destination:
        return path
    return os.path.normpath(os.path.join(destination, os.path.relpath(path, source)))
