"""archpp against clang, pcpp and itself. docs/benchmarks.md has the method and the figures.

python benchmarks/speed.py CORPUS [CASE...]
"""

import compileall
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from measure import Command, Cost, compare, measure, median, total

import archpp
from archpp.ascend.architectures import builtin_table
from archpp.ascend.sdk import open_sdk
from archpp.ascend.targets import build_matrix
from archpp.targets.target import HOST, Target
from archpp.workspace.workspace import Workspace

KERNELS = Path(__file__).with_name("kernels.txt").read_text().split()
DEVICE_TARGETS = [each for each in build_matrix(builtin_table(), (), ["device"]).targets if each.arch != HOST]
ONE_TARGET = next(target for target in DEVICE_TARGETS if target.name == "3510-vec")
SEED = 1


@dataclass
class Bench:
    corpus: Path
    scratch: Path
    sample: int
    repeats: int

    @property
    def sdk(self) -> Path:
        return self.corpus / "asc-devkit"

    @property
    def operators(self) -> Path:
        return self.corpus / "ops-nn"

    @cached_property
    def kernel_folders(self) -> list[str]:
        return sorted({kernel.partition("/op_kernel/")[0] + "/op_kernel" for kernel in KERNELS})

    @cached_property
    def include_flags(self) -> list[str]:
        """The SDK's folders, and the headers that exist only after installation."""
        installed = self.scratch / "installed"
        (installed / "kernel_tiling").mkdir(parents=True)
        (installed / "kernel_tiling/kernel_tiling.h").touch()
        search_path = open_sdk(str(self.sdk), Workspace(Path.cwd())).search_path
        for alias in (entry for entry in search_path if entry.prefix):
            real = Path(alias.path)
            for header in real.rglob("*.h") if real.is_dir() else [real]:
                spelt = installed / alias.prefix / header.relative_to(real)
                if not spelt.exists():
                    spelt.parent.mkdir(parents=True, exist_ok=True)
                    spelt.write_text(f'#include "{header}"\n')
        return [f"-I{path}" for path in (*(each.path for each in search_path if not each.prefix), installed)]

    def archpp(self, *arguments: str | Path, cwd: Path | None = None) -> Cost:
        command: Command = [sys.executable, "-m", "archpp", *arguments]
        return median(measure(command, cwd or self.operators, accepted=(0, 1)) for _ in range(self.repeats))

    def check_kernels(self, *options: str) -> Cost:
        return self.archpp("check", "-j1", "--sdk", self.sdk, *options, *self.kernel_folders)

    def clang_loop(self, kernel: str) -> Cost:
        command = ["clang", "-E", "-w", "-x", "c++", "-std=c++17", *self.include_flags, kernel]
        return total(measure([*command, *defines(target)], self.operators) for target in DEVICE_TARGETS)


def defines(target: Target) -> list[str]:
    return [f"-D{name}={body}" for name, body in target.macros]


def loop(bench: Bench) -> None:
    sample = random.Random(SEED).sample(KERNELS, bench.sample)
    clang = total(map(bench.clang_loop, sample)).scaled(len(KERNELS) / len(sample))
    compare(
        f"{len(KERNELS)} kernels on {len(DEVICE_TARGETS)} device targets",
        (f"clang -E loop, scaled from {len(sample)} kernels", clang),
        ("archpp check --sdk --mode device", bench.check_kernels("--mode", "device")),
    )


def matrix(bench: Bench) -> None:
    compare(
        "The same folders, by size of matrix",
        ("every target and mode", bench.check_kernels()),
        ("one target", bench.check_kernels("--arch", ONE_TARGET.name, "--mode", "device")),
    )


def preprocess(bench: Bench) -> None:
    header = bench.sdk / "include/kernel_operator.h"
    pcpp = [sys.executable, "-c", "from pcpp.pcmd import main; main()", "--passthru-unfound-includes"]
    flags = [*bench.include_flags, *defines(ONE_TARGET), "-D__cplusplus=201703L"]
    compare(
        f"kernel_operator.h for {ONE_TARGET.name}",
        ("pcpp", measure([*pcpp, header, *flags], bench.scratch)),
        (
            "archpp preprocess",
            bench.archpp("preprocess", header, "--sdk", bench.sdk, "--arch", ONE_TARGET.name),
        ),
    )


def cores(bench: Bench) -> None:
    compare(
        "All of ops-nn",
        ("one core", bench.archpp("check", "-j1")),
        ("two cores", bench.archpp("check", "-j2")),
    )


def hook(bench: Bench) -> None:
    sample = random.Random(SEED).sample(KERNELS, 5)
    mean = 1 / len(sample)
    compare(
        f"One kernel, the mean of {len(sample)}",
        (f"clang -E on its {len(DEVICE_TARGETS)} targets", total(map(bench.clang_loop, sample)).scaled(mean)),
        (
            "archpp check --sdk",
            total(bench.archpp("check", "--sdk", bench.sdk, k) for k in sample).scaled(mean),
        ),
    )


def growth(bench: Bench) -> None:
    def section(number: int) -> str:
        return (
            f"#if __NPU_ARCH__ == 2201 && defined(FEATURE_{number})\n#define TILE_{number}(n) ((n) * 2)\n"
            f"#elif __NPU_ARCH__ == 3510\n#define TILE_{number}(n) ((n) * 4)\n"
            f"#else\n#define TILE_{number}(n) (n)\n#endif\n"
            f"// Section {number}.\n__aicore__ inline int Run{number}(int n)\n"
            f'{{\n    if ASCEND_IS_AIV {{ printf("%d", TILE_{number}(n)); }}\n    return n;\n}}\n'
        )

    def check(files: int, sections: int) -> Cost:
        folder = bench.scratch / f"{files}x{sections}"
        folder.mkdir()
        for file in range(files):
            numbers = range(file * sections, (file + 1) * sections)
            (folder / f"k{file}.h").write_text(
                '#include "kernel_operator.h"\n' + "".join(map(section, numbers))
            )
        return bench.archpp("check", "-j1", cwd=folder)

    compare("Ten times the files", ("3,000 files", check(3000, 5)), ("300 files", check(300, 5)))
    compare("Ten times the size", ("15,000 sections", check(1, 15_000)), ("1,500 sections", check(1, 1500)))


CASES: dict[str, Callable[[Bench], None]] = {
    case.__name__: case for case in (loop, matrix, preprocess, cores, hook, growth)
}


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option(
    "--sample", default=20, type=click.IntRange(1, len(KERNELS)), help="Kernels that clang runs on."
)
@click.option("--repeats", default=3, type=click.IntRange(1), help="Runs of archpp; the median counts.")
def main(corpus: Path, cases: tuple[str, ...], sample: int, repeats: int) -> None:
    """CORPUS holds checkouts of asc-devkit and ops-nn."""
    compileall.compile_dir(Path(archpp.__file__).parent, quiet=1)  # As installing does.
    with TemporaryDirectory() as scratch:
        bench = Bench(corpus, Path(scratch), sample, repeats)
        for name in cases or CASES:
            CASES[name](bench)


if __name__ == "__main__":
    main()
