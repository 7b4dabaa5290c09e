"""The two sides of a change: their files, and which file of one is which of the other.

One archpp.toml, the present one, is the lens for both. Otherwise a new setting would pass for a change to the code.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from archpp.diff.renames import renames
from archpp.project.config import CONFIG_NAME, Configs
from archpp.project.discovery import find_sources
from archpp.project.inventory import Inventory
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.git import Repository
from archpp.workspace.revision import content_of, revisions
from archpp.workspace.workspace import Workspace


class Side:
    def __init__(self, workspace: Workspace, root: str, settings_for: Callable[[str], Settings]) -> None:
        self.workspace = workspace
        self.root = root
        self.settings_for = settings_for
        self._sessions: dict[int, Session] = {}

    def session(self, path: str) -> Session:
        settings = self.settings_for(path)
        if id(settings) not in self._sessions:
            self._sessions[id(settings)] = Session(settings, settings.platform.modes)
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
    suspects: list[str]
    """The files that may differ, by their paths on the new side."""
    only: Pair | None = None
    """The two files, if files were named."""

    @cached_property
    def changed(self) -> list[Pair]:
        renamed = set(self._renames.values())
        return [self.pair(path) for path in self._contents if self._to_old(path) not in renamed]

    def pair(self, new_path: str) -> Pair:
        return Pair(self._renames.get(new_path) or self._to_old(new_path), new_path)

    def pair_of_old(self, old_path: str) -> Pair:
        return Pair(old_path, self._renamed_to.get(old_path) or self.to_new(old_path))

    def having(self, pair: Pair) -> list[tuple[Side, str]]:
        """The sides on which a file exists, with its path there."""
        both = (self.old, pair.old), (self.new, pair.new)
        return [(side, path) for side, path in both if side.workspace.is_file(path)]

    def to_new(self, old_path: str) -> str:
        """The same place below the new side's root."""
        return _moved(old_path, self.old.root, self.new.root)

    def shown(self, pair: Pair) -> str:
        return self.new.workspace.shown(pair.new if self.new.workspace.is_file(pair.new) else pair.old)

    def status(self, pair: Pair) -> str:
        if not self.old.workspace.is_file(pair.old):
            return "added"
        if not self.new.workspace.is_file(pair.new):
            return "deleted"
        if pair.new in self._renames and not self.only:
            return "renamed"
        is_same = content_of(self.old.workspace, pair.old) == content_of(self.new.workspace, pair.new)
        return "unedited" if is_same else "edited"

    def _to_old(self, new_path: str) -> str:
        return _moved(new_path, self.new.root, self.old.root)

    @cached_property
    def _contents(self) -> dict[str, tuple[bytes | None, bytes | None]]:
        """Of the files that do differ."""
        both = (
            (path, content_of(self.old.workspace, self._to_old(path)), content_of(self.new.workspace, path))
            for path in self.suspects
        )
        return {path: (old, new) for path, old, new in both if old != new}

    @cached_property
    def _renames(self) -> Mapping[str, str]:
        """Old paths, by new."""
        if self.only:
            return {self.only.new: self.only.old}
        gone = {self._to_old(path): old for path, (old, new) in self._contents.items() if old and new is None}
        return renames(gone, {path: new for path, (old, new) in self._contents.items() if new and old is None})

    @cached_property
    def _renamed_to(self) -> Mapping[str, str]:
        return {old: new for new, old in self._renames.items()}


def of_revisions(old: str, new: str | None, given: Settings, config: str | None) -> Sides:
    """No `new` means the working tree."""
    workspace = given.workspace
    repository = Repository(workspace.directory)
    sdk = Session(Configs(given, config).settings_for()).sdk_directory
    sdk_folder = os.path.join(workspace.real_path(sdk), "") if sdk else None
    config_path = config and workspace.real_path(config)

    def is_exempt(path: str, is_tracked: bool) -> bool:
        is_sdk = not is_tracked and sdk_folder is not None and path.startswith(sdk_folder)
        return is_sdk or path == config_path or os.path.basename(path) == CONFIG_NAME

    *workspaces, suspects = revisions(workspace, repository, old, new, is_exempt)
    before, after = (Configs(replace(given, workspace=each), config) for each in workspaces)
    sides = (Side(each.given.workspace, repository.root, each.settings_for) for each in (before, after))
    return Sides(next(sides), next(sides), after, suspects)


def of_folders(old: str, new: str, given: Settings, config: str | None) -> Sides:
    sides = _of_roots(old, new, Configs(given, config))
    roots = sides.old.root, sides.new.root
    files = {_moved(path, root, roots[1]) for root in roots for path in _files_below(root, sides.configs)}
    return replace(sides, suspects=sorted(files))


def of_files(old: str, new: str, given: Settings, config: str | None) -> Sides:
    only = Pair(*map(given.workspace.real_path, (old, new)))
    return replace(_of_roots(os.path.dirname(only.old), os.path.dirname(only.new), Configs(given, config)), only=only)


def _of_roots(old: str, new: str, configs: Configs) -> Sides:
    workspace = configs.given.workspace
    old, new = workspace.real_path(old), workspace.real_path(new)

    def side(root: str, other: str) -> Side:
        adapted: dict[int, Settings] = {}

        def settings_for(path: str) -> Settings:
            settings = configs.settings_for(_moved(path, root, new))
            if id(settings) not in adapted:
                adapted[id(settings)] = _with_folders_moved(settings, other, root)
            return adapted[id(settings)]

        return Side(workspace, root, settings_for)

    return Sides(side(old, new), side(new, old), configs, [])


def _with_folders_moved(settings: Settings, source: str, destination: str) -> Settings:
    """`-I new/inc` means `-I old/inc` on the old side, and the other way round."""

    def moved(path: str) -> str:
        real_path = Path(settings.workspace.real_path(path))
        is_home = real_path.is_relative_to(destination) and len(destination) >= len(source)
        is_away = real_path.is_relative_to(source) and not is_home
        return _moved(str(real_path), source, destination) if is_away else path

    flags = settings.flags
    flags = replace(
        flags,
        quote_dirs=tuple(map(moved, flags.quote_dirs)),
        include_dirs=tuple(map(moved, flags.include_dirs)),
        system_dirs=tuple(map(moved, flags.system_dirs)),
        forced_includes=tuple(map(moved, flags.forced_includes)),
        macro_includes=tuple(map(moved, flags.macro_includes)),
    )
    aliases = {prefix: moved(path) for prefix, path in settings.include_aliases.items()}
    return replace(settings, flags=flags, include_aliases=aliases)


def _moved(path: str, source: str, destination: str) -> str:
    if source == destination:
        return path
    return os.path.normpath(os.path.join(destination, os.path.relpath(path, source)))


def _files_below(root: str, configs: Configs) -> Iterator[str]:
    """Sources, and what lies beside or above them: it may be included, or say how they are built."""
    workspace = configs.given.workspace
    sources = (Path(workspace.absolute(each)) for each in find_sources([root], configs.given, governing=configs.above))
    for folder in {folder for parent in {each.parent for each in sources} for folder in (parent, *parent.parents)}:
        if folder.is_relative_to(root):
            yield from (entry.path for entry in workspace.entries(folder) if not entry.is_folder)
