"""Run `preprocess` and `check` on runaway and very large inputs, each under a 1 GB memory cap.

    python tests/fuzz/hostile.py [NAME...]

Prints how each run ended, with its CPU time and peak memory. The exit status is 1 if any crashed or hung.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MEMORY_BYTES = 2**30
CPU_SECONDS = 30
IDENTITY = "#define F(x) x\n"


def numbered(template: str, count: int) -> str:
    """The template over and over, with `{0}` counting from 1 and `{1}` from 0."""
    return "".join(template.format(index + 1, index) for index in range(count))


def doubling(times: int) -> str:
    return "#define A0 x\n" + numbered("#define A{0} A{1} A{1}\n", times)


INPUTS: dict[str, Callable[[], str]] = {
    "doubles-40-times": lambda: doubling(40) + "A40\n",
    "doubles-17-times": lambda: doubling(17) + "A17\n",
    "doubles-in-condition": lambda: doubling(40) + "#if A40\n#endif\n",
    "doubles-in-arguments": lambda: "#define D(x) x x\n" + "D(" * 40 + "1" + ")" * 40,
    "doubles-by-pasting": lambda: "#define P(x) x##x\n#define D(x) P(x)\n" + "D(" * 40 + "a" + ")" * 40,
    "doubles-by-quoting": lambda: "#define S(x) #x\n#define D(x) S(x)\n" + "D(" * 40 + "a" + ")" * 40,
    "doubles-a-long-string": lambda: doubling(17).replace("x", f'"{"x" * 100_000}"') + "A17\n",
    "quotes-many-long-strings": lambda: (
        doubling(17).replace("x", f'"{"x" * 100_000}"') + "#define S(x) #x\n#define D(x) S(x)\nD(A17)\n"
    ),
    "many-large-expansions": lambda: doubling(17) + "A17\n" * 1000,
    "many-uses": lambda: IDENTITY + "F(1) " * 3_000_000,
    "includes-itself-twice": lambda: '#include "input.h"\n' * 2,
    "includes-fan-out": lambda: "#if __INCLUDE_LEVEL__ < 40\n" + '#include "input.h"\n' * 2 + "#endif\n",
    "includes-much-text": lambda: (
        "#if __INCLUDE_LEVEL__ < 40\n" + '#include "input.h"\n' * 2 + "#endif\n" + "int x;\n" * 10_000
    ),
    "includes-a-device": lambda: '#include "/dev/zero"\n',
    "includes-a-pipe": lambda: '#include "pipe"\n',
    "includes-a-link-loop": lambda: '#include "loop"\n#include "loop/x.h"\n',
    "binary": lambda: "\x7fELF\0\0\0" * 1000,
    "oversized": lambda: "int x;\n" * 5_000_000,
    "nested-calls": lambda: IDENTITY + "F(" * 20_000 + "1" + ")" * 20_000,
    "unclosed-calls": lambda: IDENTITY + "F(" * 300_000,
    "parentheses": lambda: "#if " + "(" * 50_000 + "1" + ")" * 50_000 + "\n#endif\n",
    "parentheses-in-a-call": lambda: IDENTITY + "F" + "(" * 50_000 + ")" * 50_000,
    "negations": lambda: "#if " + "!" * 50_000 + "A\n#endif\n",
    "huge-shift": lambda: "#if 1 << 40000000000\n#endif\n",
    "huge-number": lambda: "#if " + "9" * 10_000_000 + "\n#endif\n",
    "huge-string": lambda: '#define S "' + "\\n" * 7_000_000 + '"\nS\n',
    "huge-separated-number": lambda: "#define A\nA " + "1'" * 7_000_000,
    "huge-definition": lambda: "#define A " + "a " * 7_000_000 + "\n",
    "huge-argument": lambda: IDENTITY + "F(" + "a " * 7_000_000 + ")\n",
    "huge-line": lambda: "a = b; /**/ " * 1_000_000,
    "unclosed-comments": lambda: "/* " * 300_000,
    "unclosed-quotes": lambda: "\"a\n'b\n" * 150_000,
    "unclosed-raw-strings": lambda: 'R"x( ' * 300_000,
    "digit-separators": lambda: "1'" * 300_000,
    "blanks": lambda: "#define A" + " " * 300_000 + "\nA" + " " * 300_000 + "\\" + " " * 300_000,
    "chain-of-1500": lambda: numbered("#define A{1} A{0}\n", 1500) + "A0\n",
    "chain-of-1500-calls": lambda: numbered("#define A{1}(x) A{0}(x)\n", 1500) + "A0(1)\n",
    "1000-nested-ifs": lambda: numbered("#if !A{0}\n", 1000) + "x\n" + "#endif\n" * 1000,
    "100000-nested-ifs": lambda: "#if 1\n" * 100_000,
    "many-definitions": lambda: numbered("#define A{0} {0}\nint a{0} = A{0};\n", 50_000),
    "many-long-definitions": lambda: numbered("#define A{0} " + "a+" * 500 + "\n", 15_000),
    "many-null-directives": lambda: "#\n" * 1_900_000,
    "many-errors": lambda: "#endif\n#error x\n" * 150_000,
    "many-invalid-names": lambda: "\\u0061 " * 2_000_000,
    "many-invalid-raw-strings": lambda: 'R"" ' * 3_000_000,
    "many-misplaced-directives": lambda: "x #if\n" * 400_000,
    "many-short-lines": lambda: "ab\n" * 1_900_000 + "__LINE__",
    "many-empty-splices": lambda: "\\\n" * 1_900_000 + "__LINE__",
    "many-uses-of-a-long-macro": lambda: "#define A " + "a " * 100_000 + "\n#\nA" * 100_000,
    "many-errors-on-a-line": lambda: IDENTITY + "F(,) " * 100_000,
    "many-unknowns": lambda: "#if " + numbered("A{0} == 1 || ", 20_000) + "0\n#endif\n",
    "many-parameters": lambda: "#define F(" + numbered("a{0},", 30_000) + "b) " + numbered("a{0} ", 30_000),
    "many-pastes": lambda: "#define A a" + " ## b" * 50_000 + "\nA\n",
    "many-deep-pastes": lambda: (
        doubling(17).replace("x", "a ## b")
        + numbered("#define B{1} B{0}\n", 1500)
        + "#define B1500 A17\nB0\n"
    ),
    "many-kept-pastes": lambda: doubling(12).replace("x", "a ## b " * 10) + "A12\n" * 1000,
    "many-pragmas": lambda: numbered('_Pragma("p{0}")\n', 30_000),
    "many-pushes": lambda: '#pragma push_macro("A")\n' * 100_000,
    "many-splices": lambda: "#define A \\\n" + "a \\\n" * 300_000 + "\nA __LINE__\n",
    "many-line-directives": lambda: numbered("#line {0}\n__LINE__\n", 30_000),
    "elif-chain": lambda: "#if A == 0\n" + numbered("#elif A == {0}\nx\n", 3000) + "#endif\n",
    "dead-elif-chain": lambda: "#if A\n" + numbered("#elif A == {0}\nx\n", 3000) + "#endif\n",
    "directives-in-a-call": lambda: IDENTITY + "F(\n" + "#if 1\na\n#endif\n" * 30_000 + ")\n",
}


def _restrict() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def run_capped(command: str, folder: Path) -> tuple[str, resource.struct_rusage]:
    """How the command ends on `input.h`: works, findings, limit-exceeded, usage error or FAILS."""
    with (folder / "log").open("w+", errors="replace") as log:
        arguments = [sys.executable, "-m", "archpp", command, "input.h"]
        output = log if command == "check" else subprocess.DEVNULL
        process = subprocess.Popen(arguments, cwd=folder, stdout=output, stderr=log, preexec_fn=_restrict)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        messages = log.read()
    if "Traceback" in messages or "MemoryError" in messages:
        return "FAILS", usage
    if "[limit-exceeded]" in messages:
        return "limit-exceeded", usage
    return {0: "works", 1: "findings", 2: "usage error"}.get(process.returncode, "FAILS"), usage


def main(names: list[str]) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.mkfifo(folder / "pipe")
        (folder / "loop").symlink_to("loop")
        for name in names or INPUTS:
            (folder / "input.h").write_text(INPUTS[name]())
            row = f"{name:26}"
            for command in ("preprocess", "check"):
                ending, usage = run_capped(command, folder)
                failures += ending == "FAILS"
                seconds = usage.ru_utime + usage.ru_stime
                row += f"{command}: {ending:15}{seconds:5.1f} s{usage.ru_maxrss // 1024:5} MB   "
            print(row.rstrip(), flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
