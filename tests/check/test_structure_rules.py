import pytest


def guarded(name, body="int a;"):
    return f"#ifndef {name}\n#define {name}\n{body}\n#endif\n"


@pytest.mark.parametrize(
    ("text", "line", "causes"),
    [
        ("#if __NPU_ARCH__ == 3510\n#if __NPU_ARCH__ == 2201\n#endif\n#endif\n", 2, [1]),
        ("#if A == 1 || A == 2\n#elif B\n#elif A == 2\n#endif\n", 3, [1]),
        ("#if A > 3\n#if A >= 2\n#else\n#endif\n#endif\n", 3, [1, 2]),
        ("#ifndef A\n#if defined(A)\n#if A\n#endif\n#endif\n#endif\n", 2, [1]),
        ("#ifndef A\n#if A == 2\n#endif\n#endif\n", 2, [1]),
        ("#if A == 1 && A == 2\n#endif\n", 1, []),
        ("#if X == Y\n#if Y != X\n#endif\n#endif\n", 2, [1]),
        ("#ifdef A\n#define A2\n#undef A\n#elif defined(A)\n#endif\n", 4, [1]),
        ('#if __NPU_ARCH__ == 3510\n#include "b.h"\n#if __NPU_ARCH__ == 2201\n#endif\n#endif\n', 3, [1]),
    ],
)
def test_dead_branch(findings, text, line, causes):
    (finding,) = findings(text)
    assert (finding["rule"], finding["line"]) == ("dead-branch", line)
    assert [note["line"] for note in finding["notes"]] == causes


@pytest.mark.parametrize(
    "text",
    [
        "#if 0\n#if A && !A\n#endif\n#endif\n",
        "#if 1\n#else\n#endif\n#if 0 && A\n#endif\n",
        "#if NPU_ARCH == 7\n#endif\n#if __NPU_ARCH__ > 9000\n#endif\n",
        "#if defined(__DAV_CUBE__) && defined(__DAV_VEC__)\n#endif\n",
        "#if __NPU_ARCH__ == 2201\n#if __NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510\n#endif\n#endif\n",
        "#ifndef A\n#define A 1\n#ifdef A\n#endif\n#endif\n",
        '#ifndef A\n#include "b.h"\n#ifdef A\n#endif\n#endif\n',
        "#ifdef A\n#if !A\n#endif\n#endif\n",
        "#if __COUNTER__ == 0\n#if __COUNTER__ == 1\n#endif\n#endif\n",
        "#if ORIG_DTYPE_X == A\n#elif ORIG_DTYPE_X == B\n#endif\n",
    ],
)
def test_dead_branch_near_misses(found, text):
    assert found(text) == []


@pytest.mark.parametrize("test", ["#ifndef ADD_H", "#if !defined(ADD_H)"])
def test_guard_mismatch(found, test):
    assert found(f"#pragma pack(1)\n{test}\n#define AD_H\nint a;\n#endif\n") == [("guard-mismatch", 2)]


@pytest.mark.parametrize(
    "text", ["#ifndef A\n#define B\nint a;\n#endif\n", "#ifndef ADD_H\n#define SUB_H\n#endif\n"]
)
def test_guard_mismatch_with_unlike_names_or_no_content(found, text):
    assert found(text) == [("guard-mismatch", 1)]


@pytest.mark.parametrize(
    "text",
    [
        guarded("ADD_H"),
        "#ifndef NDEBUG\n#define DEBUG\nint a;\n#endif\n",
        "#ifndef USE_FAST\n#define SLOW\nint a;\n#endif\n",
        "#ifndef __NPU_ARCH__\n#define ON_HOST\nint a;\n#endif\n",
        "#ifndef FAST\n#define SLOW\n#endif\n",
        "#ifndef NDEBUG\n#define TRACING\nint a;\n#endif\n",
        "#ifndef OTHER_H\n#define NEED_SHIM\nint a;\n#endif\nint b;\n",
        "#ifndef ADD_H\n#define FIRST\n#define ADD_H\nint a;\n#endif\n",
    ],
)
def test_guard_mismatch_near_misses(found, text):
    assert found(text) == []


def test_guard_collision_reads_siblings_that_are_not_under_check(findings, write):
    write("b.h", guarded("A_H", "int b;"))
    (finding,) = findings(guarded("A_H"))
    assert (finding["rule"], finding["path"], finding["notes"][0]["path"]) == (
        "guard-collision",
        "a.h",
        "b.h",
    )


def test_guard_collision_between_headers_that_only_include_others(found, write):
    write("b.h", guarded("A_H", "#include <x>"))
    assert found(guarded("A_H", "#include <y>")) == [("guard-collision", 1)]


def test_guard_collision_near_misses(found, write):
    flag = "#ifndef INSIDE\n#define INSIDE\n#define MINE\n#endif\n#include <{}>\n#undef INSIDE\n"
    write("other/a.h", guarded("A_H", "int b;"))
    write("copy.h", "// A copy.\n" + guarded("A_H", "#include <more>\nint a;"))
    write("binary.h", b"\0")
    write("flag.h", flag.format("x"))
    assert found(guarded("A_H")) == []
    assert found(flag.format("y"), name="flag2.h") == []


def test_braces_that_do_not_balance_on_some_chips(findings):
    (finding,) = findings("#if __NPU_ARCH__ != 2002\nnamespace a {\n#endif\n}\n", "--mode", "device")
    assert (finding["rule"], finding["line"], finding["targets"]) == ("unbalanced-braces", 4, ["2002"])
    assert finding["notes"][0]["line"] == 1


def test_braces_from_macros_count(found):
    assert found("#define OPEN namespace a {\nOPEN\n") == [("unbalanced-braces", 2)]
    assert found("#define OPEN namespace a {\nOPEN\n}\n") == []


def test_a_brace_outside_the_guard_fails_on_a_second_inclusion(findings):
    (finding,) = findings(guarded("A_H", "namespace a {") + "}\n")
    assert finding["line"] == 5
    assert "second inclusion" in finding["message"]


@pytest.mark.parametrize(
    "text",
    [
        "#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\n",
        "#if __NPU_ARCH__ == 2201\nvoid f(int) {\n#elif __NPU_ARCH__ == 3510\nvoid f() {\n#endif\n}\n",
        "#if __NPU_ARCH__ == 2201\nvoid f() {\n#else\n#error no\n#endif\n}\n",
        "#if ORIG_DTYPE_X == 2\nvoid f() {\n#endif\n}\n",
        "char a = '{'; // {\nconst char *b = \"{\";\n#define OPEN {\n",
        "#define DROP(x)\nDROP({)\n",
    ],
)
def test_unbalanced_braces_near_misses(found, text):
    assert found(text) == []


def test_braces_in_a_conditional_that_is_never_closed_are_no_second_finding(found):
    assert found("#ifdef __DAV_VEC__\nnamespace a {\n") == [("directive-syntax", 1)]
