"""Which macros a file's directives test and change, whatever the target."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from archpp.engine.lexer import WORD, Fault
from archpp.engine.macro import parse_define, parse_name
from archpp.engine.scanner import BRANCHES, Directive
from archpp.engine.source import Source
from archpp.specialize.definitions import OPEN, Definition

_MOST_NAMES_BEHIND = 128
"""A condition that leads to more names than this stays open on the others."""
_POP_MACRO = re.compile(r'pop_macro\s*\(\s*\\?"(\w+)')


class MacroUses:
    def __init__(self, source: Source, is_fixed: Callable[[str], bool]) -> None:
        self.source = source
        self.changes: dict[Directive, str] = {}
        """The name in each `#define` and `#undef`."""
        self.introduced: dict[str, Directive] = {}
        """The names that the file defines before it tests or undefines them."""
        self.reads: dict[Directive, set[str]] = {}
        """For each condition its names, and those in the file's definitions of them, at any depth."""
        self.dependent: set[Directive] = set()
        """The conditions that depend on the targets. All others stay as written, `#if 0` among them."""
        self.restored = set(_POP_MACRO.findall(source.text))
        """`pop_macro` can hide in a `_Pragma` of any macro, so nothing is known of these names anywhere."""
        self._bodies: dict[str, dict[str, None]] = {}
        self._read_directives(is_fixed)

    def definition(self, change: Directive) -> Definition:
        with suppress(Fault):
            return self.source.parse(change, parse_define) if change.kind == "define" else None
        return OPEN

    def condition_text(self, branch: Directive) -> str:
        """As an `#if` would put it. Raises `Fault` for an `#ifdef` that names no macro."""
        if not branch.kind.endswith("def"):
            return self.source.text[branch.body : branch.end]
        return f"{'!' * branch.kind.endswith('ndef')}defined {parse_name(self.source, branch)}"

    def _read_directives(self, is_fixed: Callable[[str], bool]) -> None:
        mentioned: set[str] = set()
        lost_track = False  # Whether some names may have been tested without a mention.
        governed: set[Directive] = set()  # Branches that are taken or not according to the target.
        derived: set[str] = set()  # The names that those branches change.
        for directive in self.source.directives:
            if directive.kind in BRANCHES:
                reads = self.reads[directive] = set(islice(self._names_behind(directive), _MOST_NAMES_BEHIND))
                lost_track |= len(reads) == _MOST_NAMES_BEHIND
                mentioned |= reads
                if any(name in derived or is_fixed(name) for name in reads):
                    self.dependent.add(directive)
                inherits = directive.parent in governed or directive.previous in governed
                if inherits or directive in self.dependent:
                    governed.add(directive)
            elif directive.kind in ("define", "undef") and (words := self._words(directive)):
                name = self.changes[directive] = words[0]
                self._bodies.setdefault(name, {}).update(dict.fromkeys(words[1:]))
                if directive.kind == "define" and name not in mentioned and not lost_track:
                    self.introduced[name] = directive
                mentioned.add(name)
                if directive.parent in governed:
                    derived.add(name)

    def _names_behind(self, branch: Directive) -> Iterator[str]:
        pending = [] if branch.kind == "else" else self._words(branch)
        seen = {"defined"}
        while pending:
            name = pending.pop()
            if name not in seen and not name.lstrip(".")[0].isdigit():
                seen.add(name)
                yield name
                pending += islice(self._bodies.get(name, ()), _MOST_NAMES_BEHIND)

    def _words(self, directive: Directive) -> list[str]:
        return WORD.findall(self.source.code, directive.body, directive.end)
