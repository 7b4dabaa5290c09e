import pytest


@pytest.mark.parametrize(
    ("call", "severity"),
    [
        ('printf("%d %s", 1)', "error"),
        ('std::printf("none", 1)', "warning"),
        ('fprintf(stderr, "%*d", 1)', "error"),
        ('snprintf(buffer, 8, "%" PRIu64)', "error"),
        ('HCCL_ERROR("a %u" " b %u", f(1, 2))', "error"),
        ('OP_LOGE(context, "100%%", 1)', "warning"),
        ('CHECK(ok, KERNEL_LOG(KERNEL_ERROR, "%d"), return)', "error"),
        ('PRINT("%d", 1, 2)', "warning"),
        ("printf(FORMAT, 1)", "error"),
        ('AscendC::PRINTF("%d")', "error"),
    ],
)
def test_a_mismatch(findings, call, severity):
    prelude = '#define PRINT(f, ...) printf("[%s] " f, tag, ##__VA_ARGS__)\n#define FORMAT "%d %d"\n'
    (finding,) = findings(f"{prelude}{call};\n")
    assert (finding["rule"], finding["line"], finding["severity"]) == ("format-arguments", 3, severity)


@pytest.mark.parametrize(
    "call",
    [
        'printf("%*.*f %%", 1, 2, x)',
        'printf("%" PRIu64 " %m", n)',
        'printf("%d %d", TWO)',
        'printf("%d", Max<int, long>(a, b))',
        'printf("%d %d", a < b, c > d)',
        'printf("%d %d", values...)',
        'printf("%1$d %1$d", 1)',
        'printf(UNKNOWN_PREFIX "%d", 1, 2)',
        "printf(format, 1)",
        'log.printf("{}", 1)',
        "int printf(const char *, ...)",
        'OP_LOGD("first %s %d", "a", 1)',
    ],
)
def test_near_misses(found, call):
    assert found(f"#define TWO a, b\n#define OP_LOGD(f, ...) record(f, __VA_ARGS__)\n{call};\n") == []


def test_branches_that_no_target_takes_are_read_unless_switched_off(found):
    text = '#ifdef VERBOSE\nprintf("%d");\n#endif\n#if 0\nprintf("%d");\n#endif\n'
    assert found(text) == [("format-arguments", 2)]


@pytest.mark.parametrize(
    "declaration",
    [
        "void note(int level, const char *f, ...) __attribute__((format(printf, 2, 3)));",
        "__attribute__((__format__(__printf__, 2, 3))) void note(int level, const char *f, ...);",
        "struct S { void note(int level, const char *f, ...) __attribute__((format(printf, 3, 4))); };",
        "void (*note)(int, const char *, ...)\n#ifndef MS\n__attribute__((format(printf, 2, 3)))\n#endif\n;",
    ],
)
def test_the_format_attribute_of_an_included_header(found, write, declaration):
    write(
        "log.h",
        f"{declaration}\n#define NOTE(...) note(1, __VA_ARGS__); note(2, __VA_ARGS__)\n",
    )
    assert found('#include "log.h"\nNOTE("%d", 1);\nNOTE("%d");\n') == [("format-arguments", 3)]


def test_a_projects_own_log_macros(found, write):
    assert found('MY_LOG(1, "%d");\n') == []
    write("archpp.toml", "[log-macros]\nMY_LOG = 2\n")
    assert found('MY_LOG(1, "%d");\n') == [("format-arguments", 1)]


def test_an_attribute_behind_a_macro(found, write):
    write(
        "attribute.h", "#define LIKE(f, v) __attribute__((format(printf, f, v)))\nvoid plain(char *, ...);\n"
    )
    prelude = '#include "attribute.h"\nvoid say(int, const char *, ...) LIKE(2, 3);\n'
    assert found(prelude + 'say(1, "%d");\n') == [("format-arguments", 3)]
    assert found(prelude + 'say(1, "%d", 2); plain("%d");\n') == []


@pytest.mark.parametrize(
    ("prelude", "format", "count"),
    [
        ('#include "absent.h"', "%d %d", 0),
        ('#include "absent.h"', "none", 1),
        ('#include "absent.h"\nint both(int);', "%d %d", 1),
        ("#include <cstdio>", "%d %d", 1),
    ],
)
def test_a_call_may_be_a_macro_of_a_missing_header(found, prelude, format, count):
    assert len(found(f'{prelude}\nprintf("{format}", both(1));\n')) == count
