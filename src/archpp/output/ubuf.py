"""What `archpp ubuf` prints."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from archpp.ascend.ubuf.marks import MarkedApi
from archpp.output.columns import format_columns
from archpp.wording import counted

_NONE = "-"


def api_json(api: MarkedApi) -> dict[str, Any]:
    return {
        "name": api.name or None,
        "path": api.path,
        "line": api.line,
        "arches": list(api.arches),
        "message": api.message or None,
    }


def format_apis(apis: Sequence[MarkedApi], arches: Sequence[str]) -> str:
    """Each mark, and then how many overloads of each name are lost on each architecture."""
    if not apis:
        return f"No API is marked as using reserved UBUF{' on ' + ', '.join(arches) if arches else ''}."
    marks = [
        (api.name or _NONE, f"{api.path}:{api.line}", ", ".join(api.arches), api.message) for api in apis
    ]
    lost = Counter((api.name or _NONE, arch) for api in apis for arch in api.arches)
    columns = arches or sorted({arch for _, arch in lost})
    names = sorted({name for name, _ in lost}, key=str.lower)
    files = {api.path for api in apis}
    table = [(name, *(str(lost[name, arch] or _NONE) for arch in columns)) for name in names]
    return "\n\n".join(
        (
            format_columns(("API", "Declared at", "Architectures", "Message"), marks),
            "Declarations that --cce-disable-asc-reserved-ubuf makes unavailable:",
            format_columns(("API", *columns), table),
            f"{counted(len(apis), 'mark')} on {counted(len(names), 'name')} in {counted(len(files), 'file')}",
        )
    )
