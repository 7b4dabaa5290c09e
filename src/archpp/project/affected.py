"""What a commit hook must check besides the files that changed, to agree with a run on the whole tree."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

from archpp.engine.dialect import Dialect
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import Source, read_source
from archpp.project.config import Configs
from archpp.project.discovery import is_checked
from archpp.project.includers import IncludeGraph
from archpp.project.roots import project_roots
from archpp.syntax.guards import find_guard
from archpp.targets.build import is_unit
from archpp.workspace.workspace import Workspace


class Affected(NamedTuple):
    """Spelt as findings show them."""

    files: set[str]
    """The others whose findings the change can alter."""
    headers: set[str]
    """What all these include. A run on the whole tree reports faults there, not at the `#include`."""


def affected_by(paths: Sequence[str], configs: Configs) -> Affected:
    """A path need not exist: a deleted header had includers too."""
    workspace, graph = configs.given.workspace, IncludeGraph(configs)
    roots = project_roots(paths, workspace)
    files: set[str] = set()
    changed = given = set(map(workspace.shown, paths))
    while changed:
        reached = changed.union(graph.reaching(list(changed), roots))
        files |= reached
        changed = set(_guard_sharers(reached, configs)) - files
    for path in list(files):
        session = graph.session_for(path)
        files |= _checked(session.platform.dependants(workspace.real_path(path), session), configs)
    return Affected(files - given, _checked(graph.reached_from(files, roots), configs))


def _guard_sharers(paths: Iterable[str], configs: Configs) -> Iterator[str]:
    """Two headers of a folder with one guard make one finding, whose place depends on both being checked."""
    workspace = configs.given.workspace
    guards: dict[str, set[str | None]] = {}
    for path in filterfalse(is_unit, map(workspace.real_path, paths)):
        guards.setdefault(os.path.dirname(path), set()).add(_guard_of(path, workspace))
    for folder, names in guards.items():
        if names := names - {None}:
            beside = _checked((each.path for each in workspace.entries(folder) if each.is_file), configs)
            yield from (each for each in filterfalse(is_unit, beside) if _guard_of(each, workspace) in names)


def _guard_of(path: str, workspace: Workspace) -> str | None:
    with suppress(OSError, LimitExceeded):  # A check of the file reports these.
        guard = find_guard(Source(path, read_source(workspace, path), Dialect()))
        return guard.tested if guard else None
    return None


def _checked(paths: Iterable[str], configs: Configs) -> set[str]:
    return {configs.given.workspace.shown(path) for path in paths if is_checked(path, configs)}
