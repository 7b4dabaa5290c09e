"""How long the language server takes on a real kernel with the SDK, beside a cold `archpp check`.

    ARCHPP_CORPUS=... python benchmarks/editor.py [KERNEL]

KERNEL is relative to ops-nn. CPU time is that of the server and its workers, read from /proc.
"""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import measure

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lsp.client import Client, plain_environment

KERNEL = "norm/rms_norm/op_kernel/rms_norm.cpp"
ROUNDS = 15


def cpu_seconds(client: Client) -> float:
    processes = (client.process.pid, *client.workers())
    threads = (each for pid in processes for each in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def megabytes(client: Client) -> float:
    pages = (
        Path(f"/proc/{pid}/statm").read_text().split()[1] for pid in (client.process.pid, *client.workers())
    )
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 2**20


def timed(label: str, client: Client, action: Callable[[], object], rounds: int = ROUNDS) -> float:
    """Print the medians, and return that of the CPU time."""
    costs = []
    for _ in range(rounds):
        cpu, wall = cpu_seconds(client), time.perf_counter()
        action()
        costs.append((time.perf_counter() - wall, cpu_seconds(client) - cpu))
    wall, cpu = map(median, zip(*costs, strict=True))
    print(f"  {label:<44}{cpu:7.3f} s CPU {wall:7.3f} s wall", flush=True)
    return cpu


def main() -> None:
    corpus = Path(os.environ["ARCHPP_CORPUS"])
    tree, sdk = corpus / "ops-nn", corpus / "asc-devkit"
    kernel = tree / (sys.argv[1] if len(sys.argv) > 1 else KERNEL)
    with TemporaryDirectory() as cache:
        os.environ["ARCHPP_CACHE_DIR"] = cache
        archpp = [sys.executable, "-m", "archpp"]
        print(kernel.relative_to(tree))
        print(f"  {'indexing the SDK, once':<44}{measure([*archpp, 'apis', 'Add', '--sdk', sdk], tree)}")
        cold = measure([*archpp, "check", "--sdk", sdk, kernel], tree, accepted=(0, 1))
        print(f"  {'check, with only the index cached':<44}{cold}")
        with Client(tree, plain_environment(cache), "--sdk", str(sdk)) as client:
            buffer = client.open(kernel)
            original, macro = buffer.text, re.findall(r"\b[A-Z]+_[A-Z_]+(?=\()", buffer.text)[-1]

            def edit() -> None:
                buffer.edit(f"{original}\nconstexpr int edit{buffer.version} = 0;\n")
                buffer.diagnostics()

            timed("first findings", client, buffer.diagnostics, rounds=1)
            timed("first hover", client, lambda: buffer.hover(macro), rounds=1)
            timed(f"hover on {macro}", client, lambda: buffer.hover(macro))
            after_edit = timed("findings and labels after an edit", client, edit)
            print(f"  {'ratio to the check':<44}{after_edit / cold.cpu:7.3f} x CPU")
            print(f"  {'memory of the three processes':<44}{megabytes(client):7.0f} MB")


if __name__ == "__main__":
    main()
