"""What `archpp apis` prints."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from click import style

from archpp.ascend.apis.index import SdkLine, Status
from archpp.ascend.apis.support import Api, Availability
from archpp.output.columns import format_columns
from archpp.output.terminal import printable
from archpp.wording import counted, listed
from archpp.workspace.workspace import Workspace

_CELLS = {Status.AVAILABLE: "yes", Status.PARTIAL: "part", Status.STUB: "STUB", Status.MISSING: "-"}
_LEGEND = "yes: available   part: some overloads   STUB: compiles, does nothing   -: missing"


def api_json(api: Api, workspace: Workspace) -> dict[str, object]:
    return {
        "name": api.name,
        "public": api.is_public,
        "arches": {arch: availability.status.value for arch, availability in api.by_arch.items()},
        "evidence": [
            {
                "arch": arch,
                "path": workspace.shown(line.real_path),
                "line": line.number,
                "reason": reason or None,
            }
            for arch, (_, line, reason) in api.by_arch.items()
        ],
    }


def newer_chips_hint(arches: Sequence[str]) -> list[str]:
    return (
        [f"this SDK has no headers of its own for {listed(arches)}, so kernels are not judged there"]
        if arches
        else []
    )


def format_apis(apis: Sequence[Api], sdk: str, with_lines: bool) -> str:
    """The table and then, for each API, the lines of the SDK that decide it."""
    rows = [
        [api.name, *(_CELLS[availability.status] for availability in api.by_arch.values())] for api in apis
    ]
    sections = [format_columns(["API", *apis[0].by_arch], rows), _LEGEND]
    if not with_lines:
        return "\n\n".join(
            [*sections, f"{counted(len(apis), 'function')}. Name some to see what decides each."]
        )
    explained = ("\n".join(_explanation(api, sdk)) for api in apis)
    return "\n\n".join([*sections, printable(f"The lines that decide, in {sdk}:"), *explained])


def sdk_line(line: SdkLine, sdk: str) -> str:
    return f"{line.real_path.removeprefix(os.path.join(sdk, ''))}:{line.number}"


def _explanation(api: Api, sdk: str) -> Iterator[str]:
    arches: dict[Availability, list[str]] = defaultdict(list)
    for arch, availability in api.by_arch.items():
        arches[availability].append(arch)
    yield style(printable(api.name), bold=True)
    for (status, line, reason), alike in arches.items():
        yield printable(f"  {status.value} on {', '.join(alike)}{': ' if reason else ''}{reason}")
        yield style(printable(f"      {sdk_line(line, sdk)}"), dim=True)
