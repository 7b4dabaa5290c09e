"""`archpp expand --at FILE:LINE`."""

import pytest

SOURCE = """\
#define N 1
#define ADD(a, b) a + b
int first = N;
#undef N
#define N 2
int second = N, third = ADD(N,
    3) * ADD(4,
    N); // joined
ADD(N,
#ifdef __DAV_VEC__
    vec
#else
    other
#endif
) end
#if __NPU_ARCH__ == 2002
only(N)
#elif 0
never(N)
#endif
ADD(1)
spliced \\
  N

// comment
last N"""


@pytest.fixture(params=["plain", "windows"])
def at(request, archpp, write):
    windows = b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").replace("comment", "注释").encode("gbk")
    write("a.h", SOURCE if request.param == "plain" else windows)
    return lambda line, *options: archpp("expand", "--at", f"a.h:{line}", *options)


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        ([3, "3:5", "3:5:"], ["int first = 1;"]),
        ([6, 7, 8], ["int second = 2, third = 2 + 3 * 4 + 2;"]),
        ([9, 15], ["2 + other end", "2 + vec end"]),
        ([11], ["2 + vec end"]),
        ([22, 23], ["spliced 2"]),
        ([26], ["last 2"]),
    ],
)
def test_a_line_takes_in_the_calls_that_reach_into_it(at, lines, texts):
    for line in lines:
        run = at(line, "--format", "json")
        assert (run.status, [result["text"] for result in run.json["results"]]) == (0, texts)


def test_steps_start_with_the_call_and_leave_other_lines_out(at):
    [result] = at(8, "--steps", "--format", "json").json["results"]
    calls = [step["before"] for step in result["steps"] if step["kind"] == "call"]
    assert calls == ["N", "ADD(N, 3)", "N", "ADD(4, N)", "N"]


def test_targets_that_leave_the_line_out_have_no_result(at):
    run = at(17)
    assert run.stdout == "2002:\n    only(2)\n"
    assert "left out on all but 2002; see archpp why a.h:17" in run.stderr


def test_a_line_that_no_target_compiles(at):
    run = at(19, "--steps", "--format", "json")
    assert (run.status, run.json) == (0, {"results": []})
    assert "no target compiles it" in run.stderr


def test_an_error_on_the_line_is_reported(at):
    run = at(21)
    assert run.status == 1
    assert "a.h:21:1: error: ADD takes 2 arguments but is given 1" in run.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (27, "a.h has no line 27: it ends at line 26"),
        (2, "try `archpp expand ADD --in a.h`"),
        (16, "`archpp why a.h:16`"),
        (24, "blank or a comment"),
        (25, "blank or a comment"),
        (0, "write FILE:LINE"),
        ("x", "write FILE:LINE"),
    ],
)
def test_a_line_with_nothing_to_expand(at, line, message):
    run = at(line)
    assert (run.status, run.stdout) == (2, "")
    assert message in run.stderr
