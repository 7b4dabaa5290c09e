"""Findings for CI services: GitHub workflow commands and the GitLab code quality report."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from archpp.diagnostics.baseline import Identity, identity
from archpp.diagnostics.finding import Finding, Severity
from archpp.output.terminal import printable
from archpp.workspace.encoding import encode

GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
GITLAB_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotation(finding: Finding) -> str:
    properties = {
        "file": PurePath(finding.path).as_posix(),
        "line": finding.line,
        "col": finding.column,
        "endColumn": finding.column + max(finding.length, 1) - 1,
        "title": f"archpp {finding.rule}",
    }
    head = ",".join(f"{name}={str(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items())
    body = "\n".join(_sentences(finding)).translate(_DATA_ESCAPES)
    return printable(f"::{GITHUB_LEVELS[finding.severity]} {head}::{body}")


def gitlab_report(findings: Sequence[Finding]) -> list[dict[str, object]]:
    return [
        {
            "description": "\n".join(_sentences(finding)),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": GITLAB_SEVERITIES[finding.severity],
            "location": {"path": PurePath(finding.path).as_posix(), "lines": {"begin": finding.line}},
        }
        for finding, fingerprint in zip(findings, fingerprints(findings), strict=True)
    ]


def fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """One for each finding, all different, and unchanged by whatever leaves a baseline unchanged."""
    seen: Counter[Identity] = Counter()
    for finding in findings:
        key = identity(PurePath(finding.path).as_posix(), finding.rule, finding.excerpt)
        seen[key] += 1
        yield hashlib.sha256(encode("\0".join((*key, str(seen[key]))))).hexdigest()


def _sentences(finding: Finding) -> Iterator[str]:
    yield finding.message
    for note in finding.notes:
        yield f"note: {note.path}:{note.line}: {note.message}"
    if finding.help:
        yield f"help: {finding.help}"
