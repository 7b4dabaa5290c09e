"""GitHub and GitLab formats."""

import json
from dataclasses import replace

from archpp.diagnostics.finding import Finding, Note, Severity
from archpp.output.annotations import github_annotation, gitlab_report
from archpp.output.json_text import format_json

FINDING = Finding("k/a.h", 4, 7, "unknown-arch", Severity.NOTE, "no 3501", excerpt="#if A == 3501", length=4)


def test_a_github_annotation_carries_notes_and_help():
    finding = replace(FINDING, notes=(Note("b.h", 2, "here"),), help="write 3510")
    assert github_annotation(finding) == (
        "::notice file=k/a.h,line=4,col=7,endColumn=10,title=archpp unknown-arch"
        "::no 3501%0Anote: b.h:2: here%0Ahelp: write 3510"
    )


def test_users_text_cannot_end_a_github_property_or_command():
    annotation = github_annotation(replace(FINDING, path="a,line=1::b%0A\n.h", message="100%\r\n::error::x"))
    assert annotation.startswith("::notice file=a%2Cline=1%3A%3Ab%250A%0A.h,line=4,")
    assert annotation.endswith("::100%25%0D%0A::error::x")


def test_gitlab_fingerprints_tell_copies_apart_and_survive_moved_lines():
    first, second = gitlab_report([FINDING, replace(FINDING, line=9)])
    [moved] = gitlab_report([replace(FINDING, line=50)])
    assert moved["fingerprint"] == first["fingerprint"] != second.pop("fingerprint")
    assert second == {
        "description": "no 3501",
        "check_name": "unknown-arch",
        "severity": "info",
        "location": {"path": "k/a.h", "lines": {"begin": 9}},
    }


def test_json_stays_valid_utf8_when_the_source_was_not():
    assert json.loads(format_json(["中\udcc5"]).encode("utf-8")) == ["中\ufffd"]
