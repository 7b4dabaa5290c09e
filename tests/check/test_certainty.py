"""Findings that would rest on a macro which is not visible, or on a guessed value."""

import json

import pytest

ON_2201 = "--arch", "2201", "--mode", "device"


def error_if(condition):
    return f"#if {condition}\n#error no\n#endif\n"


@pytest.mark.parametrize("name", ["a.h", "a.cpp"])
@pytest.mark.parametrize(
    ("text", "is_reported"),
    [
        (error_if("!defined(LAYOUT)"), False),
        (error_if("__NPU_ARCH__ == 2201 && !defined(LAYOUT)"), False),
        (error_if("__NPU_ARCH__ == 2201 || !defined(LAYOUT)"), True),
        (error_if("!defined(__DAV_M200__)"), True),
        ("#define LEVEL_OF(n) n\n" + error_if("LEVEL_OF(LEVEL) < 2"), False),
        ("#if __NPU_ARCH__ == 3510\n#define OK\n#endif\n" + error_if("!defined(OK)"), True),
        ("#ifdef LAYOUT\n#define OK\n#endif\n" + error_if("!defined(OK)"), False),
        ("#ifndef __GNUC__\n#define NEW(n) 0\n#endif\n" + error_if("!NEW(7)"), False),
        ("#ifndef LEVEL\n#define LEVEL 0\n#endif\n" + error_if("!LEVEL"), True),
        ("#ifndef A_H\n#define A_H\n#error directly\n#endif\n", True),
        ("#ifdef OLD\n#elif __NPU_ARCH__ == 2201\n#error no\n#endif\n", False),
    ],
)
def test_an_error_is_withheld_if_a_macro_could_avert_it(found, name, text, is_reported):
    assert [rule for rule, _ in found(text, *ON_2201, name=name)] == ["error-directive"] * is_reported


def test_so_is_one_that_an_undefined_macro_includes(found, write):
    write("stop.h", "#error no\n")
    assert found('#ifndef LAYOUT\n#include "stop.h"\n#endif\n', name="a.cpp") == []


def test_a_macro_that_comes_too_late_is_visible(found, write):
    write("inner.h", error_if("!defined(INSIDE)"))
    write("lib.h", '#define INSIDE\n#include "inner.h"\n')
    assert found('#include "lib.h"\n', name="a.cpp") == []
    assert found('#include "inner.h"\n#include "lib.h"\n', name="a.cpp") == [("error-directive", 1)]


@pytest.mark.parametrize(("macro", "count"), [("LAYOUT", 1), ("__x86_64__", 0)])
def test_a_database_gives_every_macro_but_the_compilers(archpp, write, tmp_path, macro, count):
    write("a.cpp", error_if(f"!defined({macro})"))
    command = {"directory": str(tmp_path), "file": "a.cpp", "command": "c++ -c a.cpp"}
    write("compile_commands.json", json.dumps([command]))
    assert len(archpp("check", "-p", ".", "--format", "json").json["findings"]) == count


def test_a_condition_may_call_a_macro_of_the_includer(archpp, write, found):
    text = "#if VERSION(1, 2)\n#endif\n"
    assert found(text, name="b.h") == []
    assert found('#define VERSION(a, b) a\n#include "b.h"\n', "b.h", name="a.cpp") == []
    assert found('\n\n#include "b.h"\n', "b.h", name="a.cpp") == [("directive-syntax", 1)]
    assert found(text, name="c.cpp") == [("directive-syntax", 1)]


@pytest.mark.parametrize(
    ("text", "flags", "count"),
    [
        (error_if("__CCE_AICORE__ != 300 && __CCE_AICORE__ != 310"), [], 0),
        (error_if("__CCE_AICORE__ != 300 && __CCE_AICORE__ != 310"), ["-D__CCE_AICORE__=311"], 1),
        (error_if("__CCE_AICORE__ != 220"), [], 1),
        ("#undef __CCE_AICORE__\n#define __CCE_AICORE__ 300\n" + error_if("__CCE_AICORE__ == 300"), [], 1),
        ("#define F(a) a\n#if __CCE_AICORE__ == 300\n#else\nint a = F(1, 2);\n#endif\n", [], 0),
        ("#if __CCE_AICORE__ == 300\nnamespace a {\n#endif\n#if __NPU_ARCH__ == 3113\n}\n#endif\n", [], 0),
    ],
)
def test_no_finding_rests_on_the_core_number_of_3113(found, text, flags, count):
    assert len(found(text, "--arch", "3113", *flags)) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (error_if("!defined(__CCE_AICORE__)"), 0),
        (error_if("!defined(__CCE_AICORE__) || __CCE_AICORE__ != 220"), 1),
        ("#ifdef __CCE_AICORE__\nint Policy();\n#endif\nint use() { return Policy(); }\n", 0),
        ("#if __CCE_AICORE__ == 220\nint Policy();\n#endif\nint use() { return Policy(); }\n", 1),
    ],
)
def test_nor_on_whether_5102_has_a_core_number(found, text, count):
    assert len(found(text, "--arch", "2201", "--arch", "5102", "--mode", "device", name="a.cpp")) == count


def test_a_long_chain_of_macros_is_no_crash(found):
    chain = "".join(f"#ifndef M{number}\n#define M{number + 1}\n#endif\n" for number in range(2000))
    assert found(chain + error_if("!defined(M2000)")) == []
