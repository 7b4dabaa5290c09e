"""A wrong rewrite must not get out."""

import pytest

from archpp.specialize import specializer

YES = "__NPU_ARCH__ == 2201"


@pytest.mark.parametrize(
    ("text", "wrong", "complaint"),
    [
        (f"#if {YES}\na\n#else\nb\n#endif\n", "b\n", "the token 'a', the result has the token 'b'"),
        (f"#if {YES} && defined(__DAV_VEC__)\na\n#endif\n", "a\n", "on 2201-cube:"),
        (f"#if {YES} && defined(X)\na\n#endif\n", "", "-DX=1"),
        (f"#if {YES} && X > 40\na\n#endif\n", "#if X >= 40\na\n#endif\n", "-DX=40"),
        (f"#if ({YES} && X) == 1\na\n#endif\n", "#if (X) == 1\na\n#endif\n", "-DX=2"),
        (f"#if {YES} && HAS(1)\na\n#endif\n", "", "-DHAS(...)=1"),
        (f"#ifdef A\n#if B == 7\n#if {YES}\na\n#endif\n#endif\n#endif\n", "", "-DA=1 -DB=7"),
        (f"#if {YES} && ASCENDC_CPU_DEBUG\na\n#endif\n", "", "-DASCENDC_CPU_DEBUG=1"),
        (f"#if {YES}\n#define N 1\n#endif\n", "#define N 2\n", "the macro 'N 1'"),
        (f'#if {YES}\n#include "a.h"\n#endif\n', "", '#include "a.h"'),
        (f"#if {YES}\n#pragma pack(1)\n#endif\n", "", "#pragma pack(1)"),
        (f"#if {YES}\n#error no\n#endif\n", "", "#error no"),
        (f"#if {YES}\na\n#endif\n", "a\n#endif\n", "#endif without #if"),
    ],
)
def test_a_wrong_rewrite_is_caught(archpp, write, monkeypatch, tmp_path, text, wrong, complaint):
    write("a.h", text)
    assert archpp("specialize", "a.h", "--arch", "2201").status == 0
    monkeypatch.setattr(specializer, "apply_patches", lambda data, patches: wrong.encode())

    run = archpp("specialize", "a.h", "--arch", "2201")
    assert (run.status, run.stdout) == (1, "")
    assert "fails validation" in run.stderr
    assert complaint in run.stderr

    assert archpp("specialize", "a.h", "--arch", "2201", "-o", "out").status == 1
    assert (tmp_path / "out/a.h").read_text() == text


def test_a_cut_that_would_turn_a_name_into_a_call_is_refused(archpp, write):
    write("a.h", f"#define F(x) x\nF\n#if {YES}\n(1)\n#endif\n")
    run = archpp("specialize", "a.h", "--arch", "2201")
    assert (run.status, run.stdout) == (1, "")
    assert "the original has the token 'F', the result has the token '1'" in run.stderr


def test_line_numbers_may_move_and_calls_may_span_a_conditional(cut):
    call = "#define F(a, b) a + b\nF(1,\n{}) __LINE__\n"
    assert cut(call.format(f"#if {YES}\n2\n#else\n3\n#endif\n")) == call.format("2\n")


def test_a_condition_may_call_a_macro_from_an_include(cut):
    kept = "#if AT_LEAST(7)\nb\n#endif\n#if USES(8)\nc\n#endif\n"
    text = '#include "versions.h"\n#if __NPU_ARCH__ == 3510 && AT_LEAST(8)\na\n#endif\n'
    assert cut(text + kept) == '#include "versions.h"\n' + kept
