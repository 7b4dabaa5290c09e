"""Small programs whose right answer is what gcc and clang agree on."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from compilers import preprocessed_tokens, run_preprocessor, tokens
from engine.harness import accepted, walk

CASES = Path(__file__).parents[1] / "cases" / "preprocessor"
STANDARDS = {"c": "gnu17", "c++": "gnu++17"}


def programs(name: str) -> Iterator[object]:
    text = (CASES / name).read_text(encoding="utf-8")
    for match in re.finditer(r"(?ms)^---- ?(\S*)\n(.*?)(?=^----|\Z)", text):
        line = text.count("\n", 0, match.start()) + 1
        for language in [match[1]] if match[1] else STANDARDS:
            yield pytest.param(match[2], language, id=f"{name}:{line}-{language}")


@pytest.mark.parametrize("header", sorted(CASES.glob("*.h")), ids=lambda path: path.stem)
def test_fault_of_other_preprocessors(archpp, header: Path) -> None:
    run = archpp("preprocess", "-P", "-std=gnu++20", header)
    assert (run.status, tokens(run.stdout)) == (0, tokens(header.with_suffix(".expected").read_text()))


@pytest.mark.parametrize(("text", "language"), list(programs("accepted.txt")))
def test_accepted_with_the_tokens_of_gcc(text: str, language: str) -> None:
    standard = STANDARDS[language]
    assert accepted(text, standard) == preprocessed_tokens(
        "gcc", text, f"-std={standard}", "-I.", language=language
    )


@pytest.mark.parametrize(("text", "language"), list(programs("rejected.txt")))
def test_rejected_on_a_line_that_gcc_blames(text: str, language: str) -> None:
    standard = STANDARDS[language]
    gcc = run_preprocessor("gcc", text, f"-std={standard}", language=language)
    assert gcc.returncode
    ours = {each.place.line for each in walk(text, standard).diagnostics if each.is_error}
    assert ours
    # gcc blames the end of the file for a call that is left open, and nothing for a missing file.
    if not re.search("unterminated argument list|_Pragma takes|fatal error", gcc.stderr):
        assert ours & {int(line) for line in re.findall(r"<stdin>:(\d+):", gcc.stderr)}


@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("\n#if 1 +\n#endif", 2, 7, "ends after '+'"),
        ("#if A = 1\n#endif", 1, 7, "write '=='"),
        ("#if 1 && \\\n  2 / 0\n#endif", 2, 5, "divides by zero"),
        ("#if 1 ||\x1e 2\n#endif", 1, 9, "expected a value"),
        ("#if L'\udcd7\udcd6'\n#endif", 1, 5, "UTF-8"),
        ("#define F(a, a)", 1, 14, "named twice"),
        ("#define F(a) a\n  F(1, 2)", 2, 3, "takes 1 argument but is given 2"),
        ("#define F(a) a\n#define G F(\nx G\n#if 1\n#endif", 3, 3, "call of F lacks its ')'"),
        ("x\n /* open", 2, 2, "unterminated comment"),
        ("#if 1\n #ifdef A\n#endif", 1, 1, "#if has no #endif"),
        ("\n\n  #else", 3, 3, "#else without #if"),
        ('#define E _Pragma("GCC error \\"no\\"")\nint a; E', 2, 8, "no"),
    ],
)
def test_an_error_names_file_line_and_column(archpp, write, text, line, column, message) -> None:
    write("inc/bad.h", text)
    run = archpp("preprocess", write("main.cc", '#include "inc/bad.h"\n'))
    first = run.stderr.splitlines()[0]
    assert run.status == 1
    assert first.startswith(f"inc/bad.h:{line}:{column}: error: ")
    assert message in first
