"""Build an SDK's index from one walk of all its public headers."""

import gc
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from archpp.ascend.apis.index import Index, encode_names
from archpp.ascend.apis.indexing.endings import Tracer
from archpp.ascend.apis.indexing.functions import Function, Functions, SdkDeclaration, read_function
from archpp.ascend.apis.indexing.headers import Headers, find_headers
from archpp.ascend.apis.indexing.marks import Marks, keep_refusals
from archpp.ascend.apis.indexing.names import gather_names
from archpp.ascend.apis.indexing.overloads import overloads_of
from archpp.ascend.apis.indexing.presumed import presumed_names
from archpp.ascend.apis.indexing.switches import Switches
from archpp.ascend.apis.library import masks_by
from archpp.ascend.language import ASCEND_C
from archpp.ascend.macros import UBUF_MARK
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.syntax.cpp.declarations import Kind, outline
from archpp.syntax.cpp.expanded import variants
from archpp.syntax.cpp.grammar import is_kept

Advance = Callable[[float], None]
"""Is told what share of the work is done."""

_POLICY = TextPolicy(Reach.ALL, watched=frozenset([UBUF_MARK]))
_WALKED, _PARSED = 0.25, 0.7


@contextmanager
def _without_collection() -> Iterator[None]:
    """Millions of objects live to the end, and the collector would go over them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def build_index(session: Session, advance: Advance) -> Index:
    """The session's targets become the index's cores."""
    matrix, headers = session.matrix, find_headers(session.sdk, session.workspace)
    chips = masks_by(matrix, lambda target: target.arch)
    unit = _walk(session, headers)
    declared, written = _read(unit, Marks(unit, chips), advance)
    functions = Functions(written, declared)
    sides = masks_by(matrix, lambda target: target.side or "")
    tracer, overloads = Tracer(functions, Switches(unit, chips), sides), {}
    for count, (path, group) in enumerate(functions.overloads.items()):
        overloads[path] = overloads_of(group, tracer, chips)
        advance(_PARSED + (1 - _PARSED) * count / len(functions.overloads))
    files = _files(unit)
    records = encode_names(gather_names(declared, overloads, cache(headers.is_public)), files)
    root = os.path.commonpath([headers.root, *files])
    return Index(
        root, [target.core for target in matrix.targets], files, records, presumed_names(written, declared)
    )


def _walk(session: Session, headers: Headers) -> Unit:
    unit = session.preprocessor().run_text("", _POLICY, [f'"{path}"' for path in headers.public])
    if unit.aborted:
        fault = unit.diagnostics[-1]
        raise ArchppError(
            f"cannot index the SDK: {fault.place.source.path}:{fault.place.line}: {fault.message}"
        )
    keep_refusals(unit)
    return unit


def _read(unit: Unit, marks: Marks, advance: Advance) -> tuple[list[SdkDeclaration], list[Function]]:
    declared, functions = [], []
    pieces = list(variants(unit.spans, unit.mask, is_kept(ASCEND_C)))
    for count, variant in enumerate(pieces):
        advance(_WALKED + (_PARSED - _WALKED) * count / len(pieces))
        piece = outline(variant.text, ASCEND_C)
        for declaration in piece.declarations:
            place = variant.place(declaration.offset)
            declared.append(SdkDeclaration(declaration, variant.mask, place))
            if declaration.kind is Kind.FUNCTION:
                functions.append(read_function(declaration, variant, piece, place, marks.banning(place)))
    outline.cache_clear()
    return declared, functions


def _files(unit: Unit) -> dict[str, int]:
    files: dict[str, int] = defaultdict(int)
    for include in unit.includes:
        if include.real_path:
            files[include.real_path] |= include.mask
    return dict(files)
