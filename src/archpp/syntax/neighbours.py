"""The tokens around a macro's use: as the compiler gets them, and as they are written."""

from collections.abc import Iterator, Sequence

from archpp.engine.facts import Call, Expansion, Span, Unit
from archpp.engine.lexer import Token, is_name
from archpp.engine.source import Place, Source
from archpp.syntax.cpp.words import BEFORE_VALUES

_LOOK_AROUND = 200
MEMBER_ACCESS = (".", "->")


def written_before(place: Place, count: int) -> list[Token]:
    return _last_tokens(place.source, 0, place.start)[-count:]


def written_after(place: Place) -> Token | None:
    return next(place.source.tokens(place.end, len(place.source.code)), None)


def is_closed_call(call: Place) -> bool:
    return call.source.code[call.end - 1] == ")"


def is_member_call(call: Call) -> bool:
    before = [call.preceding] if call.preceding else [token.text for token in written_before(call.place, 1)]
    return any(text in MEMBER_ACCESS for text in before)


def called_names(span: Span, expansion: Expansion) -> set[str]:
    """The unqualified names that an expansion calls. One that follows a type is being declared."""
    following = next(span.source.tokens(expansion.end, span.end), Token(";"))
    texts = [";", *(token.text for token in expansion.tokens), following.text]
    return {
        name
        for before, name, after in zip(texts, texts[1:], texts[2:], strict=False)
        if after == "("
        and (before in BEFORE_VALUES or not (is_name(before) or before in ("::", *MEMBER_ACCESS)))
    }


def compiled_before(unit: Unit, calls: Sequence[Call]) -> Iterator[tuple[Call, Token]]:
    """For some of a unit's calls, the token before each place where the macro's body ends up.

    The macros must be object-like, with two tokens or more. A token that a directive hides is left out.
    """
    pending = list(reversed(calls))
    # Calls and expansions were recorded in the same order.
    for span in unit.spans if pending else ():
        for index, expansion in enumerate(span.expansions):
            while pending and pending[-1].mask == expansion.mask and pending[-1].place.start < expansion.end:
                call = pending.pop()
                # A body's tokens are shared, so its second one marks where the macro ended up.
                uses = [at - 1 for at, token in enumerate(expansion.tokens) if token is call.macro.body[1]]
                before = (expansion.tokens[at - 1] if at else _before(span, index) for at in uses)
                yield from ((call, token) for token in before if token)


def _before(span: Span, index: int) -> Token | None:
    mask, end = span.expansions[index].mask, span.expansions[index].start
    for position in reversed(range(index)):
        earlier = span.expansions[position]
        if earlier.mask & mask:
            if tokens := _last_tokens(span.source, earlier.end, end) or earlier.tokens:
                return tokens[-1]
            end = earlier.start
    return next(reversed(_last_tokens(span.source, span.start, end)), None)


def _last_tokens(source: Source, start: int, end: int) -> list[Token]:
    while end > start and source.code[end - 1].isspace():
        end -= 1
    return list(source.tokens(max(start, end - _LOOK_AROUND), end))
