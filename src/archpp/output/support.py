"""What `archpp support` prints: a table of kernels by chip, and then the work that a port would take."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from click import style

from archpp.ascend.apis.index import Status
from archpp.ascend.apis.porting import Blocker, Port
from archpp.ascend.architectures import ArchTable
from archpp.output.apis import sdk_line
from archpp.output.columns import format_columns
from archpp.output.terminal import printable
from archpp.wording import clipped, counted, first_few, listed

K = TypeVar("K", bound=Hashable)

_OTHER_FILE = "."
_INCOMPLETE = "*"
_MOST_SITES = 6
_LONGEST_EXCERPT = 64
_EFFECTS = {Status.STUB: "Compiles but does nothing", Status.MISSING: "Missing"}
_HEADINGS = {
    "undeclared-name": "Names that are not declared",
    "macro-captures-name": "Names that a macro takes",
    "branch-syntax": "Code that does not parse",
    "kernel-type": "Kernel types",
    "error-directive": "#error",
    "empty-kernel": "Kernels that do nothing",
    "limit-exceeded": "Files that were not read to the end",
}
_DOUBT = "?  may never be compiled: it lies under `if constexpr`, in an overload, or in code not called yet."


def ports_json(ports: Sequence[Port]) -> list[dict[str, object]]:
    return [
        {
            "path": port.kernel.path,
            "arch": arch,
            "declared": arch in port.kernel.declared,
            "blockers": [each.finding.as_json() for each in blockers if each.is_certain],
            "possible_blockers": [each.finding.as_json() for each in blockers if not each.is_certain],
        }
        for port in ports
        for arch, blockers in port.blockers.items()
    ]


def format_ports(ports: Sequence[Port], table: ArchTable, sdk: str) -> str:
    arches = list(ports[0].blockers)
    nearest = _nearest(ports)
    blockers = [each for (_, arch), port in nearest.items() for each in port.blockers[arch]]
    most_sites = _MOST_SITES if len(arches) > 1 else None
    groups = sorted(grouped(blockers, lambda each: each.subject).values(), key=_urgency)
    sections = [_table(ports, arches), *("\n".join(_group(each, sdk, most_sites)) for each in groups)]
    closing = [_DOUBT] if not all(each.is_certain for each in blockers) else []
    if len(nearest) < sum(len(port.open_arches) for port in ports):
        closing.append(
            "Of an operator's entry files, the list follows the one with the fewest obstacles on each chip."
        )
    closing += [*_clear_chips(nearest, table), *unsearched(ports)]
    return "\n\n".join(filter(None, [*sections, "\n".join(closing)]))


def grouped(blockers: Iterable[Blocker], key: Callable[[Blocker], K]) -> dict[K, list[Blocker]]:
    groups: dict[K, list[Blocker]] = defaultdict(list)
    for blocker in blockers:
        groups[key(blocker)].append(blocker)
    return groups


def site_lines(blockers: Sequence[Blocker], most: int | None) -> Iterator[str]:
    """Each place once, with its chips if they are not those of the whole group."""
    places = grouped(blockers, lambda each: (each.finding.path, each.finding.line))
    sites = sorted(places.items(), key=lambda site: (not any(each.is_certain for each in site[1]), site[0]))
    shown = sites if most is None or len(sites) <= most + 1 else sites[:most]
    width = max(len(f"{path}:{line}") for (path, line), _ in shown)
    for (path, line), here in shown:
        mark = " " if any(each.is_certain for each in here) else "?"
        only = f"  (on {_arches(here)})" if _arches(here) != _arches(blockers) else ""
        yield printable(f"  {mark} {f'{path}:{line}':{width}}  {_remark(here[0])}{only}")
    if len(shown) < len(sites):
        yield f"    and {len(sites) - len(shown)} more; --arch with one chip lists them all"


def unsearched(ports: Sequence[Port]) -> list[str]:
    missing = list(dict.fromkeys(name for port in ports for name in port.missing_includes))
    text = f"Not found, and so not searched: {first_few(missing, 3)}. Supply headers with -I."
    return [printable(text)] if missing else []


def _nearest(ports: Sequence[Port]) -> dict[tuple[str, str], Port]:
    """For each operator and chip, the entry file that a port would start from."""
    candidates: dict[tuple[str, str], list[Port]] = defaultdict(list)
    for port in ports:
        for arch in port.open_arches:
            candidates[port.kernel.family, arch].append(port)
    return {key: min(each, key=partial(_distance, key[1])) for key, each in candidates.items()}


def _distance(arch: str, port: Port) -> tuple[bool, int]:
    """A file whose headers were not all found may only seem near."""
    return bool(port.missing_includes), len(set(map(_cause, port.blockers[arch])))


def _table(ports: Sequence[Port], arches: Sequence[str]) -> str:
    rows = [[port.kernel.path, *(_cell(port, arch) for arch in arches)] for port in ports]
    legend = ["Obstacles on each chip: each API or other cause counts once."]
    if any(port.kernel.declared & set(arches) for port in ports):
        legend.append("[ ]  the operator declares the chip")
    if any(_OTHER_FILE in row for row in rows):
        legend.append(f"{_OTHER_FILE}    the operator builds another file for the chip")
    if any("?" in cell for row in rows for cell in row[1:]):
        legend.append("?    in code that may never be compiled")
    if any(port.missing_includes for port in ports):
        legend.append(f"{_INCOMPLETE}    some of its headers were not found, so there may be more")
    return "\n".join(
        [format_columns(["Kernel", *arches], rows), "", *(style(line, dim=True) for line in legend)]
    )


def _cell(port: Port, arch: str) -> str:
    if arch in port.kernel.served_otherwise:
        return _OTHER_FILE
    blockers = port.blockers[arch]
    certain = {_cause(each) for each in blockers if each.is_certain}
    doubtful = {_cause(each) for each in blockers} - certain
    counts = [f"{len(causes)}{mark}" for causes, mark in ((certain, ""), (doubtful, "?")) if causes]
    text = ("+".join(counts) or "none") + _INCOMPLETE * bool(port.missing_includes)
    return f"[{text}]" if arch in port.kernel.declared else text


def _cause(blocker: Blocker) -> str:
    return blocker.subject if blocker.obstacle else _remark(blocker)


def _urgency(group: Sequence[Blocker]) -> tuple[bool, bool, int, str]:
    """APIs first, and of those the ones that surely stop the most."""
    certain = sum(each.is_certain for each in group)
    return group[0].obstacle is None, not certain, -certain, group[0].subject


def _group(blockers: Sequence[Blocker], sdk: str, most_sites: int | None) -> Iterator[str]:
    subject = blockers[0].subject
    if blockers[0].obstacle is None:
        yield f"{style(_HEADINGS.get(subject, subject), bold=True)}, on {_arches(blockers)}"
    else:
        uses = len({(each.finding.path, each.finding.line) for each in blockers})
        yield f"{style(printable(subject), bold=True)}: {counted(uses, 'use')}"
        yield from _effects(blockers, sdk)
    yield from site_lines(blockers, most_sites)


def _effects(blockers: Sequence[Blocker], sdk: str) -> Iterator[str]:
    obstacles = [(each.arch, each.obstacle) for each in blockers if each.obstacle]
    for status, effect in _EFFECTS.items():
        if by_arch := {
            arch: each.availability for arch, each in obstacles if each.availability.status is status
        }:
            arch = min(by_arch)
            evidence = f"{sdk_line(by_arch[arch].line, sdk)}: {by_arch[arch].reason}"
            yield f"  {effect} on {listed(sorted(by_arch))}"
            yield style(printable(f"    {evidence}"), dim=True)
    having = sorted(set.intersection(*(set(each.having) for _, each in obstacles)))
    if having:
        yield f"  Works on {listed(having)}"


def _remark(blocker: Blocker) -> str:
    if blocker.obstacle:
        return clipped(blocker.finding.excerpt.strip(), _LONGEST_EXCERPT)
    return blocker.finding.message.rpartition(f" (on {blocker.arch}")[0] or blocker.finding.message


def _arches(blockers: Iterable[Blocker]) -> str:
    return listed(sorted({each.arch for each in blockers}))


def _clear_chips(nearest: Mapping[tuple[str, str], Port], table: ArchTable) -> list[str]:
    blocked = {arch for (_, arch), port in nearest.items() if port.blockers[arch]}
    clear = sorted({arch for _, arch in nearest} - blocked)
    if len(clear) == 1 and (socs := table[clear[0]].socs):
        clear = [f"{clear[0]} ({socs[0]})"]
    caveat = "Operand types, alignment and buffer sizes were not checked."
    return [printable(f"On {listed(clear)}: nothing found. {caveat}")] if clear else []
