"""What the tiling macros leave in a line, and how much of it the build's patterns can read."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from archpp.ascend.macros import KEY_VARIABLE
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.numerals import meaning, read_digits
from archpp.ascend.tiling.search.lines import SearchedLine, lines_between
from archpp.engine.facts import Span
from archpp.engine.macro import split_arguments
from archpp.engine.source import Place
from archpp.syntax.brackets import closing_offset

KEY_TEST = re.compile(rf"{KEY_VARIABLE} == \(")
DECLARATION = "@@ASCENDC_TPL_ARGS_DECL"
SELECTION_LIST = "@@ASCENDC_TPL_LISTS"
_LIST = "TILING_KEY_LIST"
_NO_STRUCT = "__enable_no_register_custom_tiling"
_STRUCT = "__enable_custom_tiling"
_TYPE = "__enable_feature_for_compile_"
_ANY = re.compile(rf"{KEY_VARIABLE}|{_LIST}|__enable_|@@")

_SIGNS = frozenset((KEY_VARIABLE, f'"{_LIST}"', "auto", "@"))
"""Every marker has one of these tokens."""

_LEADING_DIGITS = re.compile(r"-?[0-9]+")
_LONGEST_KEY = 400
_READABLE_TYPE = re.compile(r"(?:default|(-?[0-9]+)[a-zA-Z]*) ?= ?\w+ ?;", re.ASCII)
_READABLE_STRUCT = re.compile(r' ?[\w:<>]+ ?= ?(?:default|".*");', re.ASCII)
_STATEMENT = re.compile(r'(?:"[^"]*"|[^;])*')
_OPERAND = r"\(? ?([\w:']+) ?\)?"
_COMPARISON = re.compile(
    rf"\b{KEY_VARIABLE}(?! == \() ?== ?{_OPERAND}(?= ?(?:[);?]|&&|\|\||$))"
    rf"|[(&|] ?([\w:']+) ?== ?{KEY_VARIABLE}(?= ?(?:[);?]|&&|\|\||$))"
)
_SWITCH = re.compile(rf"\bswitch ?\( ?{KEY_VARIABLE} ?\)")


@dataclass(frozen=True)
class KeyTest:
    place: Place
    spelling: str
    read: int | None
    """The key that the build takes it for."""

    def identity(self, constants: Mapping[str, int]) -> int | str:
        """Equal for two tests of one key: its value or, if that is not known, its spelling."""
        value = meaning(self.spelling, constants)
        return self.spelling if value is None else value


@dataclass(frozen=True)
class KeyLine:
    tests: list[KeyTest]
    is_list: bool
    """If so, the build takes every key on the line for a member of one list."""
    lists: list[tuple[Place, int]]
    """Each list as it is written, with its count of keys."""


@dataclass(frozen=True)
class TypeMark:
    place: Place
    key: str | None
    """As it is spelt. None for the default."""
    kernel_type: str
    terminated: bool
    readable: bool
    read_key: int | None
    lost_to: Place | None = None
    """The mark that the build reads instead, since it reads only one on a line."""


@dataclass(frozen=True)
class StructMark:
    place: Place
    struct: str
    selector: str | None
    """As it is spelt, quotes included. None for the default."""
    readable: bool
    lost_to: "StructMark | None" = None


@dataclass(eq=False)
class Markers:
    """All that the build looks for in some lines, in the order of the output."""

    keys: list[KeyLine] = field(default_factory=list)
    comparisons: list[tuple[Place, str]] = field(default_factory=list)
    """Tests of the key in a form that the build does not look for, with what it is compared to."""
    switches: list[Place] = field(default_factory=list)
    types: list[TypeMark] = field(default_factory=list)
    structs: list[StructMark] = field(default_factory=list)
    no_struct: list[Place] = field(default_factory=list)
    declarations: list[SearchedLine] = field(default_factory=list)
    selection_lists: list[SearchedLine] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def tests(self) -> list[KeyTest]:
        return [test for line in self.keys for test in line.tests]


def joined(parts: Iterable[Markers]) -> Markers:
    whole = Markers()
    for part in parts:
        for name, found in vars(part).items():
            getattr(whole, name).extend(found)
    return whole


def marked_part(span: Span, targets: int) -> Span | None:
    """The lines of a span from its first marker to its last. Most of a kernel's text need not be printed."""
    uses = (use for use in span.expansions if use.mask & targets)
    offsets = [use.start for use in uses if not _SIGNS.isdisjoint([token.text for token in use.tokens])]
    code = span.source.code
    if (first := code.find(KEY_VARIABLE, span.start, span.end)) >= 0:
        offsets += first, code.rfind(KEY_VARIABLE, span.start, span.end)
    return lines_between(span, min(offsets), max(offsets)) if offsets and span.directive is None else None


def find_markers(lines: Iterable[SearchedLine]) -> Markers:
    found = Markers()
    for line in lines:
        text = line.text
        if not _ANY.search(text):
            continue
        if (keys := key_line(line)).tests or keys.lists:
            found.keys.append(keys)
        found.comparisons += [(line.place, right or left) for right, left in _COMPARISON.findall(text)]
        if _SWITCH.search(text):
            found.switches.append(line.place)
        found.types += _type_marks(line)
        found.structs += _struct_marks(line)
        found.no_struct += line.places(vocabulary.NO_STRUCT, text.count(_NO_STRUCT))
        if DECLARATION in text:
            found.declarations.append(line)
        if SELECTION_LIST in text:
            found.selection_lists.append(line)
    return found


def key_line(line: SearchedLine) -> KeyLine:
    calls = [
        (call, len(split_arguments(call.expanded)))
        for call in line.calls_of(vocabulary.TESTS | vocabulary.LISTS)
    ]
    starts = [match.end() for match in KEY_TEST.finditer(line.text)]
    places = line.matched([call.place for call, count in calls for _ in range(count)], len(starts))
    tests = []
    for start, place in zip(starts, places, strict=True):
        digits = _LEADING_DIGITS.match(line.text, start)
        tests.append(KeyTest(place, _up_to_closing(line.text, start), digits and read_digits(digits[0])))
    lists = [(call.place, count) for call, count in calls if call.macro.name in vocabulary.LISTS]
    return KeyLine(tests, _LIST in line.text, lists)


def _up_to_closing(text: str, start: int) -> str:
    key = text[start - 1 : start + _LONGEST_KEY]
    end = closing_offset(key, 0)
    return key[1 : end - 1].strip() if end > 0 else key[1:]


def _assignments(line: SearchedLine, marker: str) -> Iterator[tuple[str, str, str]]:
    """Each `auto MARKER left = right` as the text that follows the marker, and its two sides."""
    for text in line.text.split(marker)[1:]:
        left, _, rest = text.partition("=")
        right = _STATEMENT.match(rest)
        yield text, left.strip(), (right[0] if right else "").removesuffix("auto ").strip()


def _type_marks(line: SearchedLine) -> list[TypeMark]:
    # The same marker carries other features, such as `deterministic = 1`.
    found = [
        (text, key, value)
        for text, key, value in _assignments(line, _TYPE)
        if key == "default" or not key.isidentifier() or "KERNEL_TYPE" in value
    ]
    marks = []
    for (text, key, value), place in zip(found, line.places(vocabulary.TYPES, len(found)), strict=True):
        readable = _READABLE_TYPE.match(text)
        read_key = read_digits(readable[1]) if readable and readable[1] else None
        spelling = None if key == "default" else key
        marks.append(TypeMark(place, spelling, value, ";" in text, bool(readable), read_key))
    read = min((mark for mark in marks if mark.readable), key=lambda mark: mark.key is not None, default=None)
    if not read:
        return marks
    # A repeat of the mark that is read loses nothing.
    same = read.key, read.kernel_type
    return [
        mark if (mark.key, mark.kernel_type) == same else replace(mark, lost_to=read.place) for mark in marks
    ]


def _struct_marks(line: SearchedLine) -> list[StructMark]:
    found = list(_assignments(line, _STRUCT))
    places = line.places(vocabulary.STRUCTS, len(found))
    marks = [
        StructMark(place, struct, None if value == "default" else value, bool(_READABLE_STRUCT.match(text)))
        for (text, struct, value), place in zip(found, places, strict=True)
    ]
    read = min((mark for mark in marks if mark.readable), key=lambda mark: bool(mark.selector), default=None)
    return [mark if mark is read or not read else replace(mark, lost_to=read) for mark in marks]
