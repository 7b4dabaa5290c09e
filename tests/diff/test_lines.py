"""Which targets differ, on which lines, and why."""

import pytest

from .trees import JSON, causes, changed_lines, kernel, on

SWITCHED = {
    "k.cpp": '#include "cfg.h"\n#if USE_FAST\nint fast;\n#else\nint slow;\n#endif\n',
    "cfg.h": "#define FAST_CHIP 2002\n#define USE_FAST (__NPU_ARCH__ == FAST_CHIP)\n",
}


def test_an_edit_in_one_branch_changes_one_chip(diff):
    run = diff({"k.h": on(3113, "int a;")}, {"k.h": on(3113, "long a;")})

    assert run.stdout.splitlines() == [
        "changes 3113 only; 11 targets are identical",
        "",
        "On 3113:",
        "new/k.h",
        "-    2 | int a;",
        "+    2 | long a;",
    ]
    assert (run.status, run.stderr) == (0, "")


def test_an_unedited_line_names_the_condition_and_the_macro_behind_it(diff):
    found = diff(SWITCHED, {"cfg.h": SWITCHED["cfg.h"].replace("2002", "3113")}, *JSON).json

    assert sorted(changed_lines(found)) == [
        ("k.cpp", "2002", "gained", 5),
        ("k.cpp", "2002", "lost", 3),
        ("k.cpp", "3113", "gained", 3),
        ("k.cpp", "3113", "lost", 5),
    ]
    assert {"k.cpp:2: `#if USE_FAST` now leaves this out", "cfg.h:1: FAST_CHIP is now `3113`"} <= {
        *causes(found)
    }


def test_a_line_that_expands_differently_shows_both_results(diff):
    tree = {"k.cpp": '#include "n.h"\nint a[N];\n', "n.h": "#if __NPU_ARCH__ == 2002\n#define N 8\n#endif\n"}

    found = diff(tree, {"n.h": tree["n.h"].replace("8", "16")}, *JSON).json

    [line] = found["changes"][0]["hunks"][0]["lines"]
    assert line == {
        "change": "altered",
        "line": 2,
        "text": "int a[N];",
        "was": "int a [ 8 ] ;",
        "now": "int a [ 16 ] ;",
    }
    assert (found["targets"], causes(found)) == (["2002"], ["n.h:2: N is now `16`"])


def test_an_edited_argument_is_shown_on_its_own_line(diff):
    text = "#define CALL(a, b) f(a, b)\nCALL(1,\n     2);\n"

    found = diff({"k.h": text}, {"k.h": text.replace("2)", "3)")}, "--arch", "2002", *JSON).json

    assert changed_lines(found) == [("k.h", "2002", "lost", 3), ("k.h", "2002", "gained", 3)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int a = __LINE__; f(__FILE__);\n", "\n\nint a = __LINE__; f(__FILE__);\n"),
        ("int a;\n", "\ufeff// 注释\r\nint\r\n  a;"),
        ("int a = 1;\n", "#define ONE 1\nint a = ONE;\n"),
        ("int a;\n", "#if __NPU_ARCH__ == 2002\nint a;\n#else\nint a;\n#endif\n"),
        ("int a;\n", "#define UNUSED 1\n#if 0\nint b;\n#endif\nint a;\n"),
        ('#include "absent.h"\n', '#include "absent.h"\n#include "absent.h"\n'),
    ],
)
def test_the_same_tokens_are_no_change(diff, old, new):
    found = diff({"k.cpp": old}, {"k.cpp": new}, *JSON).json

    assert (found["targets"], found["changes"]) == ([], [])


@pytest.mark.parametrize("added", ["#pragma unroll", "#error unsupported", '#include "absent.h"'])
def test_a_directive_that_reaches_the_compiler_is_a_change(diff, added):
    found = diff({"k.cpp": "int a;\n"}, {"k.cpp": "int a;\n" + on(2002, added)}, *JSON).json

    assert changed_lines(found) == [("k.cpp", "2002", "gained", 3)]


def test_spaces_within_a_pragma_s_string_count(diff):
    assert diff({"k.h": '#pragma tag "a b"\n'}, {"k.h": '#pragma tag "ab"\n'}, *JSON).json["identical"] == []


def test_a_header_changes_only_the_targets_that_include_it(diff):
    tree = {
        "k.cpp": on(3113, '#include "a/outer.h"'),
        "a/outer.h": '#include "inner.def"\n',
        "a/inner.def": "int a;\n",
    }

    assert diff(tree, {"a/inner.def": "int b;\n"}, *JSON).json["targets"] == ["3113"]


def test_a_header_that_no_target_includes_changes_none(diff):
    tree = {"k.cpp": '#ifdef NEVER\n#include "a.h"\n#endif\n', "a.h": "int a;\n"}

    assert diff(tree, {"a.h": "int b;\n"}, *JSON).json["targets"] == []


def test_headers_that_only_include_each_other_are_compared(diff):
    tree = {"a.h": '#pragma once\n#include "b.h"\n', "b.h": '#pragma once\n#include "a.h"\n'}

    assert diff(tree, {"b.h": tree["b.h"] + on(2002, "int b;")}, *JSON).json["targets"] == ["2002"]


def test_a_newly_included_file_is_one_line_with_the_include_that_brings_it(diff):
    tree = {"k.cpp": on(2002, '#include "a.h"'), "a.h": "int a;\nint b;\n"}

    run = diff(tree, {"k.cpp": tree["k.cpp"].replace("2002", "2002 || __NPU_ARCH__ == 3113")})

    assert "the whole file, 2 lines of code" in run.stdout
    assert 'new/k.cpp:2: "a.h" is now included' in run.stdout
    assert "`#if __NPU_ARCH__ == 2002` left this out before" in run.stdout


def test_a_file_with_no_guard_that_is_included_once_more(diff):
    tree = {"k.cpp": '#include "a.h"\n', "a.h": "int a;\n"}

    found = diff(tree, {"k.cpp": tree["k.cpp"] + on(2002, '#include "a.h"')}, *JSON).json

    assert causes(found) == ['k.cpp:3: "a.h" is now included 2 times, not 1']


def test_code_that_moves_into_a_header_is_no_change(diff):
    edits = {"k.cpp": '#include "a.h"\nint b;\n', "a.h": "int a;\n"}

    assert diff({"k.cpp": "int a;\nint b;\n"}, edits, *JSON).json["targets"] == []


def test_includes_in_another_order_are_a_change(diff):
    tree = {"k.cpp": '#include "a.h"\n#include "b.h"\n', "a.h": "int a;\n", "b.h": "int b;\n"}

    found = diff(tree, {"k.cpp": '#include "b.h"\n#include "a.h"\n'}, *JSON).json

    assert causes(found) == ["b.h:1: the same code now comes in another order, from here on"]


def test_added_deleted_and_renamed_files(diff):
    long = "".join(f"int v{number};\n" for number in range(9))
    tree = {"gone.h": on(2002, "char gone;"), "before.h": long}
    edits = {
        "gone.h": None,
        "before.h": None,
        "after.h": long + on(3113, "int b;"),
        "n.h": "#ifdef __DAV_C100__\nlong n;\n#endif\n",
    }

    found = diff(tree, edits, *JSON).json

    assert [
        (each["path"], each["status"], each["old_path"], each["targets"]) for each in found["changes"]
    ] == [
        ("new/after.h", "renamed", "old/before.h", ["3113"]),
        ("new/n.h", "added", None, ["1001"]),
        ("old/gone.h", "deleted", "old/gone.h", ["2002"]),
    ]
    assert found["targets"] == ["1001", "2002", "3113"]


@pytest.mark.parametrize("folder", ["old/inc", "new/inc"])
def test_an_include_folder_means_each_side_s_own(diff, folder):
    tree = {"src/k.cpp": on(2002, "#include <a.h>"), "inc/a.h": "int a;\n"}

    assert diff(tree, {"inc/a.h": "int b;\n"}, "-I", folder, *JSON).json["targets"] == ["2002"]


def test_a_forced_include_reaches_every_file(diff):
    tree = {"k.cpp": on(2002, "int a[N];"), "first.h": "#define N 1\n"}

    found = diff(tree, {"first.h": "#define N 2\n"}, "-include", "new/first.h", *JSON).json

    assert found["targets"] == ["2002"]


def test_two_files_are_compared_with_their_own_headers(diff, archpp):
    diff(SWITCHED, {"cfg.h": "#define USE_FAST 0\n"})

    assert archpp("diff", "old/k.cpp", "new/k.cpp", "--mode", "device", *JSON).json["targets"] == ["2002"]


def test_two_files_may_share_a_folder(archpp, write):
    write("common.h", "int c;\n")
    write("a.cpp", '#include "common.h"\n')
    write("b.cpp", '#include "common.h"\n' + on(2002, "int b;"))

    found = archpp("diff", "a.cpp", "b.cpp", "--mode", "device", *JSON).json

    assert changed_lines(found) == [("b.cpp", "2002", "gained", 3)]


def test_every_mode_is_compared_unless_one_is_named(archpp, write):
    write("a.h", "")
    write("b.h", "#if defined(ASCENDC_CPU_DEBUG) && __NPU_ARCH__ == 2002\nint a;\n#endif\n")

    assert archpp("diff", "a.h", "b.h", *JSON).json["targets"] == ["2002+cpu"]


def test_a_project_s_own_targets(diff):
    config = 'platform = "none"\n[target.sm80]\ndefines = { SM = 80 }\n[target.sm90]\ndefines = { SM = 90 }\n'
    edits = {"archpp.toml": config, "k.c": "#if SM > 80\nint a;\n#endif\n"}

    run = diff({"k.c": ""}, edits, "--expect-only", "sm90")

    assert (run.stdout.splitlines()[0], run.status) == ("changes sm90 only; 1 target is identical", 0)


def test_a_macro_that_only_the_sdk_reads_changes_the_targets_on_which_it_does(diff, write):
    write(
        "archpp.toml", 'platform = "none"\n[target.a]\ndefines = { A = 1 }\n[target.b]\ndefines = { B = 1 }\n'
    )
    write("sdk/lib.h", "#if A && LEAN\nint lean;\n#endif\n")
    tree = {"k.cpp": "#define LEAN 0\n#include <lib.h>\n"}

    found = diff(tree, {"k.cpp": "#define LEAN 1\n#include <lib.h>\n"}, "--sdk", "sdk", *JSON).json

    assert changed_lines(found) == [("lib.h", "a", "gained", 2)]
    assert "k.cpp:1: LEAN is now `1`" in causes(found)


def test_one_more_header_of_the_sdk_counts_only_where_it_adds_tokens(diff, write):
    write(
        "archpp.toml", 'platform = "none"\n[target.a]\ndefines = { A = 1 }\n[target.b]\ndefines = { B = 1 }\n'
    )
    write("sdk/all.h", '#if A\n#include "part.h"\n#endif\n')
    write("sdk/part.h", "#pragma once\nint part;\n")
    tree = {"k.cpp": "#include <all.h>\n"}

    found = diff(tree, {"k.cpp": tree["k.cpp"] + "#include <part.h>\n"}, "--sdk", "sdk", *JSON).json

    assert (found["targets"], causes(found)) == (["b"], ["k.cpp:2: <part.h> is now included"])


def test_findings_that_came_and_went(diff):
    stays, goes, comes = (on(number, f"int v{number};") for number in (2202, 2203, 2204))

    found = diff({"k.h": stays + goes}, {"k.h": "\n" + stays + comes}, *JSON).json

    assert [(each["path"], each["line"]) for each in found["findings"]] == [("new/k.h", 5)]
    assert [(each["path"], each["line"]) for each in found["fixed_findings"]] == [("old/k.h", 4)]


def test_a_finding_that_moves_between_chips_says_where_it_came_and_went(diff):
    def tree(arch):
        return {
            "k.h": f"#define A 1\n#if __NPU_ARCH__ == 2002 || __NPU_ARCH__ == {arch}\n#define A 2\n#endif\n"
        }

    found = diff(tree(3003), tree(3113), *JSON).json

    assert [each["message"].split("; ")[-1] for each in (*found["findings"], *found["fixed_findings"])] == [
        "new on 3113 only",
        "gone on 3003 only",
    ]


def test_a_file_that_cannot_be_read_cannot_pass_for_identical(diff):
    run = diff({"k.h": kernel("")}, {"k.h": b"\0"})

    assert run.status == 2
    assert "1 file could not be compared" in run.stdout
    assert "cannot compare new/k.h: the file has NUL bytes" in run.stderr
