"""From what the user names to two sides: revisions, folders or files.

The present archpp.toml serves both. Otherwise a new setting would pass for a change to the code.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from archpp.diff.sides import Pair, Side, Sides, rerooted
from archpp.errors import ArchppError
from archpp.project.config import CONFIG_NAME, Configs
from archpp.project.discovery import find_sources
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.git import Repository
from archpp.workspace.revision import is_same_file, revisions


def choose_sides(old: str, new: str | None, given: Settings, config: str | None) -> Sides:
    """A branch may share its name with a folder, so it takes two paths to mean paths."""
    workspace = given.workspace
    named = [old] if new is None else [old, new]
    paths = [each for each in named if each and workspace.exists(each)]
    if new and len(paths) == len(named):
        if workspace.is_folder(old) != workspace.is_folder(new):
            raise ArchppError(f"of {old} and {new}, one is a folder and one is not; name two of a kind")
        return (_of_folders if workspace.is_folder(old) else _of_files)(old, new, given, config)
    try:
        return _of_revisions(old, new, given, config)
    except ArchppError as error:
        if not paths:
            raise
        advice = f"name two paths that exist, or put -- before {paths[0]}"
        absent = f"{new if old in paths else old} does not exist, and " if new else ""
        raise ArchppError(f"{absent}{error}; {advice}") from None


def _of_revisions(old: str, new: str | None, given: Settings, config: str | None) -> Sides:
    """No `new` means the working tree."""
    workspace = given.workspace
    repository = Repository(workspace.directory)
    sibling = Session(Configs(given, config).settings_for())
    sdk = sibling.sdk_directory
    sdk_folder = os.path.join(workspace.real_path(sdk), "") if sdk else None
    config_path = config and workspace.real_path(config)

    def is_exempt(path: str, is_tracked: bool) -> bool:
        is_sdk = not is_tracked and sdk_folder is not None and path.startswith(sdk_folder)
        return is_sdk or path == config_path or os.path.basename(path) == CONFIG_NAME

    found = revisions(workspace, repository, old, new, is_exempt)
    before, after = (Configs(replace(given, workspace=each), config) for each in (found.old, found.new))
    sides = (
        Side(each.given.workspace, repository.root, each.settings_for, sibling) for each in (before, after)
    )
    return Sides(next(sides), next(sides), after, found.differing, submodules=found.submodules)


def _of_folders(old: str, new: str, given: Settings, config: str | None) -> Sides:
    sides = _of_roots(old, new, given, config)
    roots = sides.old.root, sides.new.root
    files = {rerooted(path, root, roots[1]) for root in roots for path in _files_below(root, sides.configs)}
    same = (
        path for path in files if is_same_file(given.workspace, sides.to_old(path), given.workspace, path)
    )
    return replace(sides, differing=sorted(files.difference(same)))


def _of_files(old: str, new: str, given: Settings, config: str | None) -> Sides:
    only = Pair(*map(given.workspace.real_path, (old, new)))
    return replace(_of_roots(os.path.dirname(only.old), os.path.dirname(only.new), given, config), only=only)


def _of_roots(old: str, new: str, given: Settings, config: str | None) -> Sides:
    workspace = given.workspace
    old, new = workspace.real_path(old), workspace.real_path(new)
    configs = Configs(_with_folders_moved(given, old, new), config)
    sibling = Session(configs.settings_for(new))

    def side(root: str, other: str) -> Side:
        adapted: dict[int, Settings] = {}

        def settings_for(path: str) -> Settings:
            settings = configs.settings_for(rerooted(path, root, new))
            if id(settings) not in adapted:
                adapted[id(settings)] = _with_folders_moved(settings, other, root)
            return adapted[id(settings)]

        return Side(workspace, root, settings_for, sibling)

    return Sides(side(old, new), side(new, old), configs, [])


def _with_folders_moved(settings: Settings, source: str, destination: str) -> Settings:
    """`-I new/inc` means `-I old/inc` on the old side, and the other way round."""

    def moved(path: str) -> str:
        real_path = Path(settings.workspace.real_path(path))
        is_home = real_path.is_relative_to(destination) and len(destination) >= len(source)
        is_away = real_path.is_relative_to(source) and not is_home
        return rerooted(str(real_path), source, destination) if is_away else path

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


def _files_below(root: str, configs: Configs) -> Iterator[str]:
    """Sources, and what lies beside or above them: it may be included, or say how they are built."""
    workspace = configs.given.workspace
    sources = (
        Path(workspace.absolute(each))
        for each in find_sources([root], configs.given, governing=configs.above)
    )
    for folder in {
        folder for parent in {each.parent for each in sources} for folder in (parent, *parent.parents)
    }:
        if folder.is_relative_to(root):
            yield from (entry.path for entry in workspace.entries(folder) if not entry.is_folder)
