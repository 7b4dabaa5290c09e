import pytest

SDK = """
inline void Blend(int a) {
#if OLD
    ASSERT(false);
#else
    work();
#endif
}
inline void Blend(int a, int b) { work(); }
#define START() AscendC::Blend(1)
inline void Never() { ASSERT(false); }
inline void Scale(int a) { work(); }
#if __NPU_ARCH__ == 3510
inline void Scale(int a, int b) { work(); }
inline void Widen() { work(); }
struct Wide { void Fill() { work(); } };
#endif
struct Base { void Push() { Blend(1); } };
struct Queue : Base {
#if !OLD
    void Drain() { work(); }
#endif
};
using Line = Queue;
template <class T> struct Open : T {};
namespace Reg {
inline void Move() { Blend(1); }
inline void Widen() { work(); }
}
namespace Micro = Reg;
__ASC_USE_RESERVED_UBUF__(2201, "no") void Total(int a);
inline void Total(int a) { work(); }
inline void Total(int a, int b) { work(); }
template <class T>
__ASC_USE_RESERVED_UBUF__(2201, 3510, "no")
inline void Pick(T* a) { work(); }
inline void Pick(float a) { work(); }
"""
GLOBALS = "#if __NPU_ARCH__ == 3510\ninline float root(float a) { return work(); }\n#endif"


@pytest.fixture
def check(archpp, sdk, write):
    def findings(statements, *flags, before=""):
        sdk(SDK, GLOBALS)
        write("k.cpp", f'#include "kernel_operator.h"\n{before}\n__global__ void k() {{ {statements} }}\n')
        rules = "unsupported-api,reserved-ubuf-call"
        return archpp("check", "k.cpp", "--sdk", "sdk", "--select", rules, "--format", "json", *flags).json[
            "findings"
        ]

    return findings


@pytest.mark.parametrize(
    ("statements", "name"),
    [
        ("AscendC::Blend(1);", "AscendC::Blend"),
        ("using namespace AscendC; Blend(1);", "AscendC::Blend"),
        ("\n#define MINE AscendC::Blend(1)\nMINE;", "AscendC::Blend"),
        ("AscendC::Widen();", "AscendC::Widen"),
        ("AscendC::Scale(1, 2);", "AscendC::Scale"),
        ("AscendC::Wide w; w.Fill();", "AscendC::Wide"),
        ("AscendC::Micro::Move();", "AscendC::Reg::Move"),
        ("AscendC::Line q; q.Push();", "AscendC::Base::Push"),
        ("AscendC::Queue q; q.Drain();", "AscendC::Queue::Drain"),
    ],
)
def test_what_the_chip_lacks(check, statements, name):
    [finding] = check(statements, "--arch", "2002,3510")
    assert finding["message"].startswith(f"{name} works on ")
    assert "3510" in finding["message"]
    assert {target[:4] for target in finding["targets"]} == {"2002"}


@pytest.mark.parametrize(
    "statements",
    [
        "AscendC::Blend(1, 2);",
        "AscendC::Scale(1);",
        "AscendC::Never();",
        "START();",
        "root(2);",
        "using namespace AscendC; Widen();",
        "AscendC::Open<int> o; o.Drain();",
        "if constexpr (sizeof(int) == 2) { AscendC::Blend(1); }",
        "\n#if !OLD\nAscendC::Blend(1);\n#endif\n",
    ],
)
def test_what_cannot_be_blamed(check, statements):
    assert check(statements, "--arch", "2002") == []


@pytest.mark.parametrize(
    ("before", "statements"),
    [
        ("void g() { BLEND; } void f() { g(); }", "f();"),
        ("struct A { A() { BLEND; } };", "A a;"),
        ("struct A { ~A() { BLEND; } };", "A a;"),
        ("struct A { A() { BLEND; } }; struct B { A a; };", "B b;"),
        ("struct A { void f() { BLEND; } }; struct B : A {};", "B b; b.f();"),
        ("struct A { void f() { BLEND; } }; using B = A;", "B b; b.f();"),
        ("struct A { void f(); }; void A::f() { BLEND; }", "A a; a.f();"),
        ("namespace n { void f() { BLEND; } } using n::f;", "f();"),
    ],
)
def test_each_way_to_a_call_is_followed(check, before, statements):
    before = before.replace("BLEND", "AscendC::Blend(1)")
    assert [each["line"] for each in check(statements, "--arch", "2002", before=before)] == [2]
    assert check("", "--arch", "2002", before=before) == []


def test_a_chip_that_nobody_asked_for_is_spared(check):
    assert check("AscendC::Blend(1);") == []


def test_the_notes_lead_from_the_entry_to_the_sdk(archpp, examples):
    run = archpp(
        "check", examples / "clip", "--arch", "2002,2201", "--sdk", examples / "sdk", "--format", "json"
    )
    [finding] = run.json["findings"]
    assert finding["message"].endswith("but is a stub that does nothing (on 2002)")
    assert [note["message"] for note in finding["notes"]] == [
        "the kernel starts at clip",
        "clip calls Run",
        "Run calls CopyOut",
        "on 2002, MoveValuesImpl only asserts that it is not supported",
    ]


@pytest.mark.parametrize(
    ("statement", "flags", "arches"),
    [
        ("AscendC::Total(1);", ["--mode", "no-ubuf"], {"2201"}),
        ("AscendC::Total(1);", ["-D__ASC_DISABLE_RESERVED_UBUF__"], {"2201"}),
        ("AscendC::Total(1);", [], set()),
        ("AscendC::Total(1);", ["--arch", "2201"], set()),
        ("AscendC::Total(1, 2);", ["--mode", "no-ubuf"], set()),
        ("AscendC::Pick(1);", ["--mode", "no-ubuf"], set()),
    ],
)
def test_calls_that_need_reserved_ubuf(check, statement, flags, arches):
    findings = check(statement, *flags)
    assert {target[:4] for finding in findings for target in finding["targets"]} == arches
    assert all(finding["rule"] == "reserved-ubuf-call" for finding in findings)


def test_a_real_operator_that_calls_a_stub(archpp, corpus):
    kernels = corpus / "ops-nn/index/scatter_add_with_sorted/op_kernel"
    run = archpp(
        "check", kernels, "--sdk", corpus / "asc-devkit", "--select", "unsupported-api", "--format", "json"
    )
    found = {
        (each["message"].split()[0], target[:4])
        for each in run.json["findings"]
        for target in each["targets"]
    }
    assert found == {
        (f"AscendC::SetAtomic{name}", arch) for name in ("Add", "None") for arch in ("3003", "3113")
    }


def test_punctuation_is_judged_without_an_index(archpp, sdk, write, monkeypatch):
    monkeypatch.delattr("archpp.ascend.apis.indexing.indexer.build_index")
    sdk(SDK)
    write("k.h", "void f() {\n    g(1,\n#if __NPU_ARCH__ == 3510\n      2\n#endif\n    );\n}\n")
    write("k.cpp", '#include "kernel_operator.h"\n#include "k.h"\n')
    run = archpp("check", "k.cpp", "k.h", "--sdk", "sdk", "--select", "branch-syntax", "--format", "json")
    assert [each["message"] for each in run.json["findings"]] == [
        "this ',' is one too many (on all but 3510)"
    ]
