"""Inputs that can be made any size. Ten times the input may cost twelve times as much."""

from collections.abc import Callable
from typing import NamedTuple

Files = dict[str, str]
_CHECK = ("check", "-j1", "--no-cache")
_UMBRELLA = '#include "kernel_operator.h"\n'
_ENTRY = 'extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR work, GM_ADDR tiling)\n'


class Input(NamedTuple):
    what: str
    smaller: int
    files: Callable[[int], Files]
    command: tuple[str, ...] = _CHECK


def _repeated(text: str, count: int, start: int = 0) -> str:
    return "".join(text.replace("@", str(number)) for number in range(start, start + count))


def _guarded(name: str, text: str) -> str:
    return f"#ifndef {name}\n#define {name}\n{text}#endif\n"


_SECTION = """\
#if __NPU_ARCH__ == 2201 && defined(FEATURE_@)
#define TILE_@(n) ((n) * 2)
#elif __NPU_ARCH__ == 3510
#define TILE_@(n) ((n) * 4)
#else
#define TILE_@(n) (n)
#endif
// Section @.
__aicore__ inline int Run@(int n)
{
    if ASCEND_IS_AIV { printf("%d", TILE_@(n)); }
    return n;
}
"""


def _files(count: int) -> Files:
    return {f"k{n}.h": _UMBRELLA + _repeated(_SECTION, 5, 5 * n) for n in range(count)}


def _sections(count: int) -> Files:
    return {"k.h": _UMBRELLA + _repeated(_SECTION, count)}


def _selectors(count: int) -> Files:
    structs = _repeated("struct Data@ { int size; };\n", count)
    selectors = _repeated('REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == @", Data@);\n', count)
    keys = _repeated("if (TILING_KEY_IS(@)) { *x = 1; }\n", count)
    return {
        "k.cpp": f"{_UMBRELLA}{structs}{_ENTRY}{{\nREGISTER_TILING_DEFAULT(Data0);\n{selectors}{keys}}}\n"
    }


def _shared_guard(count: int) -> Files:
    return {f"h{n}.h": _guarded("COPIED_H", f"int value{n};\n") for n in range(count)}


def _suppressions(count: int) -> Files:
    return {
        "k.h": _repeated("#if __NPU_ARCH__ == 3501 // archpp: ignore[unknown-arch]\nint a@;\n#endif\n", count)
    }


def _pastes(count: int) -> Files:
    dispatch = "#define LOG_INFO(x) x\n#define LOG_ERROR(x) x\n#define LOG(level, x) LOG_##level(x)\n"
    return {"k.h": dispatch + _repeated("int a@ = LOG(LEVEL@, 1);\n", count)}


def _own_umbrella(count: int) -> Files:
    parts = {f"h{n}.h": _guarded(f"H{n}_H", f'#include "all.h"\nint value{n};\n') for n in range(count)}
    return parts | {"all.h": _guarded("ALL_H", _repeated('#include "h@.h"\n', count))}


def _redefinitions(count: int) -> Files:
    step = "#ifdef OPTION_@\n#undef SIZE\n#define SIZE @\n#endif\n"
    step += "#if SIZE > 4 && __NPU_ARCH__ == 2201\nint a@;\n#endif\n"
    return {"k.h": "#define SIZE 0\n" + _repeated(step, count)}


INPUTS = (
    Input("files", 80, _files),
    Input("sections of one file", 600, _sections),
    Input("keys with struct selectors", 200, _selectors),
    Input("siblings that share a guard", 200, _shared_guard),
    Input("suppression comments", 1000, _suppressions),
    Input("paste findings", 500, _pastes),
    Input("headers that include their umbrella", 200, _own_umbrella),
    Input("conditional redefinitions", 300, _redefinitions, ("specialize", "k.h", "--arch", "2201")),
)
