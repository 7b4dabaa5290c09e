"""What `preprocess` prints: tokens that read back the same, and true line markers."""

import io
import re
from itertools import product
from pathlib import Path

import pytest

from archpp.engine.dialect import choose_dialect
from archpp.engine.lexer import lex
from archpp.engine.printer import render
from compilers import run_compiler, run_preprocessor
from engine.harness import walk

SAMPLES = r"""
    a L u8 R _x s e é $ 1 1e 1e+ 0x1p 1. .5 "s" 'c' . ... + ++ - -- -> * / % & && | || ^ ! = == < << <= > >>
    : :: <: :> <% %> %: # ## ? [ ;
"""


@pytest.mark.parametrize("standard", ["gnu17", "gnu++17", "c++20"])
@pytest.mark.parametrize("layout", ["ID({})ID({})", "ID({}){}", "ID(ID({})ID({}))", "ID({})ID()ID({})"])
def test_no_two_tokens_fuse(layout: str, standard: str) -> None:
    dialect = choose_dialect("", standard=standard)
    pairs = [
        pair for pair in product(SAMPLES.split(), repeat=2) if all(len(lex(t, dialect)) == 1 for t in pair)
    ]
    text = "#define ID(x) x\n" + "".join(f"; {layout.format(*pair)}\n" for pair in pairs)
    lines = render(walk(text, standard), 1, line_markers=False).splitlines()
    assert [tuple(token.text for token in lex(line, dialect)[1:]) for line in lines] == pairs


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("-MINUS", "- -"),
        ("/EMPTY/ /EMPTY*", "/ / / *"),
        (".EMPTY.EMPTY.", ". . ."),
        ("<EMPTY::EMPTY>", "< :: >"),
        ("x[1+ONE]", "x[1+1]"),
        ('ID("a"sv)', '"a"sv'),
        ("    f(ONE, /* c */ ONE);  // c", "    f(1, 1);"),
        ('a _Pragma("p") b', "a \n#pragma p\nb"),
    ],
)
def test_blanks_go_only_where_they_are_needed(text: str, printed: str) -> None:
    macros = "#define MINUS -\n#define EMPTY\n#define ONE 1\n#define ID(x) x\n"
    assert render(walk(macros + text), 1, line_markers=False) == printed + "\n"


def positions(output: str) -> dict[str, tuple[str, int]]:
    """The file and line that a compiler would give each word which starts with `at`."""
    found, path, number = {}, "", 0
    for line in output.split("\n"):
        if marker := re.match(r'# (\d+) "(.*)"', line):
            number, path = int(marker[1]), marker[2]
        else:
            found.update(dict.fromkeys(re.findall(r"\bat\d+", line), (path, number)))
            number += 1
    return found


def test_line_markers_place_each_line_as_gcc_does(archpp, write, tmp_path) -> None:
    write("inc/a.h", '\n\nat1\n#include "b.h"\nat2')
    write("inc/b.h", "/*\n\n*/ at3\n")
    far = "\n" * 20
    main = f"""#define F(x) x
at4
#include "inc/a.h"
at5 \\
  continued
#if 0{far}#endif
F(at6
)
at7 R"(

)"
at8 _Pragma("p") at9
at10{far}at11
#line 100
at12
#line 7 "other.h"
at13
"""
    write("main.cc", main)
    gcc = run_compiler("gcc", Path("main.cc"), "-E", "-std=gnu++17", cwd=tmp_path)
    ours = archpp("preprocess", "main.cc").stdout
    assert positions(ours) == positions(gcc.stdout)
    assert len(positions(ours)) == 13


PROGRAM = '#define F(x) \\\n  [x]\n#if 1 // c\nF(1) __LINE__ "s"\n#endif\n'


@pytest.mark.parametrize(
    "content",
    [
        PROGRAM.replace("\n", "\r\n").encode(),
        PROGRAM.replace("\n", "\r").encode(),
        PROGRAM.encode("utf-8-sig"),
        PROGRAM.replace("// c", "// 注释 /* 中文 */").encode("gbk"),
        PROGRAM.replace("// c", "// \u2028 \x85 \x0c \x1d c").encode(),
        PROGRAM.replace("\\\n", "\\ \t\n").encode(),
        PROGRAM.rstrip().encode(),
    ],
    ids=["CRLF", "CR", "BOM", "GBK", "false line ends", "blanks after backslash", "no final newline"],
)
def test_the_way_a_file_is_saved_changes_nothing(archpp, write, monkeypatch, content: bytes) -> None:
    write("a.h", content)
    write("b.h", '#include "a.h"')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    for name in ("a.h", "b.h", "-"):
        run = archpp("preprocess", "-P", name)
        assert (run.stdout, run.stderr, run.status) == ('[1] 4 "s"\n', "", 0)


def test_standard_input_has_the_name_that_compilers_give_it(archpp, monkeypatch) -> None:
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"__FILE__")))
    assert archpp("preprocess", "-").stdout == '# 1 "<stdin>"\n"<stdin>"\n'


def test_bytes_that_are_not_utf8_come_out_as_they_went_in(archpp, write, tmp_path) -> None:
    literal = '"中文"'.encode("gbk")
    archpp("preprocess", "-P", write("a.h", b"#define S " + literal + b"\nS\n"), "-o", "out")
    assert (tmp_path / "out").read_bytes() == literal + b"\n"


@pytest.mark.parametrize(("standard", "printed"), [("c17", "[1]"), ("c++14", "[1]"), ("c++17", "??=define")])
def test_trigraphs_follow_the_standard(standard: str, printed: str) -> None:
    assert render(walk("??=define A ??(1??)\nA", standard), 1, line_markers=False).startswith(printed)


def test_definitions_are_listed_as_gcc_lists_them(archpp, write) -> None:
    text = "#define F(a,  b, ...) a  ## b\n#define G(rest...)\n#define E\n#define U 1\n#undef U\n"
    ours = archpp("preprocess", "-dM", "-std=gnu++17", write("a.h", text)).stdout.splitlines()
    theirs = run_preprocessor("gcc", text, "-dM", "-std=gnu++17").stdout.splitlines()
    assert set(ours) <= set(theirs)
    assert [line.split()[1] for line in ours if "__" not in line] == ["E", "F(a,b,...)", "G(rest...)"]


def test_an_output_file_is_not_written_after_an_error_or_over_an_input(archpp, write, tmp_path) -> None:
    assert archpp("preprocess", write("bad.h", "#error no\n"), "-o", "out").status == 1
    assert not (tmp_path / "out").exists()
    write("a.h", '#include "b.h"\n')
    included = write("b.h", "#warning only\nb\n")
    assert archpp("preprocess", "a.h", "-o", "b.h").status == 2
    assert included.read_text() == "#warning only\nb\n"
    assert archpp("preprocess", "a.h", "-o", "out").status == 0


def test_several_targets_are_a_usage_error(archpp, write) -> None:
    run = archpp("preprocess", write("a.h", "__NPU_ARCH__"), "--arch", "2201")
    assert run.status == 2
    assert "2201-cube, 2201-vec" in run.stderr
    assert archpp("preprocess", "-P", "a.h", "--arch", "2201-vec").stdout == "2201\n"
    assert archpp("preprocess", "-P", "a.h").stdout == "__NPU_ARCH__\n"
