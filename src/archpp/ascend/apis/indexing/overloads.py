"""The status of a function's overloads on each chip."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from archpp.ascend.apis.index import Overload, SdkLine, Status
from archpp.ascend.apis.indexing.endings import Endings, RefusalSite, Tracer
from archpp.ascend.apis.indexing.functions import Function
from archpp.engine.masks import union
from archpp.engine.source import Place

_Judged = tuple[Function, Endings]


def line_of(place: Place) -> SdkLine:
    return SdkLine(place.source.real_path, place.line)


def overloads_of(functions: Sequence[Function], tracer: Tracer, chips: Mapping[str, int]) -> list[Overload]:
    """Functions with the same parameters and marks count as one: templates choose among them by type."""
    alike: dict[tuple[tuple[str, ...], bool], list[_Judged]] = defaultdict(list)
    for function in functions:
        alike[function.signature, bool(function.banned)].append((function, tracer.of(function)))
    merged: dict[Overload, int] = defaultdict(int)
    for group in alike.values():
        for overload in _by_chip(group, chips):
            merged[overload._replace(mask=0)] |= overload.mask
    return [overload._replace(mask=mask) for overload, mask in merged.items()]


def _by_chip(group: Sequence[_Judged], chips: Mapping[str, int]) -> Iterator[Overload]:
    banned = union(function.banned for function, _ in group)
    least = min(function.least for function, _ in group)
    most = group[0][0].declaration.most
    masks: dict[tuple[Place, Status, Place, str], int] = defaultdict(int)
    for cores in _alike(group, chips):
        if here := [judged for judged in group if judged[0].mask & cores]:
            masks[(here[0][0].place, *_status(here, cores))] |= cores
    for (head, status, place, reason), mask in masks.items():
        yield Overload(mask, least, most, line_of(head), status, line_of(place), reason, banned & mask)


def _alike(group: Sequence[_Judged], chips: Mapping[str, int]) -> Iterable[int]:
    """The sets of cores that are each judged once. For most functions, that is one set."""
    function, endings = group[0]
    if len(group) == 1 and not function.mask & ~endings.works:
        return [union(cores for cores in chips.values() if cores & function.mask)]
    return chips.values()


def _status(group: Sequence[_Judged], cores: int) -> tuple[Status, Place, str]:
    """A body that is simply empty is taken at its word: the chip has no need of it."""
    for function, endings in group:
        if endings.works & function.mask & cores:
            return Status.AVAILABLE, function.place, ""
    causes = [cause for _, endings in group for cause in endings.causes if cause.mask & cores]
    if causes:
        return _refused(min(causes, key=lambda cause: cause.stops_build))
    for function, endings in group:
        if endings.emptied & cores and not function.is_constructor:
            return Status.STUB, function.place, f"{function.declaration.name} has code for other chips only"
    return Status.AVAILABLE, group[0][0].place, ""


def _refused(cause: RefusalSite) -> tuple[Status, Place, str]:
    function, name = cause.function, cause.function.declaration.name
    if cause.offset is None:
        return Status.MISSING, function.place, f"{name} is declared, but defined for other chips only"
    place = function.place_in_body(cause.offset)
    if not cause.stops_build:
        return Status.STUB, place, f"{name} only asserts that it is not supported"
    word = place.source.code[place.start : place.end].partition("(")[0].strip()
    need = (
        "has a static_assert that fails"
        if word == "static_assert"
        else f"calls {word}, which only other chips have"
    )
    return Status.MISSING, place, f"{name} {need}"
