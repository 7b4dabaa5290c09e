"""Hits and near misses of `template-key`."""

import re

import pytest

A = "BOOL_DECL(A, 0, 1)"
N = "UINT_DECL(N, 4, UI_LIST, 8, 2)"


def lists(declared, *selections):
    """Names are given without their `ASCENDC_TPL_`."""
    selected = "".join(f"ARGS_SEL({selection}),\n" for selection in selections)
    text = f"ARGS_DECL(Op, {declared});\n" + f"SEL(\n{selected});\n" * bool(selections)
    return re.sub(r"\b(\w*(?:DECL|SEL)|UI_\w+|INPUT|AI[VC]_ONLY|MIX_\w+)\b", r"ASCENDC_TPL_\1", text)


@pytest.fixture
def check(findings):
    includes = '#include "kernel_operator.h"\n#include "ascendc/host_api/tiling/template_argument.h"\n'
    return lambda text, *options, name="k.cpp": findings(includes + text, *options, name=name)


HITS = [
    (lists("BOOL_DECL(A, 0, true)", "BOOL_SEL(A, true)"), "drops the value true; write 1"),
    (lists("BOOL_DECL(A, 0, 2)", "BOOL_SEL(A, 0)"), "2 does not fit the 1-bit field A"),
    (lists("BOOL_DECL(A)", "BOOL_SEL(A, 0)"), "A has no values"),
    (lists("DTYPE_DECL(T, 1, 1)", "DTYPE_SEL(T, 1)"), "the value 1 twice"),
    (lists("DTYPE_DECL(T, 300)", "DTYPE_SEL(T, 300)"), "300 does not fit"),
    (lists("DTYPE_DECL(T, 256)", "DTYPE_SEL(T, 256)"), "host and kernel disagree"),
    (lists("DTYPE_DECL(T, C_DT_FLOAT16)", "DTYPE_SEL(T, C_DT_FLOAT16)"), "only a DATATYPE"),
    (lists("DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT61)", "DATATYPE_SEL(T, C_DT_FLOAT)"), "C_DT_FLOAT16"),
    (lists("FORMAT_DECL(F, C_FORMAT_ND)", "FORMAT_SEL(F, 2)"), "selected as a FORMAT of plain numbers"),
    (
        "constexpr int MODE_FP32 = 1;\n" + lists("DTYPE_DECL(T, MODE_FP32)", "DTYPE_SEL(T, MODE_FP32)"),
        "as 32; write 1",
    ),
    (lists("UINT_DECL(N, 4, UI_LIST, -1)", "UINT_SEL(N, UI_LIST, -1)"), "reads -1 as 1"),
    (lists("UINT_DECL(N, 4, 8, 2)", "UINT_SEL(N, UI_LIST, 8)"), "lacks ASCENDC_TPL_UI_LIST"),
    (lists("UINT_DECL(N, 4, UI_RANGE, 2, 0, 3)", "UINT_SEL(N, UI_LIST, 1)"), "announces 2 ranges"),
    (lists("UINT_DECL(N, 4, UI_MIX, 1, 0, 3, 2)", "UINT_SEL(N, UI_LIST, 1)"), "the value 2 twice"),
    (lists("UINT_DECL(N, 4, UI_RANGE, 1, 0, 16)", "UINT_SEL(N, UI_LIST, 1)"), "17 values"),
    (
        lists("UINT_DECL(N, 64, UI_LIST, 1), " + A, "UINT_SEL(N, UI_LIST, 1), BOOL_SEL(A, 0)"),
        "pass 64 bits at A",
    ),
    (lists(N, "UINT_SEL(N, UI_LIST, 3)"), "3 is not among the values declared for N"),
    (lists(N, "UINT_SEL(M, UI_LIST, 8)"), "M is not declared"),
    (lists(N, "DTYPE_SEL(N, 8)"), "N is a UINT, but is selected as a DTYPE"),
    (lists(f"{N}, {A}", "BOOL_SEL(A, 0)"), "lacks N"),
    (lists(A, "BOOL_SEL(A, 0), BOOL_SEL(A, 1)"), "selected twice"),
    (lists(N, "UINT_SEL(N, UI_LIST, 8, 2)", "UINT_SEL(N, UI_RANGE, 1, 2, 2)"), "give key 1 (N=2)"),
    (lists(A, "BOOL_SEL(A, 0), KERNEL_TYPE_SEL(AIV_ONLY)", "BOOL_SEL(A, 1)"), "all of them or none"),
    (lists(A, "BOOL_SEL(A, 0), KERNEL_TYPE_SEL(99)"), "99 is no kernel type"),
    (lists(A, "BOOL_SEL(A, 0), DETERMINISTIC_SEL(true, false)"), "exactly one of"),
    (lists(A, "BOOL_SEL(A, 0)") + lists(N), "only the first ASCENDC_TPL_ARGS_DECL"),
    (
        lists(A, "BOOL_SEL(A, 0)") + lists(A, "BOOL_SEL(A, 1)").partition("\n")[2],
        "only the first ASCENDC_TPL_SEL",
    ),
    (lists(A, "BOOL_SEL(A, 0)").replace("\n", " "), "on the list's line"),
]


@pytest.mark.parametrize("name", ["k.cpp", "keys.h"])
@pytest.mark.parametrize(("text", "message"), HITS, ids=[message for _, message in HITS])
def test_hit(check, text, message, name):
    [finding] = check(text, name=name)
    assert finding["rule"] == "template-key"
    assert message in finding["message"]


@pytest.mark.parametrize(
    "text",
    [
        lists(
            f"{N}, {A}",
            "BOOL_SEL(A, 0, 1), UINT_SEL(N, UI_LIST, 8)",
            "UINT_SEL(N, UI_LIST, 2), BOOL_SEL(A, 1)",
        ),
        "#define SMALL (2)\n"
        + lists("UINT_DECL(N, 1, UI_LIST, SMALL, 1000UL)", "UINT_SEL(N, UI_LIST, SMALL)"),
        lists(
            "UINT_DECL(N, 64, UI_RANGE, 1, 0, 18446744073709551615)",
            "UINT_SEL(N, UI_RANGE, 1, 5, 99999999999)",
        ),
        lists("DATATYPE_DECL(T, C_DT_BF16, DT_INT8, INPUT(0))", "DATATYPE_SEL(T, C_DT_BF16, C_DT_INT8)"),
        lists("DTYPE_DECL(T, 255)", "DTYPE_SEL(T, 255), DETERMINISTIC_SEL(true)"),
        lists(A, "BOOL_SEL(A, 0, 1)")
        + "constexpr int K = 1;\nbool b = TILING_KEY_IS(K) || TILING_KEY_IS(0x1);\n",
        lists(A, "\n#if ORIG_DTYPE_X == DT_INT8\nBOOL_SEL(A, 0)\n#endif\n"),
        "#if !defined(ORIG_DTYPE_X)\n#define V 0\n#else\n#define V 1\n#endif\n"
        + lists(A, "BOOL_SEL(A, 0)", "BOOL_SEL(A, V)"),
        "#ifdef __CCE_AICORE__\n#define V 1\n#else\n#define V 0\n#endif\n"
        + lists(A, "BOOL_SEL(A, 0)", "BOOL_SEL(A, V)"),
        '#include "elsewhere.h"\n'
        + lists(f"COMMON_FIELDS(), {A}", "ONE_WAY(), BOOL_SEL(A, 0)", "OTHER(), BOOL_SEL(A, 0)"),
    ],
    ids=range(10),
)
def test_near_miss(check, text):
    assert check(text) == []


@pytest.mark.parametrize(
    "text",
    [lists(A), lists(A, "BOOL_SEL(A, 0)").partition("\n")[2], lists(N, "UINT_SEL(N, UI_LIST, 8, OTHER)")],
)
def test_what_another_file_may_supply_is_withheld(check, text):
    assert [finding["rule"] for finding in check(text)] == ["template-key"]
    assert check(text, name="keys.h") == []
    assert check(f'#include "selections.h"\n{text}') == []


def test_host_code_that_includes_only_the_declaration_is_fine(archpp, write):
    write("keys.h", lists(A))
    write("tiling.cpp", '#include "keys.h"\nint key = GET_TPL_TILING_KEY(1);\n')
    assert archpp("check", ".").status == 0


def test_a_flaw_is_placed_at_its_field_even_among_directives(check):
    text = lists(N, "UINT_SEL(N, UI_LIST, 3)", "\n#ifndef X\nUINT_SEL(N, UI_LIST, 8)\n#endif\n")
    [finding] = check(text)
    assert (finding["line"], finding["column"], finding["notes"][0]["line"]) == (5, 22, 3)


def test_flaws_that_template_keys_give_other_rules(check):
    text = lists(A, "BOOL_SEL(A, 0), KERNEL_TYPE_SEL(AIV_ONLY), TILING_STRUCT_SEL(Big)")
    assert [finding["rule"] for finding in check(text)] == ["tiling-struct"]
    assert [finding["rule"] for finding in check(text, "--arch", "2002")] == ["kernel-type", "tiling-struct"]
