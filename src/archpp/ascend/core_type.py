"""What `g_coreType` is on a target, read from the headers in use.

`ASCEND_IS_AIV` expands to the same text on every device target, so only this constant tells the cores
apart. Taking it from the target would hide a header that declares it wrongly.
"""

import re
from collections.abc import Iterable, Iterator

from archpp.ascend.constants import header_constants
from archpp.engine.facts import Span
from archpp.engine.lexer import blank, spell
from archpp.engine.printer import output_tokens
from archpp.engine.source import Source
from archpp.syntax.constant import evaluate

CORE_VARIABLE = "g_coreType"

# Looking behind only after a name has matched lets the search skip through an SDK.
_NAMES = "|".join(rf"{name}(?<!\w{name})" for name in (CORE_VARIABLE, "MIX", "AIC", "AIV"))
_INITIALISED = re.compile(rf"(?:{_NAMES})\s*(?:=(?!=)|\{{)")
_BRACE_OR_CONSTANT = re.compile(
    r"(?P<opening>(?P<sdk>\bnamespace\s+AscendC\s*|\bextern\s*\"[^\"]*\"\s*)?\{)|(?P<closing>\})"
    rf"|\bconst(?:expr)?\s[\w:\s]{{0,80}}?(?P<name>{_NAMES})\s*"
    r"(?:=(?P<assigned>[^;{}]+)|=?\s*\{(?P<braced>[^;{}]+)\}\s*);"
)


def may_declare_core_type(source: Source, start: int, end: int) -> bool:
    """A `TextPolicy.wanted` that picks the few stretches of an SDK that `core_constants` needs."""
    return _INITIALISED.search(source.code, start, end) is not None


def core_constants(spans: Iterable[Span], target: int) -> dict[str, int]:
    """`AIC`, `AIV`, `MIX` and, where it is a constant, `g_coreType`. `target` is a mask of one bit.

    The first three have their usual values if the header that declares them is missing.
    """
    constants: dict[str, int] = dict(header_constants()["core_types"])
    for span in spans:
        if span.mask & target and may_declare_core_type(span.source, span.start, span.end):
            for name, initialiser in _declarations(span, target):
                if (value := evaluate(initialiser, constants)) is not None:
                    constants[name] = value
    return constants


def _declarations(span: Span, target: int) -> Iterator[tuple[str, str]]:
    """The constants at file scope or in the SDK's namespace. Elsewhere the same names mean other things."""
    source = span.source
    before = source.code[: span.start]
    expanded = blank(spell(output_tokens(span, target)), source.dialect).code
    foreign_scopes: list[bool] = []
    for match in _BRACE_OR_CONSTANT.finditer(f"{before}\n{expanded}"):
        if match["opening"]:
            foreign_scopes.append(not match["sdk"])
        elif match["closing"]:
            del foreign_scopes[-1:]
        elif match.start() > len(before) and not any(foreign_scopes):
            yield match["name"], match["assigned"] or match["braced"]
