"""archpp against clang, pcpp and itself. docs/benchmarks.md has the method and the figures.

python benchmarks/speed.py CORPUS [CASE...]
"""

import compileall
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from bench import DEVICE_TARGETS, KERNELS, Bench, defines
from growth import INPUTS, Files
from measure import Cost, compare, measure, median, total

import archpp
from archpp.ascend.platform import Ascend
from archpp.check.registry import enabled_rules

ONE_TARGET = next(target for target in DEVICE_TARGETS if target.name == "3510-vec")
_LATER_RULES = (
    *("operator-definition", "unknown-operand", "tiling-key-unbuilt", "empty-kernel", "hidden-launch"),
    *("unsupported-api", "undeclared-name", "macro-captures-name", "branch-syntax", "missing-return"),
    "reserved-ubuf-call",
)
"""The rules on builds and on names. The others need only the preprocessor."""
PREPROCESSOR_ONLY = (
    *("--no-cache", "--no-operators", "--select"),
    ",".join(rule.name for rule in enabled_rules(Ascend(), (), _LATER_RULES)),
)
_DATABASE_ENTRIES = 500
_CORES_FOLDERS = ("activation", "loss", "optim")


def loop(bench: Bench) -> None:
    check = ("check", "-j1", "--sdk", bench.sdk, "--mode", "device", *bench.kernel_folders)
    clang = f"clang -E loop, scaled from {len(bench.sample)} kernels", bench.clang.scaled(len(KERNELS))
    title = f"{len(KERNELS)} kernels on {len(DEVICE_TARGETS)} device targets"
    compare(
        title,
        clang,
        ("no cache, no operators, the preprocessor's rules", bench.archpp(*check, *PREPROCESSOR_ONLY)),
    )
    caches = [bench.folder(bench.first_run[1]) for _ in range(bench.repeats)]
    for label in "the SDK cached, all rules, every build", "the same run again":
        compare(title, clang, (label, median(bench.once(cache, *check) for cache in caches)))


def hook(bench: Bench) -> None:
    clang = f"clang -E on its {len(DEVICE_TARGETS)} targets", bench.clang
    first, cache = bench.first_run
    runs = [bench.archpp("check", "--sdk", bench.sdk, kernel, cache=cache) for kernel in bench.sample]
    mean = total(runs).scaled(1 / len(runs))
    compare(f"One kernel not seen before, the mean of {len(runs)}", clang, ("the SDK cached", mean))
    compare("The first run ever, on one kernel", ("an empty cache", first), clang)


def diff(bench: Bench) -> None:
    tree, kernel, cache = bench.scratch / "repository", bench.sample[0], bench.folder(bench.first_run[1])
    shutil.copytree(bench.operators, tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    git = ["git", "-c", "user.name=archpp", "-c", "user.email=archpp@example.com", "-c", "gc.auto=0"]
    for step in ["init"], ["add", "--force", "."], ["commit", "-m", "All"]:
        measure([*git, *step], tree)
    with (tree / kernel).open("a") as file:
        file.write("\n#if __NPU_ARCH__ != 2002\nconstexpr int added = 1;\n#endif\n")
    measure([*git, "commit", "-am", "One kernel"], tree)
    hook = "check", "--includers", "--sdk", bench.sdk
    bench.once(
        cache, *hook, next(each for each in KERNELS if each != kernel), cwd=tree
    )  # An earlier commit's.
    compare(
        "A commit to one operator of ops-nn",
        ("diff", bench.archpp("diff", "HEAD~", "HEAD", "--sdk", bench.sdk, cwd=tree, cache=cache)),
        ("the hook", bench.archpp(*hook, kernel, cwd=tree, cache=cache)),
    )


def database(bench: Bench) -> None:
    def check(flag: str) -> Cost:
        text = '#include "kernel_operator.h"\n#if N > 1\nint large;\n#endif\n'
        folder = _written(bench, {f"k{n}.cpp": text for n in range(_DATABASE_ENTRIES)})
        entries = [
            {
                "directory": str(folder),
                "file": f"k{n}.cpp",
                "command": f"bisheng --npu-arch=dav-2201 {flag.format(n)} k{n}.cpp",
            }
            for n in range(_DATABASE_ENTRIES)
        ]
        (folder / "compile_commands.json").write_text(json.dumps(entries))
        return bench.archpp(
            "check", "-j1", "-p", ".", "--sdk", bench.sdk, cwd=folder, cache=bench.first_run[1]
        )

    compare(
        f"A compilation database of {_DATABASE_ENTRIES} entries",
        ("each with its own -D", check("-DN={}")),
        ("all with the same", check("-DN=1")),
    )


def matrix(bench: Bench) -> None:
    check = ("check", "-j1", "--sdk", bench.sdk, *PREPROCESSOR_ONLY, *bench.kernel_folders[::4])
    compare(
        "A quarter of the kernels, by size of matrix",
        ("every target and mode", bench.archpp(*check)),
        ("one target", bench.archpp(*check, "--arch", ONE_TARGET.name, "--mode", "device")),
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
        f"The folders {', '.join(_CORES_FOLDERS)} of ops-nn",
        ("one core", bench.archpp("check", "-j1", *_CORES_FOLDERS)),
        ("two cores", bench.archpp("check", "-j2", *_CORES_FOLDERS)),
    )


def growth(bench: Bench) -> None:
    for what, smaller, files, command in INPUTS:
        larger, small = (
            (f"{size:,}", bench.archpp(*command, cwd=_written(bench, files(size))))
            for size in (10 * smaller, smaller)
        )
        compare(f"Ten times the {what}", larger, small)


def _written(bench: Bench, files: Files) -> Path:
    folder = bench.folder()
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


CASES: dict[str, Callable[[Bench], None]] = {
    case.__name__: case for case in (hook, loop, diff, database, matrix, preprocess, cores, growth)
}


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option(
    "--sample", default=20, type=click.IntRange(1, len(KERNELS) - 1), help="Kernels that clang runs on."
)
@click.option("--repeats", default=1, type=click.IntRange(1), help="Runs of archpp; the median counts.")
def main(corpus: Path, cases: tuple[str, ...], sample: int, repeats: int) -> None:
    """CORPUS holds checkouts of asc-devkit and ops-nn."""
    compileall.compile_dir(Path(archpp.__file__).parent, quiet=1)  # As installing does.
    with TemporaryDirectory() as scratch:
        bench = Bench(corpus, Path(scratch), sample, repeats)
        for name in cases or CASES:
            CASES[name](bench)


if __name__ == "__main__":
    main()
