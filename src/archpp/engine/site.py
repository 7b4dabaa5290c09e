"""Where an expansion happens, and the built-in macros, whose results depend on that."""

import os
import time
from dataclasses import dataclass, field
from typing import Any, NoReturn

from archpp.engine import features, limits
from archpp.engine.facts import Diagnostic, Kind
from archpp.engine.includes import BESIDE, Header, IncludeFinder, header_spelling
from archpp.engine.lexer import Fault, Token, as_written, is_string, lex_strictly, quote, unquote
from archpp.engine.limits import Aborted, Budget
from archpp.engine.macro import Macro
from archpp.engine.source import Place, Source
from archpp.engine.table import Binding, Bindings, MacroTable, View

COUNTER = "#counter"
_CLOCK_FORMATS = {"__DATE__": "%b %e %Y", "__TIME__": "%H:%M:%S", "__TIMESTAMP__": "%a %b %e %H:%M:%S %Y"}
_OBJECT_LIKE = ("__LINE__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__INCLUDE_LEVEL__", "__COUNTER__")
INCLUDE_TESTS = ("__has_include", "__has_include_next")
BUILT_IN = [
    *(Macro(name) for name in (*_OBJECT_LIKE, *_CLOCK_FORMATS)),
    *(Macro(name, ("operand",), variadic=True) for name in ("_Pragma", *INCLUDE_TESTS, *features.TESTS)),
]


@dataclass(slots=True)
class Frame:
    """One inclusion of a file."""

    source: Source
    header: Header
    spelt_path: str
    includer: "Frame | None"
    depth: int
    expands_text: bool
    renumbering: Binding = ()
    """After `#line`: what to add to line numbers, and the new file name."""

    def open_files(self) -> list[str]:
        """The real paths of this file and of those that are including it."""
        paths, frame = [self.source.real_path], self
        while frame.includer:
            frame = frame.includer
            paths.append(frame.source.real_path)
        return paths


@dataclass(slots=True)
class Context:
    """What all the expansions of one unit share."""

    table: MacroTable
    finder: IncludeFinder
    budget: Budget
    diagnostics: list[Diagnostic]
    steps: int = 0
    """Directives walked."""
    own_steps: int = 0
    """Those outside the toolkit."""
    sought: list[str] = field(default_factory=list)
    """The includes of the toolkit's that were looked for along the search path."""
    open_outcomes: int = 0
    """How many of the files being included may yet have their outcomes kept."""
    uncacheable: int = 0
    """Counts uses of what the table does not capture, such as the path by which a file was reached."""

    def find(self, spelling: str, frame: Frame, next_only: bool = False) -> Header | None:
        header = self.finder.find(spelling, frame.header, next_only and frame.depth > 0)
        if frame.header.toolkit and not (header and header.position == BESIDE):
            self.sought.append(spelling)
        return header

    def report(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics += diagnostics
        if len(self.diagnostics) > limits.DIAGNOSTICS and diagnostics:
            message = (
                f"this file and its includes pass the limit of {limits.DIAGNOSTICS:,} errors and warnings"
            )
            last = self.diagnostics[limits.DIAGNOSTICS]
            del self.diagnostics[limits.DIAGNOSTICS :]
            self.abort(last.place, message, last.mask)

    def abort(self, place: Place, cause: object, mask: int) -> NoReturn:
        self.diagnostics.append(Diagnostic(Kind.LIMIT, place, str(cause), mask))
        raise Aborted


class Site:
    """A frame, seen from the lowest of some targets."""

    __slots__ = ("budget", "context", "frame", "positional", "source", "view", "written")

    def __init__(self, context: Context, frame: Frame, mask: int, fallback: Bindings | None = None) -> None:
        self.context = context
        self.frame = frame
        self.source = frame.source
        self.budget = context.budget
        self.view = View(context.table.bindings, mask, fallback)
        self.positional = False
        """Whether the same text could give another result elsewhere."""
        self.written: dict[str, Any] = {}
        """Changes to the table. They wait for `commit`, since until then `view.agreeing` may narrow."""

    def read(self, name: str) -> Any:
        return self.written[name] if name in self.written else self.view.choose(self.context.table.read(name))

    def write(self, name: str, value: Any) -> None:
        self.written[name] = self.view[name] = value

    def commit(self) -> int:
        """End the expansion, and return the targets that it holds for."""
        for name, value in self.written.items():
            self.context.table.write(name, self.view.agreeing, value)
        return self.view.agreeing

    def built_in(self, name: Token, point: int, written: list[Token], expanded: list[Token]) -> str:
        self.positional = True
        match name.text:
            case "__LINE__":
                shift, _ = self.view.choose(self.frame.renumbering) or (0, None)
                return str(self.source.line_of(point) + shift)
            case "__COUNTER__":
                count = self.read(COUNTER) or 0
                self.write(COUNTER, count + 1)
                return str(count)
            case "_Pragma":
                if len(expanded) != 1 or not is_string(expanded[0].text):
                    raise Fault("_Pragma takes one string literal")
                return as_written(lex_strictly(unquote(expanded[0].text), self.source.dialect))
            case test if test in INCLUDE_TESTS:
                operand = written if written and written[0].text == "<" else expanded
                spelling = header_spelling(operand)
                if spelling.replace(" ", "") != as_written(operand).replace(" ", ""):
                    raise Fault(f"{test} takes one file name")
                return "1" if self.context.find(spelling, self.frame, test.endswith("next")) else "0"
            case test if test in features.TESTS:
                return str(features.answer(test, expanded))
            case clock if clock in _CLOCK_FORMATS:
                return quote(time.strftime(_CLOCK_FORMATS[clock]))
            case located:
                self.context.uncacheable += 1
                return self._location(located)

    def _location(self, name: str) -> str:
        frame = self.frame
        if name == "__INCLUDE_LEVEL__":
            return str(frame.depth)
        if name == "__BASE_FILE__":
            while frame.includer:
                frame = frame.includer
            return quote(frame.spelt_path)
        _, renamed = self.view.choose(frame.renumbering) or (0, None)
        path = frame.spelt_path if renamed is None else renamed
        return quote(path if name == "__FILE__" else os.path.basename(path))
