"""The pragmas that a preprocessor acts on itself. All others are passed on to the compiler."""

import re
from dataclasses import dataclass

from archpp.engine.facts import Diagnostic, Kind
from archpp.engine.includes import header_spelling
from archpp.engine.lexer import WORD, Fault, Token, is_name, is_string, lex, unquote
from archpp.engine.macro import Macro
from archpp.engine.site import Context, Site
from archpp.engine.source import Place

POISONED = "#poisoned"
"""The name under which the table holds the set of names that `#pragma GCC poison` has banned."""
_OWN = re.compile(r"(once|push_macro|pop_macro|GCC (?:error|warning|poison|dependency|system_header))\b(.*)")


@dataclass(eq=False, slots=True)
class _Pushed:
    """The top of a stack of saved definitions."""

    macro: Macro | None
    below: "_Pushed | None"


def once_flag(real_path: str) -> str:
    """The name under which the table holds the targets that may not include a file again."""
    return f"#once {real_path}"


def is_own(line: str) -> bool:
    """Whether a line of output is a pragma that has been acted on, and so is left out."""
    return line.startswith("#pragma ") and _OWN.match(line, len("#pragma ")) is not None


def execute(pragma: str, site: Site) -> tuple[Kind, str] | None:
    """Act on the text after `#pragma`. Returns the diagnostic that it asks for or deserves, if any."""
    own = _OWN.match(pragma)
    if not own:
        return None
    name, operands = own[1], lex(own[2], site.source.dialect)
    try:
        match name:
            case "once":
                site.write(once_flag(site.source.real_path), True)
            case "push_macro" | "pop_macro":
                _push_or_pop(name, operands, site)
            case "GCC error" | "GCC warning":
                return Kind.ERROR if name == "GCC error" else Kind.WARNING, _message(name, operands)
            case "GCC poison":
                _poison(operands, site)
            case "GCC dependency":
                if not site.context.find(spelling := header_spelling(operands), site.frame):
                    raise Fault(f"the dependency {spelling} is not found")
    except Fault as fault:
        return Kind.SYNTAX, str(fault)
    return None


def _message(pragma: str, operands: list[Token]) -> str:
    strings = [unquote(token.text) for token in operands if is_string(token.text)]
    if not strings:
        raise Fault(f"#pragma {pragma} needs a string")
    return "".join(strings)


def _push_or_pop(pragma: str, operands: list[Token], site: Site) -> None:
    texts = [token.text for token in operands]
    if len(texts) < 3 or (texts[0], texts[2]) != ("(", ")") or not is_string(texts[1]):
        raise Fault(f'#pragma {pragma} is written {pragma}("NAME")')
    if not is_name(name := unquote(texts[1])):
        return
    top = site.read(f"#pushed {name}")
    if pragma == "push_macro":
        site.write(f"#pushed {name}", _Pushed(site.read(name), top))
    elif top:
        site.write(name, top.macro)
        site.write(f"#pushed {name}", top.below)


def _poison(operands: list[Token], site: Site) -> None:
    names = frozenset(token.text for token in operands)
    if not all(map(is_name, names)):
        raise Fault("#pragma GCC poison takes only names")
    for name in names:
        site.write(name, None)
    site.write(POISONED, banned := names.union(site.read(POISONED) or ()))
    site.budget.spend(len(banned))


def report_poisoned(context: Context, stretch: Place, mask: int) -> None:
    """Report the banned names written in a stretch of code. Those that a macro brings are allowed."""
    if POISONED in context.table.bindings:
        context.budget.tokens += stretch.end - stretch.start
        for word in WORD.finditer(stretch.source.code, stretch.start, stretch.end):
            report_if_poisoned(context, word[0], Place(stretch.source, *word.span()), mask)


def report_if_poisoned(context: Context, name: str, place: Place, mask: int) -> None:
    for targets, names in context.table.bindings.get(POISONED, ()):
        if targets & mask and name in names:
            message = f"{name} is banned by #pragma GCC poison"
            context.report(Diagnostic(Kind.SYNTAX, place, message, targets & mask))
