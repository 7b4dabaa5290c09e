"""`archpp macros`."""

import pytest

HEADER = """\
#include "kernel_operator.h"
#include "own.h"
#if __NPU_ARCH__ == 2002
#define WIDTH 8
#define SAME 1
#define LOG(format, args...) print(format)
#else
#define WIDTH 64
#define SAME 1
#endif
#define GONE
#undef GONE
"""


@pytest.fixture
def macros(archpp, write):
    write("a.h", HEADER)
    write("own.h", "#define OWN\n")
    return lambda *options: archpp("macros", "a.h", "--arch", "2002,2201", *options)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ([], ["LOG", "OWN", "SAME", "WIDTH"]),
        (["--differing"], ["LOG", "WIDTH"]),
        (["W*", "ASCEND_IS_AI?"], ["ASCEND_IS_AIC", "ASCEND_IS_AIV", "WIDTH"]),
        (["__NPU_*", "ASCEND_IS_*", "--differing"], ["__NPU_ARCH__"]),
    ],
)
def test_which_macros_are_listed(macros, options, names):
    assert [macro["name"] for macro in macros(*options, "--format", "json").json["macros"]] == names


def test_json(macros):
    log, predefined = macros("LOG", "__DAV_VEC__", "--format", "json").json["macros"]
    assert log["definitions"] == [
        {
            "targets": ["2002"],
            "params": ["format", "args..."],
            "body": "print(format)",
            "path": "a.h",
            "line": 6,
        }
    ]
    assert predefined["definitions"] == [
        {"targets": ["2201-vec"], "params": None, "body": "1", "path": None, "line": None}
    ]


def test_text(macros):
    assert macros("--differing").stdout == (
        "LOG\n"
        "    2002  (format, args...) -> print(format)  a.h:6\n"
        "    2201  (undefined)\n"
        "WIDTH\n"
        "    2002  8   a.h:4\n"
        "    2201  64  a.h:8\n"
    )


@pytest.mark.parametrize(
    ("options", "hint"), [(["WIDHT"], "did you mean WIDTH?"), (["SAME", "--differing"], "none of these")]
)
def test_an_empty_answer_is_explained(macros, options, hint):
    run = macros(*options)
    assert (run.status, run.stdout) == (0, "")
    assert hint in run.stderr


def test_a_header_of_the_sdk_lists_the_sdks_macros(archpp):
    assert "SPLIT_CORE_VEC" in archpp("macros", "kernel_operator.h", "--differing").stdout


def test_errors_go_to_stderr_and_fail_the_run(archpp, write):
    write("a.h", "#define A 1\n#error stop\n")
    run = archpp("macros", "a.h", "--format", "json")
    assert (run.status, run.json["macros"][0]["name"]) == (1, "A")
    assert "#error stop" in run.stderr


def test_a_missing_file(archpp):
    run = archpp("macros", "gone.h")
    assert run.status == 2
    assert "cannot read gone.h" in run.stderr
