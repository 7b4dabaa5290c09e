"""Judge a kernel's uses of the SDK's names, chip by chip."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from archpp.ascend.apis.index import Found, Overload, Status
from archpp.ascend.apis.library import SdkLibrary
from archpp.ascend.apis.support import Verdict, verdict_of
from archpp.ascend.language import ASCEND_C
from archpp.engine.masks import union
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.reach import Reached, outside_uses
from archpp.wording import counted


@dataclass(frozen=True)
class Obstacle:
    """A use that some targets cannot build, or that does nothing there."""

    use: Reached
    api: str
    mask: int
    verdict: Verdict
    having: tuple[str, ...]
    """The architectures on which the same use works."""

    @property
    def is_certain(self) -> bool:
        return self.use.certain and not self.verdict.is_usable


def unsupported_uses(program: Program, library: SdkLibrary, mask: int) -> Iterator[Obstacle]:
    """The uses whose every possible meaning is a stub or missing, though it works on another chip."""
    index = library.index

    def sought(name: str) -> int:
        if name not in index.records or re.fullmatch(ASCEND_C.predeclared, name):
            return 0
        return mask & library.targets(union(map(index.lacking, index.named(name).values())))

    for use in outside_uses(program, sought):
        if _is_from_sdk_macro(use, program, library):
            continue
        found = _meaning(use, library)
        verdicts = {arch: _verdict(use, found, cores, library) for arch, cores in index.chips.items()}
        having = tuple(arch for arch, each in verdicts.items() if each and each.is_usable)
        masks: dict[Verdict, int] = defaultdict(int)
        for arch, verdict in verdicts.items():
            cores = index.chips[arch]
            if having and verdict and not verdict.is_usable and not _has_namesake(use, cores, library):
                masks[verdict] |= library.targets(cores) & use.mask
        api = found.names[0].path if masks else ""
        yield from (Obstacle(use, api, each, verdict, having) for verdict, each in masks.items() if each)


def banned_calls(program: Program, library: SdkLibrary, mask: int) -> Iterator[Obstacle]:
    """The calls that may mean an overload which needs reserved UBUF; partial if another may serve."""
    index = library.index

    def sought(name: str) -> int:
        overloads = (each for named in index.named(name).values() for each in named.overloads)
        return mask & library.targets(union(each.banned for each in overloads))

    for use in outside_uses(program, sought):
        found = _meaning(use, library)
        for cores in index.chips.values():
            viable = _viable(use, found, cores)
            targets = library.targets(cores & ~found.unsure) & use.mask
            if targets and (marked := [each for each in viable if each.banned & cores]):
                status = Status.MISSING if len(marked) == len(viable) else Status.PARTIAL
                verdict = Verdict(status, marked[0].declared, "it is marked as using reserved UBUF")
                yield Obstacle(use, found.names[0].path, targets, verdict, ())


def _meaning(use: Reached, library: SdkLibrary) -> Found:
    """All that the name may mean, since a using-directive makes two scopes' names equally near."""
    return Found.joined([library.index.find(path) for path in use.paths])


def _is_from_sdk_macro(use: Reached, program: Program, library: SdkLibrary) -> bool:
    """The SDK's macros call what does nothing on some chips on purpose."""
    if use.place.source.code[use.place.start : use.place.end] == use.name:
        return False
    return not any(
        macro.place and macro.place.source.real_path not in library.index.files
        for _, macro in program.unit.definitions()
        if any(token.text == use.name for token in macro.body)
    )


def _has_namesake(use: Reached, cores: int, library: SdkLibrary) -> bool:
    """An unqualified name may be found in another namespace: through its arguments, or a header not read."""
    if (use.name,) not in use.paths:
        return False
    others = [each for each in library.index.named(use.name).values() if not each.is_member]
    verdict = _verdict(use, Found(others, 0), cores, library)
    return verdict is not None and verdict.is_usable


def _viable(use: Reached, found: Found, cores: int) -> list[Overload]:
    return [each for each in found.overloads if each.mask & cores and each.accepts(use.arguments)]


def _verdict(use: Reached, found: Found, cores: int, library: SdkLibrary) -> Verdict | None:
    """None where the index cannot tell."""
    if not found.names or found.unsure & cores:
        return None
    here = [name for name in found.names if name.mask & cores]
    if any(not name.overloads for name in here):
        return Verdict(Status.AVAILABLE, here[0].line, "")
    if viable := _viable(use, found, cores):
        return verdict_of(viable)
    if not _must_be_declared(use, found, cores, library):
        return None
    if elsewhere := here and _viable(use, found, -1):
        overload = f"the overload with {counted(use.arguments or 0, 'argument')}"
        return Verdict(Status.MISSING, elsewhere[0].declared, f"{overload} is declared for other chips only")
    return None if here else Verdict.undeclared(found.names[0])


def _must_be_declared(use: Reached, found: Found, cores: int, library: SdkLibrary) -> bool:
    """The compiler and the standard library have global names of their own, such as `sqrt` and `half2`.

    A member is not blamed where its whole class is missing.
    """
    if use.is_member:
        return any(library.index.find(path[:-1]).mask & cores for path in use.paths)
    is_global = any("::" not in name.path for name in found.names)
    return not is_global and not library.index.presumed.get(use.name, 0) & cores
