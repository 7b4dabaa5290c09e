"""The real trees, and how archpp and clang are run on them."""

import random
import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from measure import Command, Cost, measure, median, total

from archpp.ascend.platform import Ascend
from archpp.project.settings import Settings
from archpp.targets.target import HOST, Target
from archpp.workspace.cache import FOLDER_VARIABLE
from archpp.workspace.workspace import Workspace

KERNELS = Path(__file__).with_name("kernels.txt").read_text().split()
_WORKSPACE = Workspace(Path.cwd())
DEVICE_TARGETS = [each for each in Settings(Ascend(), _WORKSPACE).matrix().targets if each.arch != HOST]
_SEED = 1


@dataclass
class Bench:
    corpus: Path
    scratch: Path
    sample_size: int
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
    def sample(self) -> list[str]:
        return random.Random(_SEED).sample(KERNELS, self.sample_size)

    @cached_property
    def include_flags(self) -> list[str]:
        """The SDK's folders, and the headers that exist only after installation."""
        installed = self.scratch / "installed"
        (installed / "kernel_tiling").mkdir(parents=True)
        (installed / "kernel_tiling/kernel_tiling.h").touch()
        search_path = Ascend().open_sdk(str(self.sdk), _WORKSPACE).search_path
        for alias in (entry for entry in search_path if entry.prefix):
            real = Path(alias.path)
            for header in real.rglob("*.h") if real.is_dir() else [real]:
                spelt = installed / alias.prefix / header.relative_to(real)
                if not spelt.exists():
                    spelt.parent.mkdir(parents=True, exist_ok=True)
                    spelt.write_text(f'#include "{header}"\n')
        return [f"-I{path}" for path in (*(each.path for each in search_path if not each.prefix), installed)]

    @cached_property
    def clang(self) -> Cost:
        """The mean cost of preprocessing one kernel for each device target."""
        command = ["clang", "-E", "-w", "-x", "c++", "-std=c++17", *self.include_flags]
        runs = [[*command, kernel, *defines(target)] for kernel in self.sample for target in DEVICE_TARGETS]
        return total(measure(run, self.operators) for run in runs).scaled(1 / len(self.sample))

    @cached_property
    def first_run(self) -> tuple[Cost, Path]:
        """Checking one kernel that is not in the sample, and the cache that this leaves."""
        kernel, cache = next(each for each in KERNELS if each not in self.sample), self.folder()
        return self.once(cache, "check", "--sdk", self.sdk, kernel), cache

    def folder(self, like: Path | None = None) -> Path:
        """A new one."""
        folder = Path(mkdtemp(dir=self.scratch))
        return Path(shutil.copytree(like, folder, dirs_exist_ok=True)) if like else folder

    def once(self, cache: Path, *arguments: str | Path, cwd: Path | None = None) -> Cost:
        command: Command = [sys.executable, "-m", "archpp", *arguments]
        variables = {FOLDER_VARIABLE: str(cache), str(Ascend.sdk_variable): ""}
        return measure(command, cwd or self.operators, (0, 1), variables)

    def archpp(self, *arguments: str | Path, cwd: Path | None = None, cache: Path | None = None) -> Cost:
        """Each run starts from its own copy of the cache, or from an empty one."""
        return median(self.once(self.folder(cache), *arguments, cwd=cwd) for _ in range(self.repeats))


def defines(target: Target) -> list[str]:
    return [f"-D{name}={body}" for name, body in target.macros]
