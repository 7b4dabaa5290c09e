"""Get the index of the SDK in use: from this process, from the user's cache, or by building it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from typing import Any

from archpp.ascend.apis.index import Index
from archpp.ascend.apis.library import SdkLibrary
from archpp.ascend.platform import Ascend, table_of
from archpp.check.registry import enabled_rules
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.inputs import Inputs

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None] | None]]
"""Given a label and a total, yields the function that advances a bar, if one is shown."""

_RULES_THAT_ASK = ("unsupported-api", "reserved-ubuf-call", "undeclared-name")
_STEPS = 100
_MOST_LOADED = 4
_loaded: dict[str, tuple[Index, Inputs]] = {}
"""Shared by all sessions, and inherited by the workers of a check."""


def sdk_index(session: Session, progress: Progress | None = None) -> Index | None:
    """It covers every chip of the table, whichever the session has chosen.

    None without an SDK, or if it would have to be built and the settings forbid that.
    """
    if not session.has_sdk:
        return None
    workspace = session.workspace
    folders = [(workspace.absolute(each.path), each.prefix) for each in session.sdk.search_path]
    key = repr(("SDK index", folders, table_of(session.platform)))
    if key not in _loaded or not workspace.reuse(_loaded[key][1]):
        if not (session.settings.indexes or _is_cached(key, session)):
            return None
        with workspace.recording() as inputs:
            index = Index(*session.cache.remember(key, lambda: _build(session, progress)))
        _loaded[key] = index, inputs
        if len(_loaded) > _MOST_LOADED:
            del _loaded[next(iter(_loaded))]
    return _loaded[key][0]


def sdk_library(session: Session) -> SdkLibrary | None:
    index = sdk_index(session)
    return SdkLibrary(index, session.matrix) if index else None


def required_index(session: Session, purpose: str, progress: Progress | None = None) -> Index:
    table_of(session.platform)
    if index := sdk_index(session, progress):
        return index
    raise ArchppError(f"{purpose} needs the SDK's headers: give --sdk DIR, or set ASCEND_HOME_PATH")


def prepare_index(settings: Settings, progress: Progress) -> None:
    """Before a check: so that its workers do not each build the index, and the user sees why it waits."""
    if isinstance(settings.platform, Ascend):
        enabled = enabled_rules(settings.platform, settings.select, settings.ignore)
        if any(rule.name in _RULES_THAT_ASK for rule in enabled):
            sdk_index(Session(settings), progress)


def _is_cached(key: str, session: Session) -> bool:
    kept = session.cache.load(key)
    return kept is not None and session.workspace.holds(kept[1])


def _build(session: Session, progress: Progress | None) -> list[Any]:
    """The index's fields. The project's flags are left out, so that one index serves every project."""
    from archpp.ascend.apis.indexing.indexer import build_index

    arches = tuple(table_of(session.platform))
    settings = Settings(session.platform, session.workspace, arches, sdk=session.sdk_directory, cache=False)
    with progress("Indexing the SDK, once", _STEPS) if progress else nullcontext() as step:
        shown = 0

        def advance(share: float) -> None:
            nonlocal shown
            if step and (more := int(share * _STEPS) - shown):
                step(more)
                shown += more

        index = build_index(Session(settings), advance)
    return [getattr(index, field.name) for field in fields(index)]
