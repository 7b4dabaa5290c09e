"""Where an expansion happens, and the built-in macros, whose results depend on that."""

import os
import time
from dataclasses import dataclass

from archpp.engine.facts import Diagnostic
from archpp.engine.includes import Header, IncludeFinder, header_spelling
from archpp.engine.lexer import NOWHERE, Fault, Token, is_string, quote, unquote
from archpp.engine.limits import Budget
from archpp.engine.macro import Macro
from archpp.engine.source import Source
from archpp.engine.table import Binding, Bindings, MacroTable, View

COUNTER = "#counter"
_CLOCK_FORMATS = {"__DATE__": "%b %e %Y", "__TIME__": "%H:%M:%S", "__TIMESTAMP__": "%a %b %e %H:%M:%S %Y"}
_OBJECT_LIKE = ("__LINE__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__INCLUDE_LEVEL__", "__COUNTER__")
_FEATURE_TESTS = ("__has_attribute", "__has_cpp_attribute", "__has_c_attribute", "__has_builtin")
_STANDARD_ATTRIBUTES = {
    "noreturn": 200809,
    "deprecated": 201309,
    "fallthrough": 201603,
    "maybe_unused": 201603,
    "likely": 201803,
    "unlikely": 201803,
    "no_unique_address": 201803,
    "nodiscard": 201907,
}
BUILT_IN = [
    *(Macro(name) for name in (*_OBJECT_LIKE, *_CLOCK_FORMATS)),
    *(
        Macro(name, ("operand",), variadic=True)
        for name in ("_Pragma", "__has_include", "__has_include_next", *_FEATURE_TESTS)
    ),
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


@dataclass(slots=True)
class Context:
    """What all the expansions of one unit share."""

    table: MacroTable
    finder: IncludeFinder
    budget: Budget
    diagnostics: list[Diagnostic]
    steps: int = 0
    """Directives walked."""
    uncacheable: int = 0
    """Counts uses of what the table does not capture, such as the path by which a file was reached."""


class Site:
    """A frame, seen from the lowest of some targets."""

    __slots__ = ("_counter", "budget", "context", "frame", "positional", "source", "view")

    def __init__(self, context: Context, frame: Frame, mask: int, fallback: Bindings | None = None) -> None:
        self.context = context
        self.frame = frame
        self.source = frame.source
        self.budget = context.budget
        self.view = View(context.table.bindings, mask, fallback)
        self.positional = False
        """Whether the same text could give another result elsewhere."""
        self._counter = 0

    def commit(self) -> int:
        """End the expansion, and return the targets that it holds for."""
        if self._counter:
            self.context.table.write(COUNTER, self.view.agreeing, self._counter)
        return self.view.agreeing

    def built_in(self, name: Token, point: int, written: list[Token], expanded: list[Token]) -> str:
        self.positional = True
        match name.text:
            case "__LINE__":
                shift, _ = self.view.choose(self.frame.renumbering) or (0, None)
                return str(self.source.line_of(point) + shift)
            case "__COUNTER__":
                self._counter = (self._counter or self.view.choose(self.context.table.read(COUNTER)) or 0) + 1
                return str(self._counter - 1)
            case "_Pragma":
                if len(expanded) != 1 or not is_string(expanded[0].text):
                    raise Fault("_Pragma takes one string literal")
                return unquote(expanded[0].text).strip()
            case "__has_include" | "__has_include_next":
                spelling = header_spelling(written if written and written[0].text == "<" else expanded)
                next_only = name.text.endswith("next") and self.frame.depth > 0
                return "1" if self.context.finder.find(spelling, self.frame.header, next_only) else "0"
            case test if test in _FEATURE_TESTS:
                if not expanded:
                    raise Fault(f"{test} needs a name")
                standard = test == "__has_cpp_attribute" and len(expanded) == 1
                return str(_STANDARD_ATTRIBUTES.get(expanded[0].text.strip("_"), 0) * standard)
            case clock if clock in _CLOCK_FORMATS:
                return quote(time.strftime(_CLOCK_FORMATS[clock]))
            case located if located in _OBJECT_LIKE:
                self.context.uncacheable += 1
                return self._location(located)
        if name.offset != NOWHERE:
            raise Fault(f"{name.text} is banned by #pragma GCC poison")
        return name.text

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
