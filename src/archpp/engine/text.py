"""Expand the text between directives, for all targets that compile it.

Text is left as it is except where a macro's name stands. Each such use is expanded for the lowest target;
the result goes to every target that agrees, and the rest have their turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from archpp.engine import pragmas
from archpp.engine.expander import Expander, UnclosedCall
from archpp.engine.facts import Diagnostic, Expansion, Kind, Span, TextPolicy, Unit
from archpp.engine.lexer import WORD, Fault, Token
from archpp.engine.limits import Aborted, LimitExceeded
from archpp.engine.macro import Macro
from archpp.engine.site import Context, Frame, Site
from archpp.engine.source import Place

_BRACES = ("{", "}", "<%", "%>")


@dataclass(slots=True)
class _OpenCall:
    """A call whose arguments met a directive. It is expanded anew once its parentheses close."""

    mask: int
    macro: Macro
    place: Place
    tokens: list[Token]
    depth: int


class TextExpander:
    def __init__(self, context: Context, unit: Unit, policy: TextPolicy) -> None:
        self._context = context
        self._unit = unit
        self._policy = policy
        self._open_calls: list[_OpenCall] = []
        self._ahead: list[Expansion] = []
        """The expansions of this span that may reach past the word at hand."""
        self._names: set[str] = set()
        """The macros of this span that are worth expanding."""

    def expand(self, frame: Frame, start: int, end: int, mask: int) -> None:
        source, wanted = frame.source, self._policy.wanted
        if start == end or source.code[start:end].isspace():
            return
        if frame.depth and wanted and not self._open_calls and not wanted(source, start, end):
            return
        span = Span(source, start, end, mask, frame.spelt_path, frame.renumbering)
        self._unit.spans.append(span)
        self._context.budget.spend((end - start) // 16)
        self._ahead = []
        self._choose_names(span)
        for call in self._take_open_calls(mask):
            self._resume(frame, span, call)
        if self._names:
            for word in WORD.finditer(source.code, start, end):
                if word[0] in self._names:
                    self._expand_word(frame, span, word[0], word.start())

    def end_calls(self, mask: int) -> None:
        """A call cannot go on into another file."""
        for call in self._take_open_calls(mask):
            message = f"the call of {call.macro.name} lacks its ')'"
            self._unit.diagnostics.append(
                Diagnostic(Kind.CALL, call.place, message, call.mask, (call.macro,))
            )

    def _choose_names(self, span: Span) -> None:
        words = span.source.words(span.start, span.end)
        names = (words & self._context.table.bindings.keys()) | (words & self._policy.fallback.keys())
        self._names = names if self._policy.complete else set(filter(self._matters, names))

    def _matters(self, name: str) -> bool:
        bindings, fallback = self._context.table.bindings, self._policy.fallback
        return name in self._policy.watched or any(
            macro.parameters is not None
            or len(macro.parts) > 1
            or any(t.text in bindings or t.text in fallback or t.text in _BRACES for t in macro.body)
            for _, macro in (*bindings.get(name, ()), *fallback.get(name, ()))
        )

    def _expand_word(self, frame: Frame, span: Span, word: str, offset: int) -> None:
        self._ahead = [expansion for expansion in self._ahead if expansion.end > offset]
        rest = span.mask & ~sum(expansion.mask for expansion in self._ahead)
        while rest:
            following = span.source.tokens(offset, span.end)
            name = next(following)
            if name.text != word:
                return  # The prefix of a literal.
            site = Site(self._context, frame, rest, self._policy.fallback)
            if macro := site.view[word]:
                self._expand_use(site, span, macro, [name], following)
            rest &= ~site.view.agreeing

    def _take_open_calls(self, mask: int) -> list[_OpenCall]:
        calls = self._open_calls
        self._open_calls = [replace(call, mask=call.mask & ~mask) for call in calls if call.mask & ~mask]
        return [replace(call, mask=call.mask & mask) for call in calls if call.mask & mask]

    def _resume(self, frame: Frame, span: Span, call: _OpenCall) -> None:
        more = []
        for token in span.source.tokens(span.start, span.end):
            more.append(token)
            call.depth += (token.text == "(") - (token.text == ")")
            if not call.depth:
                break
        else:
            self._context.budget.spend(len(call.tokens) // 16)
            self._open_calls.append(replace(call, tokens=call.tokens + more))
            self._record(span, Expansion(span.start, span.end, call.mask, []))
            return
        while call.mask:
            site = Site(self._context, frame, call.mask, self._policy.fallback)
            self._expand_use(site, span, call.macro, call.tokens, span.source.tokens(span.start, span.end))
            call.mask &= ~site.view.agreeing

    def _expand_use(
        self, site: Site, span: Span, macro: Macro, read: list[Token], more: Iterator[Token]
    ) -> None:
        """`read` starts with the macro's name, and `more` is the rest of the span."""
        name = read[0]
        start = max(name.offset, span.start)
        expander = Expander(
            site, self._policy.watched, not site.frame.depth and name.offset in self._policy.traced
        )
        try:
            tokens = expander.expand_use(name, macro, chain(read[1:], more))
        except UnclosedCall as unclosed:
            so_far = [*(read if name.offset < span.start else ()), *span.source.tokens(start, span.end)]
            mask, place = site.view.agreeing, span.source.place(name)
            self._open_calls.append(_OpenCall(mask, macro, place, so_far, unclosed.depth))
            self._record(span, Expansion(start, span.end, mask, []))
            return
        except LimitExceeded as limit:
            place = span.source.place(name)
            self._unit.diagnostics.append(Diagnostic(Kind.LIMIT, place, str(limit), site.view.agreeing))
            raise Aborted from None
        mask = site.commit()
        self._unit.diagnostics += [replace(diagnostic, mask=mask) for diagnostic in expander.diagnostics]
        for call in expander.calls:
            call.mask = mask
        self._unit.calls += expander.calls
        if expander.pragmas:
            tokens = [token for token in tokens if not pragmas.is_own(token.text)]
            self._run_pragmas(site.frame, expander, mask)
            self._choose_names(span)
        last = expander.last_read or name
        if last is not name or tokens != [name]:
            end = max(last.offset + len(last.text), start)
            self._record(span, Expansion(start, end, mask, tokens, expander.pastes, expander.steps))

    def _run_pragmas(self, frame: Frame, expander: Expander, mask: int) -> None:
        for pragma, place, macros in expander.pragmas:
            try:
                raised = pragmas.execute(pragma, self._context.table, frame, mask)
            except Fault as fault:
                raised = Kind.SYNTAX, str(fault)
            if raised:
                self._unit.diagnostics.append(Diagnostic(raised[0], place, raised[1], mask, macros))

    def _record(self, span: Span, expansion: Expansion) -> None:
        span.expansions.append(expansion)
        self._ahead.append(expansion)
