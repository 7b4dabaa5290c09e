"""`archpp expand --steps`."""

import pytest

MARK = '__ASC_USE_RESERVED_UBUF__(2201, 3510, "m")'
HEADER = """\
#ifndef A_H
#define A_H
#define ONE 1
#define SHOW(x, ...) #x x##_t __VA_ARGS__ SHOW
#if __NPU_ARCH__ == 2002
#define SIDE left
#else
#define SIDE right
#endif
#endif
"""


@pytest.fixture
def expand(archpp, write):
    write("a.h", HEADER)
    return lambda text, *options: archpp("expand", text, "--in", "a.h", "--steps", *options)


def test_every_kind_of_step(expand):
    result, _, steps = expand("SHOW(a, ONE, b)").stdout.split("\n\n")
    assert result == 'all:\n    "a" a_t 1, b SHOW'
    assert steps == (
        "Steps on all:\n"
        "   1  call      «SHOW(a, ONE, b)»\n"
        "                #define SHOW(x, ...) #x x##_t __VA_ARGS__ SHOW\n"
        "                at a.h:4\n"
        "                with x = a; __VA_ARGS__ = ONE, b\n"
        "   2  │ call      «ONE», b\n"
        "      │           #define ONE 1\n"
        "      │           at a.h:3\n"
        "   3  │ rescan    «1», b\n"
        "   4  argument  __VA_ARGS__ of SHOW is now «1, b»\n"
        '   5  stringize a is quoted, giving «"a"»\n'
        "   6  paste     a ## _t gives «a_t»\n"
        '   7  rescan    «"a" a_t 1, b SHOW»\n'
        '   8  blocked   "a" a_t 1, b «SHOW»\n'
        "                SHOW is met inside its own expansion, so it stays as it is for good\n"
    )


def test_a_second_route_starts_where_it_parts_from_the_first(expand):
    _, first, second = expand("ONE SIDE").stdout.split("Steps on ")
    assert "chosen by #else of #if __NPU_ARCH__ == 2002" in first
    assert second.startswith("2002:\n      steps 1 to 2 are as on all but 2002\n   3  call      «SIDE»")
    assert "chosen by #if __NPU_ARCH__ == 2002" in second


def test_built_in_and_predefined_macros_have_no_file(expand):
    text = expand("__LINE__ __NPU_ARCH__", "--arch", "2002").stdout
    assert "a built-in macro" in text
    assert "predefined, or given by a flag" in text


def test_text_stops_after_many_steps(expand):
    assert "and 100 more steps" in expand("ONE " * 300).stdout


@pytest.mark.parametrize("header", ["stand-in", "reference"])
def test_the_ubuf_mark_can_be_followed_to_its_result(archpp, request, header):
    within = ["--in", request.getfixturevalue("reference") / "sys_macros.h"] if header == "reference" else []
    run = archpp("expand", MARK, *within, "--mode", "device,no-ubuf", "--steps", "--format", "json")
    vanishing, banning = run.json["results"]
    assert (vanishing["text"], banning["text"]) == ("", '__attribute__((unavailable("m")))')
    for result in (vanishing, banning):
        for target in result["targets"]:
            route = [step for step in result["steps"] if target in step["targets"]]
            last = route[-1]
            assert route[0]["before"] == MARK
            assert (last["left"] + last["after"] + last["right"]).strip() == result["text"]
            taken = {step["condition"] for step in route if (step["condition"] or "").startswith("#if")}
            assert any(f"__NPU_ARCH__ == {target[:4]}" in each for each in taken) == (result is banning)
