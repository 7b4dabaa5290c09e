"""Decide on which targets a branch is taken."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

from archpp.engine import expression, numeric
from archpp.engine.dialect import NAMED_OPERATORS, Dialect
from archpp.engine.expander import Expander
from archpp.engine.facts import Diagnostic, Kind
from archpp.engine.lexer import Fault, Token, is_name, lex
from archpp.engine.macro import parse_name
from archpp.engine.scanner import Directive
from archpp.engine.site import Context, Frame, Site
from archpp.engine.source import Source
from archpp.engine.table import Binding

T = TypeVar("T")

_MOST_DECISIONS = 2000
_ONE_DEFINED = re.compile(r"(!?)\s*defined\s*\(\s*([A-Za-z_]\w*)\s*\)")


class _Test(NamedTuple):
    """A condition: the name that it tests for being defined or, if it does more, its text."""

    text: str = ""
    name: str = ""
    negated: bool = False


@dataclass(slots=True)
class _Decision:
    """What a condition gave, valid while the names that it read are bound as they were."""

    reads: dict[str, Binding]
    known: int = 0
    true: int = 0


def _parse_test(source: Source, directive: Directive) -> _Test:
    if directive.kind.endswith("def"):
        return _Test(name=parse_name(source, directive), negated=directive.kind.endswith("ndef"))
    code = source.code[directive.body : directive.end].strip()
    if (simple := _ONE_DEFINED.fullmatch(code)) and simple[2] not in NAMED_OPERATORS:
        return _Test(name=simple[2], negated=bool(simple[1]))
    return _Test(text=source.text[directive.body : directive.end] if "\0" in code else code)


def interpret_operands(
    context: Context,
    frame: Frame,
    directive: Directive,
    mask: int,
    interpret: Callable[[list[Token], Site], T],
) -> list[tuple[Site, T | None]]:
    """Expand a directive's operands and make sense of them, once for each set of targets that agree.

    A fault is recorded, and gives None.
    """
    tokens = frame.source.operands(directive)
    context.budget.spend(len(tokens))
    results: list[tuple[Site, T | None]] = []
    while mask:
        site = Site(context, frame, mask)
        expander = Expander(site)
        expanded = expander.expand_line(tokens, condition=directive.kind in ("if", "elif"))
        result, faults = None, expander.diagnostics
        try:
            result = None if faults else interpret(expanded, site)
        except Fault as fault:
            callee = fault.token.text if isinstance(fault, expression.UndefinedCall) and fault.token else None
            place = frame.source.place(fault.token, directive)
            faults = [Diagnostic(Kind.SYNTAX, place, str(fault), 0, undefined_call=callee)]
        agreeing = site.commit()
        context.report(*[replace(fault, mask=agreeing) for fault in faults])
        for name in site.view:
            if is_name(name):
                context.table.read(name)
        results.append((site, result))
        mask &= ~agreeing
    return results


class Conditions:
    """The SDK has 40,000 directives but only a few hundred different conditions, so decisions are kept."""

    def __init__(self, cache: bool) -> None:
        self._cache = cache
        self._decisions: dict[str, _Decision] = {}

    def decide(self, context: Context, frame: Frame, directive: Directive, mask: int) -> int:
        """A faulty condition is false."""
        if directive.kind == "else":
            return mask
        test = frame.source.parse(directive, _parse_test)
        table = context.table
        if test.name:
            defined = table.defined_on(test.name)
            return mask & ~defined if test.negated else mask & defined
        decision = self._decisions.get(test.text)
        if decision is None or [table.read(name) for name in decision.reads] != list(decision.reads.values()):
            decision = _Decision({})
        true = decision.true & mask
        if unknown := mask & ~decision.known:
            logged = len(table.log)
            postfix = _unexpanded(test.text, frame.source.dialect) if self._cache else None
            if postfix and (taken := numeric.holds_on(postfix, table, unknown)) is not None:
                context.budget.spend(len(postfix))
                true |= taken
                self._keep(test.text, decision, unknown, taken)
                unknown = 0
            for site, value in (
                interpret_operands(context, frame, directive, unknown, _evaluate) if unknown else ()
            ):
                taken = site.view.agreeing if value else 0
                true |= taken
                if value is not None and not site.positional and self._cache:
                    self._keep(test.text, decision, site.view.agreeing, taken)
            decision.reads.update(table.log[logged:])
        return true

    def _keep(self, text: str, decision: _Decision, mask: int, true: int) -> None:
        decision.known |= mask
        decision.true |= true
        if len(self._decisions) >= _MOST_DECISIONS:
            self._decisions.clear()  # An editor brings a new condition with each key that is pressed.
        self._decisions[text] = decision


@lru_cache(maxsize=4096)
def _unexpanded(text: str, dialect: Dialect) -> list[expression.Node]:
    return numeric.unexpanded_nodes(lex(text, dialect), dialect)


def _evaluate(tokens: list[Token], site: Site) -> int:
    return expression.evaluate(
        expression.parse(tokens, site.source.dialect), lambda name: bool(site.view[name])
    )
