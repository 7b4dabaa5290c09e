"""Changes to a file's text, applied to its bytes so that all the others stay as they are."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from archpp.workspace.encoding import decode, encode

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")
_WORD_CHARACTERS = re.compile(r"[\w$]{2}")


class Patch(NamedTuple):
    """Offsets are into the text without its BOM, and with `\\n` for every line end."""

    start: int
    end: int
    text: str = ""


def normalized(data: bytes) -> str:
    """The text as the engine reads it."""
    return decode(data).removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")


@lru_cache(maxsize=1)
def checksum(text: str) -> int:
    """Of normalised text. A file's many fixes ask for it in a row."""
    return zlib.crc32(encode(text))


def apply_patches(data: bytes, patches: Iterable[Patch]) -> bytes:
    """The patches must not overlap."""
    text = decode(data)
    bom = int(text.startswith(_BOM))
    crlfs = [match.start() - bom - count for count, match in enumerate(re.finditer("\r\n", text))]

    def raw(offset: int) -> int:
        return bom + offset + bisect_left(crlfs, offset)

    line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(patches):
        pieces += text[position : raw(start)], replacement.replace("\n", line_end)
        position = raw(end)
    joined = [""]
    for piece in filter(None, (*pieces, text[position:])):
        # Cutting `(A)&&` from `#if(A)&&B` must not leave `#ifB`.
        joined += [" ", piece] if _WORD_CHARACTERS.fullmatch(joined[-1][-1:] + piece[0]) else [piece]
    return encode("".join(joined))
