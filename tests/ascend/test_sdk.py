"""`--sdk` on a checkout and on an installed toolkit, and the stand-in for both."""

from pathlib import Path

import pytest

TARGET = ("-P", "--strict-includes", "--arch", "2201-vec")


@pytest.fixture
def kernel(write) -> Path:
    return write("kernel.cpp", '#include "kernel_operator.h"\n#include "lib/matmul_intf.h"\n')


def lay_out(write, root: str) -> None:
    write(f"{root}/include/kernel_operator.h", '#include "part.h"\n#include "impl/basic_api/detail.h"\n')
    write(f"{root}/impl/basic_api/part.h", "first\n")
    write(f"{root}/include/basic_api/part.h", "shadowed\n")
    write(f"{root}/impl/basic_api/detail.h", "detail\n")
    write(f"{root}/include/adv_api/matmul/matmul_intf.h", "matmul\n")


def test_a_checkout_resolves_the_spellings_of_an_install(archpp, write, kernel: Path) -> None:
    lay_out(write, "sdk")
    assert archpp("preprocess", *TARGET, "--sdk", "sdk", kernel).stdout == "first\ndetail\nmatmul\n"


@pytest.mark.parametrize("real", ["cann/aarch64-linux", "elsewhere"], ids=["cpu folder", "link"])
def test_an_install_adds_the_folders_beside_its_root(archpp, write, tmp_path: Path, real: str) -> None:
    lay_out(write, f"{real}/asc")
    write(f"{real}/tikcpp/tikcfw/impl/beside.h", "beside\n")
    if real == "elsewhere":
        write("cann/version.info")
        (tmp_path / "cann/asc").symlink_to(tmp_path / real / "asc")
    write("kernel.cpp", "#include <kernel_operator.h>\n#include <beside.h>\n")
    assert archpp("preprocess", *TARGET, "--sdk", "cann", "kernel.cpp").stdout == "first\ndetail\nbeside\n"


def test_the_environment_names_the_sdk_except_for_a_plain_run(archpp, write, monkeypatch, kernel) -> None:
    lay_out(write, "sdk")
    monkeypatch.setenv("ASCEND_HOME_PATH", "sdk")
    assert archpp("preprocess", *TARGET, kernel).stdout == "first\ndetail\nmatmul\n"
    assert archpp("preprocess", "-P", kernel).stdout == kernel.read_text()


@pytest.mark.parametrize(
    "folder",
    [
        "x86_64-linux/tikcpp/tikcfw",
        "compiler/tikcpp/tikcfw",
        "tools/tikcpp/tikcfw",
        "aarch64-linux/ascendc/include/basic_api",
    ],
)
def test_a_cann_8_install(archpp, write, folder: str) -> None:
    write(f"cann/{folder}/kernel_operator.h", '#include "part.h"\n')
    write(f"cann/{folder}/impl/part.h", "part\n")
    write("kernel.cpp", '#include "kernel_operator.h"\n')
    assert archpp("preprocess", *TARGET, "--sdk", "cann", "kernel.cpp").stdout == "part\n"


def test_a_wrong_variable_is_named_and_spares_what_needs_no_sdk(archpp, monkeypatch, kernel: Path) -> None:
    monkeypatch.setenv("ASCEND_HOME_PATH", "absent")
    assert "absent (from ASCEND_HOME_PATH) does not exist" in archpp("check", kernel).stderr
    assert archpp("targets").status == 0


def test_the_projects_folders_come_before_the_sdk(archpp, write, kernel: Path) -> None:
    lay_out(write, "sdk")
    write("own/kernel_operator.h", "own\n")
    assert archpp("preprocess", *TARGET, "--sdk", "sdk", "-Iown", kernel).stdout == "own\nmatmul\n"


@pytest.mark.parametrize(("folder", "message"), [("absent", "does not exist"), (".", "no kernel_operator.h")])
def test_a_folder_that_is_no_sdk_is_a_usage_error(archpp, kernel: Path, folder: str, message: str) -> None:
    run = archpp("preprocess", *TARGET, "--sdk", folder, kernel)
    assert run.status == 2
    assert message in run.stderr


def test_the_stand_in_expands_as_the_real_checkout_does(archpp, write, corpus: Path) -> None:
    write("kernel.cpp", '#include "kernel_operator.h"\nTILING_KEY_IS(7) ASCEND_IS_AIV DT_FLOAT16\n')
    real = archpp("preprocess", "-P", "--arch", "2201-vec", "--sdk", corpus / "asc-devkit", "kernel.cpp")
    stand_in = archpp("preprocess", "-P", "--arch", "2201-vec", "kernel.cpp")
    assert (real.status, stand_in.status) == (0, 0)
    assert real.stdout.splitlines()[-1] == stand_in.stdout.splitlines()[-1]
    assert "TILING_KEY_IS" not in real.stdout.splitlines()[-1]
