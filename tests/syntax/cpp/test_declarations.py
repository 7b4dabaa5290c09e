"""What is declared, where it stands, and what a kernel reaches."""

import pytest

from archpp.ascend.language import ASCEND_C
from archpp.engine.facts import Reach, TextPolicy
from archpp.project.session import Session
from archpp.syntax.cpp.declarations import Kind, outline
from archpp.syntax.cpp.grammar import mend, parse
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.reach import outside_uses
from defaults import settings_with


def declared(text):
    return {"::".join(each.path): each for each in outline(text, ASCEND_C).declarations}


def program(text):
    session = Session(settings_with(arches=("2002", "3002")))
    return Program(session.preprocessor().run_text(text, TextPolicy(Reach.PROJECT)), ASCEND_C)


@pytest.mark.parametrize(
    "text",
    [
        "__global__ [aicore] void k(__gm__ int* p) { __VEC_SCOPE__ { *p = 0; } }",
        "[host, aicore] __attribute__((aligned(8))) __inout_pipe__(MTE2) void f();",
        "void f(Q q) { q.template Free(1); q->template Get<int>(); }",
        "void f(const P& pad = {}, Q q = {1, 2});",
        "void f() { k<int><<<blocks, nullptr, p->stream>>>(1); }",
    ],
)
def test_mended_text_parses_and_keeps_its_offsets(text):
    mended = mend(text, ASCEND_C)
    assert not parse(mended).has_error
    assert (len(mended), mended.index("void")) == (len(text), text.index("void"))


def test_names_are_qualified():
    found = declared(
        "namespace a::b { template <class T> struct S : x::Base<T> { enum { One }; using U = T; void f(); };"
        "template <class T> void S<T>::f() {} enum class E { Two }; typedef E F; } namespace c = a::b;"
    )
    assert {name: each.kind.value for name, each in found.items()} == {
        **dict.fromkeys(["a", "a::b"], "namespace"),
        **dict.fromkeys(["a::b::S::One", "a::b::E::Two"], "enumerator"),
        **dict.fromkeys(["a::b::S::U", "a::b::F", "c"], "alias"),
        "a::b::S": "class",
        "a::b::S::f": "function",
        "a::b::E": "enum",
    }
    assert found["a::b::S"].bases == (("x", "Base"),)
    assert found["c"].type == ("a", "b")


@pytest.mark.parametrize(
    ("parameters", "least", "most"),
    [("", 0, 0), ("void", 0, 0), ("int a, int = 1", 1, 2), ("int a, ...", 1, None), ("T&&... a", 0, None)],
)
def test_arguments_are_counted(parameters, least, most):
    function = declared(f"void f({parameters});")["f"]
    assert (function.least, function.most, function.is_definition) == (least, most, False)


def test_a_body_is_found_before_a_semicolon_and_its_errors_hide_nothing():
    found = declared("void f() {}; void g() { ) ( @ } int (*h)(int);")
    assert [(each.kind, each.body) for each in found.values()] == [
        (Kind.FUNCTION, 9),
        (Kind.FUNCTION, 22),
        (Kind.VARIABLE, None),
    ]


def test_targets_share_a_variant_unless_their_text_differs():
    assert [each.mask for each in program("int a;").variants] == [0b11]
    assert [each.mask for each in program("int a = __NPU_ARCH__;").variants] == [0b01, 0b10]
    assert [each.mask for each in program("#define DTYPE_X __NPU_ARCH__\nDTYPE_X a;").variants] == [0b11]


KERNEL = """
using namespace sdk;
struct Base { void Load() { Copy(1, 2); } };
template <class T> struct Op : Base {
    Op() { Prepare(); }
    void Run();
    void Spare() { Never(); }
    Queue<T> queue;
};
template <class T> void Op<T>::Run() {
    this->Load();
    queue.Push(1);
    if constexpr (sizeof(T) == 2) { Narrow(); }
}
void Pick(int) { One(); }
void Pick(int, int) { Two(); }
__global__ void entry() {
    using Chosen = Op<int>;
    Chosen op;
    op.Run();
#if __NPU_ARCH__ == 3002
    Pick(1);
#endif
}
"""


def test_what_an_entry_reaches():
    sought = {"Copy", "Prepare", "Never", "Push", "Narrow", "One", "Two"}
    uses = list(outside_uses(program(KERNEL), lambda name: -(name in sought)))
    assert {(each.name, each.arguments, each.certain) for each in uses if each.mask == 0b10} == {
        ("Prepare", 0, True),
        ("Copy", 2, True),
        ("Push", 1, True),
        ("Narrow", 0, False),
        ("One", 0, True),
    }
    by_name = {each.name: each for each in uses if each.mask == 0b01}
    assert "One" not in by_name
    assert ("sdk", "Queue", "Push") in by_name["Push"].paths
    assert [(place.line, text) for place, text in by_name["Copy"].way] == [
        (17, "the kernel starts at entry"),
        (20, "entry calls Run"),
        (11, "Run calls Load"),
    ]


def test_nothing_is_trusted_after_an_error_that_swallows_a_brace():
    found = outline("int before; auto list = {a:: 0, b:: 1}; } int after;", ASCEND_C).declarations
    assert {each.name for each in found if each.is_sound} == {"before"}
