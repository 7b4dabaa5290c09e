"""Recognise a header's include guard."""

import re
from dataclasses import dataclass

from archpp.engine.scanner import Directive
from archpp.engine.source import Place, Source

_TEST = re.compile(r"#\s*(?:ifndef\s+|if\s*!\s*defined\b\s*\(?\s*)(\w+)\s*\)?")
_FLAG = re.compile(r"#\s*define\s+(\w+)(?:\s+1)?")
_UNDEF = re.compile(r"#\s*undef\s+(\w+)")
_FILLED = re.compile(r"\S")
_GUARD_NAME = re.compile(r"_(H|HH|HPP|HXX|INC|INL|INCLUDED|GUARD)_*$", re.IGNORECASE)


@dataclass(frozen=True)
class Guard:
    branch: Directive
    tested: str
    defined: str
    place: Place
    """Of the tested name."""
    covers_all_text: bool


def is_named_as_guard(name: str) -> bool:
    return _GUARD_NAME.search(name) is not None


def find_guard(source: Source) -> Guard | None:
    """The widest `#ifndef X` that opens with `#define Y`. Directives often stand before and after it."""
    directives = source.directives
    candidates = [each for each in directives[:-2] if each.parent is None and each.kind in ("ifndef", "if")]
    candidates = [each for each in candidates if each.following < len(directives)]
    candidates.sort(key=lambda each: each.start - directives[each.following].end)
    return next(filter(None, (_as_guard(source, branch) for branch in candidates[:3])), None)


def _as_guard(source: Source, branch: Directive) -> Guard | None:
    directives, code = source.directives, source.code
    closing, definition = directives[branch.following], directives[branch.index + 1]
    if definition.kind == "pragma":
        definition = directives[branch.index + 2]
    test, flag = _TEST.fullmatch(source.line_code(branch)), _FLAG.fullmatch(source.line_code(definition))
    if not (test and flag and closing.kind == "endif"):
        return None
    if not (_FILLED.search(code, definition.end, closing.start) or is_named_as_guard(test[1])):
        return None  # A default for a switch.
    if test[1] in _UNDEF.findall(code, closing.end):
        return None  # A flag that lasts only while the file is read.
    outside = (*range(branch.index + 2), *range(closing.index + 1, len(directives) + 1))
    covers_all_text = not any(_FILLED.search(code, *source.text_before(index)) for index in outside)
    place = Place(source, branch.start + test.start(1), branch.start + test.end(1))
    return Guard(branch, test[1], flag[1], place, covers_all_text)
