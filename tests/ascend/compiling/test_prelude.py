"""Each chip's prelude, and the names that are derived from the SDK."""

import shutil
from pathlib import Path

import pytest

from archpp.ascend.architectures import builtin_table
from archpp.ascend.compiling import derived
from archpp.ascend.compiling.prelude import prelude_of
from archpp.ascend.platform import Ascend
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace

CLEAN = [], []
EXAMPLE_SDK = Path(__file__).parents[3] / "examples" / "sdk"


def errors_in_umbrella(sdk, chip, folder):
    session = Session(Settings(Ascend(), Workspace(folder), sdk=str(sdk)))
    prelude = prelude_of(session, chip)
    prefixes = (prelude.prefix(each, {prelude.umbrella_path: prelude.umbrella}) for each in prelude.targets)
    results = [session.compiler.precompile(prefix) for prefix in prefixes]
    return [it.failure for it in results if it.failure] + [
        error.message for it in results for error in it.errors if not error.flag
    ]


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


@pytest.mark.parametrize("chip", builtin_table())
def test_the_umbrella_compiles_on_every_chip(chip, sdk, tmp_path):
    assert errors_in_umbrella(sdk, chip, tmp_path) == []


@pytest.mark.parametrize("chip", builtin_table())
def test_the_real_umbrella_compiles_on_every_chip(chip, corpus, tmp_path):
    assert errors_in_umbrella(corpus / "asc-devkit", chip, tmp_path) == []


def test_every_form_of_a_compilers_name_is_derived(own_sdk, operator, compiled):
    append(
        own_sdk / "include/kernel_operator.h",
        """
        using Lanes = lane_mask;
        #define PASTED(kind) pasted_##kind
        template <typename T> __aicore__ inline T Forms(T value, round_t mode = NEAREST)
        {
            only_in_templates(value, spread_t::WIDE);
            with_arguments<T, 2>(value);
            PASTED(call)(value);
            vendor::tools::stamp(1);
            vendor::flush(static_cast<vendor::line_t>(0), vendor::scope_t::ALL, vendor::LATER);
            switch (mode) { case NEAREST: case UPWARD: break; }
            return value + (read_status() & 1) + static_cast<int>(static_cast<::Shape>(1));
        }
        #if __NPU_ARCH__ == 1001
        inline void Elsewhere() { use(spread_t::NARROW); }
        #endif
        """,
    )
    assert compiled(operator("Lanes lanes; Forms(1); use_it: (void)spread_t::NARROW;"), sdk=own_sdk) == CLEAN


def test_a_function_of_other_chips_is_no_intrinsic(operator, compiled):
    body = "AscendC::LocalTensor<float> a; AscendC::LocalTensor<uint32_t> b; AscendC::Scatter(a, a, b);"
    messages, _ = compiled(operator(body))
    assert "ScatterImpl" in messages[0]


def test_a_header_beyond_the_umbrella_brings_its_own_names(own_sdk, operator, compiled):
    (own_sdk / "include/adv_api/extra.h").write_text("template <class T> void Extra(T t) { spin(t, TURNS); }")
    with_it = operator("Extra(1); spin(TURNS);", '#include "kernel_operator.h"\n#include "lib/extra.h"')
    assert compiled(with_it, sdk=own_sdk) == CLEAN
    assert compiled(operator("spin(1);"), sdk=own_sdk) == ([], ["unknown-name"])


def test_a_header_is_found_by_the_old_name_that_an_install_links_to_it(own_sdk, write, operator, compiled):
    write("sdk/include/adv_api/activation/soft.h", "inline void Soft() {}\n")
    kernel = operator("Soft();", '#include "kernel_operator.h"\n#include "lib/soft/old.h"')
    assert compiled(kernel, sdk=own_sdk) == ([], ["include"])
    link = "file(\n  CREATE_LINK ../activation/soft.h\n  ${BASE}/asc/include/adv_api/soft/old.h SYMBOLIC)\n"
    write("sdk/impl/adv_api/cmake/kernel_headers.cmake", link)
    assert compiled(kernel, sdk=own_sdk) == CLEAN


def test_a_header_of_the_sdk_that_lacks_one_is_a_skip(own_sdk, operator, compiled):
    (own_sdk / "include/host_only.h").write_text('#include "graph/tensor.h"\n')
    kernel = operator("wrong = 1;", '#include "kernel_operator.h"\n#include "host_only.h"')
    assert compiled(kernel, sdk=own_sdk) == ([], ["include"])


def test_a_member_that_the_sdk_never_uses_is_no_finding(operator, compiled):
    assert compiled(operator("auto mode = atomic_op_t::ATOMIC_UNHEARD_OF;"))[0] == []


def test_types_differ_by_chip(operator, compiled):
    kernel = operator("float2 pair; pair.x = threadIdx.x;", socs=("ascend910b", "ascend950"))
    assert compiled(kernel, "--arch", "3510") == CLEAN
    assert compiled(kernel, "--arch", "2201") != CLEAN


def test_address_spaces_do_not_mix(operator, compiled):
    messages, _ = compiled(operator('__gm__ const char* text = "a"; __ubuf__ uint8_t* local = x;'))
    assert len(messages) == 1
    assert "__ubuf__" in messages[0]


def test_the_sdks_tiling_structs_are_generated(operator, compiled):
    before = '#include "kernel_operator.h"\n#include "kernel_tiling/kernel_tiling.h"'
    assert compiled(operator("SoftMaxTiling a; AscendC::tiling::SoftMaxTiling& b = a;", before)) == CLEAN


def test_the_version_of_a_checkout_is_defined(own_sdk, operator, write, compiled):
    (own_sdk / "version.cmake").write_text('set_cann_package(asc-devkit VERSION "9.1.0")\n')
    write("ops/scale/op_kernel/new.h", "static_assert(ASC_DEVKIT_VERSION_NUM == 90100000);\nint fresh;\n")
    before = '#include "kernel_operator.h"\n#if ASC_DEVKIT_MAJOR >= 9\n#include "new.h"\n#endif'
    assert compiled(operator("fresh = 1;", before), sdk=own_sdk) == CLEAN


def test_an_installed_toolkit_brings_its_own_generated_headers(sdk, operator, write, compiled, tmp_path):
    shutil.copytree(sdk, tmp_path / "cann/x86_64-linux/asc")
    tiling = "#pragma once\nstruct SoftMaxTiling { int installed; };\n"
    write("cann/x86_64-linux/tikcpp/tikcfw/kernel_tiling/kernel_tiling.h", tiling)
    write("cann/x86_64-linux/include/version/asc_devkit_version.h", "#define ASC_DEVKIT_MAJOR 12\n")
    kernel = operator("SoftMaxTiling().installed; static_assert(ASC_DEVKIT_MAJOR == 12);")
    assert compiled(kernel, sdk=tmp_path / "cann") == CLEAN


def test_a_small_sdk_needs_no_standard_headers(operator, compiled, monkeypatch):
    monkeypatch.setattr("archpp.compiler.clang.standard_folders", lambda workspace: ())
    kernel = operator("uint32_t count = 8; float a[8]; AscendC::MoveBlocks(a, a, count); AscendC::Limit(a);")
    messages, skips = compiled(kernel, sdk=EXAMPLE_SDK)
    assert (len(messages), skips) == (1, [])
    assert "too few" in messages[0]


def test_the_sdks_own_header_is_compiled_through_the_umbrella(own_sdk, compiled):
    header = own_sdk / "impl/basic_api/kernel_tensor_impl.h"
    assert compiled(header, "--arch", "2002,3002", sdk=own_sdk) == CLEAN
    append(header, '#if __NPU_ARCH__ == 2002\ninline int Count() { return "eight"; }\n#endif')
    messages, _ = compiled(header, "--arch", "2002,3002", sdk=own_sdk)
    assert len(messages) == 1
    assert "return object" in messages[0]
    append(header, '#ifdef WIDE\ninline int Width() { return "wide"; }\n#endif')
    assert len(compiled(header, "--arch", "3002", "-DWIDE", sdk=own_sdk)[0]) == 1


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("; int a = b * scale(c) + (d & mask(e));", {"scale", "mask"}),
        (
            "; T* Make(int); T *Old(int); Box<T> Wrap(int); decltype(auto) Get(); Make(Old(Wrap(Get())));",
            {"decltype"},
        ),
        ("; return turn<T, Box<2>>(a); x.member(); p->member(); Scope::member();", {"turn"}),
    ],
)
def test_calls_are_told_from_declarations(text, calls):
    assert derived.undeclared_calls(text, "") - {"decltype"} == calls - {"decltype"}
