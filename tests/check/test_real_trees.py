"""Faults in third-party code. The rows of real-faults.tsv are model-labelled."""

import csv
from pathlib import Path

import pytest

import archpp as api

with (Path(__file__).parents[1] / "cases/real-faults.tsv").open(encoding="utf-8") as table:
    FAULTS = list(csv.DictReader(table, delimiter="\t"))


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{Path(fault['path']).name}:{fault['line']}")
def test_a_fault_is_found_in_its_file_alone(corpus, fault):
    result = api.check(corpus / fault["repo"] / fault["path"])
    assert (fault["rule"], int(fault["line"])) in {(each.rule, each.line) for each in result.findings}


@pytest.mark.parametrize("repo", ["asc-devkit", "ops-nn"])
def test_every_fault_is_found_within_its_tree(corpus, repo, monkeypatch):
    monkeypatch.chdir(corpus / repo)
    found = {(each.path, each.line, each.rule) for each in api.check(processes=2).findings}
    assert {
        (each["path"], int(each["line"]), each["rule"]) for each in FAULTS if each["repo"] == repo
    } <= found


def test_the_reference_headers_are_clean(reference):
    result = api.check(sorted(reference.glob("*.h")))
    assert (result.files, result.findings) == (5, ())


@pytest.mark.parametrize(("name", "cause"), [("sys_macros.h", "doubled"), ("glow_support.h", "line number")])
def test_a_pasted_header_gets_its_cause(reference, name, cause):
    (finding,) = api.check(reference / "as-pasted" / name).findings
    assert cause in finding.message


@pytest.mark.parametrize(
    ("header", "misuse", "rule"),
    [
        ("glow_support.h", "LOG_CUSTOM_LOC(DEBUG, f, 1)", "paste-no-target"),
        ("glow_support.h", 'strFormat("%d %d", 1)', "format-arguments"),
        ("ruy_check_macros.h", "RUY_DCHECK(i++)", "dropped-side-effect"),
        ("ruy_check_macros.h", "RUY_DCHECK_EQ(i++, j--)", "dropped-side-effect"),
        ("ruy_check_macros.h", "RUY_CHECK_EQ(1)", "macro-call"),
        ("pypto_fwk_log.h", 'PYPTO_HOST_LOG(DLOG_INFO, PASS, "%d %d", 1)', "format-arguments"),
        ("pypto_fwk_log.h", 'PYPTO_HOST_SPLIT_LOG(DLOG_INFO, PASS, "%d", 1, 2)', "format-arguments"),
        ("sys_macros.h", "if (ASCEND_IS_AIV) {}", "core-type-use"),
        ("sys_macros.h", '__ASC_USE_RESERVED_UBUF__(3501, "m") void f()', "ubuf-annotation"),
        ("sys_macros.h", "__ASC_USE_RESERVED_UBUF__(2201, 3510) void f()", "ubuf-annotation"),
    ],
)
def test_a_misuse_of_a_reference_macro_gives_one_finding(reference, found, header, misuse, rule):
    text = f'#include "{header}"\nvoid f(int i, int j) {{ {misuse}; }}\n'
    assert found(text, f"-I{reference}", "--vary", "NDEBUG", name="a.cpp") == [(rule, 2)]
