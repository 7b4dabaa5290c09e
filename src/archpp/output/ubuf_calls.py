"""What `archpp ubuf --calls` prints."""

from collections.abc import Sequence

from click import style

from archpp.ascend.apis.porting import Blocker, Port
from archpp.output.columns import format_columns
from archpp.output.support import grouped, ports_json, site_lines, unsearched
from archpp.output.terminal import printable
from archpp.wording import counted, listed

_DOUBT = "?  may mean an overload that is not marked, or lies in code that may never be compiled."


def calls_json(ports: Sequence[Port]) -> dict[str, object]:
    sites = grouped(_blockers(ports), lambda each: (each.finding.path, each.finding.line, each.subject))
    calls = [
        {
            "name": name,
            "path": path,
            "line": line,
            "arches": sorted({each.arch for each in here}),
            "certain": any(each.is_certain for each in here),
        }
        for (path, line, name), here in sorted(sites.items())
    ]
    return {"calls": calls, "kernels": ports_json(ports)}


def format_calls(ports: Sequence[Port]) -> str:
    arches = list(ports[0].blockers)
    rows = [[port.kernel.path, *(_answer(port, arch) for arch in arches)] for port in ports]
    sections = [
        "What keeps each kernel from --cce-disable-asc-reserved-ubuf:",
        format_columns(["Kernel", *arches], rows),
    ]
    blockers = _blockers(ports)
    for name, group in sorted(grouped(blockers, lambda each: each.subject).items()):
        chips = listed(sorted({each.arch for each in group}))
        heading = f"{style(printable(name), bold=True)} needs reserved UBUF on {chips}"
        sections.append("\n".join([heading, *site_lines(group, None)]))
    closing = [] if all(each.is_certain for each in blockers) else [_DOUBT]
    return "\n\n".join(filter(None, [*sections, "\n".join(closing + unsearched(ports))]))


def _blockers(ports: Sequence[Port]) -> list[Blocker]:
    return [each for port in ports for arch in port.open_arches for each in port.blockers[arch]]


def _answer(port: Port, arch: str) -> str:
    if arch not in port.open_arches:
        return "(another file)"
    if certain := sum(each.is_certain for each in port.blockers[arch]):
        return counted(certain, "call")
    return f"perhaps {counted(len(port.blockers[arch]), 'call')}" if port.blockers[arch] else "nothing found"
