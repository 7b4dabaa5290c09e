"""Which translation units a kernel's build becomes, and what each is given."""

import gc
import json

import pytest

from archpp.compiler.process import ask_worker
from archpp.facts.file import FileFacts

CLEAN = [], []
UMBRELLA = '#include "kernel_operator.h"\n'
TEMPLATE_KEYS = f"""{UMBRELLA}#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Scale, ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 0, 1, 2));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 0, 1, 2)));
template <int MODE>"""


def limit_waves(monkeypatch, entries):
    for limit in ("_FIRST_WAVE", "_SMALL_WAVE", "_LARGEST_WAVE"):
        monkeypatch.setattr(f"archpp.ascend.compiling.waves.{limit}", entries)


def precompiled(unit):
    return [
        line.rpartition("/")[2][:-1]
        for line in dict(unit.unit.prefix.texts)[unit.unit.prefix.main].splitlines()[1:]
    ]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("", 1),
        ("DTYPE_X a;", 2),
        ("DTYPE_X a; DTYPE_Y b;", 3),
        ("#define TYPE_OF(name) DTYPE_##name\nTYPE_OF(Y) a;", 3),
        ("#if ORIG_DTYPE_X == DT_FLOAT || ORIG_DTYPE_Y == DT_FLOAT\nint a;\n#endif", 2),
        ("#if 0\nDTYPE_X a;\n#endif", 1),
        ("if (TILING_KEY_IS(1)) {} else if (TILING_KEY_IS(2)) {}", 1),
        ("if constexpr (TILING_KEY_IS(1)) {}\nif constexpr (TILING_KEY_IS(2)) {}", 2),
    ],
)
def test_only_what_changes_the_tokens_makes_another_unit(body, count, operator, units, compiled):
    kernel = operator(body)
    assert [targets for _, targets in units(kernel)] == ["all"] * count
    assert compiled(kernel) == CLEAN


@pytest.mark.parametrize(
    "body",
    [
        "if ASCEND_IS_AIV { return; }",
        "#ifdef __DAV_CUBE__\nint a;\n#endif",
        "AscendC::TBuf<AscendC::TPosition::A1> buffer;",
        "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);",
    ],
)
def test_sides_that_can_differ_are_two_units(body, operator, units):
    assert [targets for _, targets in units(operator(body))] == ["2201-cube", "2201-vec"]


def test_a_side_that_is_not_built_is_not_compiled(operator, compiled, units):
    fault = '#ifdef __DAV_CUBE__\nint a = "text";\n#endif'
    assert len(compiled(operator(fault))[0]) == 1
    kernel = operator(f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);\n{fault}")
    assert (compiled(kernel), [targets for _, targets in units(kernel)]) == (CLEAN, ["2201-vec"])


def test_one_unit_instantiates_every_template_key(operator, units, compiled):
    kernel = operator('static_assert(MODE != 2, "not this one");', TEMPLATE_KEYS)
    ((unit, _),) = units(kernel)
    assert unit.unit.entries == ("scale<0>", "scale<1>", "scale<2>")
    assert compiled(kernel)[0][0].startswith("in key 2: ")


def test_waves_hold_each_pair_once_and_end_early_only_past_the_limit(operator, units, compiled, monkeypatch):
    head = TEMPLATE_KEYS.replace("2, ASCENDC_TPL_UI_LIST", "5, ASCENDC_TPL_UI_LIST")
    head = head.replace("0, 1, 2", ", ".join(map(str, range(30))))
    kernel = operator("DTYPE_X x_value; DTYPE_Y y_value; static_assert(MODE != 0);", head)

    def pairs():
        return [(unit.rows, entry) for unit, _ in units(kernel) for entry in unit.unit.entries]

    assert (len(pairs()), len(set(pairs())), compiled(kernel)[1]) == (90, 90, [])
    for limit in ("_MOST_TREE_BYTES", "_SAMPLE_TREE_BYTES"):
        monkeypatch.setattr(f"archpp.ascend.compiling.waves.{limit}", 1)
    assert len(pairs()) == 30
    messages, skips = compiled(kernel, "--no-cache")
    assert (len(messages), skips) == (1, ["limit"])


def test_a_failure_is_a_skip_for_the_later_waves_too(operator, archpp, sdk, monkeypatch):
    limit_waves(monkeypatch, 3)
    kernel = operator("#ifdef __DAV_CUBE__\n#pragma clang __debug crash\n#endif", TEMPLATE_KEYS)
    [skip] = archpp("check", kernel, "--sdk", sdk, "--format", "json").json["skipped"]
    assert (skip["reason"], skip["targets"]) == ("compiler", ["2201-cube", "2201-vec"])


def test_cheap_keys_are_all_compiled_however_many(operator, compiled):
    head = TEMPLATE_KEYS.replace("2, ASCENDC_TPL_UI_LIST", "10, ASCENDC_TPL_UI_LIST")
    head = head.replace("0, 1, 2", ", ".join(map(str, range(700))))
    messages, skips = compiled(operator("DTYPE_X value; static_assert(MODE != 699);", head))
    assert ([each.partition(":")[0] for each in messages], skips) == (["in key 699"], [])


@pytest.mark.parametrize(("wave_bytes", "sizes"), [(2**30, [48, 192, 60]), (1, [48] * 6 + [12])])
def test_a_wave_is_as_large_as_its_syntax_tree_allows(wave_bytes, sizes, operator, units, monkeypatch):
    monkeypatch.setattr("archpp.ascend.compiling.waves.UNIT_TREE_BYTES", wave_bytes)
    head = TEMPLATE_KEYS.replace("2, ASCENDC_TPL_UI_LIST", "10, ASCENDC_TPL_UI_LIST")
    kernel = operator("", head.replace("0, 1, 2", ", ".join(map(str, range(300)))))
    assert [len(unit.unit.entries) for unit, _ in units(kernel)] == sizes


def test_a_side_is_judged_for_the_keys_that_start_it(operator, units, compiled, monkeypatch):
    limit_waves(monkeypatch, 1)
    selections = ", ".join(
        f"ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_{kind}), "
        f"ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, {mode}))"
        for mode, kind in enumerate(("AIV_ONLY", "MIX_AIC_1_2"))
    )
    *before, _, template = TEMPLATE_KEYS.splitlines()
    head = "\n".join([*before, f"ASCENDC_TPL_SEL({selections});", template])
    kernel = operator("#ifdef __DAV_CUBE__\nstatic_assert(MODE != 1);\n#endif", head)
    assert [unit.unit.entries for unit, side in units(kernel) if side == "2201-cube"] == [("scale<1>",)]
    assert len(compiled(kernel)[0]) == 1


def test_many_template_keys_are_shared_out_and_all_compiled(operator, units, archpp, sdk, monkeypatch):
    limit_waves(monkeypatch, 2)
    kernel = operator("static_assert(MODE != 2);", TEMPLATE_KEYS)
    assert [unit.unit.entries for unit, _ in units(kernel)] == [("scale<0>", "scale<1>"), ("scale<2>",)]
    result = archpp("check", kernel, "--sdk", sdk, "--format", "json").json
    assert ([each["builds"] for each in result["findings"]], result["skipped"]) == ([None], [])


def test_after_a_crash_the_other_rows_are_not_tried(operator, compiled, monkeypatch):
    kernel = operator("", f"{UMBRELLA}DTYPE_X global;\n#pragma clang __debug crash", socs=("ascend310p",))
    replies = []
    monkeypatch.setattr(
        "archpp.compiler.clang.ask_worker", lambda request: replies.append(ask_worker(request)) or replies[-1]
    )
    assert compiled(kernel, "--select", "default") == ([], ["compiler"])
    assert sum(bool(reply.failure) for reply in replies) == 1


def test_the_facts_of_a_kernel_are_freed_without_a_search_for_cycles(operator, compiled):
    def facts_alive():
        return sum(isinstance(each, FileFacts) for each in gc.get_objects())

    kernel = operator("undeclared.run();")
    gc.collect()
    before = facts_alive()
    gc.disable()
    try:
        assert len(compiled(kernel, "--select", "default")[0]) == 1
        assert facts_alive() == before
    finally:
        gc.enable()


def test_a_template_entry_with_no_keys_is_a_skip(operator, compiled):
    assert compiled(operator("", f"{UMBRELLA}template <int MODE>")) == ([], ["entry"])


def test_a_macro_of_an_operand_picks_its_rows(operator, compiled):
    kernel = operator("static_assert(sizeof(DTYPE_X) == (ORIG_DTYPE_X == DT_FLOAT ? 4 : 2));")
    assert compiled(kernel, "-DORIG_DTYPE_X=DT_FLOAT") == CLEAN


def test_a_definition_with_no_rows_is_named_as_the_cause(operator, compiled, tmp_path):
    kernel = operator("DTYPE_X value;")
    definition = tmp_path / "ops/scale/op_host/scale_def.cpp"
    definition.write_text(definition.read_text().replace("{ge::DT_FLOAT, ge::DT_FLOAT,", "{ge::DT_FLOAT,"))
    messages, skips = compiled(kernel)
    assert (messages, set(skips)) == ([], {"definition"})


def test_a_finding_names_its_row(operator, archpp, sdk):
    kernel = operator("float* values = (DTYPE_Y*)y;")
    assert "ORIG_DTYPE_Y=DT_FLOAT16" in archpp("check", kernel, "--sdk", sdk).stdout


@pytest.mark.parametrize(
    ("before", "headers"),
    [
        (UMBRELLA, ["kernel_operator.h"]),
        (
            f"#define OWN 1\n#if OWN && __NPU_ARCH__\n#endif\n{UMBRELLA}#define Abs Other",
            ["kernel_operator.h"],
        ),
        (f"#define ASCENDC_DUMP 0\n{UMBRELLA}", ["kernel_operator.h"]),
        (f"#define ASCENDC_DUMP 0\n{UMBRELLA}#undef ASCENDC_DUMP", []),
        (f"#define TPipe 1\n{UMBRELLA}", []),
        (
            f'#include "kernel_operator_data_copy_intf.h"\n#define Abs Other\n{UMBRELLA}',
            ["kernel_operator_data_copy_intf.h"],
        ),
        (f"#ifdef GM_ADDR\n#endif\n{UMBRELLA}", []),
        ('#include "kernel_operator_data_copy_intf.h"', ["kernel_operator_data_copy_intf.h"]),
    ],
)
def test_a_header_is_precompiled_only_where_that_changes_nothing(before, headers, operator, units):
    assert [precompiled(unit) for unit, _ in units(operator("", before))] == [headers]


def test_a_macro_of_the_command_line_reaches_the_sdk(own_sdk, operator, compiled):
    umbrella = own_sdk / "include/kernel_operator.h"
    wide = "#if WIDE || ORIG_DTYPE_X == 1\nnamespace AscendC { inline void Wide() {} }\n#endif\n"
    umbrella.write_text(f"{umbrella.read_text()}\n{wide}")
    kernel = operator("AscendC::Wide();")
    assert compiled(kernel, "-DWIDE", sdk=own_sdk) == CLEAN
    assert len(compiled(kernel, sdk=own_sdk)[0]) == 1


def test_a_switch_reaches_the_precompiled_sdk_and_leaves_its_own_test_alone(own_sdk, operator, compiled):
    umbrella = own_sdk / "include/kernel_operator.h"
    default = "#ifndef RANK\n#define RANK 8\n#endif\nenum { rank = RANK };\n"
    umbrella.write_text(f"{umbrella.read_text()}\n{default}")
    head = f"#ifndef RANK\n#define RANK 0\nenum {{ own }};\n#endif\n{UMBRELLA}"
    assert compiled(operator("static_assert(rank == 0 && own == 0);", head), sdk=own_sdk) == CLEAN
    assert len(compiled(operator("static_assert(rank == 0);"), sdk=own_sdk)[0]) == 1


def test_marks_and_launches_are_blanked(write, compiled):
    kernel = write(
        "lone.cpp",
        f"{UMBRELLA}namespace app {{\n[host, aicore] int Two() {{ return 2; }}\n"
        "__global__ [aicore] void run(GM_ADDR x) {}\n"
        "template <class T> __global__ __aicore__ void typed(T x) { x.size(); }\n}\n"
        "void Start(void* stream) { app::run<<<8, 0, stream>>>(nullptr); app::typed<int><<<1>>>(2); }\n",
    )
    messages, skips = compiled(kernel, "--arch", "2002")
    assert (len(messages), skips) == (1, [])
    assert "'int' is not a structure" in messages[0]


def test_no_flag_of_a_database_reaches_clang(write, archpp, sdk, tmp_path, monkeypatch):
    write("lone.cpp", f"{UMBRELLA}__global__ __aicore__ void run(GM_ADDR x) {{ int* pointer = 1.5; }}\n")
    flags = [
        "-fplugin=./own.so",
        "-Xclang",
        "-load",
        "-Xclang",
        "./own.so",
        "-MD",
        "-MF",
        "out.d",
        "-save-temps",
    ]
    command = ["bisheng", "--npu-arch=dav-2002", *flags, "-c", "lone.cpp"]
    write(
        "compile_commands.json",
        json.dumps([{"directory": str(tmp_path), "file": "lone.cpp", "arguments": command}]),
    )
    given = set()
    monkeypatch.setattr(
        "archpp.compiler.clang.ask_worker",
        lambda request: given.update(request.arguments) or ask_worker(request),
    )
    findings = archpp("check", "-p", ".", "--sdk", sdk, "--format", "json").json["findings"]
    assert [each["rule"] for each in findings] == ["compile-error"]
    assert given
    assert given.isdisjoint(set(flags) - {"-Xclang"})
    assert not (tmp_path / "out.d").exists()


@pytest.mark.parametrize(
    ("header", "main"),
    [
        ("#define KERNEL __global__ __aicore__", "KERNEL void run(GM_ADDR x) { int* at = 1.5; }"),
        (
            "#define KERNEL __global__ __aicore__\ntemplate <class T> KERNEL void run(T x) { int* at = x; }",
            "int main() { run<<<1>>>(1.5); }",
        ),
        ("#define DEFINE(name) __global__ __aicore__ void name() { int* at = 1.5; }", "DEFINE(run)"),
    ],
)
def test_a_kernel_may_come_from_a_macro_or_a_header(header, main, write, compiled):
    write("launch.h", f"{UMBRELLA}{header}\n")
    kernel = write("lone.cpp", f'#include "launch.h"\n{main}\n')
    messages, skips = compiled(kernel, "--arch", "2002")
    assert (len(messages), skips) == (1, [])
    assert compiled(kernel, "--select", "default") == ([], ["no-chip"])


def test_a_kernel_with_no_chip_is_a_skip(write, archpp, sdk):
    write("lone.cpp", f"{UMBRELLA}__global__ __aicore__ void run(GM_ADDR x) {{}}\n")
    write("test.cpp", f"{UMBRELLA}__global__ __aicore__ void run(GM_ADDR x);\n")
    write("cuda.cu", "__global__ void run(float* x) {}\n")
    skipped = archpp("check", ".", "--sdk", sdk, "--format", "json").json["skipped"]
    assert [(each["reason"], each["path"]) for each in skipped] == [("no-chip", "lone.cpp")]


def test_a_build_that_lacks_a_header_is_still_a_unit(operator, units, compiled):
    kernel = operator("Tile(1);", f'{UMBRELLA}#include <cstdint>\n#include "absent.h"')
    assert [unit.lacks_headers for unit, _ in units(kernel)] == [True]
    assert compiled(kernel) == ([], ["include"])


def test_every_tiling_macro_declares_its_variable(operator, compiled):
    body = """
        GET_TILING_DATA(data, tiling);
        GET_TILING_DATA_WITH_STRUCT(ScaleTiling, second, tiling)
        GET_TILING_DATA_MEMBER(ScaleTiling, count, count, tiling);
        GET_TILING_DATA_PTR_WITH_STRUCT(ScaleTiling, pointer, tiling);
        COPY_TILING_WITH_STRUCT(ScaleTiling, pointer, copy);
        COPY_TILING_WITH_ARRAY(uint32_t, 1, &pointer->count, array);
        __tiling_data_ptr__ ScaleTiling* same = pointer;
        uint32_t sum = data.count + second.count + count + copy->count + (*array)[0];
    """
    assert compiled(operator(body)) == CLEAN


def test_tiling_data_is_constant_for_an_operator_that_graphs_use(operator, write, archpp, sdk, compiled):
    kernel = operator("GET_TILING_DATA(data, tiling); data.count = 1;", socs=("ascend910b", "ascend310p"))
    assert compiled(kernel) == CLEAN
    assert "const" in compiled(kernel, "-DCONST_TILING")[0][0]
    write("ops/scale/op_graph/scale_proto.h")
    (finding,) = archpp("check", kernel, "--sdk", sdk, "--format", "json").json["findings"]
    assert (finding["severity"], finding["targets"]) == ("warning", ["2201-cube", "2201-vec"])
    assert finding["message"].startswith("with static shapes the tiling data is const: cannot assign")


def test_one_parameter_that_lacks_const_gets_one_warning(operator, compiled):
    before = f"{UMBRELLA}template <class T> struct Run {{ Run(ScaleTiling*); }};"
    kernel = operator("GET_TILING_DATA(data, tiling);\nRun<int> a(&data);\nRun<float> b(&data);", before)
    (kernel.parents[1] / "op_graph").mkdir()
    assert len(compiled(kernel)[0]) == 1


@pytest.mark.parametrize(("flag", "count"), [("true", 1), ("false", 0)])
def test_a_definition_says_whether_shapes_can_be_static(flag, count, operator, compiled, tmp_path):
    kernel = operator("GET_TILING_DATA(data, tiling); data.count = 1;")
    definition = tmp_path / "ops/scale/op_host/scale_def.cpp"
    config = (
        f'OpAICoreConfig it; it.DynamicCompileStaticFlag({flag}); this->AICore().AddConfig("ascend910b", it)'
    )
    definition.write_text(definition.read_text().replace('this->AICore().AddConfig("ascend910b")', config))
    assert len(compiled(kernel)[0]) == count


def test_a_launch_is_no_part_of_an_operators_build(operator, compiled):
    launch = "void Start(void* stream) { old::scale<int><<<8, 0, stream>>>(input, x.y); }"
    assert compiled(operator("", f"{UMBRELLA}{launch}")) == CLEAN


def test_host_structs_nest_and_serve_keys(operator, write, compiled):
    shared = "constexpr int CORES = 2 * HALF; // all\r\n#define HALF 4\r\nBEGIN_TILING_DATA_DEF(Part)\r\n"
    write("ops/base/op_host/part.h", f"\ufeff{shared}TILING_DATA_FIELD_DEF_ARR(int64_t, CORES, sizes);\r\n")
    tiling = """
        #include "base/op_host/part.h"
        BEGIN_TILING_DATA_DEF(Plain) TILING_DATA_FIELD_DEF(uint32_t, count); END_TILING_DATA_DEF;
        BEGIN_TILING_DATA_DEF(Large)
        TILING_DATA_FIELD_DEF_STRUCT(Part, part);
        TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
        // TILING_DATA_FIELD_DEF(Gone, gone);
        END_TILING_DATA_DEF;
        REGISTER_TILING_DATA_CLASS(Scale, Plain)
        REGISTER_TILING_DATA_CLASS(Scale_2, Large)
    """
    body = """
        if (TILING_KEY_IS(1)) { GET_TILING_DATA(data, tiling); (void)data.count; }
        if (TILING_KEY_IS(2)) {
            GET_TILING_DATA_WITH_STRUCT(Large, data, tiling);
            static_assert(sizeof(data.part.sizes) == 64);
        }
    """
    assert compiled(operator(body, tiling=tiling)) == CLEAN


@pytest.mark.parametrize("include", ['#include "../base/base.h"', UMBRELLA])
def test_the_struct_may_be_registered_by_a_neighbour(include, operator, write, compiled):
    registered = "BEGIN_TILING_DATA_DEF(Shared) TILING_DATA_FIELD_DEF(int, rows); END_TILING_DATA_DEF;"
    write("ops/base/op_host/base_tiling.h", f"{registered} REGISTER_TILING_DATA_CLASS(Scale, Shared)")
    write("ops/base/op_kernel/base.h", UMBRELLA)
    kernel = operator("GET_TILING_DATA(data, tiling); (void)data.rows;", include, tiling="")
    assert compiled(kernel) == CLEAN


def test_of_two_registered_structs_the_kernel_gets_the_one_that_it_names(operator, write, compiled):
    newer = "BEGIN_TILING_DATA_DEF(Newer) TILING_DATA_FIELD_DEF(int, rows); END_TILING_DATA_DEF;"
    write("ops/scale/op_host/arch35/newer.h", f"{newer} REGISTER_TILING_DATA_CLASS(Scale, Newer)")
    assert compiled(operator("GET_TILING_DATA(data, tiling); const Newer& same = data;")) == CLEAN


def test_a_struct_of_the_kernel_replaces_the_hosts(operator, compiled):
    body = "REGISTER_TILING_DEFAULT(ScaleTiling); GET_TILING_DATA(data, tiling); (void)data.own;"
    assert compiled(operator(body, f"{UMBRELLA}struct ScaleTiling {{ int own; }};")) == CLEAN


@pytest.mark.parametrize(
    "field", ["TILING_DATA_FIELD_DEF_STRUCT(Absent, a)", "TILING_DATA_FIELD_DEF_ARR(float, ABSENT, a)"]
)
def test_a_struct_that_cannot_be_read_is_a_skip(field, operator, compiled):
    tiling = (
        f"BEGIN_TILING_DATA_DEF(Data) {field}; END_TILING_DATA_DEF; REGISTER_TILING_DATA_CLASS(Scale, Data)"
    )
    assert compiled(operator("GET_TILING_DATA(data, tiling);", tiling=tiling)) == ([], ["definition"])
    assert compiled(operator("", tiling=tiling)) == CLEAN
