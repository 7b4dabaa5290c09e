"""The rows of the two tabs that have a column for each chip. Chips that agree share an entry."""

from archpp.ascend.apis.support import Api, Availability
from archpp.ascend.report.chips import ReportedBlocker, ReportedOperator
from archpp.output.apis import sdk_line
from archpp.output.report.index import Json, PageIndex
from archpp.output.terminal import printable
from archpp.output.text import EXCERPT_LENGTH
from archpp.wording import clipped, first_few

_MOST_SITES = 10
_MOST_NAMED = 3


def operator_row(index: PageIndex, operator: ReportedOperator) -> Json:
    chips: dict[ReportedBlocker, list[str]] = {}
    for arch, causes in operator.causes.items():
        for cause in causes:
            chips.setdefault(cause, []).append(arch)
    missing = first_few(operator.missing_includes, _MOST_NAMED)
    return {
        "name": printable(operator.name),
        "path": index.path(operator.path),
        "declared": sorted(operator.declared),
        "servedOtherwise": sorted(operator.served_otherwise),
        "examined": list(operator.causes),
        "causes": [
            _cause(index, each, chips[each])
            for each in sorted(chips, key=lambda it: (not it.is_certain, it.subject))
        ],
        "remarks": [printable(f"not found, and so not searched: {missing}")] if missing else [],
    }


def _cause(index: PageIndex, cause: ReportedBlocker, chips: list[str]) -> Json:
    sites = [
        {**index.place(site.path, site.line), "message": printable(clipped(site.message, EXCERPT_LENGTH))}
        for site in cause.sites[:_MOST_SITES]
    ]
    return {
        "subject": printable(cause.subject),
        "certain": cause.is_certain,
        "chips": chips,
        "sites": sites,
        "more": len(cause.sites) - len(sites),
    }


def api_row(api: Api, sdk: str) -> Json:
    chips: dict[Availability, list[str]] = {}
    for arch, availability in api.by_arch.items():
        chips.setdefault(availability, []).append(arch)
    statuses = [
        {
            "status": status.value,
            "chips": alike,
            "reason": printable(reason),
            "line": printable(sdk_line(line, sdk)),
        }
        for (status, line, reason), alike in chips.items()
    ]
    return {"name": printable(api.name), "statuses": statuses}
