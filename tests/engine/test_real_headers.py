"""Third-party headers come out token for token as from gcc."""

from pathlib import Path

import pytest

from archpp.ascend.sdk import open_sdk
from archpp.ascend.targets import MODES
from archpp.engine.facts import TextPolicy, Unit
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.targets.build import Flags, Target
from compilers import macro_flags, run_preprocessor, tokens, write_empty_headers
from defaults import here, settings_with
from engine.harness import errors, output

USES = {
    "sys_macros.h": (),
    "pypto_fwk_log.h": ("__DEVICE__",),
    "glow_support.h": ("GOOGLE_STRIP_LOG=0,1,2,3,4",),
    "ruy_check_macros.h": ("NDEBUG",),
    "op_log_utils.h": (),
}
"""Each reference header, and the switches that it tests."""
ARGUMENTS = ("2201", "3510", '"text"')


def walk_with_stubs(settings: Settings, main: Path, stubs: Path) -> tuple[Session, Unit]:
    """Each header that is not found becomes an empty one in `stubs`, so that gcc can go on too."""
    unresolved = Session(settings, plain=True).run(str(main), TextPolicy()).unresolved
    write_empty_headers(stubs, *(include.spelling[1:-1] for include in unresolved))
    settings.workspace.changed([stubs])
    session = Session(settings, plain=True)
    return session, session.run(str(main), TextPolicy())


def assert_as_gcc(unit: Unit, bit: int, target: Target, main: Path, folders: list[str]) -> bool:
    """Returns whether both accept the file."""
    flags = [*macro_flags((*target.macros, *target.varied)), *(f"-I{folder}" for folder in folders)]
    gcc = run_preprocessor("gcc", main, "-std=gnu++17", *flags)
    assert len(errors(unit, bit)) == gcc.stderr.count(" error: "), (target.name, gcc.stderr)
    assert output(unit, bit) == tokens(gcc.stdout), target.name
    return not gcc.returncode


def a_use_of_each_macro(unit: Unit) -> str:
    uses = set()
    for _, macro in unit.definitions():
        count = len(macro.parameters or ())
        for given in range(count, count + 1 + 2 * macro.variadic):
            arguments = ", ".join(["INFO"] if macro.name.endswith("LOG") else (ARGUMENTS * 9)[:given])
            uses.add(macro.name + f"({arguments})" * (macro.parameters is not None))
    return "".join(f"{use};\n" for use in sorted(uses) if not use.startswith("__STDC"))


@pytest.mark.parametrize("name", USES)
def test_reference_header_and_its_macros(reference: Path, write, tmp_path: Path, name: str) -> None:
    """Every macro is used, some wrongly: the errors must then be as many as gcc's."""
    stubs = tmp_path / "stubs"
    every = name == "sys_macros.h"
    flags = Flags(include_dirs=(str(stubs),))
    settings = settings_with(() if every else ("host",), MODES if every else (), USES[name], flags)
    session, header = walk_with_stubs(settings, reference / name, stubs)
    main = write("main.cc", f'#include "{reference / name}"\n{a_use_of_each_macro(header)}')
    used = session.run(str(main), TextPolicy())
    for index, target in enumerate(session.matrix.targets):
        assert assert_as_gcc(header, 1 << index, target, reference / name, [str(stubs)])
        assert_as_gcc(used, 1 << index, target, main, [str(stubs)])


@pytest.mark.parametrize(("arches", "count"), [((), 11), (("2201-vec",), 1)], ids=["together", "alone"])
def test_kernel_operator(corpus: Path, write, tmp_path: Path, arches: tuple[str, ...], count: int) -> None:
    sdk, stubs = str(corpus / "asc-devkit"), tmp_path / "stubs"
    main = write("main.cc", '#include "kernel_operator.h"\n')
    settings = settings_with(arches, flags=Flags(include_dirs=(str(stubs),)), sdk=sdk)
    session, unit = walk_with_stubs(settings, main, stubs)
    folders = [str(stubs), *(entry.path for entry in open_sdk(sdk, here()).search_path if not entry.prefix)]
    devices = [(index, each) for index, each in enumerate(session.matrix.targets) if each.arch != "host"]
    assert len(devices) == count
    for index, target in devices:
        assert assert_as_gcc(unit, 1 << index, target, main, folders)
