"""The keys that the build finds in `TILING_KEY_IS` and `TILING_KEY_LIST`."""

from collections.abc import Iterator, Mapping, Sequence

from archpp.ascend.constants import header_constants
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.numerals import KEY_BITS, first_name, meaning
from archpp.ascend.tiling.search.markers import KeyLine, KeyTest
from archpp.engine.source import Place

_ONLY_KEY = 0
_GROUP_SIZE = 2
_LIST_FIRST = "put the list before other tests of its keys"
_USE_A_MACRO = "the build sees only preprocessed text, so a macro works where a constant does not"


class TestedKeys:
    def __init__(self, lines: Sequence[KeyLine], constants: Mapping[str, int]) -> None:
        self.places: dict[int, Place | None] = {}
        self.groups: dict[int, tuple[int, Place]] = {}
        """By leading key: the other member, and the list."""
        self.flaws: list[Flaw] = []
        self._leading: dict[int, Place] = {}
        self._constants = constants
        for line in lines:
            if line.is_list or line.lists:
                self.flaws += self._take_list(line)
            else:
                self._take_tests(line)
        self._leaders = {member: leader for leader, (member, _) in reversed(self.groups.items())}
        self.places = self.places or {_ONLY_KEY: None}
        self.flaws += [flaw for line in lines for flaw in self._lost_member(line)]
        self.misread = [flaw for line in lines for test in line.tests for flaw in self._misreading(test)]

    def __contains__(self, key: object) -> bool:
        return key in self.places

    def __iter__(self) -> Iterator[int]:
        return iter(self.places)

    def leader_of(self, key: int) -> int | None:
        return key if key in self.groups else self._leaders.get(key)

    def _take_tests(self, line: KeyLine) -> None:
        for test in line.tests:
            if test.read is not None:
                self._leading.setdefault(test.read, test.place)
                self.places.setdefault(test.read, test.place)

    def _take_list(self, line: KeyLine) -> Iterator[Flaw]:
        keys = [test.read for test in line.tests if test.read is not None]
        place = line.lists[0][0] if line.lists else line.tests[0].place
        is_new = bool(keys) and keys[0] not in self._leading
        miscounted = [_miscount(at, count, stops=is_new) for at, count in line.lists if count != _GROUP_SIZE]
        yield from miscounted
        if not is_new:
            return
        if len(keys) != _GROUP_SIZE:
            message = f"the build takes all {len(keys)} keys on this line for one list, and stops"
            echo = bool(miscounted) or len(keys) < _GROUP_SIZE
            yield Flaw(Topic.LIST, place, message, "give the list a line of its own", stops=True, echo=echo)
        elif keys[1] in self._leading:
            message = f"the build stops, because it has found key {keys[1]} before this list"
            other = self._leading[keys[1]], f"key {keys[1]} is first tested here"
            yield Flaw(Topic.LIST, place, message, _LIST_FIRST, other, stops=True)
        else:
            self.groups[keys[0]] = keys[1], place
        self._leading[keys[0]] = place
        self.places |= {key: place for key in keys if key not in self.places}

    def _lost_member(self, line: KeyLine) -> Iterator[Flaw]:
        if [count for _, count in line.lists] == [_GROUP_SIZE] == [len(line.tests)]:
            first, second = (test.read for test in line.tests)
            if first is not None and second is not None and second not in self:
                yield Flaw(
                    Topic.LIST,
                    line.lists[0][0],
                    f"the build skips this list, having found key {first} before, and so loses key {second}",
                    _LIST_FIRST,
                    (self._leading[first], f"key {first} is first tested here"),
                )

    def _misreading(self, test: KeyTest) -> Iterator[Flaw]:
        meant = meaning(test.spelling, self._constants)
        # A dropped test does no harm if its key is built all the same.
        if not (test.read is None and meant in self):
            yield from misread_key(test.place, test.spelling, test.read, meant, "the build drops the key {}")


def _miscount(place: Place, count: int, stops: bool) -> Flaw:
    most = header_constants()["max_listed_keys"]
    cure = "list the keys in pairs, and test a single key with TILING_KEY_IS"
    if 1 <= count <= most:
        message = f"the build takes a list of exactly {_GROUP_SIZE} keys, and stops on one of {count}"
        return Flaw(Topic.LIST, place, message, cure, stops=stops, mild=True)
    message = f"TILING_KEY_LIST takes 1 to {most} keys; given {count}, it leaves the build no key to find"
    return Flaw(Topic.LIST, place, message, cure)


def misread_key(
    place: Place, spelling: str, read: int | None, meant: int | None, dropping: str
) -> Iterator[Flaw]:
    """`dropping` says what happens to a key that is not read at all; `{}` stands for its spelling."""
    if read is not None and read == meant:
        if not 0 <= read < 2**KEY_BITS:
            cure = f"write {read % 2**KEY_BITS}" if read < 0 else "write a smaller one"
            message = (
                f"the build takes {spelling} as it stands, but a key is an unsigned {KEY_BITS}-bit number"
            )
            yield Flaw(Topic.LITERAL, place, f"{message}; {cure}")
        return
    cure = "write a decimal number" if meant is None else f"write {meant}"
    name = first_name(spelling)
    if read is None:
        message = f"{dropping.format(spelling or '()')}, which is no plain decimal number; {cure}"
    else:
        message = f"the build reads {spelling} as key {read}; {cure}"
    advice = _USE_A_MACRO if name else ""
    misread = (spelling, meant) if meant is not None and 0 <= meant < 2**KEY_BITS else None
    yield Flaw(Topic.LITERAL, place, message, advice, unknown=name if read is None else "", misread=misread)
