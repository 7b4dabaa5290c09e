"""What holds for every command alike."""

import pytest

SOURCE = "#if __NPU_ARCH__ == 2002\nint a;\n#else\nint b;\n#endif\n"
READERS = [
    "preprocess a.h",
    "macros a.h",
    "expand X --in a.h",
    "why a.h:1",
    "keys a.h",
    "ubuf a.h",
    "specialize a.h",
]


@pytest.mark.parametrize("command", [*READERS, "check", "generate -o out", "report a.h -o a.html", "targets"])
def test_a_bad_mode_or_sdk_is_refused(archpp, write, command):
    write("a.h", SOURCE)
    for option in ("--mode", "--sdk"):
        run = archpp(*command.split(), "--arch", "2002", option, "absent")
        assert (run.status, run.stdout, run.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("command", ["preprocess -P", "specialize"])
def test_text_as_json(archpp, write, command):
    write("a.h", SOURCE)
    run = archpp(*command.split(), "a.h", "--arch", "2002", "--format", "json")
    assert run.json == {"text": "int a;\n", "findings": []}


def test_a_specialised_tree_as_json(archpp, write):
    write("src/a.h", SOURCE)
    command = ("specialize", "src", "-o", "out", "--arch", "2002", "--format", "json")
    assert archpp(*command).json == {"files": ["out/a.h"], "changed": ["out/a.h"], "findings": []}
    assert archpp(*command, "--check").json["changed"] == []


def test_report_gives_the_json_of_check(archpp, write):
    write("a.h", SOURCE.replace("2002", "3501"))
    run = archpp("report", "a.h", "-o", "a.html", "--format", "json")
    assert (run.status, run.json) == (1, archpp("check", "a.h", "--format", "json").json)


def test_defining_the_arch_chooses_the_chip_to_generate(archpp):
    assert list(
        archpp("generate", "-o", "out", "-D__NPU_ARCH__=2002", "--format", "json").json["support"]
    ) == ["2002"]
    refused = archpp("generate", "-o", "out", "-D__NPU_ARCH__=4001")
    assert refused.status == 2
    assert "[arch.4001]" in refused.stderr


def test_defining_the_arch_narrows_ubuf(archpp, write):
    write("a.h", "".join(f'__ASC_USE_RESERVED_UBUF__({n}, "m") void On{n}();\n' for n in (2201, 3510)))
    apis = archpp("ubuf", "a.h", "-D__NPU_ARCH__=3510", "--format", "json").json["apis"]
    assert [api["name"] for api in apis] == ["On3510"]


@pytest.mark.parametrize("flag", ["-std=c++20", "-std c++20", "--std=c++20", "--std c++20"])
def test_spellings_of_the_standard(archpp, write, flag):
    write("a.h", "__cplusplus\n")
    assert archpp("preprocess", "a.h", "-P", *flag.split()).stdout == "202002L\n"


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1#ifndef A_H\n2#define A_H\n3int a;\n4#endif\n", "its line number"),
        ("#define A \\\n\n  1 + \\\n\n  2\n\n", "line ends are doubled"),
    ],
)
def test_a_file_copied_from_a_web_page_gets_its_cause(archpp, write, command, text, cause):
    write("a.h", text)
    assert cause in archpp(*command.split()).stderr


def test_sources_that_gitignore_hides_are_mentioned(archpp, write):
    write(".gitignore", "log/\nbuild/\n")
    write("a.h", SOURCE)
    write("build/a.o", "")
    write("math/log/log.h", "#error seen\n")
    assert ".gitignore leaves out math/log:" in archpp("check").stderr
    assert archpp("check", "math/log").status == 1
    write("archpp.toml", 'exclude = ["log/"]\n')
    assert ".gitignore" not in archpp("check").stderr


def test_preprocess_does_not_drop_a_missing_forced_include(archpp, write):
    write("a.h", '#include "kept.h"\n')
    run = archpp("preprocess", "a.h", "-include", "absent.h", "--format", "json")
    assert run.status == 1
    assert [each["message"] for each in run.json["findings"]] == ['"absent.h" is not found']
