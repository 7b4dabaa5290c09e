"""Which chips have an API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from archpp.ascend.apis.index import Index, Line, Name, Overload, Status
from archpp.errors import did_you_mean


class Verdict(NamedTuple):
    status: Status
    line: Line
    reason: str
    """What is at the line. Empty where the API is available."""

    @classmethod
    def undeclared(cls, name: Name) -> "Verdict":
        return cls(Status.MISSING, name.line, "it is declared for other chips only")

    @property
    def is_usable(self) -> bool:
        return self.status in (Status.AVAILABLE, Status.PARTIAL)


@dataclass(frozen=True)
class Api:
    name: str
    verdicts: dict[str, Verdict]
    """By architecture."""

    def on(self, arches: Sequence[str]) -> "Api":
        return Api(self.name, {arch: self.verdicts[arch] for arch in arches})


def apis_named(index: Index, name: str) -> list[Api]:
    """The functions that a name may mean, with or without its qualifiers. Public ones come first."""
    path = tuple(name.split("::"))
    names = index.find(path).names if len(path) > 1 else []
    names = names or [
        each for each in index.named(path[-1]).values() if f"::{each.path}".endswith(f"::{name}")
    ]
    functions = {each.path: each for each in names if each.overloads}.values()
    return [_api(index, each) for each in sorted(functions, key=lambda each: (not each.is_public, each.path))]


def apis_matching(index: Index, patterns: Sequence[str]) -> list[Api]:
    """A pattern may leave out outer qualifiers. Only one without wildcards finds internal functions too."""
    found = {api.name: api for pattern in patterns or ["*"] for api in _matching(index, pattern)}
    return sorted(found.values(), key=lambda api: api.name.lower())


def no_such_api(index: Index, pattern: str) -> str:
    last = pattern.rpartition("::")[2]
    hint = "" if last in index.records else did_you_mean(last, index.records)
    return f"No function of the SDK matches {pattern}{hint or '.'}"


def _matching(index: Index, pattern: str) -> Iterator[Api]:
    if not set(pattern) & set("*?["):
        yield from apis_named(index, pattern)
        return
    last_pattern = "*" if "::" in pattern else pattern
    for last in index.records:
        for name in index.named(last).values() if fnmatchcase(last, last_pattern) else ():
            if _is_listed(name) and fnmatchcase(f"::{name.path}", f"*::{pattern}"):
                yield _api(index, name)


def _is_listed(name: Name) -> bool:
    """Constructors and operators are not called by name."""
    scope, _, last = name.path.rpartition("::")
    is_special = not last.isidentifier() or last == "operator" or scope.rpartition("::")[2] == last
    return bool(name.overloads) and name.is_public and not is_special


def _api(index: Index, name: Name) -> Api:
    here = {
        arch: [each for each in name.overloads if each.mask & cores] for arch, cores in index.chips.items()
    }
    undeclared = Verdict.undeclared(name)
    return Api(name.path, {arch: verdict_of(each) if each else undeclared for arch, each in here.items()})


def verdict_of(overloads: Sequence[Overload]) -> Verdict:
    """On one chip, which has these."""
    lacking = [each for each in overloads if each.status is not Status.AVAILABLE]
    deciding = min(lacking or overloads, key=lambda each: each.status is Status.MISSING)
    status = Status.PARTIAL if 0 < len(lacking) < len(overloads) else deciding.status
    return Verdict(status, deciding.line, deciding.reason)
