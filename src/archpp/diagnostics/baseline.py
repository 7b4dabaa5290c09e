"""A baseline: the findings that a project accepts for now, so that only new ones fail.

A finding is known by its file, its rule and the text of its line, whitespace aside. Line numbers,
messages and targets take no part, so it stays known when code moves or a chip is added. Each is
counted, so that a second copy of a known fault is new.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from archpp.diagnostics.finding import Finding
from archpp.errors import ArchppError
from archpp.workspace.documents import read_json
from archpp.workspace.workspace import Workspace
from archpp.workspace.writing import BASELINE, Writer

VERSION = 1
ENTRY_FIELDS = {"path": str, "rule": str, "text": str, "count": int}

Identity = tuple[str, str, str]


def identity(path: str, rule: str, text: str) -> Identity:
    return path, rule, "".join(text.split())


@dataclass(frozen=True)
class Baseline:
    workspace: Workspace
    path: Path
    counts: Counter[Identity]

    def new_findings(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        left = self.counts.copy()
        new = []
        for finding in findings:
            key = identity(_relative(self.workspace, finding.path, self.path), finding.rule, finding.excerpt)
            left[key] -= 1
            if left[key] < 0:
                new.append(finding)
        return tuple(new)


def read_baseline(workspace: Workspace, path: Path) -> Baseline:
    document = read_json(workspace, path)
    name = workspace.shown(path)
    if not (
        isinstance(document, dict) and "version" in document and isinstance(document.get("findings"), list)
    ):
        raise ArchppError(f"{name}: not a baseline; make one with --write-baseline")
    if document["version"] != VERSION:
        raise ArchppError(
            f"{name}: baseline version {document['version']!r}, but this archpp reads version {VERSION}; "
            "write it again with --write-baseline"
        )
    counts: Counter[Identity] = Counter()
    for number, entry in enumerate(document["findings"], 1):
        for field, kind in ENTRY_FIELDS.items():
            if not isinstance(entry, dict) or type(entry.get(field)) is not kind:
                wanted = "an integer" if kind is int else "a string"
                raise ArchppError(f'{name}: finding {number}: "{field}" must be {wanted}')
        counts[identity(entry["path"], entry["rule"], entry["text"])] += entry["count"]
    return Baseline(workspace, path, counts)


def write_baseline(workspace: Workspace, path: Path, findings: Iterable[Finding]) -> None:
    counts = Counter(
        (_relative(workspace, finding.path, path), finding.rule, " ".join(finding.excerpt.split()))
        for finding in findings
    )
    entries = [dict(zip(ENTRY_FIELDS, (*key, count), strict=True)) for key, count in sorted(counts.items())]
    # Escapes keep the file valid JSON, and lose nothing, where a line is not UTF-8.
    text = json.dumps({"version": VERSION, "findings": entries}, indent=2, ensure_ascii=True)
    Writer(workspace, kind=BASELINE).write(path, f"{text}\n".encode())


def _relative(workspace: Workspace, source: str, baseline: Path) -> str:
    """The same from every working directory and in every clone."""
    return Path(os.path.relpath(workspace.real_path(source), workspace.real_path(baseline.parent))).as_posix()
