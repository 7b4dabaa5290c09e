"""A header is read from where the files under check include it."""

import pytest

from engine.conftest import walked

__all__ = ["walked"]

CALLS_LOG = "#pragma once\nint n = LOG(1);\n"


@pytest.fixture
def places(archpp):
    def check(*paths):
        findings = archpp("check", *paths, "--mode", "device", "--format", "json").json["findings"]
        return [(each["rule"], each["path"], each["line"], *each["targets"]) for each in findings]

    return check


def test_its_text_sees_the_macros_of_each_includer_on_the_targets_that_come_there(places, write):
    write("part.h", CALLS_LOG)
    for name, chip, parameters in ("a.cpp", 2002, "a, b"), ("b.cpp", 3002, "a, b, c"), ("c.cpp", 3102, "a"):
        write(name, f'#define LOG({parameters}) 0\n#if __NPU_ARCH__ == {chip}\n#include "part.h"\n#endif\n')
    assert places("part.h") == []
    assert places(".") == [("macro-call", "part.h", 2, "2002", "3002")]


def test_targets_may_come_to_it_at_different_places(places, write):
    write("part.h", CALLS_LOG)
    write(
        "k.cpp",
        '#if __NPU_ARCH__ == 2002\n#define LOG(a) 0\n#include "part.h"\n#undef LOG\n#endif\n'
        '#if __NPU_ARCH__ == 2002 || __NPU_ARCH__ == 3002\n#define LOG(a, b) 0\n#endif\n#include "part.h"\n',
    )
    assert places(".") == [("macro-call", "part.h", 2, "3002")]


def test_a_header_that_only_a_header_includes_is_not_blamed_for_other_chips(places, write):
    write("part.h", "#if __NPU_ARCH__ != 2002\n#define LOG(a, b) 0\n#endif\nint n = LOG(1);\n")
    write("all.h", '#if __NPU_ARCH__ == 2002\n#include "part.h"\n#endif\n')
    assert [each[0] for each in places("part.h")] == ["macro-call"]
    assert places(".") == []


def test_the_parts_of_an_umbrella_do_not_each_read_all_the_others(places, write, walked):
    for number in range(20):
        write(
            f"h{number}.h",
            f'#pragma once\n#include "all.h"\nint n{number} = LOG(1{", 2" * (number == 7)});\n',
        )
    write("all.h", "#pragma once\n#define LOG(a) 0\n" + "".join(f'#include "h{n}.h"\n' for n in range(20)))
    assert [each[:3] for each in places(".")] == [("macro-call", "h7.h", 3)]
    assert walked.count("h3.h") < 10
