"""Read what clang says of a unit into plain data. It runs in the worker."""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import Any

from clang import cindex

from archpp.compiler.cursors import Kind

_RETURNS = "-Wreturn-type"
_SCOPES = frozenset({*Kind.RECORDS, Kind.NAMESPACE, Kind.LINKAGE, Kind.OTHER_DECLARATION})
"""Namespaces, `extern "C"` blocks, and the classes that are no templates."""
_WAYS_OUT = frozenset({Kind.RETURN, Kind.GOTO, Kind.WHILE, Kind.DO, Kind.FOR, Kind.THROW, Kind.ASSEMBLY})
"""With any of these, a run need not come to the end of a function."""


def read_errors(unit: Any, finds_returns: bool) -> list[Any]:
    """The fields of each `CompileError`."""
    errors = list(filter(None, (_error(unit, each) for each in _wanted_diagnostics(unit))))
    has_hard_error = any(not flag for _, _, _, flag, *_ in errors)
    return errors + _returns_passed_over(unit, errors) if finds_returns and has_hard_error else errors


def _wanted_diagnostics(unit: Any) -> Iterator[Any]:
    """Asking the unit for each in turn would make libclang list them all again each time."""
    library = _library()
    listed = library.clang_getDiagnosticSetFromTU(unit)
    for index in range(library.clang_getNumDiagnosticsInSet(listed)):
        diagnostic = cindex.Diagnostic(library.clang_getDiagnosticInSet(listed, index))
        if diagnostic.severity >= cindex.Diagnostic.Warning:
            yield diagnostic


def _error(unit: Any, diagnostic: Any) -> list[Any] | None:
    """None for a warning about results that is not the one wanted."""
    flag = diagnostic.option
    function = _function_without_return(unit, diagnostic.location) if flag == _RETURNS else None
    if flag == _RETURNS and not function:
        return None
    notes = [(_location(note.location), note.spelling) for note in diagnostic.children]
    notes = [note for note in notes if not note[1].startswith("in file included from")]
    fixes = [(_location(it.range.start), _location(it.range.end), it.value) for it in diagnostic.fixits]
    return [
        _location(diagnostic.location),
        diagnostic.spelling,
        diagnostic.category_name,
        flag,
        notes,
        [fix for fix in fixes if all(fix[:2])],
        function,
    ]


def _function_without_return(unit: Any, closing_brace: Any) -> tuple[object, str] | None:
    """The position and name of the function, unless it has a `return` that is merely not reached."""
    body = cindex.Cursor.from_location(unit, closing_brace)
    kinds = [_library().clang_getCursorKind(each) for each in body.walk_preorder()] if body else []
    if kinds[:1] != [Kind.BLOCK] or Kind.RETURN in kinds:
        return None
    # An instantiation lacks the branches that `if constexpr` has discarded.
    written = " ".join(token.spelling for token in body.get_tokens())
    function = body.semantic_parent
    if not function or " return " in written.partition("if constexpr")[2]:
        return None
    return _location(function.location), function.spelling


def _returns_passed_over(unit: Any, errors: list[Any]) -> list[Any]:
    """After a hard error clang warns of no more functions without a `return`. These are the plain ones."""
    found, scopes, kind_of = [], [unit.cursor], _library().clang_getCursorKind
    lines = {(place[0], place[1]) for place, *_ in errors if place}
    for each in (child for scope in scopes for child in scope.get_children()):
        if kind_of(each) in _SCOPES and not each.location.is_in_system_header:
            scopes.append(each)
        elif kind_of(each) in Kind.FUNCTIONS and kind_of(each.semantic_parent) not in Kind.CLASS_TEMPLATES:
            has_result = each.result_type.get_canonical().spelling not in ("void", "auto")
            if has_result and each.spelling != "main" and _comes_to_its_end(each):
                start, end = _location(each.location), _location(each.extent.end)
                if start and end and lines.isdisjoint((start[0], it) for it in range(start[1], end[1] + 1)):
                    found.append([end, "no return", "", _RETURNS, [], [], (start, each.spelling)])
    return found


def _comes_to_its_end(function: Any) -> bool:
    """Whether it has a body that every run finishes. clang drops a statement that uses a broken name."""
    kind_of, has_body = _library().clang_getCursorKind, False
    for node in function.walk_preorder():
        has_body |= kind_of(node) == Kind.BLOCK
        called = node.referenced if kind_of(node) == Kind.CALL else None
        if kind_of(node) in _WAYS_OUT or (called and _never_returns(called)):
            return False
    return has_body and all(token.spelling != "return" for token in function.get_tokens())


def _never_returns(function: Any) -> bool:
    """libclang shows `[[noreturn]]` only as some attribute."""
    has_attribute = _library().clang_Cursor_hasAttrs(function)
    marks = (token.spelling for it in function.get_children() if has_attribute for token in it.get_tokens())
    return "noreturn" in function.type.spelling or any("oreturn" in each for each in marks)


def _location(location: Any) -> tuple[str, int, int] | None:
    """Unlike the binding's own, it leads to a macro's argument and not to the macro's name."""
    file, line, column = cindex.c_object_p(), ctypes.c_uint(), ctypes.c_uint()
    _library().clang_getFileLocation(location, *map(ctypes.byref, (file, line, column)), None)
    return (cindex.File(file).name, line.value, column.value) if file else None


@cache
def _library() -> Any:
    """With the functions that the binding leaves out."""
    library = cindex.conf.lib
    library.clang_getDiagnosticSetFromTU.argtypes = [cindex.TranslationUnit]
    library.clang_getDiagnosticSetFromTU.restype = cindex.c_object_p
    library.clang_getCursorKind.argtypes = [cindex.Cursor]  # `Cursor.kind` fails on kinds that it lacks.
    library.clang_Cursor_hasAttrs.argtypes = [cindex.Cursor]
    library.clang_getFileLocation.argtypes = [cindex.SourceLocation, *[ctypes.c_void_p] * 4]
    return library
