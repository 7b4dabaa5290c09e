"""Which chips have an API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from archpp.ascend.apis.index import Found, Index, Name, Overload, SdkLine, Status
from archpp.errors import did_you_mean

_WILDCARDS = frozenset("*?[")


class Availability(NamedTuple):
    status: Status
    line: SdkLine
    reason: str
    """What is at the line. Empty where the API is available."""

    @classmethod
    def undeclared(cls, name: Name) -> "Availability":
        return cls(Status.MISSING, name.line, "it is declared for other chips only")

    @property
    def is_usable(self) -> bool:
        return self.status in (Status.AVAILABLE, Status.PARTIAL)


@dataclass(frozen=True)
class Api:
    name: str
    by_arch: dict[str, Availability]
    is_public: bool
    """Whether a public header declares it. A few documented functions lie among the SDK's helpers."""

    def on(self, arches: Sequence[str]) -> "Api":
        return replace(self, by_arch={arch: self.by_arch[arch] for arch in arches})


def availability_of(overloads: Sequence[Overload]) -> Availability:
    """On one chip, which has these."""
    lacking = [each for each in overloads if each.status is not Status.AVAILABLE]
    deciding = min(lacking or overloads, key=lambda each: each.status is Status.MISSING)
    status = Status.PARTIAL if 0 < len(lacking) < len(overloads) else deciding.status
    return Availability(status, deciding.line, deciding.reason)


def apis_named(index: Index, name: str) -> list[Api]:
    """The functions that a name may mean, with or without its qualifiers. Public ones come first."""
    apis = _matching(index, name) if _WILDCARDS.isdisjoint(name) else ()
    return sorted(apis, key=lambda api: (not api.is_public, api.name))


def apis_matching(index: Index, patterns: Sequence[str]) -> list[Api]:
    """A pattern may leave out outer qualifiers. None means every function."""
    found = {api.name: api for pattern in patterns or ["*"] for api in _matching(index, pattern)}
    return sorted(found.values(), key=lambda api: (api.name.lower(), api.name))


def no_such_api(index: Index, pattern: str) -> str:
    last = pattern.rpartition("::")[2]
    hint = "" if last in index.records else did_you_mean(last, index.records)
    return f"No function of the SDK matches {pattern}{hint or '.'}"


def _matching(index: Index, pattern: str) -> Iterator[Api]:
    qualifier, _, last_pattern = pattern.rpartition("::")
    is_exact = _WILDCARDS.isdisjoint(last_pattern)
    lasts = (
        [last_pattern] if is_exact else [each for each in index.records if fnmatchcase(each, last_pattern)]
    )
    functions = [name for last in lasts for name in index.named(last).values() if _is_callable(name)]
    for name in functions:
        if (is_exact or name.is_public or not name.is_member) and fnmatchcase(
            f"::{name.path}", f"*::{pattern}"
        ):
            yield _api(index, name.path, Found([name], 0))
    for scope in index.named(qualifier.rpartition("::")[2]).values() if qualifier else ():
        if f"::{scope.path}".endswith(f"::{qualifier}"):
            yield from _borrowed(index, scope, functions)


def _borrowed(index: Index, scope: Name, functions: Sequence[Name]) -> Iterator[Api]:
    """Those of the functions that a class inherits, or that an alias leads to."""
    lenders = index.lenders(scope)
    parts = (name.path.rpartition("::") for name in functions if name.is_public or scope.is_public)
    for last in {last for owner, _, last in parts if owner in lenders}:
        path = f"{scope.path}::{last}"
        found = index.find(tuple(path.split("::")))
        if found.overloads and path not in index.named(last):
            yield replace(_api(index, path, found), is_public=scope.is_public)


def _is_callable(name: Name) -> bool:
    """Constructors and operators are not called by name."""
    scope, _, last = name.path.rpartition("::")
    is_special = not last.isidentifier() or last == "operator" or scope.rpartition("::")[2] == last
    return bool(name.overloads) and not is_special


def _api(index: Index, path: str, found: Found) -> Api:
    overloads, first = found.overloads, found.names[0]
    here = {arch: [each for each in overloads if each.mask & cores] for arch, cores in index.chips.items()}
    by_arch = {
        arch: availability_of(each) if each else Availability.undeclared(first) for arch, each in here.items()
    }
    return Api(path, by_arch, first.is_public)
