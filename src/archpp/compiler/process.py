"""Starts the worker that runs libclang, and talks to it.

Each process of archpp has at most one worker. It starts at the first compile, serves every later one, and
is started again after a crash. Threads take turns. The worker imports this module, so it imports little.
"""

import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from archpp.compiler.call_graph import CallQuery

if TYPE_CHECKING:
    from subprocess import Popen

MOST_SECONDS = 120
"""Of CPU, for one unit."""
MOST_BYTES = 1500 * 10**6
OUT_OF_TIME = 75
"""The worker's exit status."""
ENTRY_VARIABLE = "archpp_entry_"
"""With an entry's index, the name of the global variable that holds the entry's address."""

_START = """
import sys
sys.path += sys.argv[2:]
from archpp.compiler.worker import serve
serve(int(sys.argv[1]))
"""
_INHERITED = ("LD_LIBRARY_PATH", "LIBCLANG_LIBRARY_PATH", "SYSTEMROOT")
"""No other variable reaches clang, which would take include folders and options from some."""
_ENVIRONMENT = {
    "LIBCLANG_DISABLE_CRASH_RECOVERY": "1",  # A process that has crashed is not fit for another unit.
    "TMPDIR": os.devnull,  # `#pragma clang module build` would write a file there.
    "MALLOC_ARENA_MAX": "1",  # Each further arena takes address space, which the limit counts.
    # Memory that one unit has freed is kept for the next, which saves most page faults.
    "MALLOC_TOP_PAD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # A syntax tree is read quicker in large pages.
}


class Request(NamedTuple):
    main: str
    arguments: list[str]
    files: dict[str, bytes]
    """What clang reads in place of the disk."""
    entries: int
    queries: Sequence[CallQuery]
    save_as: str | None
    """Where to write the unit as a precompiled header."""
    seconds: float
    finds_returns: bool = True
    """Whether to look for functions without a `return` even after an error."""


class Reply(NamedTuple):
    errors: Sequence[Any] = ()
    checksums: Mapping[str, int] = {}
    """The CRC-32 of each file that clang read from disk, by real path."""
    calls: Sequence[Any] = ()
    """The answer to each query."""
    tree_bytes: int = 0
    """The size of the syntax tree. It measures the work and, unlike time, is the same in each run."""
    failure: str = ""


class CompileCancelledError(Exception):
    """The result is no longer wanted. It is raised through every cache, so nothing of it is kept."""


def ask_worker(request: Request) -> Reply:
    worker = _worker(os.getpid())
    worker.is_on_unit = not request.save_as
    try:
        if worker.is_cancelled or ((reply := worker.ask(request)).failure and worker.is_cancelled):
            raise CompileCancelledError
    finally:
        worker.is_on_unit = False
    return reply


def stop_worker() -> None:
    """A compile that is under way in another thread fails at once."""
    _worker(os.getpid()).stop()


def cancel_compiles() -> None:
    """From another thread: cancel the compile under way, and all later ones until `allow_compiles`.

    A precompiled header is still finished, since the next compile will need it too.
    """
    worker = _worker(os.getpid())
    worker.is_cancelled = True
    if worker.is_on_unit:
        worker.stop()


def allow_compiles() -> None:
    _worker(os.getpid()).is_cancelled = False


@cache
def _worker(process_id: int) -> "_Worker":
    """A forked process must not share its parent's."""
    from multiprocessing.util import Finalize

    worker = _Worker()
    Finalize(None, worker.stop, exitpriority=0)  # Unlike `atexit`, it also runs in the processes of a pool.
    return worker


class _Worker:
    def __init__(self) -> None:
        self.is_cancelled = False
        self.is_on_unit = False
        self._turn = threading.Lock()
        self._process: Popen[bytes] | None = None

    def ask(self, request: Request) -> Reply:
        with self._turn:
            try:
                process = self._running()
            except OSError as error:
                return Reply(failure=f"the process for clang did not start: {error.strerror}")
            assert process.stdin
            assert process.stdout
            try:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                reply: Reply = pickle.load(process.stdout)
            except (OSError, ValueError, EOFError, pickle.UnpicklingError):
                self.stop()
                return Reply(failure=_cause_of_death(process.returncode, request))
            except BaseException:
                self.stop()  # Its reply would otherwise answer the next request.
                raise
            return reply

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _running(self) -> "Popen[bytes]":
        if self._process and self._process.poll() is None:
            return self._process
        import subprocess
        from importlib.util import find_spec

        self.stop()
        # `-I` keeps the working directory, which is the project's, off the module path.
        packages = [spec.origin for spec in map(find_spec, ("archpp", "clang")) if spec and spec.origin]
        folders = [os.path.dirname(os.path.dirname(origin)) for origin in packages]
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, str(os.getpid()), *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ} | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        return self._process


def _cause_of_death(status: int | None, request: Request) -> str:
    if status == OUT_OF_TIME:
        return f"clang passed its limit of {request.seconds:g} s of CPU"
    return f"clang crashed, or passed its limit of {MOST_BYTES / 10**9:g} GB of memory"
