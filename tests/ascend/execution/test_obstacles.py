"""`unsupported-api` and `reserved-ubuf-call`."""

import shutil
from pathlib import Path

import pytest

WORK = "Abs(out, in, count);"
RUN = "kernel.Process(data.count);\n    }"
CAST = "Cast(out.template ReinterpretCast<{}>(), in.template ReinterpretCast<{}>(), {}, count);"
ALL = ("ascend310p", "ascend910b", "ascend950", "kirinx90")
VECTOR_BARRIER = "using namespace AscendC; void Barrier() { if (g_coreType != AIV) { return; } SyncAll(); }"


def chips(finding):
    return {target[:4] for target in finding["targets"]}


def second_key(statements):
    return f"{RUN} else if (TILING_KEY_IS(2)) {{ {statements} }}"


@pytest.mark.parametrize(
    ("statement", "name", "effect", "arches"),
    [
        ("SyncAll();", "SyncAll", "is a stub", {"2002"}),
        ("SetAtomicAdd<T>();", "SetAtomicAdd", "is a stub", {"3003"}),
        ("CrossCoreWaitFlag(1);", "CrossCoreWaitFlag", "is a stub", {"2002", "3003"}),
        ("Brcb(out, in, 1);", "Brcb", "is a stub", {"2002", "3003"}),
        ("source.SetL2CacheHint({});", "GlobalTensor::SetL2CacheHint", "is a stub", {"2002", "3003"}),
        ("\n#define MINE SyncAll()\nMINE;", "SyncAll", "is a stub", {"2002"}),
        ("Gather(out, in, LocalTensor<uint32_t>());", "Gather", "is missing", {"2002", "3003"}),
        ("count = Simt::GetThreadIdx();", "Simt::GetThreadIdx", "is missing", {"2002", "2201", "3003"}),
        ("Transpose(out, in);", "Transpose", "is missing", {"3003"}),
        ("Scatter(out, in, LocalTensor<uint32_t>());", "Scatter", "is missing", {"2201"}),
    ],
)
def test_what_a_chip_lacks(check, statement, name, effect, arches):
    [finding] = check({WORK: WORK + statement}, socs=ALL)
    assert (finding["rule"], chips(finding)) == ("unsupported-api", arches)
    assert finding["message"].startswith(f"AscendC::{name} works on ")
    assert f"but {effect}" in finding["message"]


@pytest.mark.parametrize(
    "statement",
    [
        "SyncAll(GlobalTensor<int32_t>(), LocalTensor<int32_t>());",
        "InitSocState(); DumpTensor(in, 0, count);",
        "if constexpr (sizeof(T) == 1) { SyncAll(); }",
        "if (sizeof(T) == 1) { SyncAll(); }",
        "\n#if __NPU_ARCH__ != 2002\nSyncAll();\n#endif\n",
        CAST.format("half", "float", "RoundMode::CAST_ODD"),
        CAST.format("half", "float", "RoundMode(count)"),
    ],
)
def test_what_cannot_be_blamed(check, statement):
    assert check({WORK: WORK + statement}) == []


def test_a_stub_in_the_branch_of_one_row_names_the_way_and_what_works(check):
    [finding] = check({WORK: WORK + "if constexpr (sizeof(T) == 2) { SyncAll(); }"})
    assert [note["message"] for note in finding["notes"]][:2] == [
        "the kernel starts at magnitude",
        "magnitude calls Process",
    ]
    assert finding["notes"][2]["message"].startswith("on 2002, ")
    assert "gmWorkspace" in finding["help"]


def test_a_stub_under_the_last_of_many_keys(check):
    arms = "".join(f" else if (TILING_KEY_IS({key})) {{ PipeBarrier<PIPE_V>(); }}" for key in range(2, 300))
    [finding] = check({RUN: f"{RUN}{arms} else if (TILING_KEY_IS(300)) {{ SyncAll(); }}"}, socs=ALL[:1])
    assert "SyncAll" in finding["message"]


def test_a_call_counts_where_a_header_is_missing(run, operator):
    operator({WORK: "SyncAll();", "using namespace": '#include "absent.h"\nusing namespace'}, socs=ALL[:1])
    result = run("check", "op", "--select", "unsupported-api", "--format", "json").json
    assert [each["rule"] for each in result["findings"]] == ["unsupported-api"]
    assert [each["reason"] for each in result["skipped"]] == ["include"]


def test_a_type_that_the_chip_refuses(check):
    [finding] = check({WORK: "Div(out, in, in, count);"}, socs=ALL[1:3], types=("FLOAT", "INT32"))
    assert finding["message"].startswith(
        "AscendC::Div does not support <int32_t>, in the row (x, y: DT_INT32)"
    )
    assert (chips(finding), finding["help"]) == ({"2201"}, "on 2201 it takes half and float")


def test_a_pair_of_types_that_has_no_overload(check):
    [finding] = check({WORK: CAST.format("int64_t", "half", "RoundMode::CAST_NONE")}, socs=ALL[:1])
    assert "Cast does not support <int64_t, half>" in finding["message"]
    assert "no Cast between these types" in finding["notes"][-1]["message"]
    assert finding["help"] == "on 2002 it takes (float, half) and (half, float)"


@pytest.mark.parametrize(
    ("statement", "modes"),
    [
        (CAST.format("half", "float", "RoundMode::CAST_RINT"), "CAST_NONE and CAST_ODD"),
        ("auto mode = RoundMode::CAST_RINT;" + CAST.format("float", "half", "mode"), "CAST_NONE"),
    ],
)
def test_a_constant_that_the_chip_refuses(check, statement, modes):
    [finding] = check({WORK: statement}, socs=ALL[:1])
    assert finding["message"].startswith("AscendC::Cast does nothing with CAST_RINT for <")
    assert finding["help"] == f"on 2002 it takes {modes}"


@pytest.mark.parametrize(("types", "count"), [(("FLOAT",), 0), (("FLOAT", "INT32"), 1)])
def test_a_key_for_a_type_counts_only_if_a_row_has_the_type(check, types, count):
    integers = second_key("MagnitudeKernel<int32_t> kernel; kernel.Init(x, y); kernel.Process(data.count);")
    edits = {WORK: "Div(out, in, in, count);", "<DTYPE_X>": "<float>", RUN: integers}
    assert len(check(edits, socs=ALL[1:2], types=types)) == count


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("soc == SocVersion::ASCEND310P", 1),
        ("soc == SocVersion::ASCEND910B", 0),
        ("arch == NpuArch::DAV_2201", 0),
        ("shape.GetStorageFormat() == 29", 0),
    ],
)
def test_a_host_that_asks_for_the_chip_or_a_format_may_never_choose_a_key(check, write, question, count):
    write("op/op_host/op_api/api.cpp", "bool IsServed() { return soc == SocVersion::ASCEND910B; }\n")
    write("op/op_host/choice.cpp", f"bool IsSpecial(TilingContext* context) {{ return {question}; }}\n")
    edits = {RUN: second_key("LocalTensor<int32_t> all; Div(all, all, all, 8);")}
    assert len(check(edits, socs=ALL[1:2])) == count
    assert len(check({WORK: "Div(out, in, in, count);"}, socs=ALL[1:2], types=["INT32"])) == 1


def test_a_row_may_have_a_key_of_its_own(check, run):
    copying = second_key("GlobalTensor<DTYPE_Y> to; to.SetGlobalBuffer((DTYPE_Y*)y); to.SetValue(0, 0);")
    assert (
        check({WORK: "Div(out, in, in, count);", RUN: copying}, socs=ALL[1:2], types=("FLOAT", "INT32")) == []
    )
    [kernel] = run("support", "op", "--arch", "2201", "--format", "json").json["kernels"]
    assert [each["api"] for each in kernel["possible_blockers"]] == ["AscendC::Div"]


@pytest.mark.parametrize(
    ("statement", "flags", "arches"),
    [
        ("Duplicate(out, T(1), 64, 1);", ["--mode", "no-ubuf"], {"3510"}),
        ("Duplicate(out, T(1), 64, 1);", ["--mode", "device,no-ubuf"], {"3510"}),
        ("Duplicate(out, T(1), 64, 1);", ["-D__ASC_DISABLE_RESERVED_UBUF__"], {"3510"}),
        ("Duplicate(out, T(1), 64, 1);", [], set()),
        ("Duplicate(out, T(1), 64);", ["--mode", "no-ubuf"], set()),
        ("SoftMax(out, in, {});", ["--mode", "no-ubuf"], {"2201", "3510"}),
    ],
)
def test_calls_that_need_reserved_ubuf(check, statement, flags, arches):
    findings = check({WORK: statement}, *flags)
    assert set().union(*map(chips, findings)) == arches
    assert all(finding["rule"] == "reserved-ubuf-call" for finding in findings)


def test_a_real_operator_that_calls_a_stub(archpp, corpus):
    kernels, sdk = corpus / "ops-nn/index/scatter_add_with_sorted/op_kernel", corpus / "asc-devkit"
    flags = ("--arch", "3003", "--select", "unsupported-api", "--format", "json")
    found = {
        each["message"].split()[0] for each in archpp("check", kernels, "--sdk", sdk, *flags).json["findings"]
    }
    assert {"AscendC::SetAtomicAdd", "AscendC::SetAtomicNone"} <= found


def test_a_stub_behind_a_test_of_the_side_counts_if_the_test_leaves_no_work(check):
    start = "LocalTensor<T> in = "
    edits = {start: f"if (g_coreType != AIV || !count) {{ return; }} SyncAll(); {start}"}
    assert sorted(each["rule"] for each in check(edits, socs=ALL[:1])) == ["empty-kernel", "unsupported-api"]


def test_a_test_of_the_side_may_spare_a_stub(check):
    assert check({"using namespace AscendC;": VECTOR_BARRIER, WORK: f"{WORK} Barrier();"}, socs=ALL[:1]) == []


@pytest.mark.parametrize(
    ("condition", "is_reported"),
    [
        ("count > 8", True),
        ("count % 8 != 0", True),
        ("count == GetBlockIdx()", True),
        ("sizeof(T) == 4 && count < 8", True),
        ("count == 2", False),
        ("!count", False),
        ("count > 8 && GetBlockIdx()", False),
    ],
)
def test_a_refusal_behind_a_setting_is_only_possible(check, run, condition, is_reported):
    edits = {WORK: f"if ({condition}) {{ Div(out, in, in, count); }}"}
    assert len(check(edits, socs=ALL[1:2], types=["INT32"])) == is_reported
    [kernel] = run("support", "op", "--arch", "2201", "--format", "json").json["kernels"]
    assert len(kernel["possible_blockers"]) == (not is_reported)


def test_a_stub_behind_a_setting_is_reported(check):
    [finding] = check({WORK: f"{WORK} if (count == 2) {{ SyncAll(); }}"})
    assert "SyncAll" in finding["message"]


def test_a_stub_and_a_refusal_in_one_call_are_two_findings(check):
    findings = check({WORK: f"{WORK} SetAtomicAdd<uint8_t>();"}, socs=ALL[1::2])
    assert list(map(chips, findings)) == [{"3003"}, {"2201"}]


@pytest.mark.parametrize("address", ["x", "*(GM_ADDR*)x"])
@pytest.mark.parametrize(("types", "count"), [("FLOAT", 0), ("FLOAT16", 1)])
def test_a_key_for_another_chips_type_is_ruled_out(run, operator, tmp_path, address, types, count):
    bind = f"GlobalTensor<half> from; from.SetGlobalBuffer((half*){address}); SyncAll();"
    edits = {"<DTYPE_X>": "<float>", "Init(x, y);": f"Init({address}, y);", RUN: second_key(bind)}
    operator(edits, socs=ALL[1:2], types=["FLOAT16"])
    lists = f".DataType({{ge::DT_{types}}}).Format({{ge::FORMAT_ND}});"
    own = f'c.Input("x"){lists} c.Output("y"){lists} AICore().AddConfig("ascend310p", c);'
    definition = tmp_path / "op/op_host/magnitude_def.cpp"
    definition.write_text(definition.read_text().replace("AICore()", f"OpAICoreConfig c; {own} AICore()"))
    assert len(run("check", "op", "--format", "json").json["findings"]) == count


def test_integers_that_are_moved_as_floats_rule_no_key_out(check):
    moving = "GlobalTensor<float> to; to.SetGlobalBuffer((float*)y); SyncAll();"
    [finding] = check({WORK: "", RUN: second_key(moving)}, socs=ALL[:1], types=["INT32"])
    assert "SyncAll" in finding["message"]


def test_a_kernel_whose_calls_all_work_needs_no_index(run, write, monkeypatch):
    monkeypatch.setattr("archpp.ascend.index.store.SdkIndex", None)
    write("k.cpp", '#include "kernel_operator.h"\n__global__ void k() { AscendC::SyncAll(); }\n')
    assert run("check", "k.cpp", "--arch", "2201", "--strict").status == 0


def test_a_type_from_a_missing_header_is_not_taken_for_an_integer(run, operator):
    edits = {
        "using namespace": '#include "absent.h"\ntypedef Absent Own;\nusing namespace',
        "<DTYPE_X>": "<Own>",
    }
    operator({**edits, WORK: "Div(out, in, in, count);", "TILE = 1024": "TILE = 1 << 20"}, socs=ALL[1:2])
    assert run("check", "op", "--format", "json").json["findings"] == []


def test_calls_that_are_too_deep_to_follow_are_a_skip(run, operator):
    deep = "template <int n> void Deep() { if constexpr (n) { Deep<n - 1>(); } else { SyncAll(); } }"
    operator(
        {"constexpr uint32_t TILE": f"{deep} constexpr uint32_t TILE", WORK: "Deep<300>();"}, socs=ALL[:1]
    )
    result = run("check", "op", "--format", "json").json
    assert (result["findings"], [each["reason"] for each in result["skipped"]]) == ([], ["limit"])


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("Api(1, Pair{2, 3});", "the overload with 2 arguments is declared for other chips only"),
        ("Mode mode;", "it is declared for other chips only"),
    ],
)
def test_an_overload_or_a_type_that_only_another_chip_declares(archpp, write, statement, reason):
    others = "#if __NPU_ARCH__ == 3510\nenum Mode {};\ninline void Api(int, Pair) { work(); }\n#endif\n"
    common = "struct Pair { int a, b; };\ninline void Api() { work(); }\n"
    write("sdk/include/kernel_operator.h", f"#pragma once\nnamespace AscendC {{\n{common}{others}}}\n")
    start = '#include "kernel_operator.h"\nusing namespace AscendC;\n'
    write("k.cpp", f"{start}__global__ void k() {{ {statement} }}")
    [finding] = archpp("check", "k.cpp", "--sdk", "sdk", "--arch", "2201", "--format", "json").json[
        "findings"
    ]
    assert "works on 3510, but is missing" in finding["message"]
    assert finding["notes"][-1]["message"] == f"on 2201, {reason}"


def test_an_example_inside_the_sdk_is_judged(archpp, write, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "cases/sdk", tmp_path / "sdk")
    write("sdk/examples/k.cpp", '#include "kernel_operator.h"\n__global__ void k() { AscendC::SyncAll(); }\n')
    result = archpp("check", "sdk/examples/k.cpp", "--sdk", "sdk", "--arch", "2002", "--format", "json").json
    assert [each["rule"] for each in result["findings"]] == ["unsupported-api"]


def test_an_overload_that_each_chip_defines_for_itself_is_compared_with_the_others(archpp, write):
    old, new = "inline void Api(short) { ASSERT(false); }", "inline void Api(int) { work(); }"
    functions = f"#if __NPU_ARCH__ == 3510\n{new}\n#else\n{old}\n#endif\n"
    write("sdk/include/kernel_operator.h", f"#pragma once\n#define ASSERT(...)\n{functions}")
    write("k.cpp", '#include "kernel_operator.h"\n__global__ void k() { Api(1); }')
    result = archpp("check", "k.cpp", "--sdk", "sdk", "--arch", "2201", "--format", "json").json
    assert [each["message"][:37] for each in result["findings"]] == ["Api works on 3510, but is a stub that"]


def test_a_key_that_fails_for_one_row_proves_nothing_about_another_call(check):
    floats = second_key("GlobalTensor<float> to; to.SetGlobalBuffer((float*)y); to.SetValue(0, 0);")
    widen = "Cast(LocalTensor<float>(), in, RoundMode::CAST_NONE, count);"
    narrow = "Cast(out, LocalTensor<float>(), RoundMode::CAST_RINT, count);"
    [finding] = check({WORK: f"{widen}\n{narrow}", RUN: floats}, socs=ALL[:1])
    assert finding["line"] == 26
