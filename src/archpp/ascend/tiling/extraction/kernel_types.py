"""The kernel type that the build gives each key, from `KERNEL_TASK_TYPE` and its default."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import takewhile

from archpp.ascend.architectures import KERNEL_TYPE_PREFIX, Architecture
from archpp.ascend.constants import header_constants
from archpp.ascend.tiling.extraction.tested_keys import misread_key
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.numerals import first_name, meaning
from archpp.ascend.tiling.search.markers import TypeMark
from archpp.ascend.tiling.vocabulary import ENTRY
from archpp.engine.source import Place

_LIST_TYPES = (f"{KERNEL_TYPE_PREFIX}MIX_AIC_1_1", f"{KERNEL_TYPE_PREFIX}MIX_AIC_1_2")


class KernelTypes:
    def __init__(self, marks: Sequence[TypeMark], arch: Architecture, constants: Mapping[str, int]) -> None:
        self._arch = arch
        self._splits = arch.kernel_family == "split"
        self._default = "default", arch.kernel_family
        """What a flaw finds absent if this family of chips has no default type."""
        self._marks = [] if arch.kernel_family == "ignored" else list(dict.fromkeys(marks))
        self._read = [mark for mark in marks if self._marks and mark.readable and not mark.lost_to]
        accepted = (*arch.kernel_types, *arch.reserved_kernel_types)
        self._accepted = [mark for mark in self._read if mark.kernel_type in accepted]
        # Here and below, the default has the key None, and the last mark wins.
        self._effective = {mark.read_key: mark for mark in self._accepted}
        self._last = {mark.read_key: mark for mark in self._read}
        self._misspelt = [flaw for mark in self._marks for flaw in self._misspelling(mark, constants)]

    @property
    def has_default(self) -> bool:
        return None in self._effective

    def type_of(self, key: int) -> str | None:
        if key in self._last and key not in self._effective:
            # A key's own type displaces the default even where it is not valid.
            return self._last[key].kernel_type if self._splits else None
        mark = self._effective.get(key) or self._effective.get(None)
        return mark.kernel_type if mark else None

    def supplies(self) -> set[Hashable]:
        """What a flaw may find absent."""
        valid = [key for key, mark in self._effective.items() if mark.kernel_type in self._arch.kernel_types]
        supplies: set[Hashable] = {("type", key) for key in valid}
        return supplies | {self._default} if None in valid else supplies

    def flaws(self) -> Iterator[Flaw]:
        yield from self._misspelt
        if self._arch.kernel_family == "none":
            for mark in self._read[:1]:
                message = "the build stops on any kernel type, since this architecture has none"
                cure = "set the type only under an #if on __NPU_ARCH__"
                yield Flaw(Topic.TYPE, mark.place, message, cure, stops=True, unsupported=True)
            return
        yield from self._foreign()
        yield from self._overridden()

    def key_flaws(self, keys: Iterable[int], grouped: Iterable[int], echo: bool) -> Iterator[Flaw]:
        """`echo` says that the keys are known to be wrong already."""
        typed = {key: mark for key, mark in self._last.items() if key is not None}
        for key, mark in typed.items():
            if key not in keys and key in self._effective and str(key) == (mark.key or "").rstrip("uUlL"):
                message = f"this type has no effect, because the build never finds key {key}"
                cure = f"test the key with TILING_KEY_IS({key}), or remove the type"
                yield Flaw(Topic.TYPE, mark.place, message, cure, echo=echo, absent=("key", key))
        settled = {*typed, *grouped}
        untyped = next((key for key in keys if key not in settled), None)
        if typed and untyped is not None and not self.has_default:
            yield Flaw(
                Topic.TYPE,
                next(iter(typed.values())).place,
                f"the build stops, because key {untyped} has no type while others do, with no default",
                "add KERNEL_TASK_TYPE_DEFAULT",
                stops=True,
                echo=echo or bool(self._misspelt) or not self._effective,
                absent=self._default,
            )

    def list_flaws(self, keys: Sequence[int], place: Place) -> Iterator[Flaw]:
        if not self._splits:
            message = "the build stops on a key list, which needs separate cube and vector cores"
            cure = "use TILING_KEY_IS on this architecture"
            yield Flaw(Topic.LIST, place, message, cure, stops=True, unsupported=True)
            return
        for key in keys:
            # For a list the last default counts, even if it is meant for other chips.
            mark = self._last.get(key) or self._last.get(None)
            if not mark or mark.kernel_type not in _LIST_TYPES:
                has = f"has the type {mark.kernel_type}" if mark else "has no kernel type"
                yield Flaw(
                    Topic.LIST,
                    place,
                    f"the build stops, because key {key} of this list {has}",
                    f"give both keys {' or '.join(_LIST_TYPES)}",
                    (mark.place, "the type is set here") if mark else None,
                    stops=True,
                    echo=bool(self._misspelt),
                    absent=None if mark else self._default,
                )
                return

    def _misspelling(self, mark: TypeMark, constants: Mapping[str, int]) -> Iterator[Flaw]:
        name, place = mark.kernel_type, mark.place
        if mark.key is not None and (mark.readable or not mark.key.rstrip("uUlL").isdecimal()):
            dropping = "the build ignores a type for the key {}"
            yield from misread_key(place, mark.key, mark.read_key, meaning(mark.key, constants), dropping)
            if not mark.readable:
                return
        if not mark.readable:
            if "::" in name:
                why = f"because of its qualifier; write {name.rpartition('::')[2].strip()}"
            elif not mark.terminated or len(name.split()) > 1:
                why = "because no ';' follows it on its line; add one"
            else:
                why = f"because it is not a bare name; write one that starts with {KERNEL_TYPE_PREFIX}"
            yield Flaw(Topic.TYPE, place, f"the build ignores this kernel type {why}")
        elif mark.lost_to:
            message = "the build reads one kernel type on a line, and ignores this one"
            cure = "give each its own line; all that one macro expands to is one line"
            yield Flaw(Topic.TYPE, place, message, cure, (mark.lost_to, "this is the one that it reads"))
        elif name not in _known_types():
            stops = self._arch.kernel_family != "unified"
            message = f"{name} is not a kernel type, so the build {'stops' if stops else 'will ignore it'}"
            unknown = "" if name.startswith(KERNEL_TYPE_PREFIX) else first_name(name)
            yield Flaw(Topic.TYPE, place, message + _nearest_type(name), stops=stops, unknown=unknown)

    def _foreign(self) -> Iterator[Flaw]:
        """A type for other chips is fine beside one for these."""
        valid = self._arch.kernel_types
        for key, last in self._last.items():
            mark = self._effective.get(key, last)
            if mark.kernel_type in valid or mark.kernel_type not in _known_types():
                continue
            reserved = mark.kernel_type in self._arch.reserved_kernel_types
            state = "is reserved on" if reserved else "does not exist on"
            outcome = "" if reserved or (key is not None and self._splits) else ", so the build ignores it"
            cure = f"the types here are {', '.join(name.removeprefix(KERNEL_TYPE_PREFIX) for name in valid)}"
            message = f"{mark.kernel_type} {state} this architecture{outcome}"
            yield Flaw(Topic.TYPE, mark.place, message, cure, absent=("type", key), echo=bool(self._misspelt))

    def _overridden(self) -> Iterator[Flaw]:
        for mark in dict.fromkeys(self._accepted):
            last = self._effective[mark.read_key]
            is_meant = _in_separate_kernels(mark.place, last.place) or _is_exception(last.place, mark.place)
            if mark.kernel_type != last.kernel_type and not is_meant:
                what = "default" if mark.key is None else f"type for key {mark.read_key}"
                yield Flaw(
                    Topic.TYPE,
                    mark.place,
                    f"the build takes the last {what}, {last.kernel_type}, and not {mark.kernel_type}",
                    "the build reads all branches of an `if`; use KERNEL_TASK_TYPE for each key, or an #if",
                    (last.place, "the last one is here"),
                )


def _known_types() -> list[str]:
    return [name for name in header_constants()["kernel_types"] if name != f"{KERNEL_TYPE_PREFIX}MAX"]


def _nearest_type(name: str) -> str:
    """Names are compared without their prefix, which would make all of them near."""
    short = {each.removeprefix(KERNEL_TYPE_PREFIX): each for each in _known_types()}
    nearest = get_close_matches(name.removeprefix(KERNEL_TYPE_PREFIX), short, n=1, cutoff=0.5)
    return f"; did you mean {short[nearest[0]]}?" if nearest else ""


def _is_exception(later: Place, earlier: Place) -> bool:
    """A type may be set for all builds, and set again for some: under an `#if`, with no `if` inside that."""
    source = later.source
    if source is not earlier.source:
        return False
    general, branch = source.branch_at(earlier.start), source.branch_at(later.start)
    while branch and branch.parent is not general:
        branch = branch.parent
    if not branch:
        return False
    stretches = map(source.text_before, range(branch.index + 1, len(source.directives) + 1))
    before = takewhile(lambda stretch: stretch[0] < later.start, stretches)
    return not any({"if", "switch"} & source.words(start, min(end, later.start)) for start, end in before)


def _in_separate_kernels(one: Place, other: Place) -> bool:
    """A file of kernels that are launched directly has several entry functions, each with its own type."""
    entries = [(place.source, place.source.code.rfind(ENTRY, 0, place.start)) for place in (one, other)]
    return entries[0] != entries[1] and all(offset >= 0 for _, offset in entries)
