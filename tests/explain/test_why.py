"""`archpp why`."""

import pytest

SOURCE = """\
#define NEWEST LATEST
#define LATEST 3510
#ifdef __NPU_ARCH__
#if __NPU_ARCH__ == NEWEST // comment
newest
#elif defined(__DAV_VEC__)
vector
#else
rest
#endif
#endif
#undef LATEST
#define LATEST 0
everywhere
#include "gone.h"
#if FROM_GONE
#ifdef INNER
never
#endif
#endif
"""
ALL = ["2002", "2201-cube", "2201-vec", "3510-cube", "3510-vec", "host"]


@pytest.fixture
def why(archpp, write):
    write("a.h", SOURCE)
    return lambda line, *options: archpp("why", f"a.h:{line}", "--arch", "2002,2201,3510,host", *options)


@pytest.mark.parametrize(
    ("line", "targets", "conditions"),
    [
        (1, ALL, []),
        (5, ["3510-cube", "3510-vec"], [(3, True), (4, True)]),
        (6, ["2201-vec"], [(3, True), (4, False), (6, True)]),
        (7, ["2201-vec"], [(3, True), (4, False), (6, True)]),
        (9, ["2002", "2201-cube"], [(3, True), (4, False), (6, False)]),
        (10, ALL[:-1], [(3, True)]),
        (14, ALL, []),
        (18, [], [(16, True), (17, True)]),
    ],
)
def test_targets_and_deciding_conditions(why, line, targets, conditions):
    answer = why(line, "--format", "json").json
    assert answer["targets"] == targets
    assert [(each["line"], each["must_be"]) for each in answer["conditions"]] == conditions


def test_macros_have_the_values_of_that_moment_even_behind_other_macros(why):
    condition = why(7, "--format", "json").json["conditions"][1]
    assert condition["text"] == "#if __NPU_ARCH__ == NEWEST"
    assert (condition["targets"], condition["stopped"]) == (ALL[:3], ALL[3:5])
    assert {
        macro["name"]: [each["body"] for each in macro["definitions"]] for macro in condition["macros"]
    } == {
        "__NPU_ARCH__": ["2002", "2201", "3510"],
        "NEWEST": ["LATEST"],
        "LATEST": ["3510"],
    }


def test_text(why):
    heading, _, middle, _ = why(7).stdout.split("\n\n")
    assert heading == "a.h:7 is compiled on 2201-vec\n    7 | vector"
    assert middle == (
        "    4 | #if __NPU_ARCH__ == NEWEST\n"
        "        must be false: lets through 2002, 2201; stops 3510\n"
        "        Targets  __NPU_ARCH__  NEWEST  LATEST  Condition\n"
        "        2002     2002          LATEST  3510    false\n"
        "        2201     2201          LATEST  3510    false\n"
        "        3510     3510          LATEST  3510    true\n"
        "        NEWEST is defined at a.h:1\n"
        "        LATEST is defined at a.h:2"
    )


def test_a_missing_include_is_named_only_where_it_may_matter(why):
    run = why(18)
    assert "is compiled on no target" in run.stdout
    assert "no target gets this far" in run.stdout
    assert '"gone.h"' in run.stderr
    assert why(7).stderr == ""


def test_the_configuration_is_that_of_the_file(archpp, write):
    write("op/archpp.toml", 'arches = ["2002"]\n')
    write("op/a.h", "text\n")
    assert archpp("why", "op/a.h:1", "--format", "json").json["targets"] == ["2002"]


def test_a_faulty_condition_is_reported(archpp, write):
    write("a.h", "#if 1 +\ntext\n")
    run = archpp("why", "a.h:2")
    assert run.status == 1
    assert "no target" in run.stdout
    assert "directive-syntax" in run.stderr


@pytest.mark.parametrize(
    ("place", "message"),
    [("a.h:21", "ends at line 20"), ("a.h", "write FILE:LINE"), ("gone.h:1", "cannot read gone.h")],
)
def test_bad_places(archpp, write, place, message):
    write("a.h", SOURCE)
    run = archpp("why", place)
    assert (run.status, run.stdout) == (2, "")
    assert message in run.stderr
