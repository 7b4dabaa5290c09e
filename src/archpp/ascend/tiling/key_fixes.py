"""Respell a key that the build misreads, where that changes nothing for the compiler."""

from collections.abc import Sequence

from archpp.ascend.tiling.files import KernelFiles
from archpp.ascend.tiling.flaws import Flaw
from archpp.ascend.tiling.numerals import names_in
from archpp.diagnostics.problem import Replacement
from archpp.engine.facts import Unit
from archpp.engine.lexer import Token
from archpp.engine.macro import split_arguments
from archpp.engine.source import Place, Source


def respelling(flaw: Flaw, unit: Unit, files: KernelFiles) -> list[Replacement]:
    if not flaw.misread:
        return []
    spelling, meant = flaw.misread
    for call in unit.calls:
        if call.place == flaw.place and not call.chain:
            for written in split_arguments(call.written):
                if place := _place_of(spelling, call.place.source, written, files):
                    return [Replacement(place, str(meant))]
    return []


def _place_of(spelling: str, source: Source, written: Sequence[Token], files: KernelFiles) -> Place | None:
    """The argument itself, or the body of the macro that it names."""
    definitions = files.definitions.get(written[0].text, []) if len(written) == 1 else []
    if len(definitions) == 1:
        source, directive, _ = definitions[0]
        written = source.operands(directive)[1:]
        # Elsewhere `KEY * 2` may take `100 + 1` apart.
        if len(written) > 1 and not _is_bracketed([token.text for token in written]):
            return None
    texts = [token.text for token in written]
    if "".join(texts) != "".join(spelling.split()) or names_in(spelling) or any(map(_is_octal, texts)):
        return None
    return Place(source, written[0].offset, written[-1].offset + len(texts[-1]))


def _is_bracketed(texts: list[str]) -> bool:
    return texts[0] == "(" and ")" not in texts[:-1] and texts[-1] == ")"


def _is_octal(text: str) -> bool:
    """Whoever wrote `010` may have meant 8 or 10."""
    return text[0] == "0" and text[1:2].isdigit()
