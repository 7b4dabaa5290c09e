"""`--cc`: a real compiler builds a kernel against the headers, in CPU-debug mode."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from archpp.ascend.constants import header_constants
from archpp.ascend.generate.render import MAIN_HEADER
from archpp.errors import ArchppError
from archpp.targets.target import Target
from archpp.workspace.encoding import decode

TIMEOUT_SECONDS = 120

STUB_DEF = """\
#pragma once
#define __aicore__
#define __global__
#define __gm__
"""

_PROGRAM = """\
#include "{arch}/{header}"
#include "{header}"
#include "asc_data_types.h"
#include "asc_template_keys.h"
#if __has_include("asc_apis.h")
#include "asc_apis.h"
#endif

int32_t g_coreType = AscendC::AIV;
uint64_t g_tilingKey = 1;
static_assert(sizeof(KernelMetaType) == 1 && KERNEL_TYPE_MAX == {kernel_type_max}, "KernelMetaType");

struct Tiling {{ int32_t shape[K_MAX_SHAPE_DIM + 1]; }};
ASCENDC_TPL_ARGS_DECL(Probe, ASCENDC_TPL_DTYPE_DECL(X, DT_FLOAT));

{mark} __aicore__ inline int Helper() {{ return DT_FLOAT16; }}

extern "C" __global__ __aicore__ int Kernel()
{{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    KERNEL_TASK_TYPE(2, KERNEL_TYPE_AIC_ONLY);
    REGISTER_TILING_DEFAULT(Tiling);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", Tiling);
    PRELOAD(1);
    if ASCEND_IS_AIV {{ if (TILING_KEY_IS(1)) return Helper(); }}
    if ASCEND_IS_AIC {{ if (TILING_KEY_LIST(2, 3)) return 2; }}
    if ASCEND_IS_NOT_AIV {{ if ASCEND_IS_NOT_AIC {{ return 3; }} }}
    return 0;
}}
"""


def compiler_command(spelling: str) -> list[str]:
    """A program's name or path, or else words such as `ccache g++`. No shell reads them."""
    try:
        words = [spelling] if shutil.which(spelling) else shlex.split(spelling)
    except ValueError as error:
        raise ArchppError(f"cannot read the compiler command {spelling!r}: {error}") from None
    if not words or not shutil.which(words[0]):
        raise ArchppError(f"no compiler {spelling!r}")
    return words


def compile_probe(command: Sequence[str], folder: Path, target: Target, whitelist: Sequence[str]) -> str:
    """The compiler's first complaint about the headers in `folder`, which has a stub_def.h, or nothing."""
    source, result = folder / "probe.cpp", folder / "probe.o"
    source.write_text(
        _PROGRAM.format(
            arch=target.arch,
            header=MAIN_HEADER,
            kernel_type_max=header_constants()["kernel_types"].index("KERNEL_TYPE_MAX"),
            mark=" ".join(f'__ASC_USE_RESERVED_UBUF__({number}, "banned")' for number in whitelist),
        )
    )
    result.unlink(missing_ok=True)
    defines = [f"-D{name}={body}" for name, body in target.macros]
    arguments = [*command, "-std=c++17", *defines, f"-I{folder}", "-c", str(source), "-o", str(result)]
    try:
        run = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise ArchppError(f"{command[0]} did not finish in {TIMEOUT_SECONDS} seconds") from None
    except OSError as error:
        raise ArchppError(f"cannot run {command[0]}: {error.strerror}") from None
    if run.returncode == 0:
        return "" if result.exists() else "it wrote no object file"
    lines = decode(run.stderr).splitlines() or [f"it ended with status {run.returncode}"]
    return next((line for line in lines if "error" in line), lines[0])
