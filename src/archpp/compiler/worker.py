"""The process that runs libclang, so that a crash or a runaway template costs only one unit.

It reads pickled requests from standard input and answers each on standard output, until its parent goes.
It imports little, because it starts on the path of every first compile.
"""

import ctypes
import gc
import os
import pickle
import sys
import threading
import time
import zlib
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from clang import cindex

from archpp.compiler import cursors
from archpp.compiler.calls import read_calls
from archpp.compiler.cursors import Cursor, Kind
from archpp.compiler.diagnostics import read_errors
from archpp.compiler.process import ENTRY_VARIABLE, MOST_BYTES, OUT_OF_TIME, Reply, Request

_FOR_SERIALIZATION = 0x10
_SYNTAX_TREE = 1
"""A `CXTUResourceUsageKind`."""
_KEEP_GOING = 0x200
"""Go on after a missing header, so that the calls in the rest are still resolved."""
_MOST_FRAMES = 10_000
"""Following a call takes some twenty frames of Python."""
_SECONDS_BETWEEN_CHECKS = 0.2
_WAITING_FACTOR = 20
"""Waiting uses no CPU, so there is also a limit on the clock. It is loose enough for a busy machine."""


class _Deadline(NamedTuple):
    cpu: float
    clock: float


class _Watchdog(threading.Thread):
    """Ends the process when its parent has gone, or a unit is out of time. libclang releases the GIL."""

    def __init__(self, parent: int) -> None:
        super().__init__(daemon=True)
        self._parent = parent
        self.deadline: _Deadline | None = None

    def allow(self, seconds: float) -> None:
        self.deadline = _Deadline(time.process_time() + seconds, time.monotonic() + seconds * _WAITING_FACTOR)

    def run(self) -> None:
        while os.name != "posix" or os.getppid() == self._parent:
            deadline = self.deadline
            if deadline and (time.process_time() > deadline.cpu or time.monotonic() > deadline.clock):
                os._exit(OUT_OF_TIME)
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        os._exit(0)


def serve(parent: int) -> None:
    _limit_memory()
    sys.setrecursionlimit(_MOST_FRAMES)
    gc.disable()  # Nearly all that a request makes lives until its end.
    requests, replies = os.fdopen(sys.stdin.fileno(), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What clang prints must not pass for a reply.
    watchdog = _Watchdog(parent)
    watchdog.start()
    while requests.peek(1):
        request: Request = pickle.load(requests)
        watchdog.allow(request.seconds)
        try:
            reply = _compile(request)
        except (cindex.LibclangError, cindex.TranslationUnitLoadError, UnicodeError) as error:
            reply = Reply(failure=f"libclang failed: {error}")
        except cindex.TranslationUnitSaveError:
            reply = Reply(failure="clang could not write its precompiled header; is the disk full?")
        watchdog.deadline = None
        pickle.dump(reply, replies)
        replies.flush()
        gc.collect(0)
    os._exit(0)  # Nothing needs freeing.


def _limit_memory() -> None:
    with suppress(ImportError, ValueError, OSError):  # Not every system has the limits, or they are lower.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


def _compile(request: Request) -> Reply:
    options = _KEEP_GOING
    if request.save_as:
        options |= cindex.TranslationUnit.PARSE_INCOMPLETE | _FOR_SERIALIZATION
    index = cindex.Index.create(excludeDecls=True)
    unit = index.parse(request.main, request.arguments, list(request.files.items()), options)
    errors = read_errors(unit, request.finds_returns)
    if request.save_as:
        unit.save(request.save_as)
    calls = read_calls(_entry_functions(unit, request.entries), request.queries) if request.queries else []
    return Reply(errors, _files_read(unit, request), calls, _tree_bytes(unit))


class _Amount(ctypes.Structure):
    _fields_ = (("kind", ctypes.c_int), ("bytes", ctypes.c_ulong))


class _Usage(ctypes.Structure):
    _fields_ = (("_", ctypes.c_void_p), ("count", ctypes.c_uint), ("amounts", ctypes.POINTER(_Amount)))


def _tree_bytes(unit: Any) -> int:
    usage = _library().clang_getCXTUResourceUsage(unit)
    size: int = sum(each.bytes for each in usage.amounts[: usage.count] if each.kind == _SYNTAX_TREE)
    _library().clang_disposeCXTUResourceUsage(usage)
    return size


def _files_read(unit: Any, request: Request) -> dict[str, int]:
    """A checksum of each file that came from disk, as clang read it."""
    checksums = {}
    for name, file in {each.include.name: each.include for each in unit.get_includes()}.items():
        if (
            os.path.normpath(name) not in request.files
            and (path := os.path.realpath(name)) not in request.files
        ):
            size = ctypes.c_size_t()
            start = _library().clang_getFileContents(unit, file, ctypes.byref(size))
            checksums[path] = zlib.crc32(ctypes.string_at(start, size.value) if start else b"")
    return checksums


def _entry_functions(unit: Any, count: int) -> list[Cursor | None]:
    """The function that each entry variable points to, or None where it did not compile."""
    functions: list[Cursor | None] = [None] * count
    for variable in cursors.children(Cursor.from_buffer_copy(unit.cursor)):
        if variable.kind == Kind.VARIABLE and (name := cursors.name_of(variable)).startswith(ENTRY_VARIABLE):
            uses = map(cursors.referenced, cursors.names(variable))
            functions[int(name.removeprefix(ENTRY_VARIABLE))] = next(uses, None)
    return functions


@cache
def _library() -> Any:
    """With the functions that the binding leaves out."""
    library = cindex.conf.lib
    library.clang_getFileContents.argtypes = [cindex.TranslationUnit, cindex.File, ctypes.c_void_p]
    library.clang_getFileContents.restype = ctypes.c_void_p
    library.clang_getCXTUResourceUsage.argtypes = [cindex.TranslationUnit]
    library.clang_getCXTUResourceUsage.restype = _Usage
    library.clang_disposeCXTUResourceUsage.argtypes = [_Usage]
    return library
