"""Recognise a file that was ruined as a whole, usually by being copied from a web page."""

import re
from collections.abc import Iterator
from itertools import pairwise

from archpp.engine.source import Place, Source

NUMBERED_LINES = "each line starts with its line number, as if copied from a web page, so no directive works"
DOUBLED_LINE_ENDS = "line ends are doubled: every \\ is followed by a blank line, which ends its macro early"

_CUT_CHARACTER = re.compile(r"[\udc81-\udcfe]\\\n[ \t]*[^\s/*]")
_CONTINUED = re.compile(r"(?m)^[ \t]*(#?).*\\[ \t]*\n")


def damage_of(text: str) -> str | None:
    if re.search(r"\n[ \t]*\d+[ \t]*#", text) and _has_line_numbers(text):
        return NUMBERED_LINES
    return DOUBLED_LINE_ENDS if _first_cut_line(text) else None


def numbered_directive(source: Source) -> Place | None:
    """The first directive, if a line number stands before each."""
    return (
        source.place(source.misplaced[0]) if source.misplaced and _has_line_numbers(source.original) else None
    )


def cut_line(source: Source) -> Place | None:
    """The first line that doubled line ends have parted from its continuation."""
    first = _first_cut_line(source.original) if _has_splices(source) else None
    return Place(source, first.start, first.stop) if first else None  # Nothing is spliced before the first.


def swallowing_comments(source: Source) -> Iterator[Place]:
    """The end of each `//` comment whose last character, in GBK, ends in the byte of a backslash."""
    for cut in _CUT_CHARACTER.finditer(source.original) if _has_splices(source) else ():
        line = source.original.count("\n", 0, cut.start()) + 1
        start = source.offset_of_line(line + 1)
        if "//" in source.line_text(line) and source.code[start : start + 1] == " ":
            yield Place(source, start - 1, start)


def _has_splices(source: Source) -> bool:
    return len(source.text) != len(source.original)


def _has_line_numbers(text: str) -> bool:
    numbers = [int(number) for number in re.findall(r"(?m)^[ \t]*(\d{1,7})", text)]
    counting = sum(following == number + 1 for number, following in pairwise(numbers))
    return counting > text.count("\n") / 2


def _first_cut_line(text: str) -> range | None:
    if not re.search(r"\\[ \t]*\n", text) or re.search(r"\\[ \t]*\n[ \t]*\S", text):
        return None
    continued = list(_CONTINUED.finditer(text))
    filled = [index for index, line in enumerate(text.split("\n")) if line.strip()]
    doubled = all(following - index > 1 for index, following in pairwise(filled))
    lost = re.findall(r"\\[ \t]*\n\s*\n([ \t]*)[^\s#]", text)
    # A short file may have blank lines by design. Its last line, or indented remnants, tell the two apart.
    telling = len(filled) >= 8 or (len(filled) >= 3 and text.endswith("\n\n")) or sum(map(bool, lost)) > 1
    orphaned = len(continued) > 1 and not all(each[1] for each in continued)
    if orphaned or (doubled and lost and telling):
        return range(continued[0].start(), continued[0].end() - 1)
    return None
