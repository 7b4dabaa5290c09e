"""What an edit must know of comments: where they are, and how much of one is a suppression."""

import re

from archpp.engine.source import Place

_NEXT_NAME = re.compile(r"[\s,]+(?=[^\s,\]])")
_BEFORE_ONLY_NAME = re.compile(r"(?P<opener>(?://+|/\*+)[ \t]*)?archpp:[ \t]*ignore[^\[\n]*\[[\s,]*\Z")
_BLANKS = " \t"


def has_comment(place: Place) -> bool:
    """For a place without literals."""
    return place.source.text[place.start : place.end] != place.source.code[place.start : place.end]


def suppression_extent(name: Place) -> Place:
    """What to delete to be rid of a name: itself and a comma or, if it is the only one, the suppression.

    A comment that starts with the suppression goes whole, since the rest gives its reason.
    """
    source, text = name.source, name.source.text
    if comma := _NEXT_NAME.match(text, name.end):
        return Place(source, name.start, comma.end())
    line_start = text.rfind("\n", 0, name.start) + 1
    before = _BEFORE_ONLY_NAME.search(
        text, max(text.rfind("archpp:", 0, name.start) - 80, line_start), name.start
    )
    if not before:
        return Place(source, line_start + len(text[line_start : name.start].rstrip(", \t")), name.end)
    start, end = before.start(), text.index("]", name.end) + 1
    if before["opener"] and _opens_comment(name, line_start, start):
        end = _comment_end(text, before["opener"], end)
    else:
        start += len(before["opener"] or "")
    return _with_blanks(Place(source, start, end), line_start)


def separates_tokens(comment: Place) -> bool:
    """Whether code touches it on both sides."""
    code = comment.source.code
    beside = code[comment.start - 1 : comment.start], code[comment.end : comment.end + 1]
    return all(character.strip() for character in beside)


def _opens_comment(name: Place, line_start: int, offset: int) -> bool:
    """Not if it stands in a comment that opens earlier on the line."""
    code_end = line_start + len(name.source.code[line_start:offset].rstrip())
    return not name.source.text[code_end:offset].strip()


def _comment_end(text: str, opener: str, inside: int) -> int:
    closer = "\n" if opener.startswith("//") else "*/"
    end = text.find(closer, inside)
    return len(text) if end < 0 else end + len(closer.strip())


def _with_blanks(place: Place, line_start: int) -> Place:
    """With the blanks before it if it ends its line, and with that line if nothing else is on it."""
    text = place.source.text
    line_end = len(text) if (found := text.find("\n", place.end)) < 0 else found
    if text[place.end : line_end].strip(_BLANKS):
        return place
    before = text[line_start : place.start].rstrip(_BLANKS)
    return Place(place.source, line_start + len(before), line_end if before else min(line_end + 1, len(text)))
