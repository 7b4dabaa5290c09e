"""Expand the text between directives, for all targets that compile it.

Text is left as it is except where a macro's name stands. Each such use is expanded for the lowest target;
the result goes to every target that agrees, and the rest have their turn.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from archpp.engine import limits, pragmas
from archpp.engine.expander import Expander, OpenCall
from archpp.engine.facts import Diagnostic, Expansion, Kind, Span, TextPolicy, Unit
from archpp.engine.lexer import WORD, Token, is_suffix
from archpp.engine.limits import LimitExceeded
from archpp.engine.macro import Macro
from archpp.engine.site import Context, Frame, Site
from archpp.engine.source import Place
from archpp.engine.table import Binding, Bindings, View, bound_among

_BRACES = ("{", "}", "<%", "%>")
_MOST_NAMES_SOUGHT = 32
_LONGEST_PLAIN_BODY = 64
"""A longer one is expanded, and so charged to the budget, instead of being searched again in each span."""


class _Known(NamedTuple):
    """What a name such as `ALWAYS_INLINE`, which a header may use a thousand times, has expanded to."""

    reads: dict[str, Binding | None]
    results: list[tuple[int, list[Token]]]
    cost: int

    def holds(self, bindings: Bindings) -> bool:
        return list(map(bindings.get, self.reads)) == list(self.reads.values())


class TextExpander:
    def __init__(self, context: Context, unit: Unit, policy: TextPolicy) -> None:
        self._context = context
        self._unit = unit
        self._policy = policy
        self._open_calls: list[tuple[int, OpenCall]] = []
        """With their targets. Each is expanded once its parentheses close."""
        self._ahead: list[Expansion] = []
        """The expansions of this span that may reach past the word at hand."""
        self._names: set[str] = set()
        """The macros of this span that are worth expanding."""
        self._symbolic: dict[str, int] = {}
        """The policy's symbolic names, with the targets on which they are numbers."""
        self._symbolic_bindings: list[Binding | None] = []
        self._known: dict[tuple[str, int], _Known] = {}
        """By name and targets."""

    def expand(self, frame: Frame, start: int, end: int, mask: int) -> None:
        source, wanted = frame.source, self._policy.wanted
        if start == end or source.code[start:end].isspace():
            return
        if frame.depth and wanted and not self._open_calls and not wanted(source, start, end):
            return
        span = Span(source, start, end, mask, frame.spelt_path, frame.renumbering)
        self._unit.spans.append(span)
        self._ahead = []
        self._choose_names(span)
        position = start
        try:
            pragmas.report_poisoned(self._context, Place(source, start, end), mask)
            self._context.budget.spend((end - start) // limits.CHARACTERS_PER_TOKEN)
            for targets, call in self._take_open_calls(mask) if self._open_calls else ():
                self._resume(frame, span, call, targets)
            for word in self._macro_words(span):
                self._expand_word(frame, span, word[0], position := word.start())
        except LimitExceeded as limit:
            self._context.abort(source.place(next(source.tokens(position, end), None)), limit, mask)

    def end_calls(self, mask: int) -> None:
        """A call cannot go on into another file."""
        for targets, call in self._take_open_calls(mask):
            message = f"the call of {call.macro.name} lacks its ')'"
            self._context.report(Diagnostic(Kind.CALL, call.place, message, targets, (call.macro,)))

    def _choose_names(self, span: Span) -> None:
        bindings, fallback = self._context.table.bindings, self._policy.fallback
        # Further names do no harm, and the words of a whole file are needed again elsewhere.
        is_large = 8 * (span.end - span.start) > len(span.source.code)
        words = span.source.words() if is_large else span.source.words(span.start, span.end)
        names = {*bound_among(words, bindings), *bound_among(words, fallback)}
        self._names = names if self._policy.complete else set(filter(self._matters, names))
        if (now := list(map(bindings.get, self._policy.symbolic))) != self._symbolic_bindings:
            self._symbolic_bindings, self._known = now, {}
            self._symbolic = {
                name: sum(mask for mask, macro in bindings.get(name, ()) if macro.only_word[:1].isdigit())
                for name in self._policy.symbolic
            }

    def _macro_words(self, span: Span) -> Iterator[re.Match[str]]:
        """Most spans use a few macros, and searching for each is quicker than reading every word."""
        code, count = span.source.code, len(self._names)
        few = count <= _MOST_NAMES_SOUGHT
        lines = _lines_holding(self._names, code, span.start, span.end) if few else [(span.start, span.end)]
        for start, end in lines:
            for word in WORD.finditer(code, start, end):
                if word[0] in self._names:
                    yield word
            if len(self._names) > count:  # A `_Pragma` has brought a macro back.
                yield from (word for word in WORD.finditer(code, end, span.end) if word[0] in self._names)
                return

    def _matters(self, name: str) -> bool:
        bindings, fallback = self._context.table.bindings, self._policy.fallback
        return name in self._policy.watched or any(
            macro.parameters is not None
            or len(macro.parts) > 1
            or len(macro.body) > _LONGEST_PLAIN_BODY
            or any(t.text in bindings or t.text in fallback or t.text in _BRACES for t in macro.body)
            for _, macro in (*bindings.get(name, ()), *fallback.get(name, ()))
        )

    def _expand_word(self, frame: Frame, span: Span, word: str, offset: int) -> None:
        source = span.source
        follows_literal = offset and source.code[offset - 1] in "\"'"
        if follows_literal and source.dialect.literal_suffixes and is_suffix(word):
            return
        self._ahead = [expansion for expansion in self._ahead if expansion.end > offset]
        rest = span.mask & ~sum(expansion.mask for expansion in self._ahead)
        end = offset + len(word)
        is_alone = not (self._policy.traced or source.code.startswith(("'", '"'), end))
        if (
            is_alone
            and (known := self._known.get((word, rest)))
            and known.holds(self._context.table.bindings)
        ):
            self._context.budget.spend(known.cost)
            for mask, tokens in known.results:
                self._record(span, Expansion(offset, end, mask, tokens))
            return
        key, recorded, spent = (word, rest), len(span.expansions), self._context.budget.tokens
        views, reported = [], len(self._context.diagnostics)
        while rest:
            following = source.tokens(offset, span.end)
            name = next(following)
            if name.text != word:
                return  # The prefix of a literal.
            site = Site(self._context, frame, rest, self._policy.fallback)
            if macro := site.view[word]:
                self._expand_use(site, span, macro, [name], following)
            views.append(site.view)
            rest &= ~site.view.agreeing
        if (
            is_alone
            and reported == len(self._context.diagnostics)
            and all(map(self._is_self_contained, views))
        ):
            reads = {name: self._context.table.bindings.get(name) for view in views for name in view}
            results = [(each.mask, each.tokens) for each in span.expansions[recorded:]]
            self._known[key] = _Known(reads, results, self._context.budget.tokens - spent)

    def _is_self_contained(self, view: View) -> bool:
        """Whether an expansion met only macros that give the same wherever they stand, and leave no facts."""
        return all(
            macro.parameters is None
            and len(macro.parts) <= 1
            and not macro.is_built_in
            and macro.name not in self._policy.watched
            for macro in view.values()
            if macro
        )

    def _take_open_calls(self, mask: int) -> list[tuple[int, OpenCall]]:
        """Targets that part ways inside a call each go on with a copy of it."""
        calls, self._open_calls, taken = self._open_calls, [], []
        for targets, call in calls:
            if targets & ~mask:
                self._open_calls.append((targets & ~mask, call))
            if targets & mask:
                own = replace(call, tokens=call.tokens.copy()) if targets & ~mask else call
                taken.append((targets & mask, own))
        return taken

    def _resume(self, frame: Frame, span: Span, call: OpenCall, mask: int) -> None:
        read = len(call.tokens)
        for token in span.source.tokens(span.start, span.end):
            call.tokens.append(token)
            limits.check_call(len(call.tokens))
            call.depth += (token.text == "(") - (token.text == ")")
            if not call.depth:
                break
        else:
            self._context.budget.spend(len(call.tokens) - read)
            self._open_calls.append((mask, call))
            self._record(span, Expansion(span.start, span.end, mask, []))
            return
        del call.tokens[read:]
        while mask:
            site = Site(self._context, frame, mask, self._policy.fallback)
            self._expand_use(site, span, call.macro, call.tokens, span.source.tokens(span.start, span.end))
            mask &= ~site.view.agreeing

    def _expand_use(
        self, site: Site, span: Span, macro: Macro, read: list[Token], more: Iterator[Token]
    ) -> None:
        """`read` starts with the macro's name, and `more` is the rest of the span."""
        name = read[0]
        focus = self._policy.focus
        in_focus = span.source.real_path == focus if focus else not site.frame.depth
        traced = in_focus and name.offset in self._policy.traced
        expander = Expander(site, self._policy.watched, traced, self._symbolic)
        tokens = expander.expand_use(name, macro, chain(read[1:], more))
        mask, last = site.commit(), expander.last_read or name
        start = max(name.offset, span.start)
        end = span.end if expander.open_call else max(last.offset + len(last.text), start)
        self._keep_facts(expander, Place(span.source, start, end), mask)
        if expander.has_pragmas:
            tokens = [token for token in tokens if not pragmas.is_own(token.text)]
            self._names.update(site.written)
            if pragmas.POISONED in site.written:
                pragmas.report_poisoned(self._context, Place(span.source, end, span.end), mask)
        if last is not name or tokens != [name]:
            self._record(span, Expansion(start, end, mask, tokens, expander.pastes, expander.steps))

    def _keep_facts(self, expander: Expander, place: Place, mask: int) -> None:
        if expander.diagnostics:
            self._context.report(*[replace(diagnostic, mask=mask) for diagnostic in expander.diagnostics])
        for paste in expander.pastes:
            pragmas.report_if_poisoned(self._context, paste.result, place, mask)
        for call in expander.calls:
            call.mask = mask
        self._unit.calls += expander.calls
        if expander.open_call:
            self._open_calls.append((mask, expander.open_call))

    def _record(self, span: Span, expansion: Expansion) -> None:
        span.expansions.append(expansion)
        self._ahead.append(expansion)


def _lines_holding(names: Iterable[str], code: str, start: int, end: int) -> list[tuple[int, int]]:
    lines = set()
    for name in names:
        line_end = start
        while (found := code.find(name, line_end, end)) >= 0:
            line_start, line_end = code.rfind("\n", start, found), code.find("\n", found, end)
            line_end = end if line_end < 0 else line_end
            lines.add((max(line_start, start), line_end))
    return sorted(lines)
