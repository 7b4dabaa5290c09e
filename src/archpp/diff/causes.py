"""Why a target gains, loses or alters a line that nobody edited."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import zip_longest

from archpp.diagnostics.finding import Note
from archpp.diff.compiled import Compiled, Definition
from archpp.diff.files import Files
from archpp.diff.sides import Pair
from archpp.engine.facts import Include
from archpp.engine.lexer import WORD
from archpp.engine.scanner import Directive
from archpp.engine.source import Place
from archpp.wording import clipped, counted

_LONGEST_QUOTE = 100
_MOST_MACROS = 3
_MOST_INCLUDES_FOLLOWED = 8


class Causes:
    """For one target."""

    def __init__(self, old: Compiled, new: Compiled, target: int, files: Files) -> None:
        self._old, self._new = old, new
        self._target = target
        self._files = files
        self._of_branch: dict[Directive, tuple[Note, ...]] = {}

    @cached_property
    def changed_macros(self) -> dict[str, tuple[list[Definition], list[Definition]]]:
        """With what the project does to each, before and after."""
        old, new = self._old.definitions(self._target), self._new.definitions(self._target)
        both = {name: (old.get(name, []), new.get(name, [])) for name in (*old, *new)}
        return {name: each for name, each in both.items() if _meaning(each[0]) != _meaning(each[1])}

    def of_expansion(self, pair: Pair, line: str) -> tuple[Note, ...]:
        """A file with no guard gives its lines once for each time that it is included."""
        before, after = self._includes(self._old, pair.old), self._includes(self._new, pair.new)
        if (macros := self._macros_behind(set(WORD.findall(line)))) or len(before) == len(after) or not after:
            return macros
        message = f"{after[-1].spelling} is now included {counted(len(after), 'time')}, not {len(before)}"
        return (self._note(self._new, after[-1].place, message),)

    def of_absence(self, pair: Pair, old_line: int, new_line: int, is_gained: bool) -> tuple[Note, ...]:
        """For a line that both versions of a file have, and that the target compiles in one."""
        absent, path, line = (self._old, pair.old, old_line) if is_gained else (self._new, pair.new, new_line)
        source = absent.source(path)
        branch = self._deciding(absent, source.branch_at(source.offset_of_line(line)))
        if branch and branch not in self._of_branch:
            verb = "left this out before" if is_gained else "now leaves this out"
            place = source.place(None, branch)
            note = self._note(absent, place, f"`{_quoted(place)}` {verb}")
            self._of_branch[branch] = note, *self._macros_behind(source.operand_words(branch))
        return self._of_branch[branch] if branch else ()

    def of_inclusion(self, pair: Pair, is_gained: bool) -> tuple[Note, ...]:
        """For a file that the target reads on one side only: the include that decides it."""
        present, path = (self._new, pair.new) if is_gained else (self._old, pair.old)
        for _ in range(_MOST_INCLUDES_FOLLOWED):
            if not (include := next(iter(self._includes(present, path)), None)):
                break
            path = include.place.source.real_path
            includer = self._files.pair(path, is_old=not is_gained)
            if self.is_read_on_both_sides(includer):
                when = "now" if is_gained else "no longer"
                note = self._note(present, include.place, f"{include.spelling} is {when} included")
                alignment = self._files.alignment(includer)
                row = alignment.rows[alignment.index_of(include.place.line, is_old=not is_gained)]
                return note, *(() if row.is_edited else self.of_absence(includer, *row, is_gained))
        return ()

    def of_sdk_text(self) -> tuple[Note, ...]:
        """The first of the project's includes that brings the SDK's headers otherwise."""
        old, new = self._old.sdk_includes(self._target), self._new.sdk_includes(self._target)
        for before, after in zip_longest(old, new):
            if before and before not in new:
                return (
                    self._note(self._old, old[before].place, f"{old[before].spelling} is no longer included"),
                )
            if after != before:
                when = "earlier than before" if after in old else "here"
                return (
                    self._note(self._new, new[after].place, f"{new[after].spelling} is now included {when}"),
                )
        return ()

    def is_read_on_both_sides(self, pair: Pair) -> bool:
        return bool(self._old.entering.get(pair.old, 0) & self._new.entering.get(pair.new, 0) & self._target)

    def _includes(self, compiled: Compiled, path: str) -> list[Include]:
        return [
            each for each in compiled.unit.includes if each.real_path == path and each.mask & self._target
        ]

    def _deciding(self, compiled: Compiled, branch: Directive | None) -> Directive | None:
        """Of the outermost branch that the target does not take: itself, or the earlier one taken instead."""
        taken, outermost = compiled.unit.taken, None
        while branch:
            outermost = outermost if taken.get(branch, 0) & self._target else branch
            branch = branch.parent
        while outermost and outermost.previous and not compiled.unit.tested.get(outermost, 0) & self._target:
            outermost = outermost.previous
        while outermost and outermost.previous and outermost.kind == "else":
            outermost = outermost.previous
        return outermost

    def _macros_behind(self, words: Iterable[str]) -> tuple[Note, ...]:
        names = [name for name in self._closure(words) if name in self.changed_macros]
        return tuple(map(self._macro_note, names[:_MOST_MACROS]))

    def _closure(self, words: Iterable[str]) -> list[str]:
        """The words, and those in the bodies of the macros among them, the nearest first."""
        names = sorted(words)
        seen = set(names)
        for name in names:
            unseen = set(self._body_words(name)) - seen
            seen |= unseen
            names += sorted(unseen)
        return names

    def _body_words(self, name: str) -> Iterator[str]:
        for compiled in (self._old, self._new):
            for mask, macro in compiled.unit.macros.get(name, ()):
                if mask & self._target:
                    yield from (token.text for token in macro.body)

    def _macro_note(self, name: str) -> Note:
        old, new = self.changed_macros[name]
        added = [each for each in new if _meaning([each])[0] not in _meaning(old)] or new
        if not added:
            return self._note(self._old, old[-1][0], f"{name} is no longer defined here")
        place, macro = added[-1]
        if macro is None:
            return self._note(self._new, place, f"{name} is now undefined")
        meaning = f"`{clipped(macro.text, _LONGEST_QUOTE)}`" if macro.body else "defined"
        return self._note(self._new, place, f"{name} is now {meaning}")

    def _note(self, compiled: Compiled, place: Place, message: str) -> Note:
        is_old = compiled is self._old
        pair = self._files.pair(place.source.real_path, is_old)
        line = self._files.alignment(pair).new_number(place.line) if is_old else place.line
        return Note(self._files.sides.shown(pair), line, message)


def _meaning(definitions: Iterable[Definition]) -> list[object]:
    return [macro and (macro.signature, [token.text for token in macro.body]) for _, macro in definitions]


def _quoted(place: Place) -> str:
    return clipped(" ".join(place.source.text[place.start : place.end].split()), _LONGEST_QUOTE)
