"""One walk of a file and its includes, for all targets at once.

A set of targets is an `int` with one bit each. A conditional splits the set: each branch is walked with
the targets that take it, and the next branch is offered the rest.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from archpp.engine import limits, pragmas
from archpp.engine.conditions import Conditions, interpret_operands
from archpp.engine.expression import string_value
from archpp.engine.facts import Diagnostic, Entrance, Include, Kind, Reach, Span, TextPolicy, Unit
from archpp.engine.includes import Header, IncludeFinder, header_spelling, parse_include
from archpp.engine.lexer import Fault, Token, as_written, is_string
from archpp.engine.limits import Aborted, Budget, LimitExceeded
from archpp.engine.macro import parse_define, parse_name
from archpp.engine.outcomes import Checkpoint, Outcomes
from archpp.engine.scanner import ALTERNATIVES, INCLUDES, OPENERS, Directive
from archpp.engine.site import Context, Frame, Site
from archpp.engine.source import Place, Source, check_known
from archpp.engine.table import Bindings, MacroTable, joined, partition, rebind
from archpp.engine.text import TextExpander

_STEP_COST = 4
_DEFINITION_COST = 10
"""Per token, since a definition's tokens are kept."""


class Walk:
    def __init__(
        self,
        unit: Unit,
        macros: Bindings,
        policy: TextPolicy,
        finder: IncludeFinder,
        conditions: Conditions,
        outcomes: Outcomes | None,
        budget: Budget,
    ) -> None:
        self._unit = unit
        self._policy = policy
        self._reach = policy.reach
        self._conditions = conditions
        self._outcomes = outcomes
        self._table = MacroTable(macros)
        self._context = Context(self._table, finder, budget, unit.diagnostics)
        self._text = TextExpander(self._context, unit, policy)
        unit.macros = self._table.bindings

    def run(
        self, main: Frame, forced_includes: Sequence[str] = (), macro_includes: Sequence[str] = ()
    ) -> None:
        directory = self._context.finder.workspace.directory
        command_line = Frame(main.source, main.header._replace(directory=directory), "", main, 0, False)
        start = Place(main.source, 0, 0)
        try:
            try:
                for reach, spellings in (Reach.NONE, macro_includes), (self._policy.reach, forced_includes):
                    self._reach = reach
                    for spelling in spellings:
                        self._include(command_line, start, spelling, self._unit.mask)
            except (Fault, LimitExceeded) as fault:
                self._context.abort(start, fault, self._unit.mask)
            self._walk(main, self._unit.mask)
        except Aborted:
            pass

    def walk_untaken(self, main: Frame, branches: set[Directive]) -> None:
        """Read the text and definitions of some branches as if the unit's targets took them all."""
        source, mask = main.source, self._unit.mask
        try:
            for directive in source.directives:
                if directive.parent in branches and directive.kind in ("define", "undef"):
                    self._execute_safely(main, directive, mask)
                start, end = source.text_before(directive.index + 1)
                if source.branch_at(start + 1) in branches:
                    self._text.expand(main, start, end, mask)
                    self._text.end_calls(mask)
        except Aborted:
            pass

    def _walk(self, frame: Frame, mask: int) -> None:
        source, context, entering = frame.source, self._context, mask
        for fault in source.faults:
            self._report(Kind.SYNTAX, source.place(fault.token), str(fault), mask)
        directives, bindings = source.directives, self._table.bindings
        enclosing: list[int] = []
        undecided: list[int] = []
        index = steps = 0
        probe = self._policy.probe if frame.expands_text else None
        probe = probe if probe and probe[0] == source.real_path else None
        # After the last include of the main file, no header is entered.
        stop = source.last_include + 1 if self._policy.entrances and not frame.depth else None
        while stop is None or index < stop:
            if probe and (index == len(directives) or probe[1] <= directives[index].end):
                self._unit.probed.append((entering, dict(bindings)))
                probe = None
            if mask and frame.expands_text:
                self._text.expand(frame, *source.text_before(index), mask)
            if index == len(directives):
                break
            directive = directives[index]
            index += 1
            steps += 1
            if mask and pragmas.POISONED in bindings:
                self._check_poison(source, directive, mask)
            if directive.kind in OPENERS:
                enclosing.append(mask)
                undecided.append(mask)
            elif not directive.previous:
                self._execute_safely(frame, directive, mask)
                continue
            elif directive.kind == "endif":
                mask = enclosing.pop()
                undecided.pop()
                continue
            mask = undecided[-1] and self._decide(frame, directive, undecided[-1])
            undecided[-1] &= ~mask
            if not mask:
                index = directive.following
        context.steps += steps
        context.own_steps += 0 if frame.header.toolkit else steps
        context.budget.tokens += steps * _STEP_COST
        if frame.expands_text:
            self._text.end_calls(entering)

    def _check_poison(self, source: Source, directive: Directive, mask: int) -> None:
        if directive.kind != "pragma" or "poison" not in source.line_code(directive):
            pragmas.report_poisoned(self._context, Place(source, directive.body, directive.end), mask)

    def _decide(self, frame: Frame, directive: Directive, mask: int) -> int:
        taken, logged = 0, len(self._table.log)
        try:
            taken = self._conditions.decide(self._context, frame, directive, mask)
        except Fault as fault:
            self._report(Kind.SYNTAX, frame.source.place(fault.token, directive), str(fault), mask)
        except LimitExceeded as limit:
            self._context.abort(frame.source.place(None, directive), limit, mask)
        unit = self._unit
        if not frame.depth or (frame.expands_text and self._policy.focus):
            consulted: Bindings = dict(self._table.log[logged:])
            if earlier := unit.tested.get(directive, 0):  # A guarded header is entered again, to no effect.
                consulted = joined([(mask, consulted), (earlier, unit.consulted.get(directive, {}))])
            unit.consulted[directive] = consulted
        if frame.expands_text:
            unit.tested[directive] = unit.tested.get(directive, 0) | mask
            unit.taken[directive] = unit.taken.get(directive, 0) | taken
        return taken

    def _execute_safely(self, frame: Frame, directive: Directive, mask: int) -> None:
        source, kind = frame.source, directive.kind
        try:
            if kind in INCLUDES:
                place, spelling = source.parse(directive, parse_include)
                for targets, name in (
                    [(mask, spelling)] if spelling else self._computed(frame, directive, mask)
                ):
                    self._include(frame, place, name, targets, kind)
            elif kind == "define":
                self._define(source, directive, mask)
            elif kind == "undef":
                self._table.write(source.parse(directive, parse_name), mask, None)
            else:
                self._execute_rare(frame, directive, mask)
        except Fault as fault:
            self._report(Kind.SYNTAX, source.place(fault.token, directive), str(fault), mask)
        except LimitExceeded as limit:
            self._context.abort(source.place(None, directive), limit, mask)

    def _define(self, source: Source, directive: Directive, mask: int) -> None:
        macro = source.parse(directive, parse_define)
        self._context.budget.spend(len(macro.body) * _DEFINITION_COST)
        for targets, earlier in self._table.write(macro.name, mask, macro):
            if targets & mask and not earlier.is_built_in and macro.place and not earlier.same_as(macro):
                message = f"{macro.name} is redefined with another body"
                redefinition = Diagnostic(
                    Kind.REDEFINED, macro.place, message, targets & mask, earlier=earlier
                )
                self._context.report(redefinition)

    def _execute_rare(self, frame: Frame, directive: Directive, mask: int) -> None:
        source, kind = frame.source, directive.kind
        if kind in ("error", "warning"):
            message = f"#{kind} {as_written(source.operands(directive))}".rstrip()
            self._report(Kind[kind.upper()], source.place(None, directive), message, mask)
        elif kind == "pragma":
            self._pragma(frame, directive, mask)
        elif kind == "line" or kind.isdecimal():
            renumber(self._context, frame, directive, mask)
        elif kind in ("ident", "sccs"):
            for site, text in interpret_operands(self._context, frame, directive, mask, _ident_text):
                if text:
                    self._pass_on(frame, source.place(None, directive), f"#ident {text}", site.view.agreeing)
        elif kind != "endif" and kind not in ALTERNATIVES:  # The scanner has reported those as stray.
            check_known(source, directive)

    def _pragma(self, frame: Frame, directive: Directive, mask: int) -> None:
        place, pragma = frame.source.parse(directive, _parse_pragma)
        if not pragmas.is_own(line := f"#pragma {pragma}".rstrip()):
            self._pass_on(frame, place, line, mask)
            return
        while mask:
            site = Site(self._context, frame, mask)
            raised = pragmas.execute(pragma, site)
            mask &= ~site.commit()
            if raised:
                self._report(raised[0], place, raised[1], site.view.agreeing)

    def _computed(self, frame: Frame, directive: Directive, mask: int) -> list[tuple[int, str]]:
        results = interpret_operands(
            self._context, frame, directive, mask, lambda found, _: header_spelling(found)
        )
        return [(site.view.agreeing, spelling) for site, spelling in results if spelling]

    def _include(self, frame: Frame, place: Place, spelling: str, mask: int, kind: str = "include") -> None:
        unit, context = self._unit, self._context
        header = context.find(spelling, frame, kind == "include_next")
        if frame.expands_text:
            self._text.end_calls(mask)
        if frame.expands_text or not frame.header.toolkit:
            found = (header.real_path, header.toolkit) if header else (None, False)
            unit.includes.append(Include(place, spelling, mask, *found))
        if header is None:
            self._pass_on(frame, place, f"#{kind} {spelling}", mask)
            return
        inner = open_frame(context, frame, header, spelling, self._reaches(header))
        if inner.expands_text or inner.source.may_have_pragma_once or kind == "import":
            mask = not_yet_read(self._table, inner, mask, imported=kind == "import")
        if mask:
            self._enter(inner, place, mask)

    def _enter(self, frame: Frame, place: Place, mask: int) -> None:
        """Walk an included file, or replay it."""
        unit, context = self._unit, self._context
        if notes_entrance := self._policy.entrances and not frame.header.toolkit:
            note_entrance(context, unit, frame, mask)
        must_walk = frame.expands_text or notes_entrance or pragmas.POISONED in self._table.bindings
        outcomes = None if must_walk else self._outcomes
        entry = Checkpoint.of(context, unit)
        context.open_outcomes += outcomes is not None
        try:
            if not outcomes:
                self._walk(frame, mask)
                return
            with context.finder.workspace.recording() as inputs:
                context.finder.workspace.reuse(frame.source.inputs)
                if rest := outcomes.replay(frame, mask, context, unit):
                    self._walk(frame, rest)
            outcomes.keep(frame, mask, entry, inputs, context, unit, walked=bool(rest))
        finally:
            context.open_outcomes -= outcomes is not None
            if frame.depth == 1:
                inside = unit.diagnostics[entry.diagnostics :]
                unit.diagnostics[entry.diagnostics :] = [replace(fact, via=place) for fact in inside]

    def _reaches(self, header: Header) -> bool:
        in_reach = self._reach is Reach.ALL or (self._reach is Reach.PROJECT and not header.toolkit)
        return in_reach and header.real_path not in self._policy.skipped

    def _pass_on(self, frame: Frame, place: Place, line: str, mask: int) -> None:
        if frame.expands_text:
            span = Span(frame.source, place.start, place.end, mask, frame.spelt_path, frame.renumbering)
            span.directive = line
            self._unit.spans.append(span)

    def _report(self, kind: Kind, place: Place, message: str, mask: int) -> None:
        self._context.report(Diagnostic(kind, place, message, mask))


def _parse_pragma(source: Source, directive: Directive) -> tuple[Place, str]:
    return source.place(None, directive), as_written(source.operands(directive))


def _ident_text(tokens: list[Token], site: Site) -> str:
    if not (tokens and is_string(tokens[0].text)):
        raise Fault("#ident needs a string", tokens[0] if tokens else None)
    return tokens[0].text


# What stands between finding an included file and walking it.

_OPENING_COST = 4
_COPYING_COST = 2
"""Per name, so that the work limit bounds the memory of a walk's entrances."""


def open_frame(context: Context, includer: Frame, header: Header, spelling: str, expands_text: bool) -> Frame:
    finder, budget = context.finder, context.budget
    budget.includes += 1
    budget.spend(_OPENING_COST)
    if includer.depth >= limits.INCLUDE_DEPTH:
        raise LimitExceeded(f"#include nests past the limit of {limits.INCLUDE_DEPTH} levels")
    if budget.includes > limits.INCLUDES:
        raise LimitExceeded(f"this file and its includes pass the limit of {limits.INCLUDES:,} includes")
    try:
        source = finder.sources.load(header.real_path, includer.source.dialect)
    except OSError as error:
        raise Fault(f"cannot read {spelling}: {error.strerror}") from None
    except LimitExceeded as limit:
        raise LimitExceeded(f"cannot include {spelling}: {limit}") from None
    path = finder.spelt_path(spelling, header, includer.spelt_path)
    return Frame(source, header, path, includer, includer.depth + 1, expands_text)


def not_yet_read(table: MacroTable, frame: Frame, mask: int, imported: bool) -> int:
    """The targets that `#pragma once` and `#import` let into a file."""
    flag = pragmas.once_flag(frame.header.real_path)
    mask &= ~table.defined_on(flag)
    if imported and mask:
        table.write(flag, mask, True)
    return 0 if imported and frame.includer and frame.includer.source is frame.source else mask


def note_entrance(context: Context, unit: Unit, frame: Frame, mask: int) -> None:
    entrances, bindings = unit.entrances.setdefault(frame.header.real_path, []), context.table.bindings
    if new := mask & ~sum(each.mask for each in entrances):
        entrances.append(Entrance(new, dict(bindings), len(unit.includes) - 1, frame.open_files()))
        context.budget.spend(len(bindings) * _COPYING_COST)


# `#line`, and the line markers that preprocessed files hold.

_MARKER_FLAGS = re.compile(r"([12] )?(3 (4 )?)?")


def renumber(context: Context, frame: Frame, directive: Directive, mask: int) -> None:
    def interpret(tokens: list[Token], site: Site) -> tuple[int, str | None]:
        if directive.kind != "line":
            if not _MARKER_FLAGS.fullmatch("".join(f"{flag.text} " for flag in tokens[1:])):
                raise Fault("a line marker takes only the flags 1 or 2, 3 and 4, in that order", tokens[1])
            tokens = [Token(directive.kind), *tokens]
        return _number(tokens), _file_name(tokens[1], site) if len(tokens) > 1 else None

    next_line = frame.source.line_of(directive.end) + 1
    for site, operands in interpret_operands(context, frame, directive, mask, interpret):
        if operands:
            number, name = operands
            for targets, old in partition(frame.renumbering, site.view.agreeing):
                new = number - next_line, old[1] if old and name is None else name
                frame.renumbering = rebind(frame.renumbering, targets, new)


def _number(tokens: list[Token]) -> int:
    digits = tokens[0].text.replace("'", "") if tokens and tokens[0].text[0] != "'" else ""
    if not (digits.isascii() and digits.isdecimal()):
        raise Fault("#line needs a decimal line number", tokens[0] if tokens else None)
    return int(digits[-32:]) % 2**32  # As in gcc.


def _file_name(token: Token, site: Site) -> str:
    if not (token.text[0] == '"' and is_string(token.text)):
        raise Fault("the file name of #line must be a plain string", token)
    return string_value(token, site.source.dialect)
