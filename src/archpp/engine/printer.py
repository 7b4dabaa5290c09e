"""Turn the facts of a walk into the output of `cc -E`, for one target."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from archpp.engine.facts import Span, Unit
from archpp.engine.lexer import Token, as_written, quote, spell, would_fuse
from archpp.engine.table import partition

_LINE = re.compile(r"\S(?:.*\S)?")
_MOST_BLANK_LINES = 8


class Line(NamedTuple):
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


def output_lines(spans: Iterable[Span], target: int) -> Iterator[Line]:
    """Blank lines and comments are left out, and a call that covers several lines becomes one."""
    for span in spans:
        if not span.mask & target:
            continue
        if span.directive is not None:
            yield Line(span, span.start, span.directive)
            continue
        start, line = span.start, ""
        for offset, text, starts_line in _pieces(span, target):
            if starts_line and line:
                yield Line(span, start, line)
                line = ""
            if not line:
                start, line = offset, _indentation(span, offset) + text.lstrip(" ") if text.strip() else ""
            elif text:
                line += " " + text if text[0] != " " and _may_fuse(line, text) else text
        if line:
            yield Line(span, start, line)


def _pieces(span: Span, target: int) -> Iterator[tuple[int, str, bool]]:
    """Text in order, as (offset, text, whether it must start a line)."""
    code, position = span.source.code, span.start
    for expansion in span.expansions:
        if expansion.mask & target:
            yield from _unexpanded(span, position, expansion.start)
            before = code[position : expansion.start]
            gap = before[len(before.rstrip()) :]
            yield expansion.start, " " * bool(gap), "\n" in gap
            for is_pragma, tokens in groupby(
                expansion.tokens, lambda token: token.text.startswith("#pragma")
            ):
                if is_pragma:
                    yield from ((expansion.start, token.text, True) for token in tokens)
                    yield expansion.start, "", True
                else:
                    yield expansion.start, spell(tokens), False
            position = expansion.end
    yield from _unexpanded(span, position, span.end)


def _unexpanded(span: Span, position: int, end: int) -> Iterator[tuple[int, str, bool]]:
    source = span.source
    for match in _LINE.finditer(source.code, position, end):
        start, stop = match.span()
        text = source.text[start:stop]
        if text != match[0]:
            text = as_written(source.tokens(start, stop))
        gap = source.code[position:start]
        yield start, " " + text if gap else text, "\n" in gap
        position = stop


def _may_fuse(line: str, text: str) -> bool:
    last = re.search(r"\.?\d[\w.']*\Z|[\w$]+\Z|.\Z", line[-80:], re.DOTALL)
    return last is not None and would_fuse(last[0], text)


def _indentation(span: Span, offset: int) -> str:
    before = span.source.text[max(offset - 200, 0) : offset]
    indentation = before[before.rfind("\n") + 1 :]
    return indentation if not indentation.strip(" \t") else ""


def render(unit: Unit, target: int, line_markers: bool = True) -> str:
    lines = output_lines(unit.spans, target)
    texts = _with_markers(lines, target) if line_markers else (line.text for line in lines)
    return "".join(text + "\n" for text in texts)


def _with_markers(lines: Iterable[Line], target: int) -> Iterator[str]:
    path, expected = None, 0
    for span, offset, text in lines:
        shift, renamed = next(partition(span.renumbering, target))[1] or (0, None)
        name, number = span.spelt_path if renamed is None else renamed, span.source.line_of(offset) + shift
        if name == path and 0 <= number - expected <= _MOST_BLANK_LINES:
            yield from [""] * (number - expected)
        else:
            yield f"# {number} {quote(name)}"
        yield text
        path, expected = name, number + 1 + text.count("\n")


def render_definitions(unit: Unit, target: int) -> str:
    """The output of `cc -E -dM`."""
    macros = sorted(
        (macro for mask, macro in unit.definitions() if mask & target), key=lambda macro: macro.name
    )
    return "".join(f"#define {macro.signature.replace(' ', '')} {macro.text}\n" for macro in macros)
