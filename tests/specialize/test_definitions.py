"""The file's own macros, and what its includes may do to them."""

import pytest

YES, NO = "__NPU_ARCH__ == 2201", "__NPU_ARCH__ == 3510"
FAST = f"#if {YES}; #define FAST 1; #else; #define FAST 0; #endif"
ELSEWHERE = f"#if {NO}; #define WIDE; #endif"
PASTE = "#define CAT_(a, b) a##b; #define CAT(a, b) CAT_(a, b)"
TAKEN, SKIPPED, KEPT = "taken", "skipped", "kept"


@pytest.fixture
def fate(cut):
    """What becomes of a condition after some lines."""

    def specialize(before: str, condition: str, *options: str) -> str:
        text = before.replace("; ", "\n") + f"\nmark\n#if {condition}\nbody\n#endif\n"
        after = cut(text, *options).partition("mark\n")[2]
        left = after.removeprefix("#if ").partition("\n")[0]
        return {"body": TAKEN, "": SKIPPED, condition: KEPT}.get(left, left)

    return specialize


@pytest.mark.parametrize(
    ("before", "condition", "result"),
    [
        (FAST, "FAST", TAKEN),
        (f"#ifndef GUARD; #define GUARD; {FAST}; #endif", "FAST", KEPT),
        (f"{FAST}; #undef FAST", "defined(FAST)", SKIPPED),
        (f"{FAST}; #ifdef X; #undef FAST; #endif", "FAST", KEPT),
        (f"{FAST}; #ifdef X; #undef FAST; #define FAST 2; #endif", "FAST && FAST < Y", "FAST < Y"),
        ("#define ARCH __NPU_ARCH__", "ARCH == 2201", TAKEN),
        ("#define IS(n) (defined(__NPU_ARCH__) && __NPU_ARCH__ == n)", "IS(3510) || X", "X"),
        (f"#define BOTH ({YES} && X)", "BOTH", KEPT),
        (f"#define BOTH ({NO} && X)", "BOTH", SKIPPED),
        ("#define SELF (SELF + __NPU_ARCH__)", "SELF == 2201", TAKEN),
        ("#define EQUALS ==", "__NPU_ARCH__ EQUALS 2201", TAKEN),
        ("#define HAS_2201 1; #define HAS_(n) HAS_##n; #define HAS(n) HAS_(n)", "HAS(__NPU_ARCH__)", TAKEN),
        # X would be expanded before it is pasted.
        (f"{PASTE}; #define X2201 0", "CAT(X, __NPU_ARCH__)", KEPT),
        # A default is no definition, and no target has a say in a plain constant.
        (f"#ifndef FAST; {FAST}; #endif", "FAST", KEPT),
        ("#define SIZE 8", "SIZE > 4", KEPT),
        # Macros without parentheses regroup the condition.
        ("#define LOOSE 0 || 1", f"{NO} && LOOSE", TAKEN),
        ("#define LOOSE 0 || X", f"{NO} && LOOSE", KEPT),
        ("#ifdef X; #define LOOSE 0 || 1; #endif", f"{NO} && LOOSE", KEPT),
        (f"#define OURS {YES}", "OURS && X", "X"),
        (f"#define OURS {YES}", "!OURS", SKIPPED),
        # The platform's macros are macros like any other.
        ("#undef __NPU_ARCH__; #define __NPU_ARCH__ 3510", NO, TAKEN),
        ("#ifdef X; #undef __NPU_ARCH__; #endif", YES, KEPT),
        ("#ifdef X; #undef __NPU_ARCH__; #endif", NO, SKIPPED),
        ("#ifndef __NPU_ARCH__; #define __NPU_ARCH__ 3510; #endif", YES, TAKEN),
        (f'#pragma push_macro("FAST"); {FAST}; #pragma pop_macro("FAST")', "FAST", KEPT),
        (f'_Pragma("push_macro(\\"FAST\\")"); {FAST}; _Pragma("pop_macro(\\"FAST\\")")', "FAST", KEPT),
        # A name that is defined only for other targets.
        (ELSEWHERE, "defined(WIDE)", SKIPPED),
        (f"{ELSEWHERE}; #ifdef WIDE; #define WIDER; #endif", "defined(WIDER)", SKIPPED),
        (f"{ELSEWHERE}; #ifdef X; #define WIDE; #endif", "defined(WIDE)", KEPT),
        (f"#ifndef WIDE; {ELSEWHERE}; #endif", "defined(WIDE)", KEPT),
        (f"#if {NO}; #undef WIDE; #define WIDE; #endif", "defined(WIDE)", KEPT),
        (f"#if {NO}; #define ASCENDC_CPU_DEBUG; #endif", "defined(ASCENDC_CPU_DEBUG)", KEPT),
    ],
)
def test_own_definitions(fate, before, condition, result):
    assert fate(before, condition) == result


def test_definitions_are_followed_inside_a_guard_and_not_into_the_next_branch(cut):
    text = f"#ifndef G\n#define G\n#define A ({YES})\n#if A\na\n#endif\n#else\n#if A\nb\n#endif\n#endif\n"
    assert cut(text) == text.replace("#if A\na\n#endif\n", "a\n")


def test_definitions_are_followed_per_core(fate):
    sides = "#ifdef __DAV_VEC__; #define VEC; #endif; #ifdef __DAV_CUBE__; #define CUBE; #endif"
    assert fate(sides, "defined(VEC)", "2201") == KEPT
    assert fate(sides, "defined(VEC) != defined(CUBE)", "2201") == TAKEN


def test_many_possible_definitions_do_not_hide_the_architecture(fate):
    names = [f"M{number}" for number in range(12)]
    choices = "; ".join(
        f"#ifdef X{name}; #define {name} 1; #else; #define {name} 0; #endif" for name in names
    )
    assert fate(choices, f"{YES} && {' + '.join(names)}") == " + ".join(names)


@pytest.mark.parametrize(
    ("header", "before", "condition", "result"),
    [
        ("#define OTHER 1", f'{FAST}; #include "other.h"', "FAST", TAKEN),
        ("#undef FAST", f'{FAST}; #include "other.h"', "FAST", KEPT),
        ("#undef FAST", f'#include "other.h"; {FAST}', "FAST", TAKEN),
        (f"#if {NO}\n#undef FAST\n#endif", f'{FAST}; #include "other.h"', "FAST", TAKEN),
        ('#include "missing.h"', f'{FAST}; #include "other.h"', "FAST", KEPT),
        ("#if", f'{FAST}; #include "other.h"', "FAST", KEPT),
        ("", f'{FAST}; #include "missing.h"', "FAST", KEPT),
        ("", f"{FAST}; #include COMPUTED", "FAST", KEPT),
        ("", f"{FAST}; #include <cstdint>", "FAST", TAKEN),
        ("", f'{FAST}; #include "kernel_operator.h"', "FAST", TAKEN),
        ("", '#include "missing.h"', YES, TAKEN),
        ("#undef __NPU_ARCH__", '#include "other.h"', YES, KEPT),
        ("#ifndef __NPU_ARCH__\n#define __NPU_ARCH__ 0\n#endif", '#include "other.h"', YES, TAKEN),
        ("#define LOOSE 0 || 1", '#include "other.h"', f"{NO} && LOOSE", KEPT),
        ("#define WIDE", f'#include "other.h"; {ELSEWHERE}', "defined(WIDE)", KEPT),
        ("", f'{ELSEWHERE}; #include "missing.h"', "defined(WIDE)", KEPT),
    ],
)
def test_includes(fate, write, header, before, condition, result):
    write("other.h", header + "\n")
    assert fate(before, condition) == result


def test_a_forced_include_is_an_include(fate, write):
    write("first.h", "#undef __NPU_ARCH__\n")
    assert fate("", YES, "2201", "-include", "first.h") == KEPT


def test_a_name_taken_as_undefined_is_reported_and_can_be_kept_open(archpp, write):
    write("a.h", f"#if {NO}\n#define WIDE\n#endif\n#ifdef WIDE\n#endif\n")
    run = archpp("specialize", "a.h", "--arch", "2201")
    assert (run.status, run.stdout) == (0, "")
    assert "a.h:2:1: note: defined only for other targets, and so taken as undefined: WIDE" in run.stderr
    write("archpp.toml", 'known-macros = ["WIDE"]')
    run = archpp("specialize", "a.h", "--arch", "2201")
    assert (run.stdout, run.stderr) == ("#ifdef WIDE\n#endif\n", "")


def test_a_name_that_another_input_defines_stays_open(archpp, write, tmp_path):
    write("in/a.h", f"#if {NO}\n#define WIDE\n#endif\n#ifdef WIDE\n#endif\n")
    write("in/b.h", '#define WIDE\n#include "a.h"\n')
    assert archpp("specialize", "in", "--arch", "2201", "-o", "out").status == 0
    assert (tmp_path / "out/a.h").read_text() == "#ifdef WIDE\n#endif\n"


def test_changing_a_fixed_macro_is_reported(archpp, write):
    write("a.h", "#define __CCE_AICORE__ 220\n")
    assert archpp("specialize", "a.h", "--arch", "2201").stderr == ""
    assert "note: __CCE_AICORE__ is changed here" in archpp("specialize", "a.h", "--arch", "3510").stderr
