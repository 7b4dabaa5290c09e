"""Pick out, by looking at the text alone, the few SDK names whose uses are worth parsing a kernel for."""

import re
from collections import defaultdict
from functools import cache
from itertools import chain

from archpp.ascend.apis.index import Index
from archpp.ascend.apis.rulings import Suspicion, judge_of
from archpp.syntax.brackets import closing_offset
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.words import occurrences

_OWNER = re.compile(r"\b(\w+)\s*::\s*$")
_LONGEST_OWNER = 64
_CALL = re.compile(r"\s*(?:<[^<>();]*>\s*)?\(")
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\{[^{}]*\}")


def suspects_in(program: Program, index: Index, wanted: int) -> dict[str, int]:
    """Each with the cores, of those wanted, on which a use of it may be ruled out."""
    outlines = dict.fromkeys(outline for _, outline in program.outlines)
    text = "\n".join(outline.text for outline in outlines)
    known = program.words & index.records.keys()
    scopes = set().union(*map(index.scopes_behind, {"", *known}))
    own = {symbol.name for symbol in program.symbols}
    written = cache(lambda word: _Written(word, text))
    suspects: dict[str, int] = defaultdict(int)
    for word in known:
        paths = (path for path, name in index.named(word).items() if name.scope in scopes)
        for suspicion in chain.from_iterable(map(judge_of(index).suspicions, paths)):
            if suspicion.cores & wanted:
                suspects[word] |= written(word).ruled_out(suspicion, index, word in own) & wanted
    return {word: cores for word, cores in suspects.items() if cores}


class _Written:
    """The ways in which a program seems to use a word."""

    def __init__(self, word: str, text: str) -> None:
        starts = list(occurrences(word, text))
        owners = (_OWNER.search(text, max(start - _LONGEST_OWNER, 0), start) for start in starts)
        self._owners = {owner[1] for owner in owners if owner}
        self._counts = {_possible_arguments(text, start + len(word)) for start in starts}

    def ruled_out(self, suspicion: Suspicion, index: Index, is_own: bool) -> int:
        """A name that the project declares too is taken for its own, unless the SDK's is public."""
        name, arguments, cores, unqualified = suspicion
        if arguments is not None and not any(each is None or arguments in each for each in self._counts):
            return 0
        if any(name.scope in index.scopes_behind(owner) for owner in self._owners):
            return cores
        return 0 if is_own and not name.is_public else unqualified


def _possible_arguments(text: str, position: int) -> range | None:
    """A comma may also lie between a template's arguments. None if this is not plainly a call."""
    call = _CALL.match(text, position)
    end = closing_offset(text, call.end() - 1) if call else -1
    if not call or end < 0:
        return None
    arguments, replaced = text[call.end() : end - 1], 1
    while replaced:
        arguments, replaced = _INNERMOST_BRACKETS.subn("_", arguments)
    most = arguments.count(",") + bool(arguments.strip())
    return None if "..." in arguments else range(1 if "<" in arguments else most, most + 1)
