"""Quick fixes, and suppressing a finding."""

import pytest


def test_a_fix_is_preferred_and_cures_the_finding(edit):
    buffer = edit("a.h", "#if /* 😀 */ __NPU_ARCH == 2201\r\n#endif\r\n")
    fix = buffer.actions("__NPU_ARCH")["Change __NPU_ARCH to __NPU_ARCH__"]
    assert fix["isPreferred"]
    buffer.apply(fix)
    assert buffer.text == "#if /* 😀 */ __NPU_ARCH__ == 2201\r\n#endif\r\n"
    buffer.rules()


def test_each_choice_is_offered_and_none_is_preferred(edit):
    buffer = edit("a.h", "#if __NPU_ARCH__ == 2202\n#endif\n")
    choices = {title: each for title, each in buffer.actions("2202").items() if title.startswith("Change")}
    assert {"Change 2202 to 2002", "Change 2202 to 2201"} <= choices.keys()
    assert not any(choice["isPreferred"] for choice in choices.values())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\t#if __NPU_ARCH__ == 3501\r\n#endif", "\t// archpp: ignore[unknown-arch]\r\n"),
        ("#if 1 && \\\n  __NPU_ARCH__ == 3501\n#endif\n", "// archpp: ignore[unknown-arch]\n"),
        ("#if 1 /*\n*/ && __NPU_ARCH__ == 3501\n#endif\n", "// archpp: ignore[unknown-arch]\n"),
    ],
)
def test_a_suppression_stands_above_the_logical_line(edit, before, after):
    buffer = edit("a.h", before)
    buffer.apply(buffer.actions("#if")["Suppress this unknown-arch"])
    assert buffer.text == after + before
    buffer.rules()


def test_an_unused_suppression_is_removed_and_not_suppressed(edit):
    buffer = edit("a.h", "int a;\n// archpp: ignore[unknown-arch]\nint b;\n")
    [removal] = buffer.actions("unknown-arch").values()
    buffer.apply(removal)
    assert buffer.text == "int a;\nint b;\n"


def test_only_the_kinds_that_are_asked_for_are_offered(edit):
    buffer = edit("a.h", "#if __NPU_ARCH__ == 3501\n#endif\n")
    assert list(buffer.actions("3501", only=["source"])) == ["Dim what a target leaves out..."]
    assert buffer.actions("#endif") == {}
