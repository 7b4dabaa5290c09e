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


class Suppressions:
    """Those of one file, indexed so that a lookup does not depend on how many there are."""

    def __init__(self, source: Source) -> None:
        self.all = _read(source)
        self._ending_at: dict[tuple[str, int], list[Suppression]] = {}
        for each in self.all:
            self._ending_at.setdefault((each.rule, each.offsets.stop), []).append(each)

    def covering(self, rule: str, place: Place) -> list[Place]:
        if not self.all:
            return []
        code = place.source.code
        line_end = code.find("\n", place.start)
        ends = (len(code) if line_end < 0 else line_end, len(code) + 1)
        near = (each for end in ends for each in self._ending_at.get((rule, end), ()))
        return [each.place for each in near if place.start in each.offsets]


@lru_cache(maxsize=4)
def suppressions_in(source: Source) -> Suppressions:
    return Suppressions(source)


def _read(source: Source) -> list[Suppression]:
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
