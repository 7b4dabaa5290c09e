"""Faults in third-party code. The rows of real-faults.tsv are model-labelled.

`ARCHPP_REWRITE_SNAPSHOT=1 pytest tests/check/test_real_trees.py` rewrites cases/snapshot/; read the changes.
"""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import archpp as api
from archpp.workspace.workspace import decode, encode

CASES = Path(__file__).parents[1] / "cases"

with (CASES / "real-faults.tsv").open(encoding="utf-8") as table:
    FAULTS = list(csv.DictReader(table, delimiter="\t"))

SDK = ("--sdk", "asc-devkit")
WITH_HEADERS = (*SDK, "-Iopbase/pkg_inc/op_common", "-Iopbase/include/op_common", "-Iops-tensor/include")
RUNS = {
    "asc-devkit": ("asc-devkit",),
    "asc-devkit-with-sdk": ("asc-devkit", *SDK),
    "ops-nn": ("ops-nn",),
    "ops-nn-with-sdk": ("ops-nn", *WITH_HEADERS),  # It takes about 40 minutes of CPU.
    **{tree: (tree, *WITH_HEADERS) for tree in ("DrivingSDK", "sgl-kernel-npu", "vllm-ascend")},
}


def snapshot_lines(name):
    return decode((CASES / f"snapshot/{name}.txt").read_bytes()).splitlines()


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{Path(fault['path']).name}:{fault['line']}")
def test_a_fault_is_found_in_its_file_alone(corpus, fault):
    result = api.check(corpus / fault["repo"] / fault["path"])
    assert (fault["rule"], int(fault["line"])) in {(each.rule, each.line) for each in result.findings}


@pytest.mark.parametrize("name", RUNS)
def test_every_finding_is_in_the_snapshot(corpus, name):
    command = [sys.executable, "-m", "archpp", "check", *RUNS[name], "--format", "json"]
    result = json.loads(subprocess.run(command, cwd=corpus, capture_output=True).stdout)
    skips = dict(sorted(Counter(each["reason"] for each in result["skipped"]).items()))
    lines = ["compiled {compiled} of {builds} builds; skips: ".format_map(result["summary"]) + str(skips)]
    lines += map("{path}:{line}: {rule}: {message}".format_map, result["findings"])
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
