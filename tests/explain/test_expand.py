"""`archpp expand` and `archpp.expand`: results, values, findings and hints."""

import pytest

import archpp as library

VECTOR = ["2201-vec", "3510-vec"]
CUBE = ["2201-cube", "3510-cube"]
CORE_HEADER = """\
{constants}
#ifdef __DAV_VEC__
constexpr int32_t g_coreType = AscendC::{on_vector};
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif
#define IS_AIV constexpr(g_coreType == AscendC::AIV)
"""


def results(run):
    assert run.status == 0, run.stderr
    return run.json["results"]


def targets_by(field, run):
    return {result[field]: result["targets"] for result in results(run)}


def test_json_has_the_documented_fields(archpp):
    assert archpp("expand", "__NPU_ARCH__ + 1", "--arch", "2002", "--format", "json").json == {
        "results": [
            {
                "targets": ["2002"],
                "builds": None,
                "text": "2002 + 1",
                "value": 2003,
                "steps": [],
                "findings": [],
            }
        ]
    }


@pytest.mark.parametrize(("macro", "true_on"), [("ASCEND_IS_AIV", VECTOR), ("ASCEND_IS_AIC", CUBE)])
def test_one_text_is_split_by_its_value(archpp, macro, true_on):
    false, true = results(archpp("expand", macro, "--format", "json"))
    assert false["text"] == true["text"]
    assert (false["value"], true["value"], true["targets"]) == (0, 1, true_on)
    assert len(false["targets"]) == 10


def test_text_says_true_false_or_run_time(archpp):
    run = archpp("expand", "ASCEND_IS_AIV", "--arch", "2201", "--mode", "device,cpu")
    assert run.stdout == (
        "2201-cube+device:\n    constexpr(g_coreType == AscendC::AIV)\n    = false\n"
        "2201-vec+device:\n    constexpr(g_coreType == AscendC::AIV)\n    = true\n"
        "2201+cpu:\n    (g_coreType == AscendC::AIV)\n    = decided at run time, by g_coreType\n"
    )


@pytest.mark.parametrize(
    ("flags", "value"), [(["-DTILING_KEY_VAR=3"], 1), (["-DTILING_KEY_VAR=4UL"], 0), ([], None)]
)
def test_tiling_key(archpp, flags, value):
    assert list(targets_by("value", archpp("expand", "TILING_KEY_IS(3)", *flags, "--format", "json"))) == [
        value
    ]


def test_a_header_that_declares_the_wrong_core_is_believed(archpp, write):
    write("a.h", CORE_HEADER.format(constants="", on_vector="AIC"))
    assert list(targets_by("value", archpp("expand", "IS_AIV", "--in", "a.h", "--format", "json"))) == [0]


@pytest.mark.parametrize(
    ("constants", "value"),
    [
        ("", 2),
        ("namespace AscendC {\n#if 1\nconstexpr int32_t AIV = 3 + 4;\n#endif\n}", 7),
        ("#define SEVEN 7\nnamespace AscendC { static const int AIV{SEVEN}; }", 7),
        ("namespace other {\n#if 1\nconstexpr int32_t AIV = 7;\n#endif\n}", 2),
        ("enum class Engine { AIV = 7 };", 2),
        ('const char* text = "constexpr int AIV = 7;"; // constexpr int AIV = 7;', 2),
        ("constexpr int NOT_AIV = 7;", 2),
        ("#if 0\nconstexpr int AIV = 7;\n#endif", 2),
    ],
)
def test_constants_come_from_the_header(archpp, write, constants, value):
    write("a.h", CORE_HEADER.format(constants=constants, on_vector="AIV"))
    run = archpp("expand", "g_coreType", "--in", "a.h", "--format", "json")
    assert targets_by("value", run)[value] == VECTOR


def test_files_are_read_in_order_and_may_be_on_the_include_path(archpp, write):
    write("a.h", "#undef ASCEND_IS_AIC\n#define BOTH ASCEND_IS_AIC TILING_KEY_IS(1)\n")
    run = archpp("expand", "BOTH", "--in", "kernel_operator.h", "--in", "a.h", "--format", "json")
    assert list(targets_by("text", run)) == ["ASCEND_IS_AIC (g_tilingKey == (1))"]


def test_template_key_macros_are_there_by_default(archpp):
    run = archpp("expand", "ASCENDC_TPL_BOOL_DECL(A, 0, 1)", "--mode", "precompile")
    assert "@@ASCENDC_TPL_BOOL_DECL_A@@" in run.stdout


@pytest.mark.parametrize(("pragma", "severity", "status"), [("error", "error", 1), ("warning", "warning", 0)])
def test_a_pragma_is_a_finding_of_the_targets_that_raise_it(archpp, write, pragma, severity, status):
    raising = f'_Pragma("GCC {pragma} \\"no\\"")'
    write("a.h", f"#if __NPU_ARCH__ == 2002\n#define M a {raising}\n#else\n#define M b\n#endif\n")
    run = archpp("expand", "M", "--in", "a.h", "--format", "json")
    clean, raised = run.json["results"]
    [finding] = raised["findings"]
    assert (run.status, clean["findings"]) == (status, [])
    assert (finding["severity"], finding["targets"]) == (severity, ["2002"])


def test_an_unsupported_chip_shows_the_headers_error(archpp):
    run = archpp("expand", "ASCEND_IS_AIV", "-D__NPU_ARCH__=9999")
    assert run.status == 1
    assert "unsupported __NPU_ARCH__" in run.stdout


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["ASCEND_IS_AIX"], "did you mean ASCEND_IS_AIV"),
        (["WHATEVER(1)"], "name the file that defines it with --in"),
        (["TILING_KEY_IS"], "only where it is called, as in TILING_KEY_IS(key)"),
        (["ASCEND_IS_AIV", "--in", "a.h"], "add -include kernel_operator.h"),
        (["WHATEVER", "--in", "a.h"], '"gone.h"'),
    ],
)
def test_a_name_that_does_not_expand_is_explained(archpp, write, arguments, hint):
    write("a.h", '#include "gone.h"\n')
    run = archpp("expand", *arguments)
    assert run.status == 0
    assert arguments[0] in run.stdout
    assert hint in run.stderr


def test_a_good_expansion_gets_no_hint(archpp):
    assert archpp("expand", "TILING_KEY_IS(key)").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give the TEXT"),
        (["X", "--at", "a.h:1"], "neither TEXT nor --in"),
        (["X", "--in", "gone.h"], "cannot read gone.h"),
        (["X", "--in", "."], "cannot read ."),
        (["X", "--in", "binary.h"], "binary or UTF-16"),
    ],
)
def test_bad_input(archpp, write, arguments, message):
    write("binary.h", b"\0")
    run = archpp("expand", *arguments)
    assert (run.status, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr


def doubling(levels):
    return "#define L0 x\n" + "".join(f"#define L{n + 1} L{n} L{n}\n" for n in range(levels))


def test_a_long_result_is_cut_in_text_only(archpp, write):
    write("a.h", doubling(12))
    assert "4,191 more characters" in archpp("expand", "L12", "--in", "a.h").stdout
    assert results(archpp("expand", "L12", "--in", "a.h", "--format", "json"))[0]["text"].count("x") == 4096


def test_a_runaway_expansion_names_the_limit(archpp, write, monkeypatch):
    monkeypatch.setattr("archpp.engine.limits.UNIT_TOKENS", 20_000)
    write("a.h", doubling(40))
    run = archpp("expand", "L40", "--in", "a.h")
    assert (run.status, run.stdout) == (2, "")
    assert "limit of 10,000 tokens" in run.stderr


def test_source_cannot_steer_the_terminal(archpp, write):
    write("a.h", '#define M(x) "\x1b]0;title\x07" x\n')
    run = archpp("expand", 'M("\x1b[2J")', "--in", "a.h", "--steps")
    assert "title" in run.stdout
    assert not {"\x1b", "\x07"} & set(run.stdout)


def test_the_library_agrees_with_the_command(archpp):
    text = '__ASC_USE_RESERVED_UBUF__(2201, 2202, "m")'
    run = archpp("expand", text, "--mode", "device,no-ubuf", "--steps", "--format", "json")
    found = library.expand(text, modes=["device", "no-ubuf"], steps=True)
    assert [result.as_json() for result in found] == run.json["results"]
    assert len(found) == 2
    assert all(result.findings and result.steps for result in found)


def test_the_reference_header(archpp, reference):
    run = archpp("expand", "ASCEND_IS_AIV", "--in", reference / "sys_macros.h", "--format", "json")
    assert targets_by("value", run)[1] == VECTOR


def test_the_sdk(archpp, corpus):
    options = ("--sdk", corpus / "asc-devkit", "--arch", "2002,2201", "--format", "json")
    assert targets_by("value", archpp("expand", "g_coreType", *options)) == {
        0: ["2002"],
        1: ["2201-cube"],
        2: ["2201-vec"],
    }
