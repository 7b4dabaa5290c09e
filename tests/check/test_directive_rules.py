import pytest


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("#if __NPU_ARCH__ = 2002\n#endif\n", 1),
        ("#ifdef NEVER\n#if X = 1\n#endif\n#endif\n", 2),
        ("#ifdef NEVER\n#if A &&\n#endif\n#endif\n", 2),
        ("#define A 1\n#ifdef NEVER\n#if A ==\n#endif\n#endif\n", 3),
        ("#ifdef NEVER\n#if A B\n#endif\n#endif\n", 2),
        ("#if 1\n#elif (A\n#endif\n", 2),
        ("#ifdef NEVER\n#if __NPU_ARCH__ 2201\n#endif\n#endif\n", 2),
        ("#ifdef NEVER\n#if A == 1:\n#endif\n#endif\n", 2),
        ("#ifdef NEVER\n#ifdef\n#endif\n#endif\n", 2),
        ("#ifdef NEVER\n#define F(a, a) a\n#endif\n", 2),
        ("#ifdef NEVER\n#undef 3\n#endif\n", 2),
        ("#ifdef NEVER\n#include <a.h\n#endif\n", 2),
        ("#ifdef NEVER\n#elseif X\n#endif\n", 2),
        ("#ifndef A_H\n#define A_H\nint a;\n", 1),
        ("#if !defined(A_H)\n#define A_H\nint a;\n", 1),
        ("int a;\n#else\n", 2),
        ("#if A\n#else\n#else\n#endif\n", 3),
        ("#if A\n/* open\n#endif\n", 2),
        ("int a; #define B 1\n", 1),
        ("#ifdef A || B\n#endif\n", 1),
        ("#if A\n#else if B\n#endif\n", 2),
        ("#define EMPTY\n#if EMPTY == 1\n#endif\n", 2),
    ],
)
def test_directive_syntax(found, text, line):
    assert found(text) == [("directive-syntax", line)]


@pytest.mark.parametrize(
    "text",
    [
        '#\n#pragma whatever\n# 3 "b.h"\n',
        'const char *s = "#if"; // #else\n/*\n#endif\n*/\n',
        "#if 0\n# prose, isn't it\nsee #define above\n#endif\n",
        "#define PLUS_ONE + 1\n#ifdef NEVER\n#if VERSION(1, 2) && A PLUS_ONE\n#endif\n#endif\n",
        '#include "absent.h"\n#if VERSION(1, 2)\n#endif\n',
        '#include "kernel_operator.h"\n#if VERSION(1, 2)\n#endif\n',
        '#include "absent.h"\n#ifndef NZ\n#define NZ\n#endif\n#if defined(F) && F == NZ\n#endif\n',
        "#if A\n#else NOT_A\n#endif A\n",
        "#define S(x) #x\n#define include_it(define) #define\n",
    ],
)
def test_directive_syntax_near_misses(found, text):
    assert found(text) == []


def test_glued_line_numbers_are_named_once(findings):
    lines = ["#ifndef A_H", "#define A_H", "", "namespace a {", "int b;", "#endif"]
    (finding,) = findings("".join(f"{number}{line}\n" for number, line in enumerate(lines, 1)))
    assert "line number" in finding["message"]


@pytest.mark.parametrize("line_end", ["\n\n", "\r\r\n", "\r\n\r\n"])
def test_doubled_line_ends_give_one_finding_and_no_echo(archpp, write, line_end):
    write("a.h", "#define A(x) \\\n  { \\\n  #x }\nA(1, 2) }\n".replace("\n", line_end))
    (finding,) = archpp("check", "a.h", "--format", "json").json["findings"]
    assert (finding["rule"], finding["line"]) == ("broken-continuation", 1)


def test_doubled_line_ends_in_a_short_file_with_no_final_newline(found):
    assert found("#define A \\\n\n  1\n\n#define B \\\n\n  2") == [("broken-continuation", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "#define A(x) x \\\n\nint a;\n",
        "#define A 1 \\\n\n#define B 2 \\\n\nint a;\nint b;\n",
        "#define A(x) \\\n  x; \\\n\nint a;\n",
    ],
)
def test_a_macro_may_end_in_a_backslash(found, text):
    assert found(text) == []


def test_a_gbk_comment_that_ends_in_the_byte_of_a_backslash(archpp, write):
    write("a.h", "int a; // 昞\nint b;\n// 中文\nint c;\n".encode("gbk"))
    (finding,) = archpp("check", "a.h", "--format", "json").json["findings"]
    assert (finding["rule"], finding["line"]) == ("broken-continuation", 1)
    assert "UTF-8" in finding["message"]


ONLY_2201 = '#if __NPU_ARCH__ != 2201\n#error "needs 2201"\n#endif\n'


def test_an_error_on_every_target(found):
    assert found("#define OLD\n#ifdef OLD\n#error no\n#endif\n") == [("error-directive", 3)]


def test_an_error_on_some_chips_counts_only_if_they_were_chosen(findings):
    assert findings(ONLY_2201) == findings(ONLY_2201, "--arch", "2201") == []
    (finding,) = findings(ONLY_2201, "--arch", "2201,2002", "--mode", "device")
    assert (finding["rule"], finding["targets"]) == ("error-directive", ["2002"])
    assert finding["message"].endswith("(on 2002)")


def test_an_error_on_a_varied_value_or_a_named_mode(found):
    assert found("#if N == 2\n#error no\n#endif\n", "--vary", "N=1,2") == [("error-directive", 2)]
    no_cpu = "#ifdef ASCENDC_CPU_DEBUG\n#error no\n#endif\n"
    assert found(no_cpu) == []
    assert found(no_cpu, "--mode", "device,cpu") == [("error-directive", 2)]


def test_a_pragma_error_is_reported_at_the_use_with_its_chain(findings):
    (finding,) = findings('#define P(x) _Pragma(#x)\n#define BAN() P(GCC error "banned")\nBAN()\n')
    assert (finding["line"], finding["message"]) == (3, "banned")
    assert [note["line"] for note in finding["notes"]] == [2, 1]


def test_an_error_in_a_header_not_under_check_stands_at_the_include(findings, write):
    write("inner.h", "\n\n#error stop\n")
    (finding,) = findings('int a;\n#include "inner.h"\n')
    assert (finding["path"], finding["line"]) == ("a.h", 2)
    assert (finding["notes"][0]["path"], finding["notes"][0]["line"]) == ("inner.h", 3)


@pytest.mark.parametrize(
    "text",
    [
        '#ifndef LIB_INSIDE\n#error "internal header: include lib.h instead"\n#endif\n',
        "#ifndef DTYPE_X\n#error give it\n#endif\n",
        "#if SCENARIO == 1\n#elif SCENARIO == 2\n#else\n#error bad scenario\n#endif\n",
        "#if defined(__x86_64__)\n#elif defined(__aarch64__)\n#else\n#error unknown processor\n#endif\n",
        "#warning only a warning\n",
    ],
)
def test_error_directive_near_misses(found, text):
    assert found(text) == []


def test_a_limit_is_reported_even_when_another_rule_is_selected(found):
    assert found('#include "a.h"\n', "--select", "dead-branch") == [("limit-exceeded", 1)]
    assert found('#include "a.h"\n', "--ignore", "limit-exceeded") == []


def test_utf16_is_named(archpp, write):
    write("a.h", "int a;\n".encode("utf-16"))
    (finding,) = archpp("check", "a.h", "--format", "json").json["findings"]
    assert "UTF-16" in finding["message"]


def test_missing_include_is_off_until_selected(found):
    text = '#include "kernel_operator.h"\n#include "absent.h"\n'
    assert found(text) == []
    assert found(text, "--select", "default,missing-include") == [("missing-include", 2)]


def test_a_shell_script_is_not_read_as_c(found):
    assert found("#!/bin/sh\n# if it is there\necho ${#names}\n", name="common.inc") == []
