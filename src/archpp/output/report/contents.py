"""The index from which the page's scripts draw every view but the source."""

import os
from collections.abc import Iterable, Mapping

from archpp.ascend.report import Report, ReportedFile
from archpp.ascend.ubuf import MarkedApi
from archpp.check.registry import all_rules
from archpp.diagnostics.finding import Finding
from archpp.engine.preprocessor import COMMAND_LINE
from archpp.explain.macros import MacroVariants
from archpp.output.definitions import spelt_body
from archpp.output.terminal import printable
from archpp.output.text import EXCERPT_LENGTH
from archpp.wording import clipped
from archpp.workspace.encoding import encode

Json = dict[str, object]


def index_of(report: Report, packs: Mapping[str, int]) -> Json:
    """`packs` says, by path, which pack holds a file's text."""
    index = _Index(report)
    findings = report.checked.findings
    rules = sorted({finding.rule for finding in findings})
    return {
        "targets": report.matrix.names(report.matrix.all),
        "rules": {name: all_rules(report.platform)[name].summary for name in rules},
        "omissions": list(map(printable, report.checked.unreadable)),
        "findings": list(map(index.finding, findings)),
        "files": [index.file(file, packs[file.path]) for file in report.files],
        "macros": [index.macro(macro, file) for file in report.files for macro in file.coverage.differing],
        "kernels": [index.kernel(file) for file in report.files if file.keys],
        "marks": list(map(index.mark, report.apis)),
        "sets": index.sets(),
    }


class _Index:
    """Few sets of targets occur, so each is listed once and named by its position."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._matrix = report.matrix
        self._positions: dict[int, int] = {}
        self._names = report.matrix.names(report.matrix.all)

    def sets(self) -> list[Json]:
        """`members` has a 1 or a 0 for each target, in order."""
        return [
            {"name": self._matrix.fold(mask), "members": f"{mask:0{len(self._names)}b}"[::-1]}
            for mask in self._positions
        ]

    def finding(self, finding: Finding) -> Json:
        return {
            "path": self._path(finding.path),
            "line": finding.line,
            "column": finding.column,
            "length": finding.length,
            "rule": finding.rule,
            "severity": finding.severity.value,
            "message": printable(finding.message),
            "help": printable(finding.help),
            "excerpt": printable(clipped(finding.excerpt.strip(), EXCERPT_LENGTH)),
            "notes": [
                {"path": self._path(note.path), "line": note.line, "message": printable(note.message)}
                for note in finding.notes
            ],
            "set": self._set(self._shown_targets(finding)),
        }

    def file(self, file: ReportedFile, pack: int) -> Json:
        counts = file.coverage.conditional_lines
        return {
            "path": self._path(file.path),
            "pack": pack,
            "runs": [(line, self._named_set(targets)) for line, targets in file.coverage.runs],
            "conditional": sum(counts.values()),
            "compiled": [
                sum(counts[targets] for targets in counts if name in targets) for name in self._names
            ],
        }

    def macro(self, macro: MacroVariants, file: ReportedFile) -> Json:
        definitions: list[Json] = [
            {
                "set": self._named_set(each.targets),
                "body": printable(spelt_body(each)),
                "path": each.path and self._path(each.path),
                "line": each.line,
            }
            for each in macro.definitions
        ]
        if macro.undefined:
            definitions.append({"set": self._named_set(macro.undefined), "body": None})
        return {"name": printable(macro.name), "path": self._path(file.path), "definitions": definitions}

    def kernel(self, file: ReportedFile) -> Json:
        listings = [
            {
                "set": self._named_set(targets),
                "keys": [{"cells": list(map(printable, row))} for row in listing.rows],
                "remarks": list(map(printable, listing.remarks)),
            }
            for listing, targets in file.keys.items()
        ]
        return {"path": self._path(file.path), "listings": listings, "remarks": []}

    def mark(self, api: MarkedApi) -> Json:
        return {
            "name": printable(api.name),
            "path": self._path(api.path),
            "line": api.line,
            "arches": list(map(printable, api.arches)),
            "message": printable(api.message),
            "set": self._set(self._matrix.where(lambda target: target.arch in api.arches)),
        }

    def _shown_targets(self, finding: Finding) -> int:
        """A finding in a mode that the page does not show counts for the same core in those that it does."""
        checked, shown = self._report.checked_matrix, set(self._names)
        elsewhere = checked.where(lambda target: target.name in finding.targets and target.name not in shown)
        here = self._matrix.mask_of(shown.intersection(finding.targets))
        return here | self._matrix.counterparts(checked, elsewhere)

    def _set(self, mask: int) -> int:
        return self._positions.setdefault(mask, len(self._positions))

    def _named_set(self, targets: Iterable[str]) -> int:
        return self._set(self._matrix.mask_of(targets))

    def _path(self, path: str) -> str:
        """Bytes that are not UTF-8 are spelt out, so that two such names stay different."""
        absolute, root = self._report.workspace.absolute(path), os.path.join(self._report.root, "")
        shown = absolute.removeprefix(root) if absolute.startswith(root) and path != COMMAND_LINE else path
        return printable(encode(shown.replace(os.sep, "/")).decode("utf-8", "backslashreplace"))
