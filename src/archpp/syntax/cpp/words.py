"""What regular expressions can tell of mended text. It serves to skip parsing, and never proves a fault.

Some patterns read the text backwards, since one that starts with punctuation is far quicker to find.
"""

import re
import string
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from archpp.syntax.brackets import closing_offset

KEYWORDS = frozenset(
    """alignof and asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class co_await
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false final float for friend goto if inline
    int long mutable namespace new noexcept not nullptr operator or override private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned using
    virtual void volatile wchar_t while xor""".split()  # noqa: SIM905 - a list would take a hundred lines
)
BEFORE_VALUES = frozenset(
    {"return", "co_return", "co_yield", "co_await", "case", "else", "do", "throw", "new", "delete", "sizeof"}
    | {"and", "or", "not", "xor", "bitand", "bitor", "compl", "if", "operator", "requires"}
)
"""The keywords that an expression may follow."""

_IN_NAMES = frozenset(string.ascii_letters + string.digits + "_$")
_NOT_IN_NAMES = {code: " " for code in range(128) if chr(code) not in _IN_NAMES}
_ascii = partial(re.compile, flags=re.ASCII)
"""Mended text holds nothing else, and `\\w` is then much quicker."""
_ACCESSED = _ascii(r"(?:\.(?<!\.\.)|->|::)\s*([A-Za-z_]\w*)")
_DECLARED_BACKWARDS = _ascii(
    r"[=;,:(){\[>] ?(?=(\w+))\1(?: | [*&]+|[*&]+ | \* (?=t_\d+tni)| ?\.\.\.)(?=\w|>(?!>* ))"
    rf"(?!(?:{'|'.join(word[::-1] for word in sorted(BEFORE_VALUES))})\b)"
)
"""A star between blanks multiplies, unless it follows a sized integer type, as in a macro's expansion."""
_LATER_DECLARATORS_BACKWARDS = _ascii(r";((?:\w+ ?,)+)")
_MEMBER = _ascii(r"(?:\.|->|::) *(\w*)")
_OWNER_BACKWARDS = _ascii(r"(?:\.|>-|::)(?=\s*(?:\][^\[\]]*\[)?(\w*))")
_TYPE_BACKWARDS = _ascii(r"[\s*&]*(?:>[^;(){}=]*<)?\s*(\w+)")
_MACRO_CALL = _ascii(r"([A-Z][A-Z0-9_]+)\s*[(;]")
_LONGEST_TYPE = 400
_VALUE = _ascii(r"\b([a-z]\w*)\b(?!\s*[({\w]|<[^<=]|::)")


class MacroCall(NamedTuple):
    """A word in capitals, used as only a macro would be."""

    name: str
    arguments: set[str]
    is_statement: bool


def macro_calls(text: str) -> list[MacroCall]:
    calls = []
    for match in _MACRO_CALL.finditer(text):
        start, opener = match.start(), match.end() - 1
        before = text[max(start - _LONGEST_TYPE, 0) : start]
        is_statement = before.rstrip()[-1:] in ";{})"
        if before[-1:] not in _IN_NAMES and (is_statement or text[opener] == "("):
            inside = text[opener : closing_offset(text, opener)] if text[opener] == "(" else ""
            calls.append(MacroCall(match[1], words(inside), is_statement))
    return calls


def words(text: str) -> set[str]:
    return set(text.translate(_NOT_IN_NAMES).split())


def accesses(text: str) -> set[tuple[str, str]]:
    """Each word that follows `.`, `->` or `::`, after the word before that, which may be empty."""
    pairs = zip(reversed(_OWNER_BACKWARDS.findall(text[::-1])), _MEMBER.findall(text), strict=True)
    return {(owner[::-1], name) for owner, name in set(pairs) if name and not name[0].isdigit()}


def value_words(text: str) -> set[str]:
    """Those that are neither called nor seem to be types."""
    return set(_VALUE.findall(text))


def seeming_type(name: str, text: str) -> str:
    """The word before a name's first occurrence, template arguments aside."""
    start = next(occurrences(name, text), 0)
    match = _TYPE_BACKWARDS.match(text[max(start - _LONGEST_TYPE, 0) : start][::-1])
    return match[1][::-1] if match else ""


def declared_words(text: str) -> set[str]:
    """Those that seem to be declared, because they follow what could be a type."""
    backwards = " ".join(text.split())[::-1]
    found = _DECLARED_BACKWARDS.findall(backwards) + _LATER_DECLARATORS_BACKWARDS.findall(backwards)
    return words(" ".join(found)[::-1])


def unqualified_words(text: str) -> set[str]:
    return {word for word in words(_ACCESSED.sub(" ", text)) - KEYWORDS if not word[0].isdigit()}


def occurrences(word: str, text: str) -> Iterator[int]:
    start = text.find(word) if word else -1
    while start >= 0:
        end = start + len(word)
        if text[start - 1 : start] not in _IN_NAMES and text[end : end + 1] not in _IN_NAMES:
            yield start
        start = text.find(word, end)
