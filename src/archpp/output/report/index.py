"""The entries of a page's index that any page may hold: sets of targets, files and findings."""

import os
from collections.abc import Iterable

from archpp.diagnostics.finding import Finding, Note
from archpp.diagnostics.pipeline import spell_builds
from archpp.engine.preprocessor import COMMAND_LINE
from archpp.explain.coverage import Coverage
from archpp.output.terminal import printable
from archpp.output.text import EXCERPT_LENGTH
from archpp.targets.matrix import Matrix
from archpp.wording import ELLIPSIS, clipped
from archpp.workspace.encoding import encode
from archpp.workspace.workspace import Workspace

Json = dict[str, object]
_MOST_BUILDS = 12


class PageIndex:
    """Few sets of targets occur, so each is listed once and named by its position."""

    def __init__(self, matrix: Matrix, workspace: Workspace, root: str) -> None:
        """Paths are shown from `root`, an absolute path."""
        self.targets = matrix.names(matrix.all)
        self._matrix = matrix
        self._workspace = workspace
        self._root = os.path.join(root, "")
        self._positions: dict[int, int] = {}

    def set_of(self, targets: Iterable[str]) -> int:
        return self._positions.setdefault(self._matrix.mask_of(targets), len(self._positions))

    def sets(self) -> list[Json]:
        """Those made so far, so this is asked last. `members` has a 1 or a 0 for each target, in order."""
        masks = [self._matrix.mask_of([name]) for name in self.targets]
        return [
            {
                "name": self._matrix.fold(mask),
                "members": "".join("1" if mask & each else "0" for each in masks),
            }
            for mask in self._positions
        ]

    def path(self, path: str) -> str:
        """Bytes that are not UTF-8 are spelt out, so that two such names stay different."""
        absolute = self._workspace.absolute(path)
        is_below = absolute.startswith(self._root) and path != COMMAND_LINE
        shown = absolute.removeprefix(self._root) if is_below else path
        return printable(encode(shown.replace(os.sep, "/")).decode("utf-8", "backslashreplace"))

    def place(self, path: str | None, line: int | None) -> Json:
        return {"path": path and self.path(path), "line": line}

    def file(self, path: str, coverage: Coverage) -> Json:
        counts = coverage.conditional_lines
        return {
            "path": self.path(path),
            "runs": [(line, self.set_of(targets)) for line, targets in coverage.runs],
            "conditional": sum(counts.values()),
            "compiled": [sum(counts[each] for each in counts if name in each) for name in self.targets],
        }

    def finding(self, finding: Finding, targets: Iterable[str]) -> Json:
        """`targets` are those of the page for which it counts."""
        return {
            **self.place(finding.path, finding.line),
            "column": finding.column,
            "length": finding.length,
            "rule": finding.rule,
            "severity": finding.severity.value,
            "message": printable(finding.message),
            "help": printable(finding.help),
            "excerpt": printable(clipped(finding.excerpt.strip(), EXCERPT_LENGTH)),
            "notes": self.notes(finding.notes),
            "builds": [printable(spell_builds([build])) for build in finding.builds[:_MOST_BUILDS]]
            + [ELLIPSIS] * (len(finding.builds) > _MOST_BUILDS),
            "set": self.set_of(targets),
        }

    def notes(self, notes: Iterable[Note]) -> list[Json]:
        return [{**self.place(note.path, note.line), "message": printable(note.message)} for note in notes]
