"""Everything that `archpp ubuf` lists."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from archpp.ascend.platform import UBUF_MARK
from archpp.ascend.tiling.survey import Definition, Outline, leading_to
from archpp.ascend.ubuf import MarkedApi, marked_api
from archpp.check.checked_file import CheckedFile
from archpp.engine.facts import Kind, Reach, TextPolicy
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import Source
from archpp.errors import ArchppError
from archpp.project.session import Session

_FEW_FILES = 100
"""Up to here every file is preprocessed, which also finds marks behind the macros of its includes."""


def marked_apis(paths: Sequence[str], session: Session) -> list[MarkedApi]:
    """In whichever branch they stand."""
    policy = TextPolicy(
        Reach.MAIN, complete=False, watched=frozenset([UBUF_MARK]), fallback=session.ascend_macros
    )
    files = (CheckedFile(path, session, policy) for path in _candidates(paths, session))
    found: dict[tuple[str, int, int, str], MarkedApi] = {}
    for api in (api for file in files for api in _marked_in(file)):
        # A mark that a macro chooses by target is still one mark.
        place = api.path, api.line, api.column, api.name
        earlier = found.get(place, api)
        found[place] = replace(earlier, arches=tuple(dict.fromkeys((*earlier.arches, *api.arches))))
    return sorted(found.values())


def _candidates(paths: Sequence[str], session: Session) -> list[str]:
    """The files that name the mark, or a macro of these files that wraps it."""
    sources = {path: _load(path, session) for path in paths}
    if len(paths) <= _FEW_FILES:
        return list(paths)
    definitions: dict[str, list[Definition]] = {}
    for source in sources.values():
        for name, bodies in Outline(source).definitions.items():
            definitions.setdefault(name, []).extend(bodies)
    names = {UBUF_MARK, *leading_to(frozenset([UBUF_MARK]), definitions)}
    return [path for path, source in sources.items() if any(name in source.code for name in names)]


def _load(path: str, session: Session) -> Source:
    try:
        return session.sources.load(os.path.realpath(path), session.preprocessor(path).dialect)
    except OSError as error:
        raise ArchppError(f"cannot read {path}: {error.strerror}") from None
    except LimitExceeded as limit:
        raise ArchppError(f"cannot read {path}: {limit}") from None


def _marked_in(file: CheckedFile) -> Iterator[MarkedApi]:
    for limit in file.diagnostics(Kind.LIMIT):
        raise ArchppError(f"{limit.place.source.path}:{limit.place.line}: {limit.message}")
    spans = (*file.unit.spans, *file.rehearsal.spans)
    expansions = {expansion.start: expansion for span in spans for expansion in span.expansions}
    for call in file.calls({UBUF_MARK}):
        yield replace(
            marked_api(call, expansions.get(call.place.start) if call.chain else None), path=file.path
        )
