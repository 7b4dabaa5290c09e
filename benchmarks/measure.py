"""Run commands, and account for their CPU time, wall time and peak memory."""

import os
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_mb: float
    """Of the largest process."""

    def scaled(self, factor: float) -> "Cost":
        return Cost(self.cpu * factor, self.wall * factor, self.peak_mb)

    def __str__(self) -> str:
        return f"{self.cpu:7.2f} s CPU {self.wall:7.2f} s wall {self.peak_mb:5.0f} MB"


def measure(
    command: Command, cwd: Path, accepted: Sequence[int] = (0,), variables: Mapping[str, str] | None = None
) -> Cost:
    """A command that fails may have stopped early, so that ends the benchmark."""
    started = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env={**os.environ, **(variables or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    assert process.stderr
    errors = process.stderr.read().decode(errors="replace")
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in accepted:
        raise SystemExit(
            f"{' '.join(map(str, command))[:400]} ended with {process.returncode}:\n{errors[-2000:]}"
        )
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def total(costs: Iterable[Cost]) -> Cost:
    costs = list(costs)
    return Cost(
        sum(each.cpu for each in costs), sum(each.wall for each in costs), max(e.peak_mb for e in costs)
    )


def median(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs, key=lambda cost: cost.cpu)
    return ordered[len(ordered) // 2]


def compare(title: str, above: tuple[str, Cost], below: tuple[str, Cost]) -> None:
    """Print two costs, and the ratios of the first to the second."""
    first, second = above[1], below[1]
    print(title)
    for label, cost in (above, below):
        print(f"  {label:<52}{cost}")
    ratios = first.cpu / second.cpu, first.wall / second.wall, first.peak_mb / second.peak_mb
    print("  {:<52}{:7.2f} x CPU {:7.2f} x wall {:5.2f} x memory\n".format("ratio", *ratios), flush=True)
