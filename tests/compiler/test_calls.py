"""Following calls, on plain C++."""

import json
import random
import subprocess

import pytest
from clang import cindex

from archpp.compiler.call_graph import CallGraph, CallQuery
from archpp.compiler.calls import read_calls
from archpp.compiler.cursors import Cursor
from compilers import require

LIBRARY = """
inline constexpr void require(bool) {}
void intrinsic(...);
#define NEAR __attribute__((address_space(1)))
namespace lib {
enum class Mode { UP, DOWN, EVEN, NEAREST = EVEN };
inline void mark(int) {}
inline void hit() {}
inline void stub() { require(false); }
template <class T> void small(T) { require(sizeof(T) < 4); intrinsic(); }
inline void convert(const Mode& mode) {
    switch (mode) { case Mode::UP: case Mode::EVEN: intrinsic(); break; default: require(false); }
}
inline void round(int count, Mode mode = Mode::DOWN) {
    if (count == 0) return;
    for (int i = 0; i < count; ++i) convert(mode);
}
inline void sometimes(int count) { if (count > 8) require(false); }
inline void either(int count) { if (count > 8) stub(); else small(count); }
template <auto function> void launch() { function(); }
template <class F> void apply(F function) { function(); }
inline void put(int* to, NEAR int* from) { intrinsic(to, from); }
inline void get(NEAR int* to, int* from) { intrinsic(to, from); }
struct Pool { Pool() {} int used; void take(int size) { this->used += size; } };
}
"""


def graphs_of(text, all_cases, added="", inert=""):
    """One for each tuple of cases. Every function named `entry` is one."""
    source = (
        f'#include "/library/lib.h"\nusing namespace lib;\nextern unsigned long key; int unknown();\n{text}'
    )
    files = [("/project/k.cpp", source), ("/library/lib.h", LIBRARY + added)]
    files.append(("/generated/a.h", "void outside(...);"))
    unit = cindex.Index.create().parse("/project/k.cpp", ["-std=c++17", "-w"], files)
    assert [each.spelling for each in unit.diagnostics] == []
    entries = [Cursor.from_buffer_copy(it) for it in unit.cursor.get_children() if it.spelling == "entry"]
    traced = ("lib::mark", "lib::Pool::Pool", "lib::Pool::take")
    queries = [
        CallQuery(("/library/",), "/generated", it, "key", "require", traced, inert=inert) for it in all_cases
    ]
    return list(map(CallGraph.from_json, json.loads(json.dumps(read_calls(entries, queries)))))


def graph_of(text, keys=(0,), added="", inert=""):
    return graphs_of(text, [tuple((0, key) for key in keys)], added, inert)[0]


def run(body, before="", keys=(0,)):
    return graph_of(f"{before}\nvoid entry(int* x, int* y) {{ {body} }}", keys)


def called(graph):
    return {graph.functions[each.function].name for each in graph.calls}


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("void g() { hit(); } void f() { g(); }", "f();"),
        ("struct A { A() { hit(); } };", "A a;"),
        ("struct A { ~A() { hit(); } };", "A a;"),
        ("template <class T> struct A { ~A() { hit(); } };", "A<int> a;"),
        ("struct A { A() { hit(); } }; struct B { A a[2]; };", "B b;"),
        ("struct A { A() { hit(); } }; template <class T> struct B { B(int) {} T a; };", "B<A> b(1);"),
        ("struct A { A() { hit(); } }; struct B : A {};", "B b;"),
        ("int f() { hit(); return 1; } struct A { A() : n(f()) {} int n; };", "A a;"),
        (
            "template <class T> struct A { void f(); }; template <class T> void A<T>::f() { hit(); }",
            "A<int>().f();",
        ),
        ("struct A { void operator+=(bool b) { if (b) hit(); } };", "A a; a += true;"),
        ("void f() { hit(); }", "launch<f>();"),
        ("void f() { hit(); } void g(void (*h)()) { h(); }", "g(f);"),
        ("", "apply([] { hit(); });"),
        ("", "if (unknown()) hit();"),
        ("", "for (int i = 0; i < 3; ++i) { if (i == 2) hit(); }"),
        ("", "int n = 0; n += unknown(); if (n) hit();"),
        ("void set(int& n) { n = 1; }", "int n = 0; set(n); if (n) hit();"),
        ("", "int n = 0; [&] { n = 1; }(); if (n) hit();"),
        ("void f(bool b) { b = unknown(); if (b) hit(); }", "f(false);"),
        ("void f(unsigned char n) { if (n == 0) hit(); }", "int n = 256; f(n);"),
        ("void f(int n) { if (n) f(n - 1); hit(); }", "f(1000);"),
        ("", "switch (1) { case 1: unknown(); case 2: hit(); }"),
        ("", "if (int n = unknown(); n) hit();"),
        ("", "int n = ({ hit(); 1; });"),
        ("", "goto last; last: hit();"),
        ("void f(int n) { int m = unknown() ? -n : 5; if (m >= 0) hit(); }", "f(3);"),
        ("", "do { if (unknown()) break; return; } while (0); hit();"),
    ],
)
def test_a_call_that_can_happen_is_found(before, body):
    assert "lib::hit" in called(run(body, before))


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("void f() { hit(); }", ""),
        ("template <class T> void f() { if constexpr (sizeof(T) == 2) hit(); }", "f<int>();"),
        ("template <class T> void f() { if (sizeof(T) == 2) hit(); }", "f<int>();"),
        ("template <class T> struct A { ~A() { if (sizeof(T) == 2) hit(); } };", "A<int> a;"),
        ("void f(int) { hit(); } void f(float) {}", "f(1.0f);"),
        ("void f(bool b = false) { if (b) hit(); }", "f();"),
        ("void g(int n) { if (n > 4) hit(); } void f(int n) { int m = n * 2; g(m); }", "f(2);"),
        ("bool wide() { return false; }", "if (wide() && unknown()) hit();"),
        ("struct A { A() { hit(); } A(int) {} }; struct B { B() : a(1) {} A a; };", "B b;"),
        ("int f() { hit(); return 1; }", "int n = sizeof(f()); bool b = false; n = b ? f() : 0; b && f();"),
        ("", "auto unused = [] { hit(); };"),
        ("", "if constexpr (true) { return; } hit();"),
        ("", "switch (2) { case 1: hit(); break; case 2: break; default: hit(); }"),
        ("", "while (false) hit();"),
        ("void f(int n) { int m = n > 0 ? -n : 5; if (m >= 0) hit(); }", "f(3);"),
        ("void f(bool b) { if (!b) hit(); }", "f(true);"),
    ],
)
def test_a_call_that_cannot_happen_is_left_out(before, body):
    assert "lib::hit" not in called(run(body, before))


@pytest.mark.parametrize(
    ("body", "function"),
    [
        ("stub();", "stub"),
        ("small(1);", "small"),
        ("small('a');", None),
        ("round(unknown(), Mode::DOWN);", "convert"),
        ("round(unknown(), Mode::UP);", None),
        ("round(unknown(), Mode(unknown()));", None),
        ("sometimes(unknown());", None),
        ("either(unknown());", "stub"),
    ],
)
def test_a_call_is_refused_if_every_path_fails_an_assertion(body, function):
    [call] = run(body).calls
    assert (call.refusal and call.refusal.function) == function


@pytest.mark.parametrize(
    ("operands", "is_refused"),
    [("(short*)a, (short*)b, 1", False), ("(T*)a, (T*)b", True), ("(short*)a, b", True), ("1", True)],
)
def test_a_type_is_not_refused_if_the_operands_are_cast_to_another(operands, is_refused):
    added = f"template <class T> void both(T* a, T* b) {{ require(sizeof(T) == 2); outside({operands}); }}"
    [call] = graph_of("void entry(int* x) { both(x, x); }", added=f'#include "/generated/a.h"\n{added}').calls
    assert bool(call.refusal) == is_refused


@pytest.mark.parametrize(
    ("body", "is_refused"),
    [
        ("require(false); intrinsic();", False),
        ("intrinsic(); require(false);", True),
        ("require(sizeof(int) < 2); intrinsic();", True),
        ("if (sizeof(int) > 2) { require(false); } intrinsic();", True),
    ],
)
def test_an_assertion_of_false_above_a_whole_body_is_for_another_build(body, is_refused):
    (call,) = graph_of(
        "void entry() { dump(); }", added=f"namespace lib {{ void dump() {{ {body} }} }}"
    ).calls
    assert bool(call.refusal) == is_refused


def test_a_refusal_names_the_enumerators_that_pass():
    [call] = run(
        "f(Mode::DOWN); f(Mode::UP);", "void f(Mode mode) { if (mode != Mode::UP) round(1, mode); }"
    ).calls
    assert (call.refusal.value, call.refusal.accepted) == ("DOWN", ["UP", "EVEN"])


def test_a_call_has_its_overload_its_place_and_its_way():
    graph = run("f();", "void f() {\n  lib::small(1.0f); }")
    [call], [function] = graph.calls, graph.functions
    assert (function.name, function.parameters, function.types) == ("lib::small", ["float"], ["float"])
    assert [position[:2] for position in function.declarations] == [["/library/lib.h", 10]]
    assert call.position == ["/project/k.cpp", 5, 8]
    assert [(each.name, each.caller) for each in graph.callers] == [("entry", None), ("f", 0)]


def marks(graph):
    return [(each.numbers, each.cases, each.certain, len(each.guards)) for each in graph.trace]


def test_each_key_has_its_own_calls():
    body = """
        mark(0);
        if (key == 1 || key == 2) { mark(1); if (key == 2) return; } else if (3 == key) mark(2); else mark(3);
        switch (key) { case 1: mark(4); break; default: if (unknown()) mark(5); }
    """
    assert marks(run(body, keys=(1, 2, 3))) == [
        ([0], 0b111, 0b111, 0),
        ([1], 0b011, 0b011, 0),
        ([2], 0b100, 0b100, 0),
        ([4], 0b001, 0b001, 0),
        ([5], 0b100, 0, 0),
    ]


def test_a_test_for_all_keys_but_one():
    assert marks(run("if (key != 2) mark(1);", keys=(1, 2, 3))) == [([1], 0b101, 0b101, 0)]


def test_constructors_and_operators_are_not_listed():
    added = "struct Box { Box(int) {} void operator+=(int) {} void open() {} };"
    graph = graph_of("void entry() { Box box(1); box += 1; box.open(); }", added=added)
    assert (called(graph), graph.is_complete) == ({"Box::open"}, True)


def test_a_function_that_may_be_called_by_its_address_is_not_certain():
    assert marks(run("g(f);", "void f() { mark(1); } void g(void (*)()) {}")) == [([1], 1, 0, 0)]


def test_a_long_chain_of_keys():
    body = " else ".join(f"if (key == {key}) mark({key});" for key in range(700))
    assert marks(run(body, keys=range(700))) == [([key], 1 << key, 1 << key, 0) for key in range(700)]


def test_what_is_certain():
    before = "void f(int n) { if (unknown()) return; mark(n); }"
    before += "void g() { if (unknown()) { hit(); return; } mark(2); }"
    body = "f(1); g(); mark(unknown()); while (unknown()) mark(3); do { mark(4); } while (0);"
    assert marks(run(body, before)) == [
        ([1], 1, 1, 1),
        ([2], 1, 0, 0),
        ([None], 1, 1, 0),
        ([3], 1, 0, 0),
        ([4], 1, 1, 0),
    ]


def test_a_member_is_constructed_before_it_is_used():
    graph = run(
        "A<int> a; a.f();", "template <class T> struct A { Pool pool; void f() { pool.take(sizeof(T)); } };"
    )
    assert [each.numbers for each in graph.trace] == [[], [4]]


@pytest.mark.parametrize(
    ("body", "stores"),
    [
        ("*x = 1;", True),
        ("y[2] += 1;", True),
        ("((Pool*)x)->used = 1;", True),
        ("put(x, nullptr);", True),
        ("get(nullptr, x);", False),
        ("intrinsic(1, 2);", False),
        ("int a[2]; a[0] = *x; Pool pool; pool.used = 1; pool.take(1);", False),
        ("NEAR int* near = nullptr; near[0] = 1;", False),
        ("if (false) *x = 1;", False),
        ("struct A { int n; }; struct B : A { void f() { A::n = 1; } }; B().f();", False),
        ("struct A { int n[2]; } a, b; a = b;", False),
        ("struct A { int n[2]; } a; *(A*)x = a;", True),
    ],
)
def test_stores(body, stores):
    assert run(body).storing == stores


@pytest.mark.parametrize(("inert", "stores"), [("", True), ("lib::Pool", False), ("lib::Mode", True)])
def test_a_function_that_takes_an_inert_type_stores_nothing(inert, stores):
    added = "inline void send(int* to, const lib::Pool&) { *to = 1; }"
    added += "inline void own(int* to) { send(to, lib::Pool()); }"
    assert graph_of("void entry(int* x) { send(x, Pool()); }", added=added, inert=inert).storing == stores
    assert graph_of("void entry(int* x) { own(x); }", added=added, inert=inert).storing


def random_statement(rng, depth):
    def inner():
        return f"{{ {' '.join(random_statement(rng, depth - 1) for _ in range(rng.randint(1, 3)))} }}"

    number, subject = rng.randint(0, 3), rng.choice(["key", "n"])
    test = rng.choice(
        [f"key == {number}", f"key != {number} && n", f"n > {number}", "unknown()", "!unknown() || n"]
    )
    if depth == 0 or rng.random() < 0.3:
        return rng.choice([*["mark(__COUNTER__);"] * 6, "{ hit(); return; }", "n = unknown();"])
    return rng.choice(
        [
            lambda: f"if ({test}) {inner()}",
            lambda: f"if ({test}) {inner()} else {inner()}",
            lambda: f"do {{ {inner()} if ({test}) break; {inner()} }} while (0);",
            lambda: f"for (int i = 0; i < unknown(); ++i) {{ if ({test}) continue; {inner()} }}",
            lambda: f"switch ({subject}) {{ case 1: {inner()} case 2: {inner()} break; default: {inner()} }}",
        ]
    )()


def test_random_programs_agree_with_their_runs(tmp_path):
    """Whatever a run calls was found, and whatever was called certain is in every run."""
    rng = random.Random(1)
    functions = [
        f"void f{index}(int n) {{ {random_statement(rng, 3)} {random_statement(rng, 2)} }}"
        for index in range(60)
    ]
    text = "\n".join(functions)
    body = " ".join(f"f{index}({index % 4});" for index in range(60))
    (tmp_path / "run.cpp").write_text(f"""
        #include <cstdio>
        #include <cstdlib>
        unsigned long key; int unknown() {{ return rand() % 2; }} void hit() {{}}
        void mark(int n) {{ printf("%d ", n); }}
        {text}
        int main() {{ for (int run = 0; run < 200; ++run) {{ key = run % 4; {body} puts(""); }} }}
    """)
    subprocess.run([require("gcc"), "-xc++", "-w", "run.cpp", "-o", "run"], cwd=tmp_path, check=True)
    runs = subprocess.run([tmp_path / "run"], capture_output=True, text=True, check=True).stdout.splitlines()
    trace = run(body, text, keys=range(4)).trace
    for index, line in enumerate(runs):
        certain = {each.numbers[0] for each in trace if each.certain >> index % 4 & 1}
        possible = {each.numbers[0] for each in trace if each.cases >> index % 4 & 1}
        assert certain < set(map(int, line.split())) < possible
        assert certain


@pytest.mark.parametrize(
    ("body", "is_usual"),
    [
        ("for (int i = 0; i < unknown(); ++i) if (i > 2) hit();", True),
        ("if (unknown()) return; hit();", True),
        ("if (unknown()) mark(1); hit();", True),
        ("if (unknown() > 1) { mark(1); return; } hit();", True),
        ("if (key == 0) hit();", True),
        ("switch (key) { case 0: hit(); }", True),
        ("if (unknown() == 1) hit();", False),
        ("if (unknown() == 1) mark(1); else hit();", False),
        ("if (unknown()) { mark(1); return; } hit();", False),
        ("unknown() ? hit() : mark(1);", False),
        ("switch (unknown()) { case 0: hit(); }", False),
        ("auto f = [] { hit(); }; if (unknown()) f();", False),
    ],
)
def test_a_call_is_usual_unless_a_setting_decides(body, is_usual):
    graph = run(body)
    [call] = [each for each in graph.calls if graph.functions[each.function].name == "lib::hit"]
    assert (call.cases, call.usual) == (1, is_usual)


@pytest.mark.parametrize(
    ("result", "body", "works"),
    [
        ("void", "__builtin_trap();", True),
        ("void", "if (n > 1) *p = 1; else stub();", True),
        ("void", "*p = n;", True),
        ("int", "return n;", True),
        ("Pool", "Pool pool; return pool;", True),
        ("void", "hit(); (void)n; n = 2;", False),
        ("void", "if (n > 1) stub(); else if (*p) hit();", False),
        ("void", "for (int i = 0; i < n; ++i) hit();", False),
        ("void", "if (n) { *p = 1; stub(); }", False),
        ("float", "return 0;", False),
        ("int*", "return (int*)nullptr;", False),
    ],
)
def test_a_function_of_the_library_works_if_a_path_does_something(result, body, works):
    added = f"namespace lib {{ inline {result} f(int n, int* p) {{ {body} }} }}"
    [call] = graph_of("void entry(int* x) { f(unknown(), x); }", added=added).calls
    assert call.works == works


@pytest.mark.parametrize(("depth", "is_refused"), [(4, True), (5, False)])
def test_only_some_levels_of_the_library_are_read_but_stores_are_found(depth, is_refused):
    added = "template <int n> void f(int* p) { if constexpr (n) f<n - 1>(p); else { *p = 1; lib::stub(); } }"
    graph = graph_of(f"void entry(int* x) {{ f<{depth}>(x); }}", added=added)
    assert (bool(graph.calls[0].refusal), graph.storing) == (is_refused, 1)


def test_queries_that_share_summaries_get_the_answers_that_they_get_alone():
    text = """void plain() { mark(1); }
        void keyed() { if (key == 5) mark(5); else mark(6); }
        void entry(int*) { plain(); }
        void entry(float*) { plain(); keyed(); }"""
    all_cases = [((0, 4),), ((1, 5),), ((1, 6),), ((1, 6), (1, 5)), ((0, 7),)]
    together = graphs_of(text, all_cases)
    assert together == [graphs_of(text, [cases])[0] for cases in all_cases]
    assert [[it.numbers[0] for it in each.trace] for each in together[:3]] == [[1], [1, 5], [1, 6]]
