"""`archpp generate --apis`, with real compilers."""

from pathlib import Path

import pytest

from archpp.cli.main import main
from compilers import COMPILERS, run_compiler

SDK = Path(__file__).parents[3] / "examples/sdk"


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headers")
    with pytest.raises(SystemExit, match="0"):
        main(
            ["generate", "--apis", "--sdk", str(SDK), "--arch", "2002,2201", "--no-cache", "-o", str(folder)]
        )
    return folder / "asc_apis.h"


@pytest.fixture(params=COMPILERS)
def errors(request, header):
    def compile_text(text, arch=None):
        flags = ["-fsyntax-only", "-pedantic", "-Werror", *([f"-D__NPU_ARCH__={arch}"] if arch else [])]
        return run_compiler(request.param, text, *flags, "-include", header).stderr

    return compile_text


def test_a_condition_tells_the_chips_apart(errors):
    text = "#if !ASC_HAS_API(MoveValues)\n#error lacking\n#endif\n"
    assert ["lacking" in errors(text, arch) for arch in (2002, 2201, None)] == [True, False, True]


def test_a_requirement_names_the_api_and_the_chips(errors):
    text = "ASC_REQUIRE_API(MoveValues);\nvoid f() { ASC_REQUIRE_API(MoveValues); }\n"
    assert "MoveValues is not available on 2002; it works on 2201, 3002" in errors(text, 2002)
    assert errors(text, 2201) == errors(text) == ""


@pytest.mark.parametrize("text", ["#if ASC_HAS_API(MoveVlaues)\n#endif\n", "ASC_REQUIRE_API(MoveVlaues);\n"])
def test_a_misspelt_name_is_an_error(errors, text):
    assert "error" in errors(text, 2201)


def test_a_template_that_breaks_a_promise_writes_nothing(archpp, write, tmp_path):
    fault = "#undef ASC_HAS_API\n#define ASC_HAS_API(name) 1\n"
    write("mine/asc_apis.h.j2", '{% include "builtin/asc_apis.h.j2" %}\n' + fault)
    run = archpp("generate", "--apis", "--sdk", SDK, "--arch", "2002", "--templates", "mine", "-o", "out")
    assert "ASC_HAS_API(MoveValues) must give `0`" in run.stdout
    assert not (tmp_path / "out").exists()
