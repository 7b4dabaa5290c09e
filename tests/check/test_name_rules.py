"""A hit and a near miss for each way in which a name, or the code around it, can be wrong on one target."""

import pytest

TWO = ("--arch", "2201,3510")
KERNEL = '#include "kernel_operator.h"\n'


def only_3510(text):
    return f"\n#if __NPU_ARCH__ == 3510\n{text}\n#endif\n"


def either(first, second):
    return f"\n#if __NPU_ARCH__ == 3510\n{first}\n#else\n{second}\n#endif\n"


@pytest.fixture
def messages(findings):
    return lambda text, *flags, name="k.cpp": [each["message"] for each in findings(text, *flags, name=name)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("int f() {" + only_3510("int lanes = 8;") + "return lanes; }", "lanes"),
        ("int f(" + only_3510("int lanes") + ") { return lanes; }", "lanes"),
        ("int f() {" + either("int n = 1;", "{ int n = 2; }") + "return n; }", "n"),
        (only_3510("constexpr int kLanes = 8;") + "int twice = 2 * kLanes;", "kLanes"),
        (only_3510("#define LANES 8") + "int f() { return LANES; }", "LANES"),
        (only_3510("using Lane = int;") + "struct S { Lane lane; };", "Lane"),
        ("namespace n { int a;" + only_3510("int b;") + "} int f() { return n::b; }", "n::b"),
        ("enum class E { A," + only_3510("B") + "}; E e = E::B;", "E::B"),
        ("struct S {" + only_3510("int b;") + "int a; }; int f(S* s) { return s->b; }", "S::b"),
        ("struct S {" + only_3510("void Run();") + "int a; }; void S::Run() {}", "S::Run"),
        ("struct B {" + only_3510("int b;") + "}; struct D : B { int f() { return b; } };", "b"),
        ("struct S { int a;" + only_3510("int b;") + "S() : a(0), b(0) {} };", "b"),
        (
            only_3510("int Wide(int);") + "template <class T> int f(T t) { return Wide(t); } int g = f(1);",
            "Wide",
        ),
        ("int f() {" + only_3510("int n = 1;") + "return [&] { return n; }(); }", "n"),
        (KERNEL + only_3510("constexpr int WIDE = 1;") + "int f() { return WIDE; }", "WIDE"),
        (KERNEL + "int f() {" + only_3510("int lanes = 8;") + "return lanes; }", "lanes"),
        (KERNEL + "namespace op {" + only_3510("int kLanes;") + "int f() { return kLanes; } }", "kLanes"),
    ],
)
def test_a_name_that_only_another_target_declares(messages, text, name):
    assert messages(text, *TWO) == [f"{name} is declared only for 3510 (on 2201)"]


def test_the_declaration_may_be_in_a_branch_that_no_chosen_target_takes(findings):
    (finding,) = findings(
        "int f() {" + only_3510("int n = 1;") + "return n; }", "--arch", "2002", name="k.cpp"
    )
    assert finding["message"] == "n is declared only for other targets"
    assert [note["line"] for note in finding["notes"]] == [3]


def test_a_use_that_is_right_on_no_target_needs_no_wanted_one(messages):
    text = (
        "int f() {" + only_3510("int n = 1;") + "\n#if __NPU_ARCH__ == 2002\nreturn n;\n#endif\nreturn 0; }"
    )
    assert messages(text) == ["n is declared only for 3510 (on 2002)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int f(int count) { return cuont; }", "cuont is not declared; did you mean count?"),
        ("int f() { return Missing(); }", "Missing is not declared"),
        ("struct S { int rows; }; int f(S s) { return s.row; }", "S has no member row; did you mean rows?"),
        (KERNEL + "int f(int size) { return sizeOld; }", "sizeOld is not declared; did you mean size?"),
        (KERNEL + "int f(int a) { return tensor.Size(); }", "tensor is not declared"),
        (KERNEL + "int f(int done) { return done; } int g() { return done; }", "done is not declared"),
    ],
)
def test_a_name_that_no_target_declares(messages, text, message):
    assert messages(text) == [message]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            only_3510("int Wide(int);") + "template <class T> int f(T t) { return Wide(t); }", id="unused"
        ),
        pytest.param(
            only_3510("int Wide(int);")
            + "template <class T> int f(T t) { if constexpr (sizeof(T) > 8) return Wide(t); return 0; }"
            + "int g() { return f(1); }",
            id="if constexpr",
        ),
        pytest.param(
            KERNEL
            + "using namespace AscendC;"
            + only_3510("constexpr int FLAG = 1;")
            + "int f() { return FLAG; }",
            id="gap in the SDK",
        ),
        pytest.param(
            either("int kLanes;", '#include "lost.h"') + "int f() { return kLanes; }", id="lost header"
        ),
        pytest.param(
            KERNEL + only_3510("struct Tiling { int n; };") + "void f(Tiling*);", id="generated struct"
        ),
        pytest.param(
            '#include "lost.h"\nstruct D : Base { int f(int row) { return rows; } };', id="unseen base"
        ),
        pytest.param(
            "template <class B> struct D : B { int f() { return this->n; } }; D<int>* d;", id="dependent"
        ),
        pytest.param('#include "lost.h"\nint f(int sum) { DECLARE(sums); return sums; }', id="unseen macro"),
        pytest.param('#include "lost.h"\nTEST(Suite, name) { names.Run(); }', id="head of a macro"),
        pytest.param(
            "struct P { int n; }; struct S { P* operator->(); }; int f(S s) { return s->n; }", id="->"
        ),
        pytest.param(
            "int f() { int (*rows)[4]; Row(*cells)[4]; return rows[0][0]; } struct Row;", id="pointers"
        ),
        pytest.param("struct S { union { int a; float b; }; int f() { return a; } };", id="anonymous union"),
        pytest.param("inline namespace v1 { int n; } int f() { return n; }", id="inline namespace"),
        pytest.param("namespace a { int n; } int f() { using namespace a; return n; }", id="local using"),
        pytest.param("#include <iostream>\nusing namespace std; void f() { cerr << endl; }", id="streams"),
        pytest.param("void Load(int); __aicore__ void f() { Load(inc); }", id="enumerator of the compiler"),
        pytest.param(
            "template <int n> struct S { void f() { if constexpr (n) this->Gone(); } };"
            "void g(S<0> s) { s.f(); }",
            id="dead on purpose",
        ),
        pytest.param(
            '#include "lost.h"\nint f() { return E::B; } namespace n { enum E { A }; } using namespace n;',
            id="nearer namesake",
        ),
        pytest.param('#include "lost.h"\nint f(int key) { return sizeTable.at(key); }', id="global object"),
        pytest.param("__aicore__ int f() { return UnitMode; }", id="constant of the compiler"),
        pytest.param("int f() { return BUILD_NUMBER; }", id="macro of the build"),
        pytest.param("#include <cmath>\nfloat f(float x) { return sqrtf(x) + M_PI; }", id="standard library"),
        pytest.param(
            "struct P { int a; }; P p = {.a = 1}; int f() { goto end; end: return 0; }", id="labels"
        ),
    ],
)
def test_names_that_cannot_be_proved_missing(messages, text):
    assert messages(text, *TWO) == []


def test_a_header_may_rely_on_its_includer(messages):
    assert messages("int f() { return Width() * depth; }", name="a.h") == []


def test_a_fault_in_a_header_is_found_from_the_kernel(findings, write):
    write("body.h", "inline int f(int size) { return sizes; }\n")
    (finding,) = findings('#include "body.h"\n', name="k.cpp")
    assert (finding["path"], finding["line"], finding["column"]) == ("body.h", 1, 33)


def test_a_fault_in_a_macro_is_placed_at_the_argument_or_else_the_call(findings):
    text = "#define ADD(x) ((x) + bias)\nint f() {\n    return ADD(\n   missing);\n}\n"
    assert [(each["line"], each["column"]) for each in findings(text, name="k.cpp")] == [(3, 12), (4, 4)]


@pytest.mark.parametrize(
    ("header", "namespace", "inside", "is_missing"),
    [
        ("cstdlib", "own", "", True),
        ("cstdlib", "own", "using namespace std;", False),
        ("cstdlib", "std", "", False),
        ("library.h", "own", "", False),
    ],
)
def test_a_standard_header_adds_nothing_to_a_projects_namespace(
    messages, write, header, namespace, inside, is_missing
):
    write(
        "archpp.toml", 'platform = "none"\n[target.old]\ndefines = { OLD = 1 }\n[target.new]\ndefines = {}\n'
    )
    text = f"#include <{header}>\nnamespace {namespace} {{ {inside}\n#ifdef OLD\nint abs(int);\n#endif\n}}\n"
    found = messages(text + f"int f() {{ return {namespace}::abs(1); }}")
    assert found == (["own::abs is declared only for old (on new)"] if is_missing else [])


def test_the_rules_need_no_platform(messages, write):
    write(
        "archpp.toml",
        'platform = "none"\n[target.old]\ndefines = { SM = 70 }\n[target.new]\ndefines = { SM = 80 }\n',
    )
    text = "__global__ void f(int* p) {\n#if SM >= 80\nint n = 1;\n#endif\natomicAdd(p, n + threadIdx.x);\n}"
    assert messages(text, "--arch", "old,new", name="k.cu") == ["n is declared only for new (on old)"]


@pytest.mark.parametrize(
    "text",
    [
        "constexpr unsigned N = 2;",
        "enum Size { Small, N, Large };",
        "void f(int N);",
        "struct Half {}; struct S { Half N; };",
        "template <int N> struct S {};",
        "const char* N;",
        "int larger(int a, int b);",
    ],
)
def test_a_macro_captures_a_name(found, text):
    macros = "#define N 2\n#define larger(a, b) ((a) > (b) ? (a) : (b))\n"
    assert found(macros + text) == [("macro-captures-name", 3)]


@pytest.mark.parametrize(
    "text",
    [
        "int a[N] = {N, N}; int f(int b) { return b * N; }",
        "enum Size { Small = N, Large = larger(1, N) };",
        "int f(int b) { switch (b) { case N: return sizeof(int) * N; } return N; }",
        "int RENAMED = 1; int b INITIALLY;",
    ],
)
def test_a_macro_in_a_declaration_that_stays_valid(found, text):
    macros = "#define N 2\n#define larger(a, b) ((a) > (b) ? (a) : (b))\n"
    macros += "#define RENAMED a\n#define INITIALLY = 1\n"
    assert found(macros + text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void g(int); void f() {" + only_3510("g(1)") + "g(2); }", "a ';' is missing after this"),
        ("void g(int); void f() {" + only_3510("g((1);") + "}", "a ')' is missing after this"),
        ("void g(int); void f() {" + only_3510("g(1));") + "}", "this ')' is one too many"),
        ("void g(...); void f() { g(1," + either("", "2") + "); }", "this ',' is one too many"),
        ("struct S {" + only_3510("int a") + "int b; };", "a ';' is missing after this"),
        ("enum E {" + only_3510("A") + "B };", "a ',' is missing after this"),
        ("struct S { int a, b; S() :" + only_3510("a(0)") + "b(0) {} };", "a ',' is missing after this"),
        (
            either("#define RUN g()", "#define RUN g();") + "void g(); void f() { RUN g(); }",
            "this macro's expansion lacks a ';'",
        ),
    ],
)
def test_punctuation_on_one_target(messages, text, message):
    assert messages(text) == [f"{message} (on 3510)"]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("void f() { int a = 1 }", id="on every target"),
        pytest.param(
            '#include "lost.h"\nvoid f() {' + only_3510("TRACE(1)") + "return; }", id="unseen macro"
        ),
        pytest.param(only_3510("struct S { unsigned a : 1; unsigned : 3; };"), id="unnamed bit-field"),
        pytest.param(only_3510("struct S { int n; }; int S::*member = &S::n;"), id="pointer to member"),
        pytest.param(only_3510("void k(int); void f() { k<<<1, nullptr>>>(1); }"), id="launch"),
        pytest.param(
            only_3510("template <class T> void f(T t) { t.T::Run(); t.~T(); }"), id="qualified member"
        ),
        pytest.param(only_3510("template <class... T> auto f(T... t) { return (0 + ... + t); }"), id="fold"),
    ],
)
def test_a_parse_error_is_no_finding(messages, text):
    assert messages(text, "--select", "branch-syntax,undeclared-name") == []


def test_a_return_is_owed_on_wanted_targets_only(found):
    text = "int f() {" + only_3510("return 1;") + "}"
    assert found(text) == []
    assert found(text, "--arch", "3510") == []
    assert found(text, *TWO) == [("missing-return", 1)]


@pytest.mark.parametrize("result", ["int", "unsigned long", "void*", "Pair", "handle"])
def test_a_function_that_returns_on_no_target(found, result):
    assert found(f"struct Pair {{}};\n{result} f() {{ Prepare(); }}") == [("missing-return", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "int main() {}",
        "auto f() {}",
        "using Nothing = void; Nothing f() {}",
        "template <class T> T f() {}",
        "template <class T> enable_if_t<sizeof(T) == 1> f() {}",
        "int f() { throw 1; }",
        "int f() { abort(); }",
        "[[noreturn]] void Stop(); int f() { Stop(); }",
        "int f() { for (;;) {} }",
        "int f() { RETURN_IF_DONE(1); }",
        "#define CHECK(holds)\nint f() { CHECK(false); }",
        "struct S { S() {} ~S() {} };",
    ],
)
def test_functions_that_owe_no_return(found, text):
    assert found(text, *TWO) == []


def test_deep_nesting_gives_no_traceback(found):
    depth = 3000
    assert (
        found(
            "namespace a {" * depth
            + "int f(int b) { return "
            + "(" * depth
            + "b"
            + ")" * depth
            + "; }"
            + "}" * depth
        )
        == []
    )


def test_line_ends_comments_and_other_alphabets_move_no_place(findings):
    text = 'int f(int size) {\r\n    /* 大小 */ auto 名 = "é"; return sizes;\r\n}'
    assert [(each["line"], each["column"]) for each in findings(text, name="k.cpp")] == [(2, 35)]


def test_an_inline_function_that_a_kernel_calls_needs_a_body(messages):
    text = "inline void Run();" + only_3510("inline void Run() {}") + "__global__ void k() { Run(); }"
    assert messages(text, *TWO) == ["Run is declared, but defined only for 3510 (on 2201)"]
    assert messages(text.replace("{ Run(); }", "{}"), *TWO) == []
    assert messages(text.replace("inline ", ""), *TWO) == []


SDK = {
    "kernel_operator.h": '#include "api.h"\n#if __NPU_ARCH__ == 3510\n#include "impl/new.h"\n#endif\n'
    '#include "impl/all.h"',
    "api.h": "namespace AscendC { struct Base { int size; }; inline void Copy(int) { intrinsic(MODE); }"
    "\n#if __NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510\ninline void Set();\n#endif\n}",
    "impl/new.h": "namespace AscendC { inline void Wide() { Coppy(1); } }",
    "impl/all.h": "namespace AscendC {"
    + only_3510("inline void Set() {}")
    + "inline void Run() { Wide(); } }",
}


@pytest.fixture
def sdk(write):
    for name, text in SDK.items():
        write(f"sdk/include/{name}", f"#pragma once\n{text}\n")
    return "--sdk", "sdk", "--mode", "device", "--select", "undeclared-name"


def test_with_an_sdk_every_header_is_read(messages, sdk):
    text = KERNEL + "using namespace AscendC; struct Op : Base { void f() { Copy(size); Cpoy(MODE); } };"
    assert messages(text, *sdk, *TWO) == ["Cpoy is not declared"]


@pytest.mark.parametrize(
    ("member", "count"),
    [
        ("void Init(const SortTiling* plan);", 0),
        ("int Size() { return sizeof(SortTiling); }", 0),
        ("void Init(const SortTilingPsas* plan);", 1),
    ],
)
def test_a_generated_struct_is_no_slip_for_the_class_that_is_named_after_it(messages, sdk, member, count):
    text = f"{KERNEL}struct SortTilingPass {{ SortTilingPass(); {member} }};"
    assert len(messages(text, *sdk, *TWO)) == count


def test_the_headers_of_an_sdk_are_judged_against_its_index(archpp, sdk):
    findings = archpp("check", "sdk", *sdk, *TWO, "--format", "json").json["findings"]
    assert [each["message"] for each in findings] == [
        "Set is declared, but defined only for 3510 (on 2201)",
        "Wide is declared only for 3510 (on 2201)",
        "Coppy is not declared (on 3510)",
    ]


def test_a_slip_of_one_capital_needs_no_header(messages):
    text = '#include "lost.h"\ntemplate <int> struct PertileKernel {}; void f() { PerTileKernel<1> op; }'
    assert messages(text) == ["PerTileKernel is not declared; did you mean PertileKernel?"]


def test_a_source_file_that_another_includes_may_rely_on_it(messages, write):
    text = "int f(Tiling& tiling) { return Rows(tiling); }"
    assert messages(text) == ["Tiling is not declared", "Rows is not declared"]
    write("main.cpp", 'struct Tiling; int Rows(Tiling&);\n#include "k.cpp"\n')
    assert messages(text) == []


def test_a_stand_in_for_a_struct_does_not_condemn_the_header_that_uses_it(messages, write):
    write("kernel.h", "template <class T> int f(Tiling t) { return t.rows; }\n")
    assert messages('struct Tiling {};\n#include "kernel.h"\nint g() { return f<int>({}); }') == []


def test_a_name_is_reported_once_for_a_file(found):
    assert found("int f() { return Rows(); }\nint g() { return Rows(); }", name="k.cpp") == [
        ("undeclared-name", 1)
    ]


def test_a_slip_counts_in_code_for_a_chip_that_the_operator_does_not_declare(messages, write):
    definition = 'class Foo : public OpDef { Foo() : OpDef("") { this->AICore().AddConfig("ascend910b"); } };'
    write("foo/op_host/foo_def.cpp", definition + "\nOP_ADD(Foo);")
    text = (
        KERNEL + "__global__ void foo(int* poolMem) {\n#if __NPU_ARCH__ == 2002\nAdd(pool, WIDE);\n#endif\n}"
    )
    assert messages(text, "--select", "undeclared-name", name="foo/op_kernel/foo.cpp") == [
        "pool is not declared; did you mean poolMem? (in code for 2002, which this build leaves out)"
    ]


@pytest.mark.parametrize("options", [(), ("--sdk", "sdk")])
def test_a_macro_that_the_compiler_may_remove_captures_nothing(found, write, options):
    sdk = "#ifndef __NPU_DEVICE__\n#define DT_UNDEFINED 28\n#endif\n#define K_MAX_SHAPE_DIM 8\n"
    write("sdk/include/kernel_operator.h", sdk)
    text = (
        '#include "kernel_operator.h"\nenum Kind { DT_UNDEFINED = -1 };\nconstexpr int K_MAX_SHAPE_DIM = 1;\n'
    )
    assert found(text, *options, name="a.asc") == [("macro-captures-name", 3)]


def test_a_wrapper_may_differ_from_its_callee_by_one_capital(found):
    wrapper = "namespace AscendC {\ninline void SetAtomicnone() { AscendC::SetAtomicNone(); }\n}\n"
    assert found(f'#include "kernel_operator.h"\n{wrapper}', name="a.cpp") == []
