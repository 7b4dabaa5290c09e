"""Turn the facts of a walk into the output of `cc -E`, for one target."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from string import digits
from typing import NamedTuple

from archpp.engine.facts import Span, Unit
from archpp.engine.lexer import Token, as_written, quote, spell, would_fuse
from archpp.engine.table import partition

_LINE = re.compile(r"[\S\x1c-\x1f](?:.*[\S\x1c-\x1f])?")
_MOST_BLANK_LINES = 8
_NEVER_FUSES = ";"


class OutputLine(NamedTuple):
    """A line of output, and where it starts in the source."""

    span: Span
    offset: int
    text: str


def output_tokens(span: Span, target: int) -> Iterator[Token]:
    """A span's tokens after expansion. `target` is a mask of one bit, here and below."""
    position = span.start
    for expansion in span.expansions:
        if expansion.mask & target:
            yield from span.source.tokens(position, expansion.start)
            yield from expansion.tokens
            position = expansion.end
    yield from span.source.tokens(position, span.end)


def output_lines(spans: Iterable[Span], target: int) -> Iterator[OutputLine]:
    """Blank lines and comments are left out, and a call that covers several lines becomes one."""
    for span in spans:
        if not span.mask & target:
            continue
        if span.directive is not None:
            yield OutputLine(span, span.start, span.directive)
            continue
        dialect = span.source.dialect
        start, last = span.start, ""
        line: list[str] = []
        for piece in _pieces(span, target):
            if piece.starts_line and line:
                yield OutputLine(span, start, "".join(line))
                line = []
            if line and piece.text:
                line += " " * (piece.text[0] != " " and would_fuse(last, piece.text, dialect)), piece.text
            elif piece.text.strip(" "):
                start, line = piece.offset, [_indentation(span, piece.offset), piece.text.lstrip(" ")]
            last = piece.last or last
        if line:
            yield OutputLine(span, start, "".join(line))


class _Piece(NamedTuple):
    offset: int
    text: str
    starts_line: bool
    last: str = ""
    """Enough of its end to tell what would fuse with it."""


def _pieces(span: Span, target: int) -> Iterator[_Piece]:
    source, position = span.source, span.start
    for expansion in span.expansions:
        if expansion.mask & target:
            start = expansion.start
            yield from _unexpanded(span, position, start)
            before = source.code[position:start]
            if gap := before[len(before.rstrip()) :]:
                yield _Piece(start, " ", "\n" in gap, _NEVER_FUSES)
            for is_pragma, group in groupby(expansion.tokens, lambda token: token.text.startswith("#pragma")):
                tokens = list(group)
                if is_pragma:
                    yield from (_Piece(start, token.text, True) for token in tokens)
                    yield _Piece(start, "", True)
                else:
                    yield _Piece(start, spell(tokens, source.dialect), False, tokens[-1].text)
            position = expansion.end
    yield from _unexpanded(span, position, span.end)


def _unexpanded(span: Span, position: int, end: int) -> Iterator[_Piece]:
    """If a macro's name follows such text directly, the text ends in a punctuator or a quote."""
    source = span.source
    for match in _LINE.finditer(source.code, position, end):
        start, stop = match.span()
        text = source.text[start:stop]
        if text != match[0]:
            text = as_written(source.tokens(start, stop))
        gap = source.code[position:start]
        yield _Piece(start, " " + text if gap else text, "\n" in gap, text[-2:].lstrip(digits))
        position = stop


def _indentation(span: Span, offset: int) -> str:
    before = span.source.text[max(offset - 200, 0) : offset]
    indentation = before[before.rfind("\n") + 1 :]
    return indentation if not indentation.strip(" \t") else ""


def render(unit: Unit, target: int, line_markers: bool = True) -> str:
    lines = output_lines(unit.spans, target)
    texts = _with_markers(lines, target) if line_markers else (line.text for line in lines)
    return "".join(text + "\n" for text in texts)


def _with_markers(lines: Iterable[OutputLine], target: int) -> Iterator[str]:
    path, expected = None, 0
    for span, offset, text in lines:
        renumbering = span.renumbering and next(partition(span.renumbering, target))[1]
        shift, renamed = renumbering or (0, None)
        name, number = span.spelt_path if renamed is None else renamed, span.source.line_of(offset) + shift
        if name == path and 0 <= number - expected <= _MOST_BLANK_LINES:
            yield "\n" * (number - expected) + text
        else:
            yield f"# {number} {quote(name)}\n{text}"
        path, expected = name, number + 1 + text.count("\n")


def render_definitions(unit: Unit, target: int) -> str:
    """The output of `cc -E -dM`."""
    macros = sorted(
        (macro for mask, macro in unit.definitions() if mask & target), key=lambda macro: macro.name
    )
    return "".join(f"#define {macro.signature.replace(' ', '')} {macro.text}\n" for macro in macros)
