"""The macro under the cursor: its definitions there, and what its use becomes, on each target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from archpp.diagnostics.finding import Severity
from archpp.engine.facts import Reach, Span, TextPolicy, alike
from archpp.engine.lexer import is_name
from archpp.engine.macro import Macro, written_name
from archpp.engine.masks import union
from archpp.engine.scanner import Directive
from archpp.engine.source import Place, Source
from archpp.engine.table import Bindings
from archpp.explain.expansion import Expansion, inspection_of
from archpp.explain.location import directive_on
from archpp.lsp.analysis.places import Destination, Stretch
from archpp.lsp.analysis.sections import UNDEFINED, HoverSection, by_targets
from archpp.lsp.analysis.view import DocumentView, Reading
from archpp.output.expansions import value_line
from archpp.output.layout import laid_out
from archpp.project.session import Session
from archpp.wording import clipped

_LONGEST_TEXT = 1500


@dataclass(frozen=True)
class _Meaning:
    """What the name stands for, on some targets of one reading."""

    reading: Reading
    mask: int
    table: Bindings
    macro: Macro


class MacroUse:
    def __init__(self, view: DocumentView, name: Place) -> None:
        self._view = view
        self._name = name
        self._source = name.source
        self._word = name.source.text[name.start : name.end]
        self._directive = directive = directive_on(name.source, range(name.start, name.end))
        self._definition = directive if directive and directive.kind == "define" else None

    def destinations(self) -> list[Destination]:
        """Its definitions, but for those that a flag or the target itself supplies."""
        workspace = self._view.session.workspace
        places = (each.macro.place for each in self._meanings if each.macro.place)
        found = (Destination(place.source.real_path, Stretch.of(place)) for place in places)
        return [each for each in dict.fromkeys(found) if workspace.is_file(each.path)]

    def hover(self) -> str:
        """Empty if it is no macro on any target."""
        said = [each for meaning in self._meanings for each in self._results(meaning)]
        if said and (undefined := self._asked & ~union(mask for mask, _ in said)):
            said.append((undefined, UNDEFINED))
        return by_targets(self._view, said)

    @cached_property
    def _asked(self) -> int:
        """Those that compile the use. A definition, or a use that none compiles, is set beside all."""
        view = self._view
        compiling = 0 if self._definition else view.reaching(self._source.branch_at(self._name.start))
        return view.plainest(compiling or view.reaching(None))

    @cached_property
    def _meanings(self) -> list[_Meaning]:
        if not is_name(self._word):
            return []
        if not self._definition:
            return list(self._meanings_at(self._name.start))
        if self._word in _parameters(self._source, self._definition):
            return []
        # A body is expanded later, with whatever has been defined by then, unless that is undefined again.
        at_end = list(self._meanings_at(len(self._source.text)))
        return at_end or list(self._meanings_at(self._definition.end + 1))

    def _meanings_at(self, offset: int) -> Iterator[_Meaning]:
        for reading in self._view.readings:
            table = reading.macros_at(offset)
            for held, macro in table.get(self._word) or reading.session.stand_in_macros.get(self._word, ()):
                if mask := held & self._asked >> reading.shift:
                    yield _Meaning(reading, mask, table, macro)

    def _results(self, meaning: _Meaning) -> Iterator[tuple[int, HoverSection]]:
        use, shift = self._word if meaning.macro.parameters is None else self._call(), meaning.reading.shift
        if use is None:
            yield meaning.mask << shift, HoverSection(_lines(f"#define {meaning.macro.definition}"))
            return
        for mask, result in _expansions(meaning, self._in_place(use)):
            yield mask << shift, HoverSection(_lines(result.text), _remark(result))

    def _call(self) -> str | None:
        """The name with its arguments. None if it is not called here, or only with a macro's parameters."""
        source, depth = self._source, 0
        end = self._directive.end if self._directive else len(source.text)
        for token in () if self._definition else source.tokens(self._name.end, end):
            if not depth and token.text != "(":
                break
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                return source.text[self._name.start : token.offset + 1]
        return None

    def _in_place(self, use: str) -> Source:
        """A file that holds the use alone, and gives `__FILE__` and `__LINE__` the same values."""
        source = self._source
        return Source(source.real_path, "\n" * (self._name.line - 1) + use, source.dialect, source.path)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, laid_out(clipped(text.strip(), _LONGEST_TEXT))))


def _remark(result: Expansion) -> str:
    for finding in result.findings:
        if finding.severity is Severity.ERROR:
            return f"error: {finding.message}"
    if value := value_line(result):
        return value if result.depends_on else f"= {value}"
    return "" if result.text.strip() else "expands to nothing"


def _parameters(source: Source, definition: Directive) -> frozenset[str]:
    name = written_name(source, definition)
    if not (name and source.code.startswith("(", name.end())):
        return frozenset()
    return source.words(name.end(), max(source.code.find(")", name.end(), definition.end), name.end()))


def _expansions(meaning: _Meaning, use: Source) -> Iterator[tuple[int, Expansion]]:
    session = meaning.reading.session
    policy = TextPolicy(Reach.MAIN, fallback=session.stand_in_macros)
    unit = session.preprocessor(use.real_path).run_with(use, meaning.table, policy, meaning.mask)
    spans = unit.spans
    results = {token.text for span in spans for each in span.expansions for token in each.tokens}
    if not results.isdisjoint(session.platform.run_time_variables):
        unit = replace(unit, spans=constant_spans(session))
    for mask in alike([*spans, *unit.spans], meaning.mask):
        yield mask, inspection_of(unit, session, {mask: spans}, unit.diagnostics, ()).results[0]


def constant_spans(session: Session) -> list[Span]:
    """The stretches of the SDK that give values to the constants which its macros expand to."""
    return session.memo(_constant_spans, session)


def _constant_spans(session: Session) -> list[Span]:
    policy = TextPolicy(wanted=session.platform.may_declare_constants)
    return session.preprocessor().run_text("", policy, session.sdk.headers).spans
