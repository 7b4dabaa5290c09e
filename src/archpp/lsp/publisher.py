"""Keeps the editor's diagnostics in step with the workers' results."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types

from archpp.diagnostics.finding import Finding
from archpp.lsp.analysis.branches import BranchMap
from archpp.lsp.analysis.checks import Checked
from archpp.lsp.diagnostics import RulePages, finding_diagnostic, left_out_diagnostic, trouble_diagnostic
from archpp.lsp.documents import Document, Documents
from archpp.lsp.follower import Follower


class _Marks(NamedTuple):
    """All that one file's diagnostics are made from."""

    version: int | None
    findings: Sequence[Finding]
    troubles: Sequence[str]
    left_out: Sequence[tuple[range, str]]


class Publisher:
    def __init__(
        self,
        documents: Documents,
        checks: Follower[Checked],
        branch_maps: Follower[BranchMap],
        pages: RulePages,
        send: Callable[[types.PublishDiagnosticsParams], None],
    ) -> None:
        self.target: str | None = None
        """The one whose left-out lines are dimmed."""
        self._documents = documents
        self._checks = checks
        self._branch_maps = branch_maps
        self._pages = pages
        self._send = send
        self._shown: dict[str, tuple[str, _Marks]] = {}
        """By real path, with the URI."""

    def publish(self) -> None:
        """Send what has changed. A file waits until all that bears on it is current, so nothing flickers."""
        versions = {document.path: document.version for document in self._documents}
        reported = (path for checked in self._checks.results.values() for path in checked.findings)
        for path in filter(self.is_settled, dict.fromkeys((*versions, *reported, *self._shown))):
            marks = _Marks(
                versions.get(path), self.findings_in(path), self._troubles(path), self._left_out(path)
            )
            if path not in self._shown or self._shown[path][1] != marks:
                self._show(self._documents.at(path), marks)

    def is_settled(self, path: str) -> bool:
        reporters = (other for other, checked in self._checks.results.items() if path in checked.findings)
        dimmed = self.target is None or self._branch_maps.is_current(path)
        return dimmed and all(map(self._checks.is_current, (path, *reporters)))

    def findings_in(self, path: str) -> list[Finding]:
        """A header's own, and those that the checks of its includers have placed in it."""
        results = self._checks.results
        found: dict[tuple[int, int, str], Finding] = {}
        for reporter in sorted(results, key=lambda reporter: (reporter != path, reporter)):
            for finding in results[reporter].findings.get(path, ()):
                found.setdefault((finding.line, finding.column, finding.rule), finding)
        return sorted(found.values())

    def diagnostic(self, finding: Finding, document: Document) -> types.Diagnostic:
        return finding_diagnostic(finding, document, self._documents, self._pages)

    def _troubles(self, path: str) -> Sequence[str]:
        if failure := self._checks.failures.get(path):
            return [f"archpp could not check this file: {failure.message}"]
        checked = self._checks.results.get(path)
        return checked.troubles if checked else []

    def _left_out(self, path: str) -> list[tuple[range, str]]:
        branch_map = self._branch_maps.results.get(path)
        return (
            [(lines, self.target) for lines in branch_map.left_out(self.target)]
            if branch_map and self.target
            else []
        )

    def _show(self, document: Document, marks: _Marks) -> None:
        if document.path in self._shown and (earlier := self._shown.pop(document.path)[0]) != document.uri:
            self._send(types.PublishDiagnosticsParams(earlier, []))
        diagnostics = list(self._diagnostics(document, marks))
        self._send(types.PublishDiagnosticsParams(document.uri, diagnostics, marks.version))
        if diagnostics or marks.version is not None:
            self._shown[document.path] = document.uri, marks

    def _diagnostics(self, document: Document, marks: _Marks) -> Iterator[types.Diagnostic]:
        yield from (trouble_diagnostic(message, document) for message in marks.troubles)
        yield from (self.diagnostic(finding, document) for finding in marks.findings)
        yield from (left_out_diagnostic(lines, target, document) for lines, target in marks.left_out)
