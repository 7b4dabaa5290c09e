"""The headers of a folder that have the same include guard as others.

Such a pair makes one finding, and which of the two gets it depends on whether both are checked.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse

from archpp.engine.dialect import Dialect
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import Source, read_source
from archpp.project.config import Configs
from archpp.project.discovery import is_checked
from archpp.syntax.guards import find_guard
from archpp.targets.build import is_unit
from archpp.workspace.workspace import Workspace


def guard_sharers(paths: Iterable[str], configs: Configs) -> Iterator[str]:
    """Spelt as findings show them. The headers among the paths are their own sharers."""
    workspace = configs.given.workspace
    guards: dict[str, set[str | None]] = {}
    for path in filterfalse(is_unit, map(workspace.real_path, paths)):
        guards.setdefault(os.path.dirname(path), set()).add(_guard_of(path, workspace))
    for folder, names in guards.items():
        if names := names - {None}:
            for path in _headers_in(folder, configs):
                if _guard_of(path, workspace) in names:
                    yield workspace.shown(path)


def _headers_in(folder: str, configs: Configs) -> Iterator[str]:
    files = (each.path for each in configs.given.workspace.entries(folder) if each.is_file)
    return (path for path in files if not is_unit(path) and is_checked(path, configs))


def _guard_of(path: str, workspace: Workspace) -> str | None:
    with suppress(OSError, LimitExceeded):  # A check of the file reports these.
        guard = find_guard(Source(path, read_source(workspace, path), Dialect()))
        return guard.tested if guard else None
    return None
