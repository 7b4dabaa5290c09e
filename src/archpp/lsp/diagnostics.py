"""Findings, troubles and left-out lines, as the protocol's diagnostics."""

from pathlib import Path

from lsprotocol import types

from archpp.check.registry import all_rules
from archpp.diagnostics.finding import Finding, Note, Severity
from archpp.lsp.analysis.places import Point, Stretch
from archpp.lsp.documents import Document, Documents
from archpp.output.rule_reference import rule_section
from archpp.output.terminal import printable
from archpp.targets.platform import Platform

SOURCE = "archpp"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


class RulePages:
    """An editor links a rule's name to a page, so each explanation that is needed is written to a file."""

    def __init__(self, folder: Path, platform: Platform) -> None:
        self._folder = folder
        self._platform = platform

    def link(self, rule: str) -> types.CodeDescription | None:
        page = self._folder / f"{rule}.md"
        try:
            if not page.exists():
                page.write_text(f"{rule_section(all_rules(self._platform)[rule])}\n", "utf-8")
        except OSError:  # The finding matters more than its page.
            return None
        return types.CodeDescription(page.as_uri())


def finding_diagnostic(
    finding: Finding, document: Document, documents: Documents, pages: RulePages
) -> types.Diagnostic:
    lines = [finding.message, f"help: {finding.help}"] if finding.help else [finding.message]
    here = document.range(Stretch.on_line(finding.line, finding.column, finding.length))
    notes = [_related(note, documents, types.Location(document.uri, here)) for note in finding.notes]
    return types.Diagnostic(
        range=here,
        message="\n".join(map(printable, lines)),
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        code_description=pages.link(finding.rule),
        source=SOURCE,
        related_information=notes or None,
    )


def trouble_diagnostic(message: str, document: Document) -> types.Diagnostic:
    """It stands on the first line for as long as it lasts, where a pop-up would be missed or repeated."""
    first_line = types.Range(types.Position(0, 0), document.end_of(1))
    return types.Diagnostic(first_line, printable(message), types.DiagnosticSeverity.Warning, source=SOURCE)


def left_out_diagnostic(lines: range, target: str, document: Document) -> types.Diagnostic:
    """Editors dim a hint that has this tag, and list it among no problems."""
    return types.Diagnostic(
        range=types.Range(document.position(Point(lines[0], 1)), document.end_of(lines[-1])),
        message=f"left out on {printable(target)}",
        severity=types.DiagnosticSeverity.Hint,
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary],
    )


def _related(note: Note, documents: Documents, home: types.Location) -> types.DiagnosticRelatedInformation:
    """A note on what is no file, such as the command line, stays at the finding."""
    document = documents.at(note.path)
    if not document.text:
        return types.DiagnosticRelatedInformation(home, printable(f"{note.path}: {note.message}"))
    location = types.Location(document.uri, document.range(Stretch.on_line(note.line)))
    return types.DiagnosticRelatedInformation(location, printable(note.message))
