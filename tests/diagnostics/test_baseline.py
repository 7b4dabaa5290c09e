"""Baselines."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from archpp.diagnostics.baseline import read_baseline, write_baseline
from archpp.diagnostics.finding import Finding, Severity
from archpp.errors import ArchppError
from defaults import here

KNOWN = Finding(
    "src/a.h", 3, 5, "unknown-arch", Severity.ERROR, "no 3501", excerpt="#if  ARCH == 3501 // \udcc5"
)
BASELINE = Path("baseline.json")


@pytest.fixture(autouse=True)
def recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_baseline(here(), BASELINE, [KNOWN])


def new(*findings, baseline=BASELINE):
    return read_baseline(here(), baseline).new_findings(findings)


@pytest.mark.parametrize(
    "change",
    [
        {"line": 90, "column": 1},
        {"message": "reworded", "targets": ("4001",)},
        {"excerpt": "\t#if ARCH==3501 // \udcc5\r"},
    ],
)
def test_a_known_finding_stays_known(change):
    assert new(replace(KNOWN, **change)) == ()


@pytest.mark.parametrize(
    "change", [{"path": "src/b.h"}, {"rule": "dead-branch"}, {"excerpt": "#if ARCH == 3502"}]
)
def test_another_file_rule_or_text_is_new(change):
    finding = replace(KNOWN, **change)
    assert new(finding) == (finding,)


def test_a_second_copy_is_new():
    copy = replace(KNOWN, line=9)
    assert new(KNOWN, copy) == (copy,)


def test_it_holds_from_another_folder_and_in_another_clone(tmp_path, write, monkeypatch):
    write("clone/baseline.json", BASELINE.read_bytes())
    monkeypatch.chdir(write("clone/src/a.h").parent)
    assert new(replace(KNOWN, path="a.h"), baseline=Path("../baseline.json")) == ()


def test_the_file_is_sorted_counted_and_versioned():
    write_baseline(here(), BASELINE, [KNOWN, replace(KNOWN, path="a.h", excerpt="x"), replace(KNOWN, line=9)])
    assert json.loads(BASELINE.read_bytes()) == {
        "version": 1,
        "findings": [
            {"path": "a.h", "rule": "unknown-arch", "text": "x", "count": 1},
            {"path": "src/a.h", "rule": "unknown-arch", "text": "#if ARCH == 3501 // \udcc5", "count": 2},
        ],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[]", "not a baseline"),
        ('{"findings": [], "summary": {}}', "not a baseline"),
        ('{"version": 2, "findings": []}', "baseline version 2"),
        ('{"version": 1, "findings": [7]}', 'finding 1: "path" must be a string'),
        ('{"version": 1, "findings": [{"path": "", "rule": "", "text": ""}]}', 'finding 1: "count" must be'),
    ],
)
def test_a_malformed_baseline_is_named(text, message):
    BASELINE.write_text(text)
    with pytest.raises(ArchppError, match=rf"^baseline\.json: {message}"):
        read_baseline(here(), BASELINE)
