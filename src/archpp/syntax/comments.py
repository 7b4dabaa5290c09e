"""What an edit must know of comments: where they are, and how much of one is a suppression."""

import re
from bisect import bisect_right
from functools import lru_cache

from archpp.engine.source import Place, Source

_OPENER = re.compile(r"/(?=[/*])")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_NEXT_NAME = re.compile(r"[\s,]+(?=[^\s,\]])")
_BLANKS = " \t"


def has_comment(place: Place) -> bool:
    """For a place without literals."""
    return place.source.text[place.start : place.end] != place.source.code[place.start : place.end]


def separates_tokens(comment: Place) -> bool:
    """Whether code touches it on both sides."""
    code = comment.source.code
    beside = code[comment.start - 1 : comment.start], code[comment.end : comment.end + 1]
    return all(character.strip() for character in beside)


def suppression_extent(name: Place) -> Place:
    """What to delete to be rid of a name in an `archpp: ignore[...]`.

    That is the name and a comma or, if it is the only one, the suppression. A comment of one line that starts
    with the suppression goes whole, since the rest gives its reason.
    """
    source, text = name.source, name.source.text
    if comma := _NEXT_NAME.match(text, name.end):
        return Place(source, name.start, comma.end())
    start, end = text.rindex("archpp:", 0, name.start), text.index("]", name.end) + 1
    before = text[start : name.start].rstrip(_BLANKS + ",")
    if not before.endswith("["):
        return Place(source, start + len(before), name.end)
    comments = _comments(source)
    comment = comments[bisect_right(comments, start, key=lambda each: each.start) - 1]
    if not text[comment.start : start].strip(_BLANKS + "/*") and "\n" not in text[end : comment.end]:
        return _with_blanks(comment)
    kept = text[comment.start : start].rstrip(_BLANKS + "/")
    return Place(source, comment.start + len(kept), end) if "\n" not in kept else Place(source, start, end)


@lru_cache(maxsize=1)
def _comments(source: Source) -> list[Place]:
    comments: list[Place] = []
    for opener in _OPENER.finditer(source.text):
        is_new = source.code[opener.start()] == " " and not (comments and opener.start() < comments[-1].end)
        if is_new and (comment := _COMMENT.match(source.text, opener.start())):
            comments.append(Place(source, *comment.span()))
    return comments


def _with_blanks(place: Place) -> Place:
    """With the blanks before it if it ends its line, and with that line if nothing else is on it."""
    text = place.source.text
    line_start = text.rfind("\n", 0, place.start) + 1
    line_end = len(text) if (found := text.find("\n", place.end)) < 0 else found
    if text[place.end : line_end].strip(_BLANKS):
        return place
    before = text[line_start : place.start].rstrip(_BLANKS)
    return Place(place.source, line_start + len(before), line_end if before else min(line_end + 1, len(text)))
