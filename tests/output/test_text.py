"""Findings as text."""

from dataclasses import replace

import pytest
from click import unstyle

from archpp.diagnostics.finding import Finding, Note, Severity
from archpp.output.text import EXCERPT_LENGTH, format_finding

FINDING = Finding(
    "k/a.h", 41, 21, "unknown-arch", Severity.ERROR, "no 3501", excerpt="#if __NPU_ARCH__ == 3501", length=4
)


def lines(**changes):
    return unstyle(format_finding(replace(FINDING, **changes))).split("\n")


def test_the_whole_form():
    assert lines(notes=(Note("b.h", 7, "first here"),), help="write 3510") == [
        "k/a.h:41:21: error: no 3501 [unknown-arch]",
        "   41 | #if __NPU_ARCH__ == 3501",
        "      |                     ^~~~",
        "      = note: b.h:7: first here",
        "      = help: write 3510",
    ]


@pytest.mark.parametrize(
    ("excerpt", "column", "length", "shown", "carets"),
    [
        ("\tab\tcd", 5, 2, "    ab  cd", "        ^~"),
        ("/*中文*/ x", 8, 1, "/*中文*/ x", "         ^"),
        ('"中文"', 1, 4, '"中文"', "^~~~~~"),
        ("e\u0301 x", 4, 1, "e\u0301 x", "  ^"),
        ("\udcc5\udce4 x\r", 4, 1, "\ufffd\ufffd x", "   ^"),
        ("#if", 4, 1, "#if", "   ^"),
        ("f(a,", 1, 900, "f(a,", "^~~~"),
    ],
)
def test_carets_stand_under_the_fault(excerpt, column, length, shown, carets):
    assert lines(excerpt=excerpt, column=column, length=length)[1:] == [
        f"   41 | {shown}",
        f"      | {carets}",
    ]


@pytest.mark.parametrize(("before", "after"), [(0, 5000), (5000, 5000), (5000, 0)])
def test_a_long_line_is_clipped_around_the_fault(before, after):
    _, shown, carets = lines(excerpt="a" * before + "BAD" + "z" * after, column=before + 1, length=3)
    assert len(shown) < EXCERPT_LENGTH + 20
    assert shown.index("BAD") == carets.index("^~~")
    assert ("| ..." in shown, shown.endswith("...")) == (before > 0, after > 0)


def test_control_characters_are_shown_and_not_obeyed():
    text = "\x1b]0;title\x07\n\x9b\u202e"
    shown = lines(path=text, message=text, excerpt=text + "x", help=text, notes=(Note(text, 1, text),))
    assert len(shown) == 5
    assert all(line.isprintable() for line in shown)
    assert shown[0].startswith("␛]0;title␇␊")


def test_a_finding_with_no_source_line_is_one_line():
    assert len(lines(excerpt="")) == 1
