import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from archpp.ascend.index.store import sdk_index
from archpp.project.session import Session
from defaults import settings_with

SDK = Path(__file__).parents[2] / "cases/sdk"
METHODS = """
namespace Reg { inline void Add() { work(); } }
namespace Micro = Reg;
template <class T> struct Queue { Queue() {} void Push(); void operator()() {} };
struct Line : Queue<int> {};
template <class T> void Queue<T>::Push() {
#if !OLD
    work();
#endif
}
"""


def names(archpp, *patterns, sdk="sdk"):
    return [api["name"] for api in archpp("apis", *patterns, "--sdk", sdk, "--format", "json").json["apis"]]


def test_the_evidence_is_the_line_that_decides(archpp, examples):
    [api] = archpp("apis", "MoveValues", "--sdk", examples / "sdk", "--format", "json").json["apis"]
    evidence = {each["arch"]: (Path(each["path"]).name, each["line"]) for each in api["evidence"]}
    assert evidence["2002"] == ("aligned_moves.h", 6)
    assert evidence["2201"][0] == "kernel_operator.h"


def test_the_table(archpp, examples):
    output = archpp("apis", "Move*", "--sdk", examples / "sdk", "--arch", "Ascend310P,3510").stdout
    assert [line.split() for line in output.splitlines()[:4]] == [
        ["API", "2002", "3510"],
        ["AscendC::MoveBlocks", "yes", "yes"],
        ["AscendC::MoveScattered", "-", "yes"],
        ["AscendC::MoveValues", "STUB", "yes"],
    ]
    assert "impl/aligned_moves.h:6" in output


def test_overloads_are_shown_with_their_chips_and_types(archpp):
    command = ("apis", "SyncAll", "Div", "--sdk", SDK, "--arch", "2002,3510")
    output = archpp(*command).stdout
    assert "  SyncAll()\n      stub on 2002; available on 3510\n" in output
    assert "      on 2002 it takes half, float\n" in output
    sync, div = (api["overloads"] for api in archpp(*command, "--format", "json").json["apis"])
    assert [(each["min_arguments"], each["max_arguments"], each["arches"]["2002"]) for each in sync] == [
        (2, 3, "available"),
        (0, 0, "stub"),
    ]
    assert (sync[1]["signature"], sync[1]["types"]) == ("SyncAll()", {})
    assert div[0]["types"]["2002"] == ["half", "float"]


def test_with_no_pattern_the_public_functions_are_counted(archpp, sdk, write):
    write("sdk/impl/inner.h", "void Inner() { work(); }")
    sdk(f'{METHODS}#include "../impl/inner.h"\n#if !OLD\nvoid New() {{ work(); }}\n#endif')
    lines = archpp("apis", "--sdk", "sdk", "--arch", "2002,2201").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[1:5]] == [
        "Working, of 2 in AscendC 0 2",
        "Working, of 1 in the other namespaces 1 1",
        "Stubs, which compile and do nothing 1 0",
        "Missing 1 0",
    ]


def test_a_using_directive_lends_its_functions(archpp, sdk):
    sdk("namespace Own { void Api() { work(); } }\nnamespace User { using namespace Own; }")
    assert names(archpp, "User::Api") == ["AscendC::User::Api"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*", ["AscendC::Queue::Push", "AscendC::Reg::Add"]),
        ("Queue::*", ["AscendC::Queue::Push"]),
        ("Reg::Add", ["AscendC::Reg::Add"]),
        ("AscendC::Micro::Add", ["AscendC::Micro::Add"]),
        ("Line::P*", ["AscendC::Line::Push"]),
        ("eg::Add", []),
        ("[", []),
        ("", []),
        ("::", []),
    ],
)
def test_patterns(archpp, sdk, pattern, expected):
    sdk(METHODS)
    assert names(archpp, pattern) == expected


def test_an_internal_function_is_in_the_table_only_if_nothing_else_matches(archpp, examples):
    assert "AscendC::MoveValuesImpl" not in archpp("apis", "MoveV*", "--sdk", examples / "sdk").stdout
    assert "AscendC::MoveValuesImpl" in archpp("apis", "*Impl", "--sdk", examples / "sdk").stdout


def test_a_chip_that_is_newer_than_the_sdk_is_not_judged(archpp, sdk, write):
    served = ("1001", "2002", "2201", "3002")
    for arch in served:
        write(f"sdk/impl/{arch}.h", "void Api() { work(); }")
    sdk("".join(f'#if __NPU_ARCH__ == {arch}\n#include "../impl/{arch}.h"\n#endif\n' for arch in served))
    write("k.cpp", '#include "kernel_operator.h"\n__global__ void k() { AscendC::Api(); }\n')
    assert "no headers of its own for 3510" in archpp("apis", "--sdk", "sdk", "--arch", "2201,3510").stderr
    result = archpp("check", "k.cpp", "--sdk", "sdk", "--arch", "3510", "--format", "json").json
    assert result["findings"] == []
    assert ["no headers of its own" in each["message"] for each in result["skipped"]] == [True]
    assert archpp("support", "k.cpp", "--sdk", "sdk", "--arch", "3510").status == 2


def test_a_typo_gets_a_hint(archpp, examples):
    assert "did you mean MoveValues" in archpp("apis", "MoveVlaues", "--sdk", examples / "sdk").stderr


def test_headers_that_the_umbrella_leaves_out(archpp, sdk, write):
    sdk("")
    write("sdk/include/adv_api/extra.h", "namespace AscendC { void Extra() { work(); } }")
    assert names(archpp) == ["AscendC::Extra"]


def test_a_header_may_reach_further_on_a_chip_that_it_is_not_meant_for(archpp, sdk, write):
    sdk("", '#if OLD\n#include "old.h"\n#endif')
    write("sdk/include/old.h", '#if !OLD\n#include "../impl/far.h"\n#endif\nvoid Old() { work(); }')
    write("sdk/impl/far.h", "void Far() { work(); }")
    apis = archpp("apis", "*", "--sdk", "sdk", "--arch", "2002", "--format", "json").json["apis"]
    assert [each["arches"]["2002"] for each in apis] == ["missing", "available"]


def test_an_installed_sdk(archpp, write):
    write("cann/x86_64-linux/asc/include/kernel_operator.h", "void Moved() { work(); }")
    assert names(archpp, sdk="cann") == ["Moved"]


def test_linked_folders_are_searched_once(archpp, sdk, write, tmp_path):
    sdk("")
    write("shared/lib/extra.h", "void Extra() { work(); }")
    for name, target in {"lib": "shared/lib", "loop": "sdk/include", "up": ".", "gone.h": "nothing"}.items():
        (tmp_path / "sdk/include" / name).symlink_to(tmp_path / target)
    write("outside.h", "void Outside() { work(); }")
    assert names(archpp) == ["Extra"]


def test_headers_as_windows_saves_them(archpp, write):
    body = "#if __NPU_ARCH__ == 2002\nASSERT(false);\n#else\nwork();\n#endif\n"
    text = f"#define ASSERT(x)\n// 不支持\nvoid Api() {{\n{body}}}"
    write("sdk/include/kernel_operator.h", text.replace("\n", "\r\n").encode("gbk"))
    [api] = archpp("apis", "--sdk", "sdk", "--arch", "2002", "--format", "json").json["apis"]
    assert (api["arches"], api["evidence"][0]["line"]) == ({"2002": "stub"}, 5)


def test_the_index_follows_the_headers(archpp, sdk, write):
    sdk("void First() { work(); }")
    assert names(archpp) == ["AscendC::First"]
    sdk("void Other() { work(); }")
    write("sdk/include/added.h", "void Added() { work(); }")
    assert names(archpp) == ["Added", "AscendC::Other"]


def test_a_chip_of_the_project(archpp, sdk, write):
    sdk("#if __NPU_ARCH__ == 4001\nvoid New() { work(); }\n#endif")
    write("archpp.toml", "[arch.4001]\n")
    [api] = archpp("apis", "--sdk", "sdk", "--format", "json").json["apis"]
    assert [arch for arch, status in api["arches"].items() if status == "available"] == ["4001"]


@pytest.mark.parametrize(
    "command", [["apis"], ["support", "."], ["ubuf", "--calls", "."], ["generate", "--apis", "-o", "out"]]
)
def test_without_an_sdk_one_line_says_what_is_needed(archpp, command):
    run = archpp(*command)
    [line] = run.stderr.splitlines()
    assert (run.status, run.stdout) == (2, "")
    assert "--sdk" in line


def test_the_real_sdk_agrees_with_its_manual(archpp, corpus):
    listed = archpp("apis", "--sdk", corpus / "asc-devkit", "--format", "json").json["apis"]
    statuses = {api["name"]: api["arches"] for api in listed}
    with (Path(__file__).parents[2] / "cases/api-support.tsv").open() as table:
        rows = {row.pop("api"): row for row in csv.DictReader(table, delimiter="\t")}
    pairs = Counter(
        (said, statuses.get(name, {}).get(arch, "missing") in ("stub", "missing"))
        for name, row in rows.items()
        for arch, said in row.items()
    )
    assert pairs["no", True] >= 0.86 * (pairs["no", True] + pairs["no", False])
    assert pairs["yes", True] <= 3


def test_another_process_finds_the_index_in_the_cache(sdk, tmp_path):
    sdk("void Api() { work(); }")
    settings = settings_with(sdk=str(tmp_path / "sdk"), indexes=False)
    assert sdk_index(Session(settings)) is None
    subprocess.run(
        [sys.executable, "-m", "archpp", "apis", "--sdk", settings.sdk], check=True, capture_output=True
    )
    assert sdk_index(Session(settings)).declares("Api")
