"""Users' text, set in Markdown so that it stays text."""

import re
from collections.abc import Sequence

from archpp.output.terminal import printable

_TICKS = re.compile(r"`+")
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|\b_+|_+\b")
"""An underscore inside a word is no emphasis, and editors that show Markdown raw would show its escape."""


def escaped(text: str) -> str:
    return _MARKUP.sub(lambda markup: "".join(f"\\{each}" for each in markup[0]), printable(text))


def bold(text: str) -> str:
    return f"**{escaped(text)}**"


def code(text: str) -> str:
    ticks, padding = _ticks_around(text), " " * ("`" in text)
    return f"{ticks}{padding}{printable(text)}{padding}{ticks}"


def block(lines: Sequence[str], language: str) -> str:
    fence = _ticks_around("".join(lines)).ljust(3, "`")
    return "\n".join((fence + language, *map(printable, lines), fence))


def _ticks_around(text: str) -> str:
    return "`" + max(_TICKS.findall(text), default="")
