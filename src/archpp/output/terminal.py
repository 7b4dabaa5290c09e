"""What a terminal may be sent."""

import os
import re
import unicodedata
from typing import TextIO

# Controls but the tab, line separators, marks that reorder text, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text as one line that cannot steer a terminal. Each character stays one character."""
    return _UNPRINTABLE.sub(_stand_in, text)


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(ord("\N{SYMBOL FOR NULL}") + code) if code < ord(" ") else "\N{REPLACEMENT CHARACTER}"


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or is_terminal(stream)


def width_of(text: str) -> int:
    """In a terminal's cells."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))
