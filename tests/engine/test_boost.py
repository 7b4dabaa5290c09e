"""Boost.Preprocessor asks more of a preprocessor than any other real library."""

from pathlib import Path

import pytest

from compilers import preprocessed_tokens, tokens

SYSTEM = Path("/usr/include")
ITERATED = """
#if !BOOST_PP_IS_ITERATING
#  define BOOST_PP_ITERATION_PARAMS_1 (3, (1, 4, "program.h"))
#  include BOOST_PP_ITERATE()
#elif BOOST_PP_ITERATION_DEPTH() == 1
#  define BOOST_PP_ITERATION_PARAMS_2 (3, (0, BOOST_PP_FRAME_ITERATION(1), "program.h"))
#  include BOOST_PP_ITERATE()
#else
f<BOOST_PP_FRAME_ITERATION(1)>(BOOST_PP_ENUM_PARAMS(BOOST_PP_ITERATION(), T));
#endif
"""
PROGRAMS = {
    "arithmetic": (
        "BOOST_PP_ADD(200, 55) BOOST_PP_SUB(9, 4) BOOST_PP_MUL(15, 17)\n"
        "BOOST_PP_DIV(50, 7) BOOST_PP_MOD(19, 8)",
        "255 5 255 7 3",
    ),
    "repetition": (
        "#define CELL(z, n, row) BOOST_PP_ADD(n, row)\n#define ROW(z, n, _) {BOOST_PP_ENUM(6, CELL, n)}\n"
        "BOOST_PP_ENUM(6, ROW, ~)",
        "9, 10}",
    ),
    "while": (
        "#define MORE(d, s) BOOST_PP_TUPLE_ELEM(2, 0, s)\n"
        "#define STEP(d, s) (BOOST_PP_DEC(MORE(d, s)), "
        "BOOST_PP_MUL_D(d, MORE(d, s), BOOST_PP_TUPLE_ELEM(2, 1, s)))\n"
        "BOOST_PP_WHILE(MORE, STEP, (5, 1))",
        "(0, 120)",
    ),
    "sequences": (
        "#define PAIR(r, p) BOOST_PP_STRINGIZE(BOOST_PP_SEQ_CAT(p))\n"
        "BOOST_PP_SEQ_FOR_EACH_PRODUCT(PAIR, ((a)(b)(c))(BOOST_PP_VARIADIC_TO_SEQ(x, y)))\n"
        "BOOST_PP_LIST_ENUM(BOOST_PP_LIST_REVERSE(BOOST_PP_TUPLE_TO_LIST((1, 2, 3))))",
        '"cx" "cy" 3, 2, 1',
    ),
    "slots": (
        "#define BOOST_PP_VALUE 12345 * 6 + 7\n#include BOOST_PP_ASSIGN_SLOT(1)\n"
        "#include <boost/preprocessor/slot/counter.hpp>\n#include BOOST_PP_UPDATE_COUNTER()\n"
        "BOOST_PP_SLOT(1) BOOST_PP_COUNTER",
        "74077 1",
    ),
    "local iteration": (
        "#define BOOST_PP_LOCAL_MACRO(n) g(n);\n#define BOOST_PP_LOCAL_LIMITS (3, 200)\n"
        "#include BOOST_PP_LOCAL_ITERATE()",
        "g(199); g(200);",
    ),
    "file iteration": (ITERATED, "f<4>(T0, T1, T2, T3);"),
}  # fmt: skip


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(archpp, write, tmp_path: Path, name: str) -> None:
    if not (SYSTEM / "boost" / "preprocessor.hpp").exists():
        pytest.skip("Boost (libboost-dev) is not installed")
    text, ending = PROGRAMS[name]
    program = write("program.h", f"#include <boost/preprocessor.hpp>\n{text}\n")
    flags = (f"-I{SYSTEM}", f"-I{tmp_path}")
    run = archpp("preprocess", "-P", "--strict-includes", *flags, program)
    assert (run.status, run.stderr) == (0, "")
    assert tokens(run.stdout)[-len(tokens(ending)) :] == tokens(ending)
    assert tokens(run.stdout) == preprocessed_tokens("gcc", program, *flags)
