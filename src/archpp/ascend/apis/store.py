"""Get the index of the SDK in use: from this run, from the user's cache, or by building it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from weakref import WeakKeyDictionary

from archpp.ascend.apis.headers import Headers, find_headers
from archpp.ascend.apis.index import Index
from archpp.ascend.apis.library import SdkLibrary
from archpp.ascend.platform import table_of
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None] | None]]
"""Given a label and a total, yields the function that advances a bar, if one is shown."""

_STEPS = 100
_loaded: WeakKeyDictionary[Workspace, dict[object, Index]] = WeakKeyDictionary()


def sdk_index(session: Session, progress: Progress | None = None) -> Index | None:
    """None without an SDK. It covers every chip of the table, whichever the session has chosen."""
    if not session.has_sdk:
        return None
    known = _loaded.setdefault(session.workspace, {})
    key = session.sdk.search_path, repr(table_of(session.platform))
    if key not in known:
        known[key] = _build(session, find_headers(session.sdk, session.workspace), progress)
    return known[key]


def sdk_library(session: Session) -> SdkLibrary | None:
    index = sdk_index(session)
    return session.memo(SdkLibrary, index, session.matrix) if index else None


def required_index(session: Session, purpose: str, progress: Progress | None = None) -> Index:
    table_of(session.platform)
    if index := sdk_index(session, progress):
        return index
    raise ArchppError(f"{purpose} needs the SDK's headers: give --sdk DIR, or set ASCEND_HOME_PATH")


def _build(session: Session, headers: Headers, progress: Progress | None) -> Index:
    """The project's flags are left out, so that one index serves every project."""
    from archpp.ascend.apis.indexer import build_index

    arches = tuple(table_of(session.platform))
    settings = Settings(session.platform, session.workspace, sdk=session.sdk_directory, arches=arches)
    with progress("Indexing the SDK, once", _STEPS) if progress else nullcontext() as step:
        shown = 0

        def advance(share: float) -> None:
            nonlocal shown
            if step and (more := int(share * _STEPS) - shown):
                step(more)
                shown += more

        return build_index(Session(settings), headers, advance)
