"""Faults of directives that a walk does not meet: no target reaches them, or compilers let them pass."""

from collections.abc import Callable, Iterator

from archpp.engine.expression import COMPARISONS
from archpp.engine.facts import Unit
from archpp.engine.includes import header_spelling
from archpp.engine.lexer import Fault, Token, is_name
from archpp.engine.macro import parse_define, parse_name
from archpp.engine.scanner import INCLUDES, KINDS, Directive
from archpp.engine.source import Place, Source
from archpp.engine.walk import check_known
from archpp.syntax.conditionals import Condition, Conditionals

_JOINERS = ("&&", "||", *COMPARISONS)
_CONDITION_STARTS = ("if", "ifdef", "ifndef", "defined", "(", "!")


def unmet_faults(
    conditionals: Conditionals, unit: Unit, may_be_operator: Callable[[str], bool]
) -> Iterator[tuple[Place, str]]:
    """`may_be_operator` tells the names that may expand to more than a value."""
    source = conditionals.source
    for directive in source.directives:
        try:
            if condition := conditionals.conditions.get(directive):
                _check_condition(source, condition, bool(unit.tested.get(directive)), may_be_operator)
            elif directive.parent not in conditionals.disabled and not unit.reaching(directive.parent):
                _check_unreached(source, directive)
        except Fault as fault:
            yield source.place(fault.token, directive), str(fault)


def _check_condition(
    source: Source, condition: Condition, is_tested: bool, may_be_operator: Callable[[str], bool]
) -> None:
    kind, tokens = condition.directive.kind, condition.tokens
    if kind == "else":
        for token in source.operands(condition.directive)[:1]:
            if token.text in _CONDITION_STARTS:
                raise Fault("#else ignores the condition after it; write #elif", token)
    elif condition.fault and not is_tested:
        if kind.endswith("def") or not any(map(may_be_operator, _suspects(tokens, condition.fault))):
            raise condition.fault
    elif kind.endswith("def") and len(tokens) > 1 and tokens[1].text in _JOINERS:
        message = f"#{kind} tests only {tokens[0].text} and ignores the rest; write #if with defined()"
        raise Fault(message, tokens[1])


def _suspects(tokens: list[Token], fault: Fault) -> list[str]:
    """The names whose expansion could mend a fault: `A AND B` is sound if `AND` is a macro."""
    blamed = tokens.index(fault.token) if fault.token in tokens else 0
    beside = [each.text for each in tokens[max(blamed - 1, 0) : blamed + 1]]
    if "=" in beside or (tokens and tokens[-1].text in _JOINERS):
        return []
    return [name for name in beside if is_name(name)]


def _check_unreached(source: Source, directive: Directive) -> None:
    if directive.kind == "define":
        source.parse(directive, parse_define)
    elif directive.kind == "undef":
        source.parse(directive, parse_name)
    elif directive.kind in INCLUDES:
        operands = source.operands(directive)
        if not (operands and is_name(operands[0].text)):
            header_spelling(operands)
    elif directive.kind not in KINDS and not directive.kind.isdecimal():
        check_known(source, directive)
