"""What can be done about a finding: its fix, each of its choices, and suppressing it."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol import types

from archpp.diagnostics.finding import Edit, Finding
from archpp.diagnostics.pipeline import UNUSED_SUPPRESSION
from archpp.engine.dialect import choose_dialect
from archpp.engine.facts import Kind
from archpp.engine.source import Source
from archpp.lsp.analysis.places import Point, Stretch
from archpp.lsp.documents import Document, Documents
from archpp.output.terminal import printable
from archpp.wording import clipped

_LONGEST_QUOTE = 40
_INDENTATION = re.compile(r"[ \t]*")


def actions_for(
    finding: Finding, diagnostic: types.Diagnostic, documents: Documents
) -> Iterator[types.CodeAction]:
    def action(title: str, edits: Sequence[Edit], preferred: bool = False) -> types.CodeAction:
        edit = _workspace_edit(edits, documents)
        return types.CodeAction(title, types.CodeActionKind.QuickFix, [diagnostic], preferred, edit=edit)

    document = documents.at(finding.path)
    if finding.fix:
        title = _title(finding.fix[0], documents) if len(finding.fix) == 1 else f"Fix this {finding.rule}"
        yield action(title, finding.fix, preferred=True)
    for choice in finding.choices:
        yield action(_title(choice, documents), [choice])
    if finding.rule not in (UNUSED_SUPPRESSION, Kind.LIMIT):
        yield action(f"Suppress this {finding.rule}", [_suppression(finding, document)])


def _title(edit: Edit, documents: Documents) -> str:
    lines = documents.at(edit.path).lines[edit.line - 1 : edit.end_line] or [""]
    lines[-1] = lines[-1][: edit.end_column - 1]
    lines[0] = lines[0][edit.column - 1 :]
    old, new = (
        clipped(printable(" ".join(text.split())), _LONGEST_QUOTE) for text in (" ".join(lines), edit.text)
    )
    return f"Change {old} to {new}" if old and new else f"Remove {old}" if old else f"Insert {new}"


def _suppression(finding: Finding, document: Document) -> Edit:
    """A comment of its own above the logical line, since none can follow a backslash."""
    source = Source(document.path, "\n".join(document.lines), choose_dialect(document.path, None, None))
    offset = Point(finding.line, finding.column).offset_in(source)
    line = source.line_of(source.code.rfind("\n", 0, offset) + 1)
    indentation = _INDENTATION.findall(source.line_text(line))[0]
    return Edit(document.path, line, 1, line, 1, f"{indentation}// archpp: ignore[{finding.rule}]\n")


def _workspace_edit(edits: Sequence[Edit], documents: Documents) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for edit in edits:
        document = documents.at(edit.path)
        stretch = Stretch(Point(edit.line, edit.column), Point(edit.end_line, edit.end_column))
        text = edit.text.replace("\n", document.line_end)
        changes.setdefault(document.uri, []).append(types.TextEdit(document.range(stretch), text))
    return types.WorkspaceEdit(changes)
