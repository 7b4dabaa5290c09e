"""Who compiles what, before any page is made of it."""

import pytest

from archpp.engine.dialect import Dialect
from archpp.engine.source import Source
from archpp.explain.coverage import file_coverage, has_conditions
from archpp.project.session import Session
from archpp.project.settings import Settings
from compilers import macro_flags, run_compiler, tokens

SOURCE = """\
#ifndef A_H
#define A_H
line3
#if __NPU_ARCH__ == 2002 || \\
    defined(__DAV_VEC__)
line6

// A comment is no code.
#ifdef NEVER
line10
#endif
#define SIDE 1
#elif __NPU_ARCH__ == 3101
line14
#else
line16
#endif
#if 1
line19
#endif
#endif
"""


@pytest.fixture
def session():
    return Session(Settings(arches=("2002", "2201", "host")))


def test_each_target_gets_the_lines_that_gcc_keeps(session, write):
    path = write("a.h", SOURCE)
    coverage = file_coverage(session, str(path))
    lines = [number for number, text in enumerate(SOURCE.split("\n"), 1) if text.startswith("line")]
    masks = {line: [mask for first, mask in coverage.runs if first <= line][-1] for line in lines}
    for index, target in enumerate(session.matrix.targets):
        kept = tokens(run_compiler("gcc", path, "-E", "-P", *macro_flags(target.macros)).stdout)
        assert [f"line{line}" for line in lines if masks[line] >> index & 1] == kept


def test_only_code_under_architecture_conditions_is_counted(session, write):
    coverage = file_coverage(session, str(write("a.h", SOURCE)))
    counts = {session.matrix.fold(mask): lines for mask, lines in coverage.conditional_lines.items()}
    assert counts == {"2002, 2201-vec": 2, "none": 2, "2201-cube, host": 1}
    assert [macro.name for macro in coverage.differing] == ["SIDE"]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("#ifndef A_H\n#define A_H\ntext\n#endif\n", False),
        ("#ifdef NDEBUG\ntext\n#endif\n", False),
        ("#if __NPU_ARCH__ == 3101\ntext\n#endif\n", True),
        ('#include "kernel_operator.h"\n#ifdef SPLIT_CORE_VEC\ntext\n#endif\n', True),
        ("#endif\n#else\n#ifdef __DAV_VEC__\nunclosed", True),
    ],
)
def test_what_counts_as_an_architecture_condition(session, write, text, counts):
    assert bool(file_coverage(session, str(write("a.h", text))).conditional_lines) == counts


@pytest.mark.parametrize(
    ("name", "body", "is_guard"), [("A_H", "", True), ("WIDTH", "8", False), ("__NPU_ARCH__", "", False)]
)
def test_an_include_guard_is_no_reason_to_walk_a_file(name, body, is_guard):
    assert (
        has_conditions(Source("a.h", f"#ifndef {name}\n#define {name} {body}\n#endif\n", Dialect()))
        != is_guard
    )
