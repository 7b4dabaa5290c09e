"""Findings as a SARIF 2.1.0 log, with what GitHub code scanning needs besides the schema."""

import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from archpp.check.registry import Rule
from archpp.diagnostics.finding import Edit, Finding
from archpp.engine.preprocessor import COMMAND_LINE
from archpp.output.annotations import fingerprints
from archpp.workspace.encoding import encode

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
SOURCE_ROOT = "%SRCROOT%"

Json = dict[str, Any]


def sarif_log(findings: Sequence[Finding], rules: Iterable[Rule], unreadable: Sequence[str] = ()) -> Json:
    descriptors = [_descriptor(rule) for rule in rules]
    indexes = {descriptor["id"]: index for index, descriptor in enumerate(descriptors)}
    invocation = {
        "executionSuccessful": not unreadable,
        "toolExecutionNotifications": [{"level": "error", "message": _message(text)} for text in unreadable],
    }
    run = {
        "tool": {"driver": {"name": "archpp", "version": version("archpp"), "rules": descriptors}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, indexes[finding.rule], fingerprint)
            for finding, fingerprint in zip(findings, fingerprints(findings), strict=True)
        ],
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _descriptor(rule: Rule) -> Json:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": rule.severity.value, "enabled": rule.default},
    }


def _result(finding: Finding, rule_index: int, fingerprint: str) -> Json:
    columns = {"startColumn": finding.column, "endColumn": finding.column + finding.length}
    cures = [finding.fix] if finding.fix else [(choice,) for choice in finding.choices]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity.value,
        "message": _message(f"{finding.message}\nhelp: {finding.help}" if finding.help else finding.message),
        "locations": [_location(finding.path, finding.line, columns)],
        "relatedLocations": [
            {"id": number, "message": _message(note.message), **_location(note.path, note.line, {})}
            for number, note in enumerate(finding.notes, 1)
        ],
        "partialFingerprints": {"archpp/v1": fingerprint},
        "properties": {"targets": list(finding.targets), "builds": list(map(dict, finding.builds))},
        **({"fixes": list(map(_fix, cures))} if cures else {}),
    }


def _fix(edits: Sequence[Edit]) -> Json:
    changes = [
        {"artifactLocation": _artifact(path), "replacements": list(map(_replacement, group))}
        for path, group in groupby(sorted(edits), lambda edit: edit.path)
    ]
    written = " and ".join(dict.fromkeys(filter(None, (edit.text.strip() for edit in edits))))
    return {
        "description": _message(f"Write {written}" if written else "Remove it"),
        "artifactChanges": changes,
    }


def _replacement(edit: Edit) -> Json:
    lines = {"startLine": edit.line, "endLine": edit.end_line}
    columns = {"startColumn": edit.column, "endColumn": edit.end_column}
    return {"deletedRegion": lines | columns, "insertedContent": {"text": edit.text}}


def _location(path: str, line: int, columns: Json) -> Json:
    if path == COMMAND_LINE:
        return {"logicalLocations": [{"name": "command line"}]}
    region = {"region": {"startLine": line, **columns}} if line > 0 else {}
    return {"physicalLocation": {"artifactLocation": _artifact(path), **region}}


def _artifact(path: str) -> Json:
    file = Path(path)
    if file.is_absolute():
        return {"uri": file.as_uri()}
    return {"uri": quote(encode(file.as_posix())), "uriBaseId": SOURCE_ROOT}


def _message(text: str) -> Json:
    """Source code in a message must read as neither a placeholder, `{0}`, nor a link, `[f](1)`."""
    text = text.replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][]", r"\\\g<0>", text) if "](" in text else text}
