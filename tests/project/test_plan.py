"""Which files `check` reads, with which settings, and what its summary says of the rest."""

import io
import sys

import pytest

from archpp.project.config import Configs
from defaults import settings_with
from project.operator_texts import DEFINITION, KERNEL

FAULT = "#if __NPU_ARCH__ == 3501\n#endif\n"


@pytest.mark.parametrize("paths", [(".",), ("a.h", "sub/b.h"), ("sub", "a.h")])
def test_each_file_follows_its_nearest_configuration(reported, write, paths):
    write("archpp.toml")
    write("sub/archpp.toml", 'ignore = ["unknown-arch"]')
    write("a.h", FAULT)
    write("sub/b.h", FAULT)
    assert reported(*paths) == [("a.h", "unknown-arch")]
    assert len(reported(*paths, "--config", "archpp.toml")) == 2


def test_excludes_and_suffixes_of_nested_projects(planned, write):
    write("archpp.toml", 'exclude = ["vendor", "*.gen.h"]')
    write("sub/archpp.toml", 'exclude = ["old.h"]\nsuffixes = [".cu"]')
    write("vendor/archpp.toml")
    names = ["old.h", "a.cu", "sub/old.h", "sub/a.cu", "sub/a.gen.h", "vendor/v.h"]
    for name in names:
        write(name)
    assert list(planned()) == ["old.h", "sub/a.cu"]
    assert list(planned(*names)) == ["a.cu", "old.h", "sub/a.cu"]
    assert list(planned("sub")) == ["sub/a.cu"]
    assert list(planned("vendor")) == ["vendor/v.h"]


def test_overrides_apply_in_order_and_yield_to_the_command_line(tmp_path, planned, write):
    write(
        "archpp.toml",
        'arches = ["2201"]\ndefines = ["A"]\noperators = false\n'
        '[[override]]\npaths = ["old/**"]\narches = ["2002"]\ndefines = ["B"]\noperators = true\n'
        '[[override]]\npaths = ["*.c"]\narches = ["host"]\n',
    )
    for name in ("a.h", "old/deep/b.h", "old/c.c"):
        write(name)
    settings = planned()
    assert {
        path: (each.arches, "".join(dict(each.flags.macros)), each.operators)
        for path, each in settings.items()
    } == {
        "a.h": (("2201",), "A", False),
        "old/c.c": (("host",), "AB", True),
        "old/deep/b.h": (("2002",), "AB", True),
    }
    assert Configs(settings_with(arches=("3510",))).settings_for("old/c.c").arches == ("3510",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[override]\npaths = ["a"]', "two pairs of brackets"),
        ('[[override]]\narches = ["2002"]', "override 1: it needs paths"),
        ('[[override]]\npaths = ["a"]\nexclude = ["b"]', "override 1: exclude holds for the whole project"),
        ('[[override]]\npath = ["a"]', "override 1: unknown key path; did you mean paths"),
        ('operators = "no"', "operators must be true or false"),
        ("work-limit = 0", "work-limit must be a positive integer"),
        ('sdk = "$NO_SUCH_HOME/cann"', "the variable NO_SUCH_HOME is not set"),
        ('baseline = "absent.json"', "names the baseline absent.json, which does not exist; make it"),
        ('baseline = "$NO_SUCH_HOME/b.json"', "the variable NO_SUCH_HOME is not set"),
        ('baseline = ""', "baseline is empty"),
        ('suffixes = ["*.cu"]', '"*.cu" is no suffix'),
        ('suffixes = ["cu"]', '"cu" is no suffix'),
        ('suffixes = [""]', '"" is no suffix'),
        ('[[override]]\npaths = ["../a"]', "override 1: ../a can match nothing"),
        ('platform = "none"\n[target.all]', "all stands for a set of targets"),
        ("[arch.4001]\nuncertain = { A = [] }", "lists of integers"),
    ],
)
def test_a_fault_in_the_configuration_is_named(archpp, write, text, message):
    write("archpp.toml", text)
    write("a.h")
    run = archpp("check")
    assert (run.status, message in run.stderr) == (2, True), run


def test_variables_are_expanded_in_paths(tmp_path, planned, write, monkeypatch):
    monkeypatch.setenv("TOOLS", "/opt/tools")
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.setenv("EMPTY", "")
    write("archpp.toml", 'include-dirs = ["$TOOLS/a", "${TOOLS}2", "~/b", "$EMPTY/c"]')
    write("a.h")
    assert planned()["a.h"].flags.include_dirs == (
        "/opt/tools/a",
        "/opt/tools2",
        "/home/me/b",
        f"{tmp_path}/$EMPTY/c",
    )


@pytest.mark.parametrize(
    ("option", "hint"),
    [
        ("-Icomon", "the include folder comon does not exist; did you mean common?"),
        ("-DORIG_DTYPE_X=DT_BFLOAT16", "no known data type; did you mean DT_BF16?"),
        ("--vary=ORIG_DTYPE_X=DT_INT8,DT_FP16", "did you mean DT_FLOAT16?"),
        ("-DFORMAT_X=FORMAT_NDD", "no known format; did you mean FORMAT_ND"),
        ("-DORIG_DTYPE_X=DT_BF16", None),
        ("-Icommon/a.h", "the include folder common/a.h is a file"),
        ("-Icommon", None),
    ],
)
def test_a_slip_in_the_settings_gets_a_hint(archpp, write, option, hint):
    write("common/a.h")
    run = archpp("check", option)
    assert run.status == 0
    assert hint in run.stderr if hint else run.stderr.startswith("Checked")


def test_the_configured_baseline_holds_for_nested_projects_too(archpp, write):
    write("archpp.toml", 'baseline = "known.json"')
    write("sub/archpp.toml")
    write("sub/a.h", FAULT)
    assert archpp("check", "--write-baseline", "known.json").status == 0
    assert (archpp("check").status, archpp("check", "sub/a.h").status) == (0, 0)
    write("sub/a.h", FAULT * 2)
    assert archpp("check", "sub/a.h").status == 1


def test_no_pattern_hides_a_file_that_git_tracks(planned, write, git):
    write(".gitignore", "log/\n*.gen.h\n")
    for name in ("a.h", "a.gen.h", "b.gen.h", "log/deep/kept.h", "log/deep/scratch.h", "log/other/c.h"):
        write(name)
    git("add", "--force", "a.gen.h", "log/deep/kept.h")
    assert list(planned()) == ["a.gen.h", "a.h", "log/deep/kept.h"]


def test_sarif_lists_only_the_rules_of_the_platform(archpp, write):
    def rules():
        return {
            rule["id"]
            for rule in archpp("check", "--format", "sarif").json["runs"][0]["tool"]["driver"]["rules"]
        }

    write("a.h")
    assert "kernel-type" in rules()
    write("archpp.toml", 'platform = "none"')
    assert rules() & {"kernel-type", "error-directive"} == {"error-directive"}


def test_standard_input_stands_for_a_named_file(reported, write, monkeypatch):
    def check(text, *args):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return reported("-", *args)

    write("sub/archpp.toml", 'defines = ["SUB"]')
    write("sub/beside.h", "#define BESIDE\n")
    saved = write("sub/k.cpp", "int saved;\n")
    text = '#include "beside.h"\r\n#if defined(SUB) && defined(BESIDE)\r\n#error seen\r\n#endif'
    assert check(text, "--stdin-name", "sub/k.cpp") == [("sub/k.cpp", "error-directive")]
    assert check(text, "--stdin-name", "sub/new.cpp") == [("sub/new.cpp", "error-directive")]
    assert check(FAULT) == [("<stdin>", "unknown-arch")]
    assert saved.read_text() == "int saved;\n"


@pytest.mark.parametrize(
    "options",
    ["--diff", "--fix -", "--fix --diff --format json", "--stdin-name a.h", "--fix --write-baseline b.json"],
)
def test_options_that_conflict(archpp, write, options):
    write("a.h")
    run = archpp("check", *options.split())
    assert (run.status, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)


def test_the_summary_counts_the_operators_that_the_chips_leave_out(archpp, write):
    for group, soc in (("a", "ascend310p"), ("b", "ascend910b"), ("c", "ascend950")):
        write(f"{group}/foo/op_host/foo_def.cpp", DEFINITION.format(soc))
        write(f"{group}/foo/op_kernel/foo.cpp", KERNEL.format("", 1))
    assert "Left out 2 operators" in archpp("check", "--arch", "2002").stderr
    assert (
        "Left out" not in archpp("check").stderr + archpp("check", "--arch", "2002", "--no-operators").stderr
    )


def test_the_summary_tells_missing_includes_apart(archpp, write):
    write("common/inc/util/log.h")
    write("src/a.cpp", '#include <cstdint>\n#include <sys/types.h>\n#include "stdio.h"\n')
    assert "not found" not in archpp("check", "src").stderr
    write("src/b.cpp", '#include "util/log.h"\n#include <boost/any.hpp>\n#include "boost/range.hpp"\n')
    assert archpp("check", "src").stderr.splitlines()[1:4] == [
        "3 includes not found, besides 3 of system headers (--select missing-include lists them):",
        "  1 in this tree: supply with -I common/inc",
        "  2 generated, or from the SDK or other repositories: boost/",
    ]
