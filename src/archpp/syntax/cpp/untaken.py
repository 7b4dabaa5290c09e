"""What seems to be declared in the branches that no target takes, and that are therefore not parsed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from archpp.engine.facts import Unit
from archpp.engine.scanner import Directive
from archpp.engine.source import Place, Source
from archpp.syntax.cpp import words
from archpp.syntax.cpp.grammar import mend
from archpp.syntax.cpp.uses import fragment
from archpp.targets.language import Language

_DEFINED = re.compile(r"#\s*define\s+(\w+)")


def branch_text(source: Source, branch: Directive) -> str:
    """It starts at `branch.end`."""
    return source.code[branch.end : source.text_before(branch.following)[1]].replace("\0", " ")


def untaken_names(unit: Unit) -> dict[str, list[Place]]:
    found: dict[str, list[Place]] = defaultdict(list)
    for source, branch in _untaken_branches(unit):
        text = branch_text(source, branch)
        for name in words.declared_words(text).union(_DEFINED.findall(text)):
            start = branch.end + next(words.occurrences(name, text), 0)
            found[name].append(Place(source, start, start + len(name)))
    return found


def is_declarator(place: Place, language: Language) -> bool:
    """Its line is parsed alone, which is enough to tell `const T x` from `(const T)`."""
    code = place.source.code
    line = code[code.rfind("\n", 0, place.start) + 1 : place.end].replace("\0", " ")
    alone = fragment(mend(line, language) + ";", False)
    return place.source.in_directive(place.start) or bool(alone.locals(code[place.start : place.end]))


def _untaken_branches(unit: Unit) -> Iterator[tuple[Source, Directive]]:
    for source in dict.fromkeys(span.source for span in unit.spans):
        yield from ((source, each) for each in source.directives if unit.taken.get(each) == 0)
