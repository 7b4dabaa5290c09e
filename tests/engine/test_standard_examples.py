"""The examples of macro replacement in C17 6.10.3 and C++20 [cpp.replace], with the results given there."""

import pytest

from compilers import tokens
from engine.harness import accepted, walk

RESCANNING = """
#define x 3
#define f(a) f(x * (a))
#undef x
#define x 2
#define g f
#define z z[0]
#define h g(~
#define m(a) a(w)
#define w 0,1
#define t(a) a
#define p() int
#define q(x) x
#define r(x,y) x ## y
#define str(x) # x
"""
OPERATORS = r"""
#define str(s) # s
#define xstr(s) str(s)
#define debug(s, t) printf("x" # s "= %d, x" # t "= %s", \
    x ## s, x ## t)
#define INCFILE(n) vers ## n
#define glue(a, b) a ## b
#define xglue(a, b) glue(a, b)
#define HIGHLOW "hello"
#define LOW LOW ", world"
#define t(x,y,z) x ## y ## z
#define hash_hash # ## #
#define in_between(a) str(a)
#define join(c, d) in_between(c hash_hash d)
"""
VARIADIC = """
#define debug(...) fprintf(stderr, __VA_ARGS__)
#define showlist(...) puts(#__VA_ARGS__)
#define report(test, ...) ((test)?puts(#test): printf(__VA_ARGS__))
#define F(...) f(0 __VA_OPT__(,) __VA_ARGS__)
#define G(X, ...) f(0, X __VA_OPT__(,) __VA_ARGS__)
#define SDEF(sname, ...) S sname __VA_OPT__(= { __VA_ARGS__ })
#define EMP
#define H2(X, Y, ...) __VA_OPT__(X ## Y,) __VA_ARGS__
#define H3(X, ...) #__VA_OPT__(X##X X##X)
#define H4(X, ...) __VA_OPT__(a X ## X) ## b
#define H5A(...) __VA_OPT__()/**/__VA_OPT__()
#define H5B(X) a ## X ## b
#define H5C(X) H5B(X)
#define LPAREN() (
#define K(Q) 42
#define L(R, X, ...) __VA_OPT__(K R X) )
"""
EXAMPLES = [
    (RESCANNING, "f(y+1) + f(f(z))", "f(2*(y+1)) + f(2*(f(2*(z[0]))))"),
    (RESCANNING, "t(t(g)(0) + t)(1);", "f(2*(0)) + t(1);"),
    (RESCANNING, "g(x+(3,4)-w) | h 5) & m\n(f)^m(m);", "f(2*(2+(3,4)-0,1)) | f(2*(~5)) & f(2*(0,1))^m(0,1);"),
    (RESCANNING, "p() i[q()] = { q(1), r(2,3), r(4,), r(,5), r(,) };", "int i[] = { 1, 23, 4, 5, };"),
    (RESCANNING, "char c[2][6] = { str(hello), str() };", 'char c[2][6] = { "hello", "" };'),
    (OPERATORS, "debug(1, 2);", 'printf("x" "1" "= %d, x" "2" "= %s", x1, x2);'),
    (
        OPERATORS,
        'fputs(str(strncmp("abc\\0d", "abc", \'\\4\') // this goes away\n == 0) str(: @\\n), s);',
        r"""fputs("strncmp(\"abc\\0d\", \"abc\", '\\4') == 0" ": @\n", s);""",
    ),
    (OPERATORS, "#include xstr(INCFILE(2).h)", '#include "vers2.h"'),
    (OPERATORS, "glue(HIGH, LOW); xglue(HIGH, LOW)", '"hello"; "hello" ", world"'),
    (OPERATORS, "t(1,2,3), t(,4,5), t(6,,7), t(8,9,)", "123, 45, 67, 89"),
    (OPERATORS, "t(10,,), t(,11,), t(,,12), t(,,)", "10, 11, 12,"),
    (OPERATORS, "join(x, y)", '"x ## y"'),
    (VARIADIC, 'debug("Flag");', 'fprintf(stderr, "Flag");'),
    (VARIADIC, 'debug("X = %d\\n", x);', 'fprintf(stderr, "X = %d\\n", x);'),
    (VARIADIC, "showlist(first, second, and third.);", 'puts("first, second, and third.");'),
    (VARIADIC, 'report(x>y, "x is %d", x);', '((x>y)?puts("x>y"): printf("x is %d", x));'),
    (VARIADIC, "F(a, b, c) F() F(EMP)", "f(0, a, b, c) f(0) f(0)"),
    (VARIADIC, "G(a, b, c) G(a, ) G(a)", "f(0, a, b, c) f(0, a) f(0, a)"),
    (VARIADIC, "SDEF(foo); SDEF(bar, 1, 2);", "S foo; S bar = { 1, 2 };"),
    (VARIADIC, "H2(a, b, c, d); H3(, 0); H4(, 1); H5C(H5A())", 'ab, c, d; ""; a b; ab'),
    (VARIADIC, "int x = L(LPAREN(), 0, <:-);", "int x = 42;"),
]
DEFINED = "#define OBJ_LIKE (1-1)\n#define FUNC_LIKE(a) ( a )\n"


@pytest.mark.parametrize("standard", ["c17", "c++20"])
@pytest.mark.parametrize(("definitions", "text", "result"), EXAMPLES, ids=[text for _, text, _ in EXAMPLES])
def test_example(definitions: str, text: str, result: str, standard: str) -> None:
    assert accepted(definitions + text, standard) == tokens(result)


@pytest.mark.parametrize(
    ("again", "valid"),
    [
        ("#define OBJ_LIKE /* white space */ (1-1) /* other */", True),
        (
            "#define FUNC_LIKE( a )( /* note the white space */ \\\n a /* other stuff on this line\n */ )",
            True,
        ),
        ("#define OBJ_LIKE (0)", False),
        ("#define OBJ_LIKE (1 - 1)", False),
        ("#define FUNC_LIKE(b) ( a )", False),
        ("#define FUNC_LIKE(b) ( b )", False),
    ],
)
def test_redefinition(again: str, valid: bool) -> None:
    assert [each.kind for each in walk(DEFINED + again).diagnostics] == ([] if valid else ["macro-redefined"])
