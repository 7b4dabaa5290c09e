"""Hits and near misses of the rules on keys, kernel types and structs."""

import pytest

DEFAULT = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{});\n"
MIXED = DEFAULT.format("MIX_AIC_1_2")
STRUCT = "REGISTER_TILING_DEFAULT(D);\n"
ONE = "if (TILING_KEY_IS(1)) {}\n"
ON_3510 = "#if __NPU_ARCH__ == 3510\n{}#endif\n"


def kernel(body, before=""):
    return f'#include "kernel_operator.h"\n{before}__global__ __aicore__ void k() {{\n{body}\n}}\n'


def selector(condition, struct="A"):
    return f'REGISTER_TILING_FOR_TILINGKEY("{condition}", {struct});\n'


@pytest.fixture
def check(archpp, write):
    """The findings on some source. `keys` and every mode of `check` must agree on them."""

    def run(source, *options, name="k.cpp"):
        write(name, source)
        commands = (["check"], ["check", "--mode", "device"], ["keys"])
        checked, *others = (
            archpp(*each, name, *options, "--format", "json").json["findings"] for each in commands
        )
        for findings in others:
            assert [(f["rule"], f["line"]) for f in findings if f["path"] == name] == [
                (f["rule"], f["line"]) for f in checked
            ]
        return checked

    return run


HITS = {
    "tiling-key-literal": [
        ("if (TILING_KEY_IS(0x10)) {}", "the build reads 0x10 as key 0; write 16"),
        ("if (TILING_KEY_IS(010)) {}", "reads 010 as key 10; write 8"),
        (
            "#define K (7)\nif (TILING_KEY_IS(K)) {}",
            "drops the key (7), which is no plain decimal number; write 7",
        ),
        (
            "constexpr int K = 7;\nif (TILING_KEY_IS(K)) {}",
            "drops the key K, which is no plain decimal number; write 7",
        ),
        ("TILING_KEY_IS(K);\n#define K 7", "drops the key K"),
        ("enum { K };\nif (TILING_KEY_IS(K)) {}", "drops the key K"),
        ("#define RUN(k) if (TILING_KEY_IS(k)) {}\nRUN(1 << 4)", "reads 1 << 4 as key 1; write 16"),
        ("if (ASCENDC_TILING_KEY_IS_IMPL(0x10)) {}", "write 16"),
        (f"if (TILING_KEY_IS({'9' * 5000})) {{}}", "99999"),
        (MIXED + "if (TILING_KEY_LIST(1, 0x2)) {}", "reads 0x2 as key 0; write 2"),
        (MIXED + "if (TILING_KEY_LIST(1, K)) {}", "drops the key K"),
        (MIXED + "KERNEL_TASK_TYPE(0x1, KERNEL_TYPE_AIV_ONLY);\n" + ONE, "ignores a type for the key 0x1"),
        (MIXED + "KERNEL_TASK_TYPE((1), KERNEL_TYPE_AIV_ONLY);\n" + ONE, "write 1"),
        (MIXED + "KERNEL_TASK_TYPE(010, KERNEL_TYPE_AIV_ONLY);\n" + ONE, "reads 010 as key 10"),
    ],
    "tiling-key-hidden": [
        ("#define K 5\n#if TILING_KEY_VAR == 0\n#elif TILING_KEY_VAR == K\n#endif", "never finds key 5"),
        ("#if 5 == TILING_KEY_VAR\n#endif", "never finds key 5"),
        ("#if TILING_KEY_IS(5)\n#endif", "never finds key 5"),
        ("#if TILING_KEY_VAR > 4\nif (TILING_KEY_IS(5)) {}\n#endif", "never finds key 5"),
        ("#if TILING_KEY_VAR > 4\n#ifndef X\nif (TILING_KEY_IS(5)) {}\n#endif\n#endif", "never finds key 5"),
        ("#if TILING_KEY_VAR < 4\n#else\nif (TILING_KEY_IS(5)) {}\n#endif", "never finds key 5"),
        ("#define K 5\nif (TILING_KEY_VAR == K) {}", "never finds key 5"),
        ("if (5 == TILING_KEY_VAR) {}", "never finds key 5"),
        ("if (TILING_KEY_VAR==(5)) {}", "never finds key 5"),
        (
            "TILING_KEY_IS(1);\nswitch (TILING_KEY_VAR) {\ncase 1: switch (x) { case 9:; }\ncase 5:; }",
            "key 5",
        ),
    ],
    "tiling-key-duplicate": [
        ("#if ORIG_DTYPE_X == DT_FLOAT\n" + ONE + "else " + ONE + "#endif", "key 1"),
        (ONE + "else if (TILING_KEY_IS(2)) {} else if (TILING_KEY_IS(1UL)) {}", "key 1 never reaches"),
        ("#define A 1\n#define B 1\nif (TILING_KEY_IS(A)) f();\nelse if (TILING_KEY_IS(B)) g();", "key 1"),
        ("if (TILING_KEY_IS(1) || TILING_KEY_IS(2)) {}\nelse if (x && TILING_KEY_IS(2)) {}", "key 2"),
        ("if (TILING_KEY_IS(1)) { if (x) {} else {} }\nelse if (TILING_KEY_IS(1)) {}", "key 1"),
        ("#define OR(k) else if (TILING_KEY_IS(k)) {}\n" + ONE + "OR(2)\nOR(1)", "key 1"),
        (ONE + ON_3510.format("else if (TILING_KEY_IS(1)) {}\n"), "(on 3510)"),
        (MIXED + "if (TILING_KEY_LIST(1, 2)) {}\nelse if (TILING_KEY_IS(2)) {}", "key 2"),
    ],
    "tiling-key-list": [
        (MIXED + "if (TILING_KEY_LIST(1, 2, 3)) {}", "exactly 2 keys"),
        (MIXED + "if (TILING_KEY_LIST()) {}", "takes 1 to 8 keys; given 0"),
        (MIXED + "if (TILING_KEY_LIST(1, 2) || TILING_KEY_IS(3)) {}", "all 3 keys on this line"),
        (MIXED + ONE + "if (TILING_KEY_LIST(1, 2)) {}", "loses key 2"),
        (
            MIXED + DEFAULT.format("AICORE") + "if (TILING_KEY_LIST(1, 2)) {}",
            "has the type KERNEL_TYPE_AICORE",
        ),
        (
            "KERNEL_TASK_TYPE(1, KERNEL_TYPE_MIX_AIC_1_1);\nif (TILING_KEY_LIST(1, 2)) {}",
            "key 2 of this list",
        ),
    ],
    "kernel-type": [
        ("KERNEL_TASK_TYPE_DEFAULT(KernelMetaType::KERNEL_TYPE_AIV_ONLY);", "write KERNEL_TYPE_AIV_ONLY"),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)\n;", "no ';' follows it"),
        (DEFAULT.format("AIV_ONLI"), "did you mean KERNEL_TYPE_AIV_ONLY"),
        (DEFAULT.format("VECTORCORE"), "KERNEL_TYPE_VECTORCORE"),
        ("KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);\n" + ONE + "TILING_KEY_IS(2);", "key 2 has no type"),
        (MIXED + "KERNEL_TASK_TYPE(9, KERNEL_TYPE_AIV_ONLY);\n" + ONE, "never finds key 9"),
        (f"#ifdef __DAV_CUBE__\n{MIXED}#else\n{DEFAULT.format('AIV_ONLY')}#endif", "takes the last default"),
        (
            "#define TYPES KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY); \\\n"
            "KERNEL_TASK_TYPE(2, KERNEL_TYPE_AIC_ONLY)\n" + MIXED + "TYPES;\n" + ONE,
            "one kernel type on a line",
        ),
    ],
    "tiling-struct": [
        (STRUCT + "REGISTER_TILING_DEFAULT(E);", "second default struct: E after D"),
        ("REGISTER_TILING_DEFAULT(D) ;", "no ';' directly follows"),
        ("REGISTER_TILING_DEFAULT(D< 1 >);", "cannot read the name D< 1 >"),
        (STRUCT + selector("TILING_KEY_VAR = 1") + ONE, "not a valid #if condition"),
        (STRUCT + selector("TILING_KEY_VAR == ns::K") + ONE, "not a valid #if condition"),
        (STRUCT + selector("TILING_KEY_VAR / 0") + ONE, "not a valid #if condition"),
        (STRUCT + selector("__import__('os')") + ONE, "not a valid #if condition"),
        (STRUCT + selector("TILING_KEY_VAR == K") + ONE, "counts K as 0"),
        (
            STRUCT + selector("TILING_KEY_VAR - 2 > 0") + selector("TILING_KEY_VAR < 2", "B") + ONE,
            "both A and B",
        ),
        (STRUCT.strip() + selector("TILING_KEY_VAR == 1") + ONE, "one registration on a line"),
        ("REGISTER_NONE_TILING;\n" + STRUCT, "REGISTER_NONE_TILING says"),
    ],
}

NEAR_MISSES = [
    "if (TILING_KEY_IS(18446744073709551615ULL)) {}",
    "if (TILING_KEY_IS(0x0)) {}",
    "constexpr int K = 7;\nTILING_KEY_IS(7);\nif (TILING_KEY_IS(K)) {}",
    "if (TILING_KEY_IS(ORIG_DTYPE_X)) {}",
    "#if ORIG_DTYPE_X == DT_INT8\n#define K 3\n#endif\nif (TILING_KEY_IS(K)) {}",
    '// TILING_KEY_IS(0x10)\nputs("TILING_KEY_IS(0x10)");\n#if 0\nTILING_KEY_IS(0x10);\n#endif',
    "#define K 5\nTILING_KEY_IS(K);\n#if TILING_KEY_VAR == K\nif (TILING_KEY_IS(5)) {}\n#endif",
    "#if TILING_KEY_VAR == 0\n#endif",
    "#if TILING_KEY_VAR != 5\n#endif",
    "if (TILING_KEY_VAR % 10 == 5 || TILING_KEY_VAR == 4 + x) {}",
    ON_3510.format("TILING_KEY_IS(5);\n") + "#if TILING_KEY_VAR == 5\n#endif",
    "#if ORIG_DTYPE_X == DT_INT8\nTILING_KEY_IS(5);\n#endif\n#if TILING_KEY_VAR == 5\n#endif",
    ONE + ONE,
    "if constexpr (a) { " + ONE + "} else if constexpr (b) { " + ONE + "}",
    "if (TILING_KEY_IS(1) || TILING_KEY_IS(2)) { " + ONE + "else if (TILING_KEY_IS(2)) {} }",
    "if (TILING_KEY_IS(1) && x) {} else " + ONE,
    "if (!TILING_KEY_IS(1)) {} else " + ONE,
    "if (TILING_KEY_IS(1)) if (x) f(); else " + ONE,
    ONE + "else { f(); }\nif (x) {} else " + ONE,
    "if (x) {}\n#if __NPU_ARCH__ == 2201\nelse " + ONE + "#else\nelse " + ONE + "#endif",
    "if (x) {}\n#if ORIG_DTYPE_X == DT_FLOAT\nelse "
    + ONE
    + "#endif\n#if ORIG_DTYPE_X != ORIG_DTYPE_Y + 1\nelse "
    + ONE
    + "#endif",
    MIXED + "if (TILING_KEY_LIST(1, 2)) {\n" + ONE + "}\nif (TILING_KEY_LIST(1, 2)) {}",
    MIXED + "if (ASCENDC_TILING_KEY_LIST_IMPL(1,\n2)) {}",
    MIXED + DEFAULT.format("AICORE") + ONE,
    MIXED + MIXED,
    DEFAULT.format("AICORE"),
    "#define TYPE KERNEL_TYPE_AIV_ONLY\nKERNEL_TASK_TYPE_DEFAULT(\nTYPE);",
    "KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);\n" + ONE,
    MIXED + "KERNEL_TASK_TYPE(9, KERNEL_TYPE_AIV_ONLY);\n" + ON_3510.format("TILING_KEY_IS(9);\n"),
    MIXED + "}\n__global__ __aicore__ void launched_directly() {\n" + DEFAULT.format("AIV_ONLY"),
    STRUCT + STRUCT + selector("TILING_KEY_VAR == 1") + selector("TILING_KEY_VAR < 2") + ONE,
    STRUCT + selector("defined(TILING_KEY_VAR) and (TILING_KEY_VAR & 0xFFUL) == 1") + ONE,
    STRUCT + selector("TILING_KEY_VAR >= 1") + selector("TILING_KEY_VAR >= 2", "B") + ONE,
    "REGISTER_NONE_TILING;\n" + ONE,
]


@pytest.mark.parametrize(
    ("rule", "body", "message"),
    [(rule, *hit) for rule, hits in HITS.items() for hit in hits],
    ids=lambda text: text[:40],
)
def test_hit(check, rule, body, message):
    [finding] = check(kernel(body))
    assert finding["rule"] == rule
    assert message in finding["message"]


@pytest.mark.parametrize("body", NEAR_MISSES, ids=lambda text: text[:60])
def test_near_miss(check, body):
    assert check(kernel(body)) == []


@pytest.mark.parametrize(
    ("body", "arch", "message"),
    [
        (MIXED, "2002", "does not exist on this architecture"),
        (MIXED, "3002", "stops on any kernel type"),
        (MIXED + DEFAULT.format("MIX_AICORE"), "2002", "is reserved"),
        (
            MIXED + DEFAULT.format("AICORE") + "KERNEL_TASK_TYPE(1, KERNEL_TYPE_AICORE);\n" + ONE,
            "2201",
            "not exist",
        ),
        (MIXED + "if (TILING_KEY_LIST(1, 2)) {}", "5102", "needs separate cube and vector cores"),
    ],
)
def test_a_chip_must_be_supported_only_if_it_is_named(check, body, arch, message):
    assert check(kernel(body)) == []
    [finding] = check(kernel(body), "--arch", arch)
    assert message in finding["message"]


@pytest.mark.parametrize("arch", ["3003", "3113", "5102", "host"])
def test_any_type_is_fine_where_types_are_ignored(archpp, write, arch):
    write("k.cpp", kernel(DEFAULT.format("NONSENSE") + MIXED + DEFAULT.format("AIV_ONLY")))
    assert archpp("check", "k.cpp", "--arch", arch).status == 0
    assert archpp("check", "k.cpp", "--arch", "2201").status == 1


def test_only_a_count_that_the_macro_takes_is_a_warning(check):
    lists = "".join(f"if (TILING_KEY_LIST({', '.join(['7'] + [str(n)] * (n - 1))})) {{}}\n" for n in (1, 9))
    assert [finding["severity"] for finding in check(kernel(MIXED + lists))] == ["warning", "error"]


@pytest.mark.parametrize(
    "body",
    [
        "if (TILING_KEY_IS(KEY)) {}",
        "#if TILING_KEY_VAR == 5\n#endif",
        "KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);\n" + ONE + "TILING_KEY_IS(2);",
        "KERNEL_TASK_TYPE_DEFAULT(MY_TYPE);",
        "if (TILING_KEY_LIST(1, 2)) {}",
        selector("TILING_KEY_VAR == 1") + ONE,
        STRUCT + selector("MODE == 1"),
    ],
)
def test_what_another_file_may_supply_is_withheld(check, body):
    assert len(check(kernel(body, '#include <cstdint>\n#include "kernel_tiling/kernel_tiling.h"\n'))) == 1
    assert check(kernel(body, '#include "generated.h"\n')) == []
    assert check(f"inline void Dispatch() {{\n{body}\n}}\n", name="dispatch.h") == []


@pytest.mark.parametrize("body", ["TILING_KEY_IS(0x10);", "constexpr int K = 7;\nTILING_KEY_IS(K);"])
def test_what_is_written_plainly_is_not(check, body):
    [finding] = check(f'#include "generated.h"\ninline void Dispatch() {{\n{body}\n}}\n', name="dispatch.h")
    assert finding["rule"] == "tiling-key-literal"


def test_a_known_macro_is_left_to_the_build(check, write):
    write("archpp.toml", 'known-macros = ["KEY"]\n')
    assert check(kernel("TILING_KEY_IS(KEY);")) == []


def test_a_flaw_is_placed_at_its_call_and_names_the_other_line(check):
    [finding] = check(kernel("if (TILING_KEY_IS(1)) {\n} else if (TILING_KEY_IS(2) || TILING_KEY_IS(1)) {}"))
    assert (finding["line"], finding["column"], finding["notes"][0]["line"]) == (4, 32, 3)


def test_a_header_is_judged_with_the_macros_of_the_kernel_that_includes_it(archpp, write):
    write("wrap.h", "#define CASE_A(k) if (TILING_KEY_IS(k)) {}\n#define CASE(kind, k) CASE_##kind(k)\n")
    write("dispatch.h", "inline void Dispatch() {\nCASE(A, KEY)\n}\n")
    write("outer.h", '#include "dispatch.h"\n')
    write("k.cpp", kernel("Dispatch();", '#define KEY 0x10\n#include "wrap.h"\n#include "outer.h"\n'))
    [finding] = archpp("check", ".", "--format", "json").json["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == ("tiling-key-literal", "dispatch.h", 2)


def test_a_fixed_key_does_not_blind_the_rules(check):
    [finding] = check(kernel("TILING_KEY_IS(0x10);"), "-DTILING_KEY_VAR=1UL")
    assert finding["rule"] == "tiling-key-literal"


def test_a_suppression_holds_for_keys_too(check):
    assert check(kernel("TILING_KEY_IS(0x10);  // archpp: ignore[tiling-key-literal]")) == []
