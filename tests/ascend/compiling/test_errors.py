"""Which of clang's errors in a kernel are findings, and how they read."""

import pytest

TENSOR = "AscendC::GlobalTensor<float> tensor;\n"
KEYS = """#include "kernel_operator.h"
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Scale, ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 0, 1, 2));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 0, 1, 2)));
template <uint32_t MODE>"""


def for_chips(condition, code):
    return f"\n#if {condition}\n{code}\n#endif\n"


@pytest.fixture
def check(archpp, sdk):
    return lambda path, *flags: archpp("check", path, "--sdk", sdk, "--format", "json", *flags).json


def test_an_error_names_its_rows_in_the_words_of_the_source(check, operator):
    (finding,) = check(operator("DTYPE_X* values = nullptr;\nfloat* wide = values;"))["findings"]
    assert "'half *'" in finding["message"]
    assert finding["builds"] == [{"ORIG_DTYPE_X": "DT_FLOAT16"}]


def test_types_are_spelt_as_kernels_spell_them(compiled, operator):
    template = """#include "kernel_operator.h"
        template <class T> void Use(T* at) {
            long long* it = at;
            static_assert(sizeof(T) < 8, "too long");
        }"""
    kernel = operator("Use((__ubuf__ int64_t*)0);", template)
    conversion, assertion = compiled(kernel)[0]
    assert "too long" in assertion
    assert "'long long *' with an lvalue of type '__ubuf__ int64_t *'" in conversion


def test_an_error_of_all_rows_and_chips_is_one_finding(check, operator):
    result = check(operator("DTYPE_X value;\nint* pointer = 1.5;", socs=("ascend910b", "ascend310p")))
    assert [(each["rule"], each["builds"]) for each in result["findings"]] == [("compile-error", None)]
    assert (result["summary"]["builds"], result["summary"]["compiled"]) == (2, 2)


def test_an_error_in_a_template_entry_names_its_key(compiled, operator):
    [message], _ = compiled(operator("static_assert(MODE != 2);", before=KEYS))
    assert message.startswith("in key 2: static assertion failed")


@pytest.mark.parametrize(
    ("body", "rule"), [("int a = 1", "compile-error"), (for_chips("1", "int a = 1"), "branch-syntax")]
)
def test_a_syntax_error_belongs_to_a_branch_only_if_it_depends_on_one(check, operator, body, rule):
    assert [each["rule"] for each in check(operator(body + "\nint b = a;"))["findings"]] == [rule]


@pytest.mark.parametrize(
    ("body", "skips"),
    [
        ("warm_up(1);", ["unknown-name"]),
        ("auto asc_syncthreads = [] {};\n__syncthreads();", ["unknown-name"]),
        ("__builtin_cce_flush(x, 1);", []),
        ("auto mode = atomic_op_t::ATOMIC_NEWER;", ["unknown-name"]),
        ("float* pointer = atomic_op_t::ATOMIC_SUM;", []),
    ],
)
def test_what_rests_on_a_guess_at_the_compiler_is_no_finding(check, operator, body, skips):
    result = check(operator(body))
    assert (result["findings"], [each["reason"] for each in result["skipped"]]) == ([], skips)
    assert result["summary"]["compiled"] == (not skips)


def test_the_result_of_an_intrinsic_has_no_known_type(compiled, operator, own_sdk):
    umbrella = own_sdk / "include/kernel_operator.h"
    umbrella.write_text(umbrella.read_text() + "\ninline void Wait() { read_pair(); }\n")
    kernel = operator("auto pair = read_pair();\nint low = pair.low;\nfloat* at = read_pair();")
    assert compiled(kernel, sdk=own_sdk) == ([], [])


def test_the_two_short_floats_convert_but_their_pointers_do_not(compiled, operator):
    lowest = "template <class T> constexpr T Lowest() { const half low = 0; T it = 0; it = low; return it; }"
    before = (
        f'#include "kernel_operator.h"\n{lowest}\ntemplate <class T> void Use() {{ T it = Lowest<T>(); }}'
    )
    assert compiled(operator("Use<bfloat16_t>();", before)) == ([], [])
    widen = '#include "kernel_operator.h"\nfloat Widen(const bfloat16_t&);'
    assert compiled(operator("half low = 0;\nWiden(low);", widen)) == ([], [])
    assert len(compiled(operator("half* from = nullptr;\nbfloat16_t* to = from;"))[0]) == 1


def test_what_the_compilers_own_types_can_do_is_not_known(compiled, operator):
    body = "vector_f32 a, b;\na = a + b;\nfloat2 pair;\npair = pair % 2;\nfloat8_e4m3_t small;\nsmall++;"
    assert compiled(operator(body, socs=("ascend950",))) == ([], [])


@pytest.mark.parametrize(("keyword", "count"), [("__gm__", 0), ("", 1)])
def test_overloads_on_a_keyword_do_not_clash(compiled, operator, keyword, count):
    overloads = f"void Load(float* from) {{}}\nvoid Load({keyword} float* from) {{}}"
    assert len(compiled(operator("", f'#include "kernel_operator.h"\n{overloads}'))[0]) == count


def test_a_macro_that_a_build_may_pass_is_never_undeclared(compiled, write):
    default = '#include "kernel_operator.h"\n#ifdef TEST\n#define DTYPE_X float\n#endif\n'
    kernel = write(
        "lone.cpp", default + "__global__ __aicore__ void run() { AscendC::LocalTensor<DTYPE_X>\na; a.x; }"
    )
    assert compiled(kernel, "--arch", "2002") == ([], ["unknown-name"])


def test_a_variable_whose_declaration_fails_is_not_reported_too(compiled, operator):
    body = "{ int depth; }\nAscendC::TQue<AscendC::TPosition::VECIN,\ndepth> queue;\nqueue.EnQue(1);"
    [message], _ = compiled(operator(body))
    assert "depth" in message


def test_no_error_follows_from_a_type_that_may_be_the_compilers(compiled, operator):
    before = (
        '#include "kernel_operator.h"\ntemplate <class T> void Use(T a) { a.Run(); }\nextern lane_t lane;'
    )
    assert compiled(operator("Use(lane);\nint* pointer = 1.5;", before)) == ([], ["unknown-name"])
    assert len(compiled(operator("warm_up(1);\nint* pointer = 1.5;"))[0]) == 1


@pytest.mark.parametrize("own", ["", "enum Own { ATOMIC_SUM };", "constexpr int ATOMIC_SUM = 1;"])
def test_an_enumerator_of_the_compiler_may_have_no_scope(compiled, operator, own):
    kernel = operator("int mode = ATOMIC_SUM;", f'#include "kernel_operator.h"\n{own}')
    assert compiled(kernel) == ([], [])


def test_a_comma_that_a_conditional_leaves_alone_is_the_fault(check, operator):
    call = "min(1," + for_chips("__NPU_ARCH__ == 2201", "2") + ");"
    (finding,) = check(operator(call, socs=("ascend910b", "ascend310p")))["findings"]
    assert (finding["rule"], finding["line"], finding["column"]) == ("branch-syntax", 4, 6)


def test_a_known_name_of_any_form_hides_no_error(compiled, operator, write):
    write("archpp.toml", 'known-names = ["lane_t", "lane_mode", "spin", "TURNS"]')
    kernel = operator("lane_t lane;\nspin(lane, lane_mode::WIDE, TURNS);\nint* pointer = 1.5;")
    [message], skips = compiled(kernel)
    assert ("'double'" in message, skips) == (True, [])


def test_a_macro_that_breaks_the_sdk_is_shown_in_the_project(check, operator):
    kernel = operator("", '#define TPipe 1\n#include "kernel_operator.h"')
    assert {each["line"] for each in check(kernel)["findings"]} == {1}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("int* pointer = 1.5;\n{\n" * 25 + "}" * 25, "limit"),
        ("int a = 1\nint b = a;\nint* pointer = 1.5;", "limit"),
        ("#ifndef __FROM_THE_COMPILER\n#error needed\n#endif", "limit"),
    ],
)
def test_errors_that_go_unjudged_are_a_skip(compiled, operator, body, reason):
    assert compiled(operator(body))[1] == [reason]


def test_an_error_outside_the_project_is_a_skip(compiled, operator, own_sdk):
    (own_sdk / "include/broken.h").write_text("int* pointer = 1.5;\n")
    kernel = operator("", '#include "kernel_operator.h"\n#include "broken.h"', socs=("ascend310p",))
    assert compiled(kernel, "--select", "default", sdk=own_sdk) == ([], ["compiler"])
    tiling = "BEGIN_TILING_DATA_DEF(A) TILING_DATA_FIELD_DEF(Odd, a); REGISTER_TILING_DATA_CLASS(Scale, A)"
    assert compiled(operator("GET_TILING_DATA(data, tiling);", tiling=tiling)) == ([], ["definition"])


def test_a_name_of_the_sdk_that_lacks_its_namespace(compiled, operator):
    [message], skips = compiled(operator("TPipe pipe;\npipe.Reset();"))
    assert ("did you mean 'AscendC::TPipe'" in message, skips) == (True, [])


def test_a_typo_counts_in_code_for_a_chip_that_is_not_declared(compiled, operator):
    path = operator(TENSOR + for_chips("__NPU_ARCH__ < 2201", "input.SetGlobalBuffer(nullptr);"))
    [message], skips = compiled(path)
    assert message.endswith("'input' (in code for 1001 and 2002, which this build leaves out)")
    assert not skips
    assert compiled(path, "--arch", "2201") == ([], [])


def test_also_if_another_header_has_a_member_of_that_name(compiled, operator, write):
    write("ops/scale/op_kernel/common.h", "struct Index { int pool; };\nvoid Add(int);\n")
    before = '#include "kernel_operator.h"\n#include "common.h"'
    [message], _ = compiled(operator(for_chips("__NPU_ARCH__ == 2002", "Add(pool);"), before))
    assert "'pool'" in message


def test_a_syntax_error_counts_there_too(compiled, operator):
    [message], _ = compiled(operator(for_chips("__NPU_ARCH__ == 2002", "int a = 1\nint b = a;")))
    assert message.startswith("expected ';'")


@pytest.mark.parametrize(
    "code",
    [
        "old_intrinsic(1);",
        "GET_TILING_DATA(data, tiling);\nint rows = data.rowsOfThatChip;",
        "int lanes = 8; lanes += 1;",
        for_chips("__NPU_ARCH__ == 1001", "#define lanes tensor")
        + "lanes.SetGlobalBuffer(nullptr); other(1);",
    ],
)
def test_code_that_may_be_right_for_such_a_chip(compiled, operator, code):
    assert compiled(operator(TENSOR + for_chips("__CCE_AICORE__ < 220", code))) == ([], [])


@pytest.mark.parametrize(
    ("code", "is_missing"),
    [
        ("inline int Lanes() { int unused; }", True),
        ("namespace app { struct Tile { int Lanes() {} }; }", True),
        ("#define GIVE return 1\ninline int Lanes() { GIVE; }", False),
        ("inline int Lanes() { return *broken; }", False),
        ("inline int Lanes() { for (;;) {} }", False),
        ("inline int Lanes() { __builtin_trap(); }", False),
        ("[[noreturn]] void Stop(); inline int Lanes() { Stop(); }", False),
        ("using Nothing = void; inline Nothing Lanes() {} inline auto Other() {} int Declared();", False),
        (
            "template <class T> struct Tile { int Lanes(); }; template <class T> int Tile<T>::Lanes() {}",
            False,
        ),
    ],
)
def test_an_earlier_error_does_not_hide_a_missing_return(code, is_missing, check, operator):
    kernel = operator("", f'#include "kernel_operator.h"\nint* broken = 1.5;\n{code}')
    rules = [each["rule"] for each in check(kernel)["findings"]]
    assert rules == ["compile-error", *["missing-return"] * is_missing]


def test_a_public_header_need_not_serve_older_chips(archpp, own_sdk, write):
    text = for_chips("__NPU_ARCH__ >= 3510", "using Lanes = int;") + "inline int Count() { return Lanes(); }"
    header = write(
        "sdk/include/tensor_api/tensor.h", text + for_chips("__NPU_ARCH__ == 2002", "int* at = 1.5;")
    )
    result = archpp("check", header, "--sdk", own_sdk, "--format", "json").json
    assert [(each["rule"], each["targets"]) for each in result["findings"]] == [("compile-error", ["2002"])]


@pytest.mark.parametrize("header", ["include/kernel_operator.h", "include/c_api/asc_simd.h"])
def test_the_sdk_is_compiled_through_its_public_headers(archpp, own_sdk, write, header):
    faults = "inline int Size(int src) { return tensor.GetSize(); }"
    inner = write("sdk/include/inner.h", "#pragma once\ninline int Lanes() {}\n" + faults)
    public = own_sdk / header
    earlier = public.read_text() if public.exists() else ""
    write(f"sdk/{header}", earlier + for_chips("__NPU_ARCH__ == 2002", '#include "inner.h"'))
    result = archpp("check", inner, "--sdk", own_sdk, "--format", "json").json
    found = [(each["rule"], each["line"], each["targets"]) for each in result["findings"]]
    assert found == [("missing-return", 2, ["2002"]), ("undeclared-name", 3, ["2002"])]
    assert (result["skipped"], result["summary"]["compiled"]) == ([], 0)


def test_an_entry_file_of_other_chips_than_the_chosen_ones_is_not_compiled(check, operator):
    result = check(operator("Unknown(x);"), "--arch", "2002")
    assert (result["summary"]["builds"], result["skipped"], result["findings"]) == (0, [], [])
