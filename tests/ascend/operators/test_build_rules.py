"""A hit and near misses for each rule on builds and launches."""

import pytest


@pytest.fixture
def found(archpp):
    def check(rule, *options):
        findings = archpp("check", "--select", rule, *options, "--format", "json").json["findings"]
        return [f"{each['severity']}: {each['message']}" for each in findings]

    return check


@pytest.mark.parametrize(
    ("before", "body", "count"),
    [
        ("", "Kernel<DTYPE_INPUT> kernel;", 1),
        ("", "Kernel<half, Pair<int, int>, DTYPE_INPUT, 2> kernel;", 1),
        ("", "auto p = (__gm__ DTYPE_INPUT*)x;", 1),
        ("#define RUN(type) Run(sizeof(type))", "RUN(DTYPE_INPUT);", 1),
        ("", "Kernel<DTYPE_X, DTYPE_Y> kernel;", 0),
        ("", "Run(DTYPE_TABLE[0]);", 0),
        ("#define DROP(type)", "DROP(DTYPE_INPUT);", 0),
        ("#ifdef DTYPE_INPUT\nusing T = DTYPE_INPUT;\n#endif", "", 0),
        ("using DTYPE_INPUT = half;", "Kernel<DTYPE_INPUT> kernel;", 0),
        ("enum Kind { OTHER, DTYPE_INPUT, LAST };", "Run(DTYPE_INPUT);", 0),
        ("template <int N, typename DTYPE_INPUT> void Run(DTYPE_INPUT* p);", "", 0),
        ("struct DTYPE_INPUT final {};", "Kernel<DTYPE_INPUT> kernel;", 0),
        ('#include "elsewhere.h"', "Kernel<DTYPE_INPUT> kernel;", 0),
    ],
)
def test_an_operand_that_does_not_exist_in_code(found, operator, before, body, count):
    operator(body, before=before)
    assert (
        found("unknown-operand")
        == ["error: DTYPE_INPUT is never defined: the operator has no operand INPUT (on 2201)"] * count
    )


def test_an_operand_s_type_that_a_missing_header_may_declare_is_a_skip(archpp, operator):
    operator("Kernel<DTYPE_INPUT> kernel;", before='#include "elsewhere.h"')
    [skip] = archpp("check", "--select", "unknown-operand", "--format", "json").json["skipped"]
    assert skip["message"].startswith('DTYPE_INPUT could not be checked without "elsewhere.h"')


def test_a_missing_header_of_the_toolkit_declares_no_operand(found, operator):
    operator("Kernel<DTYPE_INPUT> kernel;", before='#include "lib/matmul_intf.h"')
    assert len(found("unknown-operand")) == 1


def test_the_summary_counts_a_build_for_each_declared_chip(archpp, operator):
    operator(socs=("ascend910b", "ascend310p"))
    run = archpp("check", "--select", "error-directive", "--mode", "device", "--format", "json")
    assert run.json["summary"]["builds"] == 2


def test_lists_of_different_lengths(found, define):
    define("""Input("x").DataType({ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b").AddConfig("ascend950");""")
    assert found("operator-definition") == ["error: y has 1 format, but x has 2 data types"]
    assert found("operator-definition", "--no-operators") == []
    define(
        'Input("x").DataType({ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND});'
        'AICore().AddConfig("ascend910b");'
    )
    assert found("operator-definition") == ["error: x has 1 format, but 2 data types"]


@pytest.mark.parametrize("path", ["foo", "foo/op_kernel/foo.cpp", "foo/op_host/foo_def.cpp"])
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"rows": "DeclareOperands();"}, "the definition of Foo cannot be read: line 5: DeclareOperands is"),
        ({"socs": ("ascend910_55", "ascend910b")}, "Foo is not checked for ascend910_55"),
    ],
)
def test_a_definition_is_listed_once_whichever_files_are_checked(archpp, operator, path, given, words):
    operator(**given)
    document = archpp("check", path, "--select", "error-directive", "--format", "json").json
    [skip] = document["skipped"]
    assert (skip["reason"], skip["path"]) == ("definition", "foo/op_host/foo_def.cpp")
    assert skip["message"].startswith(words)


@pytest.mark.parametrize(
    ("before", "count"),
    [
        ("#if ORIG_DTYPE_X1 == DT_FLOAT\n#endif", 1),
        ("#if defined(FORMAT_Z) && FORMAT_Z == FORMAT_ND\n#endif", 1),
        ("#define IS(n) (ORIG_DTYPE_##n == DT_FLOAT)\n#if IS(Z)\n#endif", 1),
        ("#if ORIG_DTYPE_Y == DT_FLOAT && FORMAT_X == FORMAT_FRACTAL_NZ\n#endif", 0),
        ("#if ORIG_DTYPE_OUT == DT_BF16 || ORIG_DTYPE_Y == DT_BF16\n#endif", 0),
        ("#if ORIG_DTYPE_OUT == DT_FLOAT || ORIG_DTYPE_Y == DT_FLOAT\n#endif", 1),
        ("#if ORIG_DTYPE_OUT == DT_INT8 || ORIG_DTYPE_Y == DT_BF16\n#endif", 1),
        ("#if ORIG_DTYPE_OUT == DT_BF16 && ORIG_DTYPE_Y == DT_BF16\n#endif", 1),
        ("#if FORMAT_X == FORMAT_OF_NEXT_YEAR\n#endif", 0),
        ("#ifndef ORIG_DTYPE_Z\n#define ORIG_DTYPE_Z DT_FLOAT\n#endif", 0),
        ("#if 0\n#if ORIG_DTYPE_Z\n#endif\n#endif", 0),
    ],
)
def test_unknown_operand(found, operator, before, count):
    operator(before=before)
    assert len(found("unknown-operand")) == count


def test_an_unknown_operand_that_a_flag_brings_into_a_condition(found, operator):
    operator(before="#if CHOSEN == DT_FLOAT\n#endif")
    assert len(found("unknown-operand", "-DCHOSEN=ORIG_DTYPE_Z")) == 1
    assert found("unknown-operand", "-DCHOSEN=ORIG_DTYPE_X") == []


def test_a_shared_header_may_test_the_operands_of_its_other_users(found, operator, write):
    operator(before='#include "shared.h"', folder="norm/foo")
    write("norm/foo/op_kernel/shared.h", "#ifdef ORIG_DTYPE_BIAS\n#endif\n")
    assert len(found("unknown-operand", "norm/foo")) == 1
    bias = 'Input("bias").DataType({ge::DT_FLOAT});'
    operator(before='#include "../foo/shared.h"', rows=bias, folder="math/bar")
    assert found("unknown-operand", "norm/foo", "--no-cache") == []


def test_a_selected_type_that_a_chip_lacks_is_reported_only_if_the_chip_is_named(found, operator):
    lists = """#include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_ARGS_DECL(Foo, ASCENDC_TPL_BOOL_DECL(FAST, 0, 1));
        ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
            ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY), ASCENDC_TPL_BOOL_SEL(FAST, 0, 1)));"""
    operator(before=lists, socs=("ascend910b", "ascend310p"))
    assert found("kernel-type") == []
    assert len(found("kernel-type", "--arch", "2002")) == 1


@pytest.mark.parametrize(("soc", "count"), [("ascend910b", 0), ("ascend310p", 1)])
def test_a_harness_adds_no_chip_to_the_kernel_that_it_includes(found, operator, write, soc, count):
    second = "#if __NPU_ARCH__ != 2201\nREGISTER_TILING_DEFAULT(Small);\n#endif"
    operator(f"REGISTER_TILING_DEFAULT(Large);\n{second}", socs=(soc,))
    write("foo/tests/run.cpp", '#include "../op_kernel/foo.cpp"\n')
    assert len(found("tiling-struct")) == count


@pytest.mark.parametrize(
    ("first", "second", "count"), [("foo", "bar", 0), ("baz", "bar", 0), ("bar", "foo", 2)]
)
def test_only_a_kernel_s_own_lists_must_come_first(found, operator, write, first, second, count):
    for name in (first, second):
        operator(folder=name)
        lists = f"""#include "ascendc/host_api/tiling/template_argument.h"
            ASCENDC_TPL_ARGS_DECL({name}, ASCENDC_TPL_BOOL_DECL(FAST, 0, 1));
            ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(FAST, 0, 1)));"""
        write(f"{name}/op_kernel/lists.h", lists)
    operator(before="".join(f'#include "../../{name}/op_kernel/lists.h"\n' for name in (first, second)))
    assert len(found("template-key")) == count


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("#if __CCE_AICORE__ == 220\nRun(x);\n#else\n(void)x; return;\n#endif", 1),
        ("GET_TILING_DATA(data, x);\n#if __NPU_ARCH__ == 2002\nRun(x);\n#endif", 1),
        ("#ifdef __DAV_VEC__\nRun(x);\n#endif", 0),
        ("#if ORIG_DTYPE_X == DT_BF16\nRun(x);\n#endif", 0),
        ("#if defined(__DAV_C220_VEC__) || defined(FROM_CMAKE)\nRun(x);\n#endif", 0),
        ("", 0),
        ("#if __NPU_ARCH__ == 2002\n#error no\n#endif", 0),
    ],
)
def test_empty_kernel(found, operator, body, count):
    operator(body, socs=("ascend910b", "ascend950"))
    assert len(found("empty-kernel")) == count


@pytest.mark.parametrize(("last", "count"), [(450, 0), (50, 1)])
def test_a_kernel_is_not_called_empty_for_keys_that_got_no_target(found, operator, last, count):
    lists = """#include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_ARGS_DECL(Foo, ASCENDC_TPL_UINT_DECL(N, 10, ASCENDC_TPL_UI_RANGE, 1, 0, LAST));
        ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_RANGE, 1, 0, LAST)));"""
    body = "#if TILING_KEY_VAR / 100 == 4\nRun(x);\n#endif"
    operator(body, before=lists.replace("LAST", str(last)))
    assert len(found("empty-kernel")) == count


@pytest.mark.parametrize(
    ("head", "condition", "count"),
    [
        ("void", "__CCE_AICORE__ >= 220", 1),
        ("void", "defined(__NPU_ARCH__)", 1),
        ("void", "!defined(__NPU_ARCH__)", 0),
        ("void", "!defined(ASCENDC_CPU_DEBUG)", 0),
        ("void", "__NPU_ARCH__ == 2201 || defined(__ASC_NPU_HOST__)", 0),
        ("__aicore__ inline void", "__NPU_ARCH__ == 2201", 0),
    ],
)
@pytest.mark.parametrize("options", [(), ("--arch", "2201")])
def test_hidden_launch(found, write, head, condition, count, options):
    write("k.cpp", f"{head} Launch(char* x) {{\n#if {condition}\n    shift<<<8>>>(x);\n#endif\n}}\n")
    assert len(found("hidden-launch", *options)) == count
