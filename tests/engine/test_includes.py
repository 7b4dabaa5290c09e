"""Which file an `#include` reads. The tree is built so that the output tells, and gcc is the judge."""

from pathlib import Path

import pytest

from compilers import preprocessed_tokens, tokens

CHAINED = "__FILE__\n#if __has_include_next(<next.h>)\n#include_next <next.h>\n#endif\n"
SEARCH = ("-iquote", "quote", "-Ione", "-isystem", "system", "-Itwo")


@pytest.fixture(autouse=True)
def tree(write, tmp_path: Path) -> None:
    for folder in ("src", "quote", "one", "two", "system"):
        write(f"{folder}/everywhere.h", "__FILE__\n")
    for folder in ("quote", "two", "system"):
        write(f"{folder}/some.h", "__FILE__\n")
    for folder in ("one", "two", "system"):
        write(f"{folder}/next.h", CHAINED)
    (tmp_path / "empty").mkdir()
    write("one/some.h/is-a-folder")
    write("two/deep/outer.h", '#include "inner.h"\n#include "../everywhere.h"\n')
    write("two/deep/inner.h", "__FILE__ __FILE_NAME__ __BASE_FILE__ __INCLUDE_LEVEL__\n")
    write("one/once.h", "#pragma once\nonce\n")
    write("one/once_by_macro.h", "ONCE\nonce\n")
    write("one/linked.h", '#include "everywhere.h"\n')
    (tmp_path / "two/alias.h").symlink_to("../one/once.h")
    (tmp_path / "two/link.h").symlink_to("../one/linked.h")
    (tmp_path / "src/shortcut").symlink_to("../two/deep")


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ('#include "everywhere.h"\n#include <everywhere.h>', SEARCH),
        ('#include "some.h"\n#include <some.h>', SEARCH),
        ("#include <deep/outer.h>\n#include <deep//inner.h> // comment", SEARCH),
        ("#include <next.h>", SEARCH),
        ("#include <next.h>", ("-Ione", "-I./one", "-Itwo")),
        ("#include <next.h>", ("-Ione", "-Itwo", "-isystem", "one")),
        ("#include_next <next.h>", SEARCH),
        ('#include <once.h>\n#include <alias.h>\n#include "../one/./once.h"', SEARCH),
        ('#define ONCE _Pragma("once")\n#include <once_by_macro.h>\n#include <once_by_macro.h>', SEARCH),
        ("#import <everywhere.h>\n#import <everywhere.h>\n#include <everywhere.h>", SEARCH),
        ('#import "main.cc"\nmain', SEARCH),
        ("#include <link.h>", SEARCH),
        ('#include "shortcut/../everywhere.h"', SEARCH),
        ("#define H <deep/inner.h>\n#include H\n#define S(x) #x\n#include S(some.h) extra", SEARCH),
        (
            "#define deep broken\n#include <deep/inner.h>\n#if __has_include(<deep/inner.h>)\ny\n#endif",
            SEARCH,
        ),
        ('#define H "some.h"\n#if __has_include(H) && !__has_include("absent.h")\ny\n#endif', SEARCH),
        ('#pragma GCC dependency "some.h"\nx', SEARCH),
        ("#include <once.h>\nmain", ("-Ione", "-include", "once.h", "-include", "one/once.h")),
    ],
)
def test_as_gcc(archpp, write, tmp_path: Path, text: str, flags: tuple[str, ...]) -> None:
    write("src/main.cc", text + "\n")
    run = archpp("preprocess", "-P", "--strict-includes", *flags, "src/main.cc")
    assert (run.status, run.stderr) == (0, "")
    # gcc shortens the paths of system headers unless told not to, and needs a folder after the last.
    judge = ("gcc", Path("src/main.cc"), "-fno-canonical-system-headers", "-idirafter", "empty")
    assert tokens(run.stdout) == preprocessed_tokens(*judge, *flags, cwd=tmp_path) != []


def test_an_include_that_is_not_found_stays_unless_includes_are_strict(archpp, write) -> None:
    write("a.h", "a\n#include <cstdint>\nb\n")
    run = archpp("preprocess", "-P", "a.h")
    assert (run.stdout, run.status) == ("a\n#include <cstdint>\nb\n", 0)
    run = archpp("preprocess", "--strict-includes", "a.h")
    assert run.status == 1
    assert run.stderr.startswith("a.h:2:10: error: <cstdint> is not found")


def test_a_call_cannot_go_on_past_the_end_of_its_file(archpp, write) -> None:
    write("open.h", "#define F(x) x\nF(1\n")
    run = archpp("preprocess", write("a.h", '#include "open.h"\n)\n'))
    assert run.stderr.startswith("open.h:2:1: error: the call of F lacks its ')'")


def test_imacros_gives_macros_and_no_text(archpp, write) -> None:
    write("inner.h", "#define INNER 2\ninner text\n")
    write("macros.h", '#include "inner.h"\n#define OUTER 1\nouter text\n')
    write("forced.h", "forced OUTER\n")
    run = archpp(
        "preprocess", "-P", "-include", "forced.h", "-imacros", "macros.h", write("k.c", "OUTER INNER\n")
    )
    assert run.stdout.split() == ["forced", "1", "1", "2"]
