"""Changes to a file's text, applied to its bytes so that all the others stay as they are."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from archpp.workspace.encoding import decode, encode

_BOM = "\ufeff"
_WORD_CHARACTERS = re.compile(r"[\w$]{2}")


class Edit(NamedTuple):
    """Offsets are into `Source.original`, which has line splices but no BOM or carriage return."""

    start: int
    end: int
    text: str = ""


def normalized(data: bytes) -> str:
    """The text as the engine reads it."""
    return decode(data).removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits must not overlap."""
    text = decode(data)
    bom = int(text.startswith(_BOM))
    crlfs = [match.start() - bom - count for count, match in enumerate(re.finditer("\r\n", text))]

    def raw(offset: int) -> int:
        return bom + offset + bisect_left(crlfs, offset)

    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(edits):
        pieces += text[position : raw(start)], replacement
        position = raw(end)
    joined = [""]
    for piece in filter(None, (*pieces, text[position:])):
        # Cutting `(A)&&` from `#if(A)&&B` must not leave `#ifB`.
        joined += [" ", piece] if _WORD_CHARACTERS.fullmatch(joined[-1][-1:] + piece[0]) else [piece]
    return encode("".join(joined))
