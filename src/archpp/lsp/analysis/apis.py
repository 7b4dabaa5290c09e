"""What `archpp apis` says of the function that is called under the cursor."""

import re
from collections.abc import Container

from archpp.ascend.apis.index import Status
from archpp.ascend.apis.store import sdk_index
from archpp.ascend.apis.support import Api, apis_named
from archpp.engine.source import Place
from archpp.lsp.analysis import markdown
from archpp.project.session import Session

_CALLED = re.compile(r"\s*[<(]")
_LEAD = re.compile(
    r"(?:(?P<member>\.|->)\s*(?:template\s+)?|(?P<type>\w+)\s+)?(?P<scopes>(?:\w+\s*::\s*)*)\Z"
)
_BEFORE_A_CALL = (None, "return", "else", "do")
_LONGEST_LEAD = 200
_MOST_MEANINGS = 3
_STATUSES = {
    Status.AVAILABLE: "available",
    Status.PARTIAL: "some overloads",
    Status.STUB: "compiles, but does nothing",
    Status.MISSING: "missing",
}


def api_hover(session: Session, word: Place) -> str:
    """Nothing where a name could mean many functions, as `Init` can, or before the SDK is indexed."""
    code = word.source.code
    lead = _LEAD.search(
        code, max(code.rfind("\n", 0, word.start) + 1, word.start - _LONGEST_LEAD), word.start
    )
    if not (lead and lead["type"] in _BEFORE_A_CALL and _CALLED.match(code, word.end)):
        return ""
    if not (index := sdk_index(session)):
        return ""
    name = "".join(lead["scopes"].split()) + code[word.start : word.end]
    named = ((api, index.at(api.name)) for api in apis_named(index, name))
    apis = [api for api, each in named if api.is_public and each.is_member == bool(lead["member"])]
    if apis and not lead["member"]:
        apis = [min(apis, key=lambda api: api.name.count("::"))]  # What `using namespace` finds.
    return (
        "\n\n".join(_section(api, index.newer_chips) for api in apis) if len(apis) <= _MOST_MEANINGS else ""
    )


def _section(api: Api, newer_chips: Container[str]) -> str:
    by_arch = {arch: availability for arch, availability in api.by_arch.items() if arch not in newer_chips}
    lines = [markdown.bold(api.name)]
    for status, wording in _STATUSES.items():
        if arches := [arch for arch, availability in by_arch.items() if availability.status is status]:
            lines.append(f"- {wording} on {markdown.escaped(', '.join(arches))}")
    return "\n".join(lines)
