"""The files that the `#include` under the cursor finds."""

from archpp.engine.includes import parse_include
from archpp.engine.scanner import Directive
from archpp.lsp.analysis.sections import HoverSection, by_targets
from archpp.lsp.analysis.view import DocumentView


def included_files(view: DocumentView, directive: Directive) -> dict[str, int]:
    """Real paths, with their targets. An include that no target reaches is still looked up."""
    source, found = view.source, dict[str, int]()
    for reading in view.readings:
        for each in reading.unit.includes:
            is_here = (
                each.place.source is reading.unit.source
                and directive.start <= each.place.start < directive.end
            )
            if is_here and each.real_path:
                found[each.real_path] = found.get(each.real_path, 0) | each.mask << reading.shift
    _, spelling = source.parse(directive, parse_include)
    finder = view.readings[0].session.preprocessor(source.real_path).finder
    if not found and spelling and (header := finder.find(spelling, finder.header_at(source.real_path))):
        found[header.real_path] = 0
    # Some of the stand-in's headers exist only in memory.
    return {path: mask for path, mask in found.items() if view.session.workspace.is_file(path)}


def include_hover(view: DocumentView, directive: Directive) -> str:
    shown, files = view.session.workspace.shown, included_files(view, directive)
    return by_targets(view, ((mask, HoverSection((shown(path),))) for path, mask in files.items()), "text")
