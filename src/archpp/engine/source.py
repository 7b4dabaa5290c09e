"""A file, read and scanned once and shared by every unit that includes it."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, TypeVar

from archpp.engine import limits
from archpp.engine.dialect import Dialect
from archpp.engine.lexer import NOWHERE, Fault, Token, blank, tokenize
from archpp.engine.scanner import BRANCHES, INCLUDES, Directive, scan
from archpp.workspace.inputs import Inputs
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import DEVICE, FOLDER, SPECIAL, Workspace

_SPLICE = re.compile(r"\\[ \t\f\v]*\n")
_SPLICE_OR_TRIGRAPH = re.compile(r"(?:\\|\?\?/)[ \t\f\v]*\n|\?\?([=/'()!<>-])")
T = TypeVar("T")

COMMAND_LINE = "<command line>"
"""The name of the pseudo-file that holds a `-D`."""

_TRIGRAPHS = dict(zip("=/'()!<>-", "#\\^[]|{}~", strict=True))
_ONLY_NAMES = bytes(code if chr(code).isalnum() or chr(code) in "_$\\" else ord(" ") for code in range(256))
_RAW_STRING = re.compile(r'(?:u8|[uUL])?R"')


def _words(code: str) -> frozenset[str]:
    if code.isascii():
        return frozenset(code.encode().translate(_ONLY_NAMES).decode().split())
    return frozenset(re.findall(r"[\w$\\]+", code))


_words_of_file = lru_cache(maxsize=512)(_words)
"""A kernel is walked several times in a row, and its neighbours include the same headers."""


class Source:
    """Offsets everywhere are into `text`, from which line splices are gone, or equally into `code`."""

    def __init__(self, real_path: str, original: str, dialect: Dialect, shown: str | None = None) -> None:
        """`original` has `\\n` line ends. A pseudo-file has a name such as `<command line>`."""
        self.real_path = real_path
        self.path = shown or real_path
        """As messages show it."""
        self.original = original
        self.dialect = dialect
        if dialect.trigraphs:
            self.text = _SPLICE_OR_TRIGRAPH.sub(lambda match: _TRIGRAPHS.get(match[1], ""), original)
        else:
            self.text = _SPLICE.sub("", original) if "\\" in original else original
        blanked = blank(self.text, dialect)
        self.code = blanked.code
        scanned = scan(self.code)
        self.directives = scanned.directives
        self.misplaced = scanned.misplaced
        # An open comment swallows the `#endif`s after it; those faults only follow from it.
        self.faults = blanked.faults or scanned.faults
        self.inputs = Inputs()
        """Those of reading it."""
        self._kept: dict[Hashable, Any] = {}

    def kept(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, worked out once. It must read nothing but this text."""
        key = function, arguments
        if key not in self._kept:
            self._kept[key] = function(self, *arguments)
        result: T = self._kept[key]
        return result

    def drop_results(self) -> None:
        """They refer back to it, and so would keep it until a full search for cycles."""
        self._kept.clear()
        for directive in self.directives:
            directive.parsed = None

    @cached_property
    def may_have_pragma_once(self) -> bool:
        pragmas = (each for each in self.directives if each.kind == "pragma")
        return any("once" in self.line_code(pragma) for pragma in pragmas) or "_Pragma" in self.code

    @property
    def last_include(self) -> int:
        """Its index among the directives, or -1."""
        return max((each.index for each in self.directives if each.kind in INCLUDES), default=-1)

    @cached_property
    def likely_guard(self) -> str:
        """The name in an `#ifndef` around all the includes. It tells only where a walk will be short."""
        directives = self.directives
        includes = [each.index for each in directives if each.kind in INCLUDES] or [len(directives) // 2]
        for each in directives[: includes[0]]:
            if each.kind == "ifndef" and each.following > includes[-1]:
                return self.code[each.body : each.end].strip()
        return ""

    def tokens(self, start: int, end: int) -> Iterator[Token]:
        tokens = tokenize(self.text, self.code, self.dialect, start, end)
        return map(self._with_splices, tokens) if self._raw_strings_spliced else tokens

    def operands(self, directive: Directive) -> list[Token]:
        """The tokens after a directive's name."""
        return list(self.tokens(directive.body, directive.end))

    def parse(self, directive: Directive, parser: Callable[["Source", Directive], T]) -> T:
        """Parse a directive once. Each kind of directive has one parser, which may raise `Fault`."""
        if directive.parsed is None:
            directive.parsed = parser(self, directive)
        parsed: T = directive.parsed
        return parsed

    def words(self, start: int = 0, end: int | None = None) -> frozenset[str]:
        """At least every name in a stretch of code, or in all of it, without tokenising it."""
        return _words_of_file(self.code) if (start, end) == (0, None) else _words(self.code[start:end])

    def operand_words(self, directive: Directive) -> frozenset[str]:
        """`words`, for what follows a directive's name."""
        return self.words(directive.body, directive.end)

    def in_directive(self, offset: int) -> bool:
        """Whether an offset follows the `#` that starts its line."""
        return self.code[self.code.rfind("\n", 0, offset) + 1 : offset].lstrip().startswith("#")

    def text_before(self, index: int) -> tuple[int, int]:
        """The stretch of text that directive `index` (or, past the last, the file's end) closes."""
        directives = self.directives
        start = directives[index - 1].end if index else 0
        return start, directives[index].start if index < len(directives) else len(self.code)

    def branch_at(self, offset: int) -> Directive | None:
        """The innermost branch that holds an offset. A conditional's own lines lie outside it."""
        index = bisect_right(self.directives, offset, key=lambda directive: directive.start)
        if not index:
            return None
        last = self.directives[index - 1]
        return last if last.kind in BRANCHES and offset > last.end and last.following else last.parent

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, self.original_offset(offset))

    def column_of(self, offset: int) -> int:
        return self.original_offset(offset) - self._line_starts[self.line_of(offset) - 1] + 1

    def line_text(self, line: int) -> str:
        return self._lines[line - 1]

    @property
    def line_count(self) -> int:
        return len(self._line_starts) - 1 - self.original.endswith("\n")

    def offset_of_line(self, line: int) -> int:
        """Where a physical line starts."""
        return bisect_right(range(len(self.text)), line - 1, key=self.line_of)

    def original_offset(self, offset: int) -> int:
        positions, removed = self._removals
        return offset + removed[bisect_right(positions, offset)]

    def place(self, token: Token | None, directive: Directive | None = None) -> "Place":
        """Where a token is written or, if it has no place, the directive that it came from."""
        if token and token.offset != NOWHERE:
            return Place(self, token.offset, token.offset + len(token.text))
        if directive:
            return Place(self, directive.start, directive.start + len(self.line_code(directive)))
        return Place(self, 0, 1)

    def line_code(self, directive: Directive) -> str:
        return self.code[directive.start : directive.end].rstrip()

    @cached_property
    def _lines(self) -> list[str]:
        """Kept, so that the many findings on one very long line share its text."""
        return self.original.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.original.split("\n"))]

    @cached_property
    def _removals(self) -> tuple[list[int], list[int]]:
        """Where in `text` characters were removed, and how many in all before each stretch."""
        positions, removed = [], [0]
        if len(self.text) != len(self.original):
            for match in (_SPLICE_OR_TRIGRAPH if self.dialect.trigraphs else _SPLICE).finditer(self.original):
                removed.append(removed[-1] + len(match[0]) - bool(match.lastindex))
                positions.append(match.end() - removed[-1])
        return positions, removed

    @cached_property
    def _raw_strings_spliced(self) -> bool:
        return len(self.text) != len(self.original) and 'R"' in self.code

    def _with_splices(self, token: Token) -> Token:
        """Splices and trigraphs do not apply inside a raw string."""
        if not _RAW_STRING.match(token.text):
            return token
        first, last = (self.original_offset(token.offset + shift) for shift in (0, len(token.text) - 1))
        return Token(self.original[first : last + 1], token.space, token.offset)


@dataclass(frozen=True, slots=True)
class Place:
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    @property
    def column(self) -> int:
        return self.source.column_of(self.start)


def check_known(source: Source, directive: Directive) -> None:
    """For what is none of the known directives: only a lone `#` is allowed."""
    if directive.kind or source.operands(directive):
        word = directive.kind or source.operands(directive)[0].text
        raise Fault(f"#{word} is not a directive", Token(f"#{word}", offset=directive.start))


class SourceCache:
    """Files by real path. `overlay` holds files that exist only in memory, by real path too."""

    def __init__(self, workspace: Workspace, overlay: Mapping[str, str] | None = None) -> None:
        self.workspace = workspace
        self.overlay = dict(overlay or {})
        self._sources = Memo(workspace)

    def exists(self, path: str) -> bool:
        return os.path.normpath(path) in self.overlay or self.workspace.kind(path) not in (None, FOLDER)

    def load(self, real_path: str, dialect: Dialect) -> Source:
        """Raises `OSError`, or `LimitExceeded` for what is no source file."""
        key = real_path, dialect, self.overlay.get(real_path)
        return self._sources.under(key, self._scan, *key)

    def forget(self, source: Source) -> None:
        """Free a file that nothing is likely to include."""
        self._sources.forget((source.real_path, source.dialect, None))
        source.drop_results()

    def seen_from(self, workspace: Workspace, overlay: Mapping[str, str]) -> "SourceCache":
        """With another overlay, or for another state of the same files. What is alike stays shared."""
        sources = SourceCache(workspace, overlay)
        if workspace is self.workspace:
            sources._sources = self._sources
        elif workspace.directory == self.workspace.directory:
            sources._sources.adopt(self._sources)
        return sources

    def _scan(self, real_path: str, dialect: Dialect, text: str | None) -> Source:
        with self.workspace.recording() as inputs:
            if text is None:
                _require_ending(self.workspace, real_path)
                text = source_text(self.workspace.read_real(real_path, limits.FILE_BYTES + 1))
        source = Source(real_path, text, dialect, self.workspace.shown(real_path))
        source.inputs = inputs
        return source


def read_source(workspace: Workspace, path: str) -> str:
    _require_ending(workspace, path)
    return source_text(workspace.read(path, limits.FILE_BYTES + 1))


def _require_ending(workspace: Workspace, path: str) -> None:
    if workspace.kind(path) in (DEVICE, SPECIAL) and path != os.devnull:
        raise limits.LimitExceeded("it is a device or a pipe; input is limited to regular files")


def source_text(data: bytes) -> str:
    """With `\\n` line ends and no byte order mark. Raises `LimitExceeded` for what is no source."""
    if len(data) > limits.FILE_BYTES:
        raise limits.LimitExceeded(f"the file is past the size limit of {limits.FILE_BYTES >> 20} MiB")
    if b"\0" in data:
        raise limits.LimitExceeded("the file has NUL bytes, so it is binary or UTF-16; save it as UTF-8")
    text = data.decode("utf-8-sig", "surrogateescape")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > limits.FILE_LINES and text.count("\n") > limits.FILE_LINES:
        raise limits.LimitExceeded(f"the file is past the limit of {limits.FILE_LINES:,} lines")
    return text
