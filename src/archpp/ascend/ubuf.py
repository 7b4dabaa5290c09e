"""`__ASC_USE_RESERVED_UBUF__(architecture..., "message")`: what a mark says, and what it stands on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, takewhile

from archpp.ascend.architectures import ArchTable, with_reserved_ubuf
from archpp.ascend.macros import UBUF_MARK
from archpp.engine.facts import Expansion
from archpp.engine.lexer import Token, as_written, is_name, is_string, unquote
from archpp.engine.macro import split_arguments
from archpp.engine.source import Place, Source
from archpp.engine.table import Bindings

REGISTRATION = "__ASC_RESERVED_UBUF_ARCH_"

_WRITTEN = re.compile(rf'{UBUF_MARK}(?<![\w$]{UBUF_MARK})\b(?:\s*\(([0-9\s,"\0]*)\))?')
_LONGEST_HEAD = 2000
"""In tokens, from a mark to the end of its declarator."""
_NOT_DECLARATORS = frozenset(
    (
        UBUF_MARK,
        "alignas",
        "decltype",
        "explicit",
        "noexcept",
        "requires",
        "sizeof",
        "__attribute__",
        "__declspec",
    )
)
_AFTER_PARAMETERS = frozenset(
    ("const", "volatile", "noexcept", "override", "final", "requires", "try", "__attribute__", UBUF_MARK)
)
_ENDS = (";", "{", "=", ":", "}")
_CLOSERS = {"(": ")", "[": "]", "<": ">"}


@dataclass(frozen=True)
class Mark:
    arches: list[str]
    message: str | None
    """None if the last argument is no message."""
    last: str
    """The last argument as it is spelt."""


@dataclass(frozen=True, order=True)
class MarkedApi:
    path: str
    line: int
    column: int
    name: str
    arches: tuple[str, ...]
    message: str


def read_mark(arguments: Sequence[Token]) -> Mark:
    *arches, last = split_arguments(arguments) or [[]]
    spelt, texts = [as_written(arch) for arch in arches], [token.text for token in last]
    if texts and all(map(is_string, texts)):
        return Mark(spelt, "".join(map(unquote, texts)), as_written(last))
    # A name may be a macro of the includer's.
    is_message = any(is_string(text) or is_name(text) for text in texts)
    return Mark(spelt, as_written(last) if is_message else None, as_written(last))


def whitelist(macros: Bindings, table: ArchTable) -> list[str]:
    """A header that defines the mark and registers architectures is the authority on them."""
    own = {
        name.removeprefix(REGISTRATION)
        for name, binding in macros.items()
        if binding and name.startswith(REGISTRATION)
    }
    is_authority = own and macros.get(UBUF_MARK)
    return sorted(own if is_authority else own.union(with_reserved_ubuf(table)))


def plain_marks(source: Source) -> list[tuple[Place, Mark]] | None:
    """The marks as they are written. None if one holds anything but literals, and so may need expanding."""
    marks = []
    for match in _WRITTEN.finditer(source.code):
        if not source.in_directive(match.start()):
            if match[1] is None:
                return None
            marks.append((Place(source, *match.span()), read_mark(list(source.tokens(*match.span(1))))))
    return marks


def marked_api(place: Place, mark: Mark, expansion: Expansion | None = None) -> MarkedApi:
    """`expansion` is that of the macro which wraps the mark, if one does. It may hold the declaration."""
    source = place.source
    produced = [token for token in expansion.tokens if token.text[0] != "#"] if expansion else []
    following = _text_tokens(source, (expansion or place).end, len(source.code))
    name = _declared_name(chain(produced, following))
    if not name:
        name = _declared_name(_text_tokens(source, _statement_start(place), place.start))
    message = mark.last if mark.message is None else mark.message
    return MarkedApi(source.path, place.line, place.column, name, tuple(filter(None, mark.arches)), message)


def _statement_start(place: Place) -> int:
    return max(place.source.code.rfind(end, 0, place.start) for end in ";{}") + 1


def _text_tokens(source: Source, start: int, end: int) -> Iterator[Token]:
    """The tokens between two offsets, without those of directives."""
    for index in range(len(source.directives) + 1):
        first, last = source.text_before(index)
        if start < last and first < end:
            yield from source.tokens(max(first, start), min(last, end))


def _declared_name(tokens: Iterable[Token]) -> str:
    """The name in the declaration that the tokens start. Empty if they hold none."""
    words = _outside_brackets(token.text for token in islice(tokens, _LONGEST_HEAD))
    head = list(takewhile(lambda word: word not in _ENDS, words))
    for index, (word, following) in enumerate(pairwise(head)):
        if following == "()" and is_name(word.partition(" ")[0].rstrip("+-*/%^&|~!=<>,()[]")):
            after = head[index + 2] if index + 2 < len(head) else ""
            # A macro with arguments, such as `__inout_pipe__(V)`, is followed by more of the declaration.
            if word not in _NOT_DECLARATORS and (not is_name(after) or after in _AFTER_PARAMETERS):
                return "~" + word if head[index - 1 : index] == ["~"] else word
    names = [word for word in head if is_name(word) and word not in _NOT_DECLARATORS | _AFTER_PARAMETERS]
    return names[-1] if names else ""


def _outside_brackets(texts: Iterable[str]) -> Iterator[str]:
    """Parentheses come out as `()`, other brackets not at all, and an operator's name as one word."""
    words = iter(texts)
    opened: list[str] = []
    for word in words:
        if word == "operator" and not opened:
            yield _operator_name([next(words, ""), *takewhile(lambda text: text != "(", words)])
            opened.append("(")
        elif word in ("(", "[") or (word == "<" and opened[-1:] in ([], ["<"])):
            opened.append(word)
        elif not opened:
            yield word
        elif word == ">>" and opened[-1] == "<":
            del opened[-2:]
        elif word == _CLOSERS[opened[-1]] and opened.pop() == "(" and not opened:
            yield "()"


def _operator_name(words: Sequence[str]) -> str:
    return f"operator {' '.join(words)}" if is_name(words[0]) else f"operator{''.join(words)}"
