"""Put the report together as one page that needs nothing else."""

import gzip
import json
import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from archpp.ascend.report import Report, text_of
from archpp.output.report.contents import index_of
from archpp.output.summary import summary_lines
from archpp.output.terminal import printable

TABS = ("overview", "findings", "files", "macros", "keys", "ubuf")
"""The scripts in tabs/, in the order of their tabs."""
_STYLES = ("page", "tables", "source")
_SCRIPTS_BEFORE_TABS = ("page", "address", "filters", "tables", "heat", "listing", "strips", "source")
_SCRIPTS_AFTER_TABS = ("keyboard", "main")
PACK_CHARACTERS = 500_000
"""Neighbouring files compress well together, and this much unpacks with no delay that can be felt."""


def render_page(report: Report) -> str:
    bundles = _bundles(report)
    index = index_of(report, {path: number for number, bundle in enumerate(bundles) for path in bundle})
    packs = {str(number): _pack(list(bundle.values())) for number, bundle in enumerate(bundles)}
    style, script = "\n".join(_asset(f"{name}.css") for name in _STYLES), _script(TABS)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("page.html.j2")).render(
        title=printable(os.path.basename(report.root) or report.root),
        summary=next(summary_lines(report.checked, baselined=0), ""),
        unresolved_includes=report.checked.unresolved_includes,
        rules=sorted({finding.rule for finding in report.checked.findings}),
        targets=report.matrix.names(report.matrix.all),
        packs={"index": _pack(index), **packs},
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
    )


def _script(tabs: Sequence[str]) -> str:
    """The scripts are joined into one module, so they share a scope."""
    names = (*_SCRIPTS_BEFORE_TABS, *(f"tabs/{tab}" for tab in tabs), *_SCRIPTS_AFTER_TABS)
    return "\n".join(_asset(f"{name}.js") for name in names)


def _bundles(report: Report) -> list[dict[str, str]]:
    """The text of each file, by path."""
    bundles: list[dict[str, str]] = []
    size = PACK_CHARACTERS
    for file in report.files:
        if size >= PACK_CHARACTERS:
            bundles.append({})
            size = 0
        text = text_of(report.workspace, file)
        bundles[-1][file.path] = "\n".join(map(printable, text.removesuffix("\n").split("\n")))
        size += len(text)
    return bundles


def _pack(document: object) -> str:
    """Users' text enters the page as Base64, which no HTML parser can take for markup."""
    text = json.dumps(document, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def _hash(inlined: str) -> str:
    """What lets the page's content security policy allow this text, and nothing else, to run."""
    return "sha256-" + b64encode(sha256(inlined.encode()).digest()).decode()


def _asset(name: str) -> str:
    return (files("archpp.output.report") / name).read_text("utf-8")
