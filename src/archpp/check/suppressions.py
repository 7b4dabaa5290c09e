"""`// archpp: ignore[rule, rule]` and `// archpp: ignore-file[rule]`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from archpp.engine.source import Place, Source

_COMMENT = re.compile(r"archpp:[ \t]*ignore(-file)?\b[ \t]*(?:\[([^\]\n]*)\])?")
_CODE_LINE = re.compile(r"\S.*")


@dataclass(frozen=True)
class Suppression:
    """One rule's name in one comment. The name is empty if the comment has none."""

    rule: str
    place: Place
    offsets: range

    def covers(self, rule: str, place: Place) -> bool:
        return rule == self.rule and place.start in self.offsets


@lru_cache(maxsize=4)
def suppressions_in(source: Source) -> list[Suppression]:
    found = []
    for comment in _COMMENT.finditer(source.text):
        if source.code[comment.start()] != " ":
            continue  # Not in a comment.
        offsets = range(len(source.code) + 1) if comment[1] else _line_covered(source.code, comment.start())
        names = list(re.compile(r"[^\s,]+").finditer(source.text, *comment.span(2))) if comment[2] else []
        found += [Suppression(name[0], Place(source, *name.span()), offsets) for name in names]
        if not names:
            found.append(Suppression("", Place(source, *comment.span()), offsets))
    return found


def _line_covered(code: str, comment: int) -> range:
    """The comment's logical line or, if it stands alone, the next that has code."""
    start = code.rfind("\n", 0, comment) + 1
    line = _CODE_LINE.search(code, start)
    return range(start, line.end() if line else len(code))
