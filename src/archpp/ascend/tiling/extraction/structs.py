"""The tiling struct that the build gives each key, from `REGISTER_TILING_DEFAULT` and its kin."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from archpp.ascend.macros import KEY_MACRO
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.numerals import KEY_BITS, names_in, read_digits
from archpp.ascend.tiling.search.markers import StructMark
from archpp.engine.lexer import WORD
from archpp.engine.source import Place
from archpp.syntax.constant import evaluate

DEFAULT_STRUCT = "default struct"

_DEFINED = re.compile(r"\bdefined\b ?(?:\( ?(\w+) ?\)|(\w+))")
_DIGITS = re.compile(r"[0-9]+")
_COMPARISONS = re.compile(rf"(?:{KEY_MACRO}\b|(?:0|[1-9][0-9]*)[uUlL]*\b|[ ()!=]|<(?!<)|>(?!>)|&&|\|\|)*")
_OWN_LINE = "give each its own line; all that one macro expands to is one line"


class _Selector:
    """The build tests it with an `#if` in a file of its own, where the key is the only macro."""

    def __init__(self, mark: StructMark, keys: Sequence[int]) -> None:
        self.mark = mark
        unquoted = (mark.selector or "")[1:-1]
        written = _DEFINED.sub(lambda match: "1" if KEY_MACRO in match.groups() else "0", unquoted)
        self.foreign_names = [name for name in names_in(written) if name != KEY_MACRO]
        condition = WORD.sub(lambda word: "0" if word[0] in self.foreign_names else word[0], written)
        self.keys = _satisfying(condition, keys) if keys else []
        """The keys that it selects. None if the condition is not valid."""


def _satisfying(condition: str, keys: Sequence[int]) -> list[int] | None:
    """The keys are in the order of their unsigned values."""
    selected: list[int] = []
    for start, end in _runs(condition, keys):
        value = evaluate(condition, {KEY_MACRO: _unsigned(keys[start])}, unsigned=True)
        if value is None or "::" in condition:
            return None
        selected += keys[start:end] if value else ()
    return selected


def _runs(condition: str, keys: Sequence[int]) -> Iterable[tuple[int, int]]:
    """The stretches of keys that get one answer. Comparisons can change theirs only at a number of theirs."""
    if not _COMPARISONS.fullmatch(condition):
        return pairwise(range(len(keys) + 1))
    numbers = {0, 1, *map(read_digits, _DIGITS.findall(condition))}
    edges = {bisect_left(keys, number + past, key=_unsigned) for number in numbers for past in (0, 1)}
    return pairwise(sorted({*edges, len(keys)}))


def _unsigned(key: int) -> int:
    return key % (1 << KEY_BITS)


class Structs:
    def __init__(self, marks: Sequence[StructMark], no_struct: Sequence[Place], keys: Iterable[int]) -> None:
        """`keys` are those that the build evaluates selectors for, which template keys are not."""
        self._marks = list(dict.fromkeys(marks))
        self._no_struct = no_struct
        read = [mark for mark in self._marks if mark.readable and not mark.lost_to]
        self._defaults = [mark for mark in read if mark.selector is None]
        self.default = self._defaults[0].struct if self._defaults else None
        tested = sorted(keys, key=_unsigned)
        self._selectors = [_Selector(mark, tested) for mark in read if mark.selector is not None]
        self._selected: dict[int, list[StructMark]] = {}
        for selector in self._selectors:
            if "<" not in selector.mark.struct:
                for key in selector.keys or ():
                    self._selected.setdefault(key, []).append(selector.mark)

    def struct_of(self, key: int) -> str | None:
        return self._selected[key][0].struct if self.default and key in self._selected else self.default

    def flaws(self, needing_default: Sequence[Place]) -> Iterator[Flaw]:
        """`needing_default` holds the places, other than these registrations, that choose a struct."""
        unreadable = [_unreadable(mark) for mark in self._marks if not mark.readable]
        yield from unreadable
        for mark in self._defaults[1:]:
            if mark.struct != self.default:
                message = f"the build stops on a second default struct: {mark.struct} after {self.default}"
                cure = "keep one, and register the other with REGISTER_TILING_FOR_TILINGKEY"
                other = self._defaults[0].place, "the first is here"
                yield Flaw(Topic.STRUCT, mark.place, message, cure, other, stops=True)
        choices = [*(each.mark.place for each in self._selectors), *needing_default]
        if choices and not self.default:
            message = "the build stops, because a struct is chosen for some keys but there is no default"
            cure = "add REGISTER_TILING_DEFAULT"
            yield Flaw(
                Topic.STRUCT,
                choices[0],
                message,
                cure,
                stops=True,
                echo=bool(unreadable),
                absent=DEFAULT_STRUCT,
            )
        if self._no_struct and self._marks:
            message = "REGISTER_NONE_TILING says that no struct is registered, but one is"
            other = self._marks[0].place, f"{self._marks[0].struct} is registered here"
            yield Flaw(Topic.STRUCT, self._no_struct[0], message, "remove one or the other", other)

    def selector_flaws(self) -> Iterator[Flaw]:
        for mark in self._marks:
            read = mark.lost_to
            if not (mark.readable and read):
                continue
            # Losing a repeat, or a choice of the default struct, changes nothing.
            if mark.struct != read.struct or read.selector not in (None, mark.selector):
                outcome = "stops on" if read.selector else "ignores"
                message = f"the build reads one registration on a line, and {outcome} that of {mark.struct}"
                other = read.place, f"it reads that of {read.struct}"
                yield Flaw(Topic.STRUCT, mark.place, message, _OWN_LINE, other, stops=bool(read.selector))
        for selector in self._selectors:
            yield from self._misjudged(selector)
        for key, (first, *others) in self._selected.items():
            for mark in others:
                if mark.struct != first.struct:
                    yield Flaw(
                        Topic.STRUCT,
                        mark.place,
                        f"the build stops, because key {key} selects both {first.struct} and {mark.struct}",
                        "make the two conditions exclusive",
                        (first.place, f"{first.struct} is selected here"),
                        stops=True,
                        echo=any(each.foreign_names for each in self._selectors),
                    )
                    return

    def _misjudged(self, selector: _Selector) -> Iterator[Flaw]:
        mark = selector.mark
        if selector.keys is None:
            message = f"the build stops, because {mark.selector} is not a valid #if condition"
            cure = f'write one string, such as "{KEY_MACRO} == 1"'
            yield Flaw(Topic.STRUCT, mark.place, message, cure, stops=True)
        elif selector.foreign_names:
            name = selector.foreign_names[0]
            message = f"the build counts {name} as 0: it tests this without the kernel's macros"
            yield Flaw(Topic.STRUCT, mark.place, message, "write the number in the string")
        elif "<" in mark.struct and mark.struct != self.default:
            message = (
                f"the build cannot read the template {mark.struct} here, and uses the default struct instead"
            )
            yield Flaw(Topic.STRUCT, mark.place, message, "register an alias of it, made with `using`")


def _unreadable(mark: StructMark) -> Flaw:
    selector = mark.selector or "default"
    if not re.fullmatch(r"[\w:<>]+", mark.struct):
        why, cure = f"it cannot read the name {mark.struct}", "write it with no blanks, or register an alias"
    elif not selector.startswith(('"', "default")):
        why, cure = "the condition is not a string", f'put it in quotes: "{KEY_MACRO} == 1"'
    else:
        why, cure = "no ';' directly follows the registration", "add one, with no blank before it"
    if mark.lost_to:
        return Flaw(Topic.STRUCT, mark.place, f"the build ignores this registration, because {why}", cure)
    return Flaw(Topic.STRUCT, mark.place, f"the build stops, because {why}", cure, stops=True)
