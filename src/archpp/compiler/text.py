"""The text that clang is given for a file, and the way back from clang's positions to the source.

A project's file is given without comments, blank lines or indentation, and without the branches of other
targets. Its includes name the very files that the walk found. A result is kept under a digest of that text,
so an edit that changes no token of a unit costs no compile, and positions still lead to the right line.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from urllib.parse import quote, unquote

from archpp.compiler.unit import GENERATED, Macros
from archpp.engine.facts import Include
from archpp.engine.scanner import INCLUDES, Directive
from archpp.engine.source import Place, Source
from archpp.workspace.workspace import decode, encode

LEFT_OUT = "archpp left out this branch"
"""An `#error` with this text stands for a branch of other targets, in case clang takes it after all."""

_LINE = re.compile(r"\S[^\n]*")
_RUN = re.compile(r"\S+")
_UNSPELLABLE = re.compile(r'["\\\x00-\x1f\ud800-\udfff]|\?\?')
_RENAMED = f"{GENERATED}/renamed/"
_INCLUDE_TEST = re.compile(r'__has_include ?\( ?("[^"]*"|<[^>]*>) ?\)')


def name_for_clang(path: str) -> str:
    """A path that `#include` cannot spell gets another."""
    return _RENAMED + quote(encode(path), safe="") if _UNSPELLABLE.search(path) else path


def path_of(name: str) -> str:
    return unquote(name.removeprefix(_RENAMED), errors="surrogateescape") if _RENAMED in name else name


def include_line(path: str) -> str:
    return f'#include "{name_for_clang(path)}"'


def macro_lines(macros: Macros) -> list[str]:
    lines = []
    for signature, body in macros:
        lines.append(f"#undef {signature.partition('(')[0]}")
        if body is not None:
            lines.append(f"#define {signature} {body}".partition("\n")[0] + " /**/")  # Ends no line with `\`.
    return lines


class CompactText:
    """A file of the project, as one unit gets it."""

    def __init__(
        self, source: Source, includes: Sequence[Include], left_out: Collection[Directive], blanked: str
    ) -> None:
        """`includes` are those that are written in this file."""
        self._source = source
        self._code = re.sub(blanked, _spaces, source.code) if blanked else source.code
        self._starts, self._logical_starts = array("L"), array("L")
        """The offset of each line in the source, and in `content`. A large tree keeps a million of them."""
        self._written = bytearray()
        targets = _include_targets(source, includes)
        found = {each.spelling for each in includes if each.real_path}
        position = 0
        for directive in source.directives:
            if directive.start < position:
                continue
            self._add_text(position, directive.start)
            line = self._line(directive.start, directive.end)
            if directive in targets:
                line = include_line(targets[directive])
            elif "__has_include" in line:
                line = _INCLUDE_TEST.sub(lambda test: "1" if test[1] in found else test[0], line)
            self._add(directive.start, line)
            position = directive.end
            if directive in left_out and directive.following < len(source.directives):
                self._add(directive.start, f"#error {LEFT_OUT}")
                position = source.directives[directive.following].start
        self._add_text(position, len(self._code))
        self.content = bytes(self._written)
        self._written.clear()

    def place(self, line: int, column: int) -> Place:
        """`column` counts bytes from 1."""
        if not self.content:
            return Place(self._source, 0, 0)
        position = self._physical_starts[min(line, len(self._physical_starts)) - 1] + column - 1
        index = bisect_right(self._logical_starts, position) - 1
        characters = len(decode(self.content[self._logical_starts[index] : position]))
        start = end = self._starts[index]
        line_end = self._code.find("\n", start)
        for run in _RUN.finditer(self._code, start, len(self._code) if line_end < 0 else line_end):
            if characters <= len(run[0]):
                return token_at(self._source, run.start() + characters)
            characters, end = characters - len(run[0]) - 1, run.end()
        return Place(self._source, end, end)

    def _add_text(self, start: int, end: int) -> None:
        for line in _LINE.finditer(self._code, start, end):
            self._add(line.start(), self._line(*line.span()))

    def _add(self, start: int, line: str) -> None:
        blank_lines = self._source.line_of(start) - 1 - len(self._starts) if self._uses_line_numbers else 0
        for each in (*[""] * blank_lines, line):
            self._starts.append(start)
            self._logical_starts.append(len(self._written))
            self._written += encode(f"{each}\n")

    def _line(self, start: int, end: int) -> str:
        code = self._code[start:end]
        if "\0" not in code:
            return " ".join(code.split())
        text = self._source.text  # The code lacks the insides of literals.
        return " ".join(text[run.start() : run.end()] for run in _RUN.finditer(self._code, start, end))

    @cached_property
    def _uses_line_numbers(self) -> bool:
        """If so, blank lines change its tokens."""
        return "__LINE__" in self._code

    @cached_property
    def _physical_starts(self) -> list[int]:
        """They differ from the logical ones where a raw string holds a line end."""
        return [0, *(match.end() for match in re.finditer(b"\n", self.content))]


def rewritten_in_place(source: Source, rules: Sequence[tuple[str, str]]) -> bytes | None:
    """A file with some matches in its code replaced, and padded so that no line or column moves."""
    matches = [(match, new) for pattern, new in rules for match in re.finditer(pattern, source.code)]
    if not matches:
        return None
    text = list(source.original)
    for match, new in matches:
        offsets = [it for it in map(source.original_offset, range(*match.span())) if text[it] != "\n"]
        for offset, character in zip(offsets, new.ljust(len(offsets)), strict=True):
            text[offset] = character
    return encode("".join(text))


def place_in_whole(source: Source, line: int, column: int) -> Place:
    """For a file that clang read as it is."""
    line = max(1, min(line, source.line_count))
    wanted = source.original_offset(start := source.offset_of_line(line))
    wanted += len(decode(encode(source.line_text(line))[: column - 1]))
    return token_at(
        source, bisect_right(range(len(source.text)), wanted - 1, start, key=source.original_offset)
    )


def token_at(source: Source, offset: int) -> Place:
    """The token that starts at an offset, or else the empty place there."""
    line_end = source.code.find("\n", offset)
    tokens = source.tokens(offset, len(source.code) if line_end < 0 else line_end)
    token = next(tokens, None)
    return source.place(token) if token and token.offset == offset else Place(source, offset, offset)


def _spaces(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _include_targets(source: Source, includes: Sequence[Include]) -> dict[Directive, str]:
    """The file that each directive led to. One that led to several, in turn, is left to clang."""
    paths: dict[Directive, set[str | None]] = {}
    for include in includes:
        index = bisect_right(source.directives, include.place.start, key=lambda directive: directive.start)
        is_forced = include.place.end == 0
        if not is_forced and index and (directive := source.directives[index - 1]).kind in INCLUDES:
            paths.setdefault(directive, set()).add(include.real_path)
    return {directive: path for directive, (path, *others) in paths.items() if path and not others}
