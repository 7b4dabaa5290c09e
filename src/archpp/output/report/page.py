"""Put tabs, their contents and sources together as one page that needs nothing else."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from archpp.output.terminal import printable

_STYLES = ("page", "tables", "source")
_SCRIPTS_BEFORE_TABS = (
    "page",
    "address",
    "filters",
    "tables",
    "heat",
    "chips",
    "listing",
    "strips",
    "source",
)
_SCRIPTS_AFTER_TABS = ("keyboard", "main")
PACK_CHARACTERS = 500_000
"""Neighbouring files compress well together, and this much unpacks with no delay that can be felt."""


def render_page(tabs: Sequence[str], contents: Mapping[str, object], texts: Iterable[str]) -> str:
    """`tabs` names scripts in tabs/, and `texts` has the text of each of the files in `contents`.

    Besides what its tabs read, every page needs `title`, `summary`, `omissions`, `targets`, `rules`,
    `findings`, `aboutFindings`, `files` and `sets`.
    """
    bundles = _bundles(texts)
    packed_at = [(pack, position) for pack, bundle in enumerate(bundles) for position in range(len(bundle))]
    packs = {
        "index": {**contents, "packedAt": packed_at},
        **{str(pack): bundle for pack, bundle in enumerate(bundles)},
    }
    style, script = "\n".join(_asset(f"{name}.css") for name in _STYLES), _script(tabs)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("page.html.j2")).render(
        contents,
        packs={name: _pack(document) for name, document in packs.items()},
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
    )


def _script(tabs: Sequence[str]) -> str:
    """The scripts are joined into one module, so they share a scope."""
    names = (*_SCRIPTS_BEFORE_TABS, *(f"tabs/{tab}" for tab in tabs), *_SCRIPTS_AFTER_TABS)
    return "\n".join(_asset(f"{name}.js") for name in names)


def _bundles(texts: Iterable[str]) -> list[list[str]]:
    bundles: list[list[str]] = []
    size = PACK_CHARACTERS
    for text in texts:
        if size >= PACK_CHARACTERS:
            bundles.append([])
            size = 0
        bundles[-1].append("\n".join(map(printable, text.removesuffix("\n").split("\n"))))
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
