"""Faults in third-party code. The rows of real-faults.tsv are model-labelled.

`ARCHPP_REWRITE_SNAPSHOT=1 pytest tests/check/test_real_trees.py` rewrites cases/snapshot/; read the changes.
"""

import csv
import os
from pathlib import Path

import pytest

import archpp as api
from archpp.workspace.encoding import decode, encode

CASES = Path(__file__).parents[1] / "cases"

with (CASES / "real-faults.tsv").open(encoding="utf-8") as table:
    FAULTS = list(csv.DictReader(table, delimiter="\t"))


def snapshot_lines(name):
    return decode((CASES / f"snapshot/{name}.txt").read_bytes()).splitlines()


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{Path(fault['path']).name}:{fault['line']}")
def test_a_fault_is_found_in_its_file_alone(corpus, fault):
    result = api.check(corpus / fault["repo"] / fault["path"])
    assert (fault["rule"], int(fault["line"])) in {(each.rule, each.line) for each in result.findings}


@pytest.mark.parametrize("with_sdk", [False, True], ids=["alone", "with the SDK"])
@pytest.mark.parametrize("repo", ["asc-devkit", "ops-nn"])
def test_every_finding_is_in_the_snapshot(corpus, repo, with_sdk, monkeypatch):
    monkeypatch.chdir(corpus)
    result = api.check(repo, sdk="asc-devkit" if with_sdk else None, processes=2)
    lines = [f"{each.path}:{each.line}: {each.rule}: {each.message}" for each in result.findings]
    name = f"{repo}-with-sdk" if with_sdk else repo
    if os.environ.get("ARCHPP_REWRITE_SNAPSHOT"):
        (CASES / f"snapshot/{name}.txt").write_bytes(encode("".join(f"{line}\n" for line in lines)))
    assert lines == snapshot_lines(name)


def test_the_snapshot_holds_every_fault():
    """So rewriting it cannot lose one unnoticed."""
    lines = [*snapshot_lines("asc-devkit"), *snapshot_lines("ops-nn")]
    found = {tuple(line.split(": ")[:2]) for line in lines}
    faults = {(f"{each['repo']}/{each['path']}:{each['line']}", each["rule"]) for each in FAULTS}
    assert faults - found == set()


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
