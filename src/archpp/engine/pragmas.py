"""The pragmas that a preprocessor acts on itself. All others are passed on to the compiler."""

import re

from archpp.engine.facts import Kind
from archpp.engine.lexer import Fault, is_name, is_string, lex, unquote
from archpp.engine.macro import Macro
from archpp.engine.site import Frame
from archpp.engine.table import MacroTable, partition

_OWN = re.compile(r"(once|push_macro|pop_macro|(?:GCC|clang)\s+(?:error|warning|poison|system_header))\b(.*)")


def once_flag(real_path: str) -> str:
    """The name under which the table holds the targets that may not include a file again."""
    return f"#once {real_path}"


def is_own(line: str) -> bool:
    """Whether a line of output is a pragma that has been acted on, and so is left out."""
    return line.startswith("#pragma ") and _OWN.match(line, len("#pragma ")) is not None


def execute(pragma: str, table: MacroTable, frame: Frame, mask: int) -> tuple[Kind, str] | None:
    """Act on the text after `#pragma`. Returns the diagnostic that it asks for, if any."""
    own = _OWN.match(pragma)
    if not own:
        return None
    name = own[1].split()[-1]
    operands = [token.text for token in lex(own[2], frame.source.dialect)]
    if name == "once":
        table.write(once_flag(frame.source.real_path), mask, True)
    elif name in ("error", "warning"):
        strings = [unquote(text) for text in operands if is_string(text)]
        if not strings:
            raise Fault(f"#pragma GCC {name} needs a string")
        return Kind.ERROR if name == "error" else Kind.WARNING, "".join(strings)
    elif name == "poison":
        if not all(map(is_name, operands)):
            raise Fault("#pragma GCC poison takes only names")
        for poisoned in operands:
            table.write(poisoned, mask, Macro(poisoned))
    elif name != "system_header":
        if len(operands) < 3 or (operands[0], operands[2]) != ("(", ")") or not is_string(operands[1]):
            raise Fault(f'#pragma {name} is written {name}("NAME")')
        (_push if name == "push_macro" else _pop)(table, unquote(operands[1]), mask)
    return None


def _push(table: MacroTable, name: str, mask: int) -> None:
    for targets, below in partition(table.read(f"#pushed {name}"), mask):
        for agreeing, macro in partition(table.read(name), targets):
            table.write(f"#pushed {name}", agreeing, _Pushed(macro, below))


def _pop(table: MacroTable, name: str, mask: int) -> None:
    for targets, top in partition(table.read(f"#pushed {name}"), mask):
        if top:
            table.write(name, targets, top.macro)
            table.write(f"#pushed {name}", targets, top.below)


class _Pushed:
    """The top of a stack of saved definitions."""

    def __init__(self, macro: Macro | None, below: "_Pushed | None") -> None:
        self.macro = macro
        self.below = below
