"""Faults that the authors of two real trees fixed. Each is looked for in the parent of its fix."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

with (Path(__file__).parents[1] / "cases/real-fixes.tsv").open(encoding="utf-8") as table:
    FIXES = {row["fixed_by"][:7]: row for row in csv.DictReader(table, delimiter="\t")}

HISTORIES = {"ops-nn": "ARCHPP_HISTORY", "asc-devkit": "ARCHPP_SDK_HISTORY"}
INCLUDE_FOLDERS = ("opbase/pkg_inc/op_common", "opbase/include/op_common", "ops-tensor/include")
BATCH_MAT_MUL = "matmul/batch_mat_mul_v3/op_kernel/batch_mat_mul_v3.cpp"
FLOAT_ROW = "-DORIG_DTYPE_X1=DT_FLOAT -DFORMAT_X1=FORMAT_ND -DFORMAT_X2=FORMAT_ND"
UNDECLARED_BUILD = (
    "matmul/fused_quant_mat_mul/op_kernel/arch35/fused_quant_mat_mul.cpp --arch 5102"
    " -DDTYPE_X1=int8_t -DDTYPE_X2=int8_t -DDTYPE_X2_SCALE=int64_t -DDTYPE_Y=int8_t -DORIG_DTYPE_X1=DT_INT8"
)
"""The public definition does not declare this chip, so its row is given by hand."""


@pytest.mark.parametrize(
    ("commit", "rule", "arguments"),
    [
        ("f1f89af", "undeclared-name", "{path} --arch 5102 -DASCENDC_DUMP -DASCENDC_DUMP_ASSERT_ONLY"),
        ("98bb6c6", "undeclared-name", "{path} --arch 3113"),
        ("3ce7618", "unbalanced-braces", "{path} --arch 3510 --mode simt"),
        ("3835410", "undeclared-name", "pooling/avg_pool3_d/op_kernel/avg_pool3_d.cpp"),
        ("97021d3", "compile-error", "norm/rms_norm_grad/op_kernel --arch 1001"),
        ("554dde0", "macro-captures-name", "matmul/quant_batch_matmul_v3/op_kernel --arch 2002"),
        ("bd28661", "default", "{path}"),
        ("14a68ec", "missing-return", "{path} --arch 3101"),
        ("0ee5947", "compile-error", f"{BATCH_MAT_MUL} --arch 2201 {FLOAT_ROW}"),
        ("5fa2359", "compile-error", UNDECLARED_BUILD),
    ],
)
def test_a_fault_is_reported_before_its_fix(commit, rule, arguments, corpus, archpp, write):
    fix = FIXES[commit]
    if "--arch 3101" in arguments:  # The number that 3510 had then.
        write("archpp.toml", '[arch.3101]\nlike = "3510"\n')
    places = reported_places(fix, f"--select {rule} {arguments.format_map(fix)}", corpus, archpp)
    # A missing return is reported at the function's name, and the table gives the line of its body.
    assert (fix["path"], int(fix["line"]) - 2 * (rule == "missing-return")) in places


def test_a_definition_that_a_chip_lacks_is_reported_where_a_kernel_needs_it(corpus, archpp, write):
    call = "AscendC::SetCtrlSpr<48, 48>(0);"
    write("k.cpp", f'#include "kernel_operator.h"\n__global__ __aicore__ void k() {{ {call} }}\n')
    places = reported_places(FIXES["f892db9"], "k.cpp --arch 3003", corpus, archpp)
    assert places == {("k.cpp", 2), ("include/basic_api/kernel_operator_common_intf.h", 68)}


def reported_places(fix, arguments, corpus, archpp):
    history = Path(os.environ.get(HISTORIES[fix["repo"]]) or corpus / fix["repo"] / ".git")
    if not history.is_dir() or (history / "shallow").exists():
        pytest.skip(f"{fix['repo']} has no history, and {HISTORIES[fix['repo']]} names no git folder with it")
    is_sdk = fix["repo"] == "asc-devkit"
    folders = ("include", "impl") if is_sdk else (fix["path"].partition("/")[0], "common", "cmake")
    archive = subprocess.check_output(
        ["git", "--git-dir", history, "archive", f"{fix['fixed_by']}~", *folders]
    )
    subprocess.run(["tar", "-x"], input=archive, check=True)
    options = ["--sdk", "." if is_sdk else corpus / "asc-devkit", "--format", "json"]
    options += (f"-I{corpus / folder}" for folder in INCLUDE_FOLDERS)
    findings = archpp("check", *arguments.split(), *options).json["findings"]
    return {(each["path"], each["line"]) for finding in findings for each in (finding, *finding["notes"])}
