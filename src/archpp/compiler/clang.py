"""Compile a unit with libclang, and keep the result.

clang is given the project's files as text (`text.py`). It reads the SDK and the standard headers from disk
by itself, and reports a checksum of each. We then read the same files through the workspace, which makes
them inputs of the kept result. Where the workspace has other content (an editor's buffer, a git revision)
or a file holds what is no C++, clang is given that file too, and runs again.

Every argument is built here from typed fields. Macros are written as `#define` lines, so no text of a
project is ever an option.
"""

import os
import platform
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from archpp.compiler import process
from archpp.compiler.batches import Batch, compile_in_batches
from archpp.compiler.call_graph import CallGraph, CallQuery
from archpp.compiler.process import ENTRY_VARIABLE, Reply, Request, ask_worker
from archpp.compiler.text import (
    LEFT_OUT,
    CompactText,
    include_line,
    macro_lines,
    name_for_clang,
    path_of,
    place_in_whole,
    rewritten_in_place,
)
from archpp.compiler.unit import (
    GENERATED,
    Compiled,
    CompileError,
    CompileUnit,
    Location,
    Remark,
    Suggestion,
    missing_header,
)
from archpp.engine import limits
from archpp.engine.dialect import Dialect
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import Place, SourceCache
from archpp.workspace.cache import Cache
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import Workspace, decode, encode

TARGET = "x86_64-linux-gnu"
"""On every host, so that results do not depend on the machine. For Arm, clang rejects some `asm` of SDKs."""
OPTIONS = (
    f"--target={TARGET}",
    "--no-default-config",
    "-nostdinc",
    "-ferror-limit=0",
    "-ftemplate-backtrace-limit=0",
    "-Wno-everything",
    "-Wreturn-type",
    "-Wundefined-inline",
    "-Wuser-defined-warnings",
)
ROOT_VARIABLE = "ARCHPP_SYSROOT"
NO_STANDARD_HEADERS = (
    "this machine has no C++ standard headers; install g++ (apt install g++, or dnf install gcc-c++)"
)
MAIN_OF_PREFIX, _MAIN_OF_UNIT = f"{GENERATED}/prefix", f"{GENERATED}/unit"
"""The texts that clang starts from. They define the macros that it is given."""
_PREFIX_OPTIONS = ("-fpch-instantiate-templates",)
_UNIT_OPTIONS = ("-Xclang", "-fno-validate-pch")
"""clang would compare times of modification. The cache has compared contents."""
_STANDARDS = {
    True: {199711: "98", 201103: "11", 201402: "14", 201703: "17", 202002: "20", 202302: "23", 202400: "2c"},
    False: {0: "89", 199901: "99", 201112: "11", 201710: "17", 202311: "2x"},
}
_MOST_ROUNDS = 8
"""Each round of giving clang other contents may lead it to further files."""
_RESULTS_KEPT = 64


class _Job(NamedTuple):
    """A unit, as clang is given it."""

    unit: CompileUnit
    main: str
    files: dict[str, bytes]
    compact: dict[str, CompactText]
    """The project's among `files`, by real path."""
    arguments: list[str]
    queries: list[CallQuery]
    key: str


class _NoResult(Exception):  # noqa: N818 - it is a result, not a fault of ours
    """Raised through the cache, so that a failure is not kept."""


class Compiler:
    def __init__(self, sources: SourceCache, cache: Cache) -> None:
        self._sources = sources
        self._workspace = sources.workspace
        self._cache = cache
        self._memo = Memo(self._workspace)
        self._recent = Memo(self._workspace, _RESULTS_KEPT)
        """It holds plain data only, so that it keeps no edited file alive."""

    @property
    def standard_folders(self) -> tuple[str, ...]:
        """Those of this machine, which are searched last. Empty if it has none."""
        return self._memo(standard_folders, self._workspace)

    def may_be_standard_header(self, spelling: str) -> bool:
        """`spelling` has its quotes or angle brackets.

        On a machine with no standard headers any `<name>` may be one, so that a compile says what to install.
        """
        if not self.standard_folders:
            return spelling.startswith("<")
        return any(self._workspace.is_file(f"{folder}/{spelling[1:-1]}") for folder in self.standard_folders)

    def compile(self, unit: CompileUnit) -> Compiled:
        try:
            job = self._job(unit, self._prefix_digest(unit.prefix))
            errors, calls, tree_bytes = self._remember(f"compiled {job.key}", lambda: self._compile(job))
        except _NoResult as failure:
            return Compiled(failure=str(failure))
        if unit.left_out and any(LEFT_OUT in message for _, message, *_ in errors):
            return self.compile(replace(unit, left_out=frozenset()))
        return self._compiled(job, errors, calls[0] if calls else None, tree_bytes)

    def compile_all(self, units: Sequence[CompileUnit], entry_bytes: int = 0) -> list[Compiled]:
        """What `compile` gives for each. Units that differ only in their entry function cost far less.

        `entry_bytes` is the size of the syntax tree for each entry, if similar units have shown it. After a
        failure, the other units with that prefix are not tried, since each may cost the whole limit.
        """
        results: dict[CompileUnit, Compiled] = {}
        failures: dict[CompileUnit | None, Compiled] = {}
        compile_in_batches(units, self._project_files, partial(self._add_batch, results), entry_bytes)
        for unit in units:
            results[unit] = results.get(unit) or failures.get(unit.prefix) or self.compile(unit)
            if results[unit].failure:
                failures[unit.prefix] = results[unit]
        return [results[unit] for unit in units]

    def precompile(self, prefix: CompileUnit) -> Compiled:
        """Make a prefix ready for the units that use it. Gives its own errors."""
        try:
            job, errors, _ = self._memo(self._prefix, prefix)
        except _NoResult as failure:
            return Compiled(failure=str(failure))
        return self._compiled(job, errors, None, 0)

    def _remember(self, key: str, compute: Callable[[], Any]) -> Any:
        return self._recent.under(key, self._cache.remember, key, compute)

    def _add_batch(self, results: dict[CompileUnit, Compiled], batch: Batch) -> int | None:
        """Add the results of its units, and give the bytes of its tree. None if clang does not confirm it."""

        def compile_batch() -> tuple[Any, Any, int] | None:
            errors, calls, tree_bytes = self._compile(job)
            shared = batch.shared_errors(errors)
            return None if shared is None else (shared, calls, tree_bytes)

        with suppress(_NoResult):
            digest = self._prefix_digest(batch.unit.prefix)
            job = self._job(batch.unit, digest)._replace(queries=batch.queries)
            if kept := self._remember(f"compiled batch {job.key} {job.queries}", compile_batch):
                errors, graphs, tree_bytes = kept
                for unit, calls in zip(batch.units, graphs, strict=True):
                    share = tree_bytes // len(batch.units)
                    results[unit] = self._compiled(self._job(unit, digest), errors, calls, share)
                return int(tree_bytes)
        return None

    def _compile(self, job: _Job) -> tuple[Any, Any, int]:
        arguments = job.arguments
        if prefix := job.unit.prefix:
            arguments = [*arguments, *_UNIT_OPTIONS, "-include-pch", self._precompiled_header(prefix)]
        reply = self._run(job._replace(arguments=arguments))
        return reply.errors, reply.calls, reply.tree_bytes

    # Prefixes

    def _prefix_digest(self, prefix: CompileUnit | None) -> str:
        return self._memo(self._prefix, prefix)[2] if prefix else ""

    def _prefix(self, prefix: CompileUnit) -> tuple[_Job, Any, str]:
        """Its errors, and a digest of all that it is made from. These outlast the large file itself."""
        job = self._job(prefix, "", is_prefix=True)
        with self._store.locked(job.key):
            errors, digest = self._store.remember(f"prefix {job.key}", lambda: self._precompile(job))
        return job, errors, digest

    def _precompiled_header(self, prefix: CompileUnit) -> str:
        job, _, digest = self._memo(self._prefix, prefix)
        if path := self._store.file(digest):
            return path
        with self._store.locked(job.key):
            if path := self._store.file(digest) or self._store.file(self._precompile(job)[1]):
                return path
        raise _NoResult("the precompiled header could not be kept; is the disk full?")

    def _precompile(self, job: _Job) -> tuple[Any, str]:
        with self._store.scratch_file() as scratch:
            with self._workspace.recording() as inputs:
                reply = self._run(job, scratch)
            answers = sorted(
                {each for part in inputs.with_parts() for each in part.answers.items()}, key=repr
            )
            digest = sha256(encode(f"{job.key} {answers}")).hexdigest()
            self._store.put_file(digest, scratch)
        return reply.errors, digest

    @cached_property
    def _store(self) -> Cache:
        """Precompiled headers are files, so they need a folder even with the cache off."""
        if self._cache.is_writable():
            return self._cache
        return Cache(self._workspace, folder=_temporary_folder(os.getpid()))

    # What clang is given

    def _job(self, unit: CompileUnit, prefix_digest: str, is_prefix: bool = False) -> _Job:
        layers = [unit.prefix, unit] if unit.prefix else [unit]
        texts = {path: encode(text) for layer in layers for path, text in layer.texts}
        compact = {path: text for path, text in self._compact_texts(unit) if path not in texts}
        main = MAIN_OF_PREFIX if is_prefix else _MAIN_OF_UNIT
        files = {name_for_clang(path): text.content for path, text in compact.items()}
        files |= texts | {main: encode(_main_text(unit))}
        folders = dict.fromkeys(folder for layer in reversed(layers) for folder in layer.folders)
        arguments = [
            *language_options(unit.dialect, is_prefix),
            *OPTIONS,
            *(_PREFIX_OPTIONS if is_prefix else ()),
        ]
        arguments.append("-fspell-checking" if unit.suggests_names else "-fno-spell-checking")
        arguments += [f"-I{self._workspace.absolute(folder)}" for folder in folders]
        arguments += [f"-isystem{folder}" for folder in self.standard_folders]
        options = unit.blanked, unit.rewritten, unit.query, unit.is_probe
        digest = sha256(encode(repr((arguments, prefix_digest, *options))))
        for name, content in sorted(files.items()):
            digest.update(b"%b\0%d\0%b" % (encode(name), len(content), content))
        return _Job(
            unit, main, files, compact, arguments, [unit.query] if unit.query else [], digest.hexdigest()
        )

    def _project_files(self, unit: CompileUnit) -> dict[str, bytes]:
        return {name_for_clang(path): text.content for path, text in self._compact_texts(unit)}

    def _compact_texts(self, unit: CompileUnit) -> Iterator[tuple[str, CompactText]]:
        written = defaultdict(list)
        for include in unit.includes:
            written[include.place.source.real_path].append(replace(include, mask=0))
        own = (each.real_path for each in unit.includes if each.real_path and not each.toolkit)
        in_memory = dict(unit.texts).keys()
        for path in dict.fromkeys((unit.main, *unit.forced, *own)).keys() - in_memory:
            with suppress(OSError, LimitExceeded):  # The walk has reported it.
                source = self._sources.load(path, unit.dialect)
                left_out = unit.left_out.intersection(source.directives)
                yield path, source.kept(CompactText, tuple(written[path]), left_out, unit.blanked)

    def _run(self, job: _Job, save_as: str | None = None) -> Reply:
        unit = job.unit
        for folder in unit.folders:
            with suppress(OSError):  # A new file there may hide one that was read.
                self._workspace.entries(folder)
        rules = (((unit.blanked, ""),) if unit.blanked else ()) + unit.rewritten
        given = {path: self._memo(self._content, path, rules, unit.dialect) for path in unit.to_rewrite}
        for _ in range(_MOST_ROUNDS):
            request = Request(
                job.main,
                job.arguments,
                given | job.files,
                len(unit.entries),
                job.queries,
                save_as,
                process.MOST_SECONDS,
                finds_returns=not (save_as or unit.is_probe),
            )
            reply = ask_worker(request)
            if reply.failure:
                raise _NoResult(reply.failure)
            if not self.standard_folders and any(missing_header(error[1]) for error in reply.errors):
                raise _NoResult(NO_STANDARD_HEADERS)
            contents = {
                path: self._memo(self._content, path, rules, unit.dialect) for path in reply.checksums
            }
            differing = {path: it for path, it in contents.items() if zlib.crc32(it) != reply.checksums[path]}
            if not differing:
                return reply
            given |= differing
        raise _NoResult("files kept changing while clang read them")

    def _content(self, path: str, rules: Sequence[tuple[str, str]], dialect: Dialect) -> bytes:
        """What clang should see of a file that it found by itself."""
        try:
            content = self._workspace.read_real(path, limits.FILE_BYTES)
            if any(re.search(pattern, decode(content)) for pattern, _ in rules):
                return rewritten_in_place(self._sources.load(path, dialect), rules) or content
        except (OSError, LimitExceeded):
            return encode(include_line(f"{GENERATED}/absent/{os.path.basename(path)}"))
        return content

    # What it answers

    def _compiled(self, job: _Job, errors: Any, calls: Any, tree_bytes: int) -> Compiled:
        @cache
        def place(location: Location) -> Place | None:
            path = path_of(location.path)
            if path not in job.compact:
                if os.path.normpath(path) in job.files:
                    return None
                path = self._workspace.real_path(path)
            if path in job.compact:
                return job.compact[path].place(location.line, location.column)
            try:
                source = self._sources.load(path, job.unit.dialect)
            except (OSError, LimitExceeded):
                return None
            return place_in_whole(source, location.line, location.column)

        graph = CallGraph.from_json(calls) if calls else None
        return Compiled(tuple(_error(job, *fields) for fields in errors), "", graph, place, tree_bytes)


def _error(
    job: _Job, where: Any, message: str, category: str, flag: str, notes: Any, fixes: Any, function: Any
) -> CompileError:
    location = where and Location(*where)
    remarks = tuple(Remark(at and Location(*at), text) for at, text in notes)
    suggestions = tuple(Suggestion(Location(*start), Location(*end), text) for start, end, text in fixes)
    first_entry = job.files[job.main].count(b"\n") - len(job.unit.entries) + 1
    lines = (at.line for at in (location, *(each.location for each in remarks)) if at and at.path == job.main)
    entry = next((line - first_entry for line in lines if line >= first_entry), None)
    enclosing = function and Remark(function[0] and Location(*function[0]), function[1])
    return CompileError(location, message, category, flag, remarks, suggestions, entry, enclosing)


def _main_text(unit: CompileUnit) -> str:
    """One line for each macro, include and entry. The entries come last."""
    lines = macro_lines(unit.macros)
    lines += map(include_line, (*unit.forced, unit.main))
    lines += (f"auto {ENTRY_VARIABLE}{index} = &{entry};" for index, entry in enumerate(unit.entries))
    return "".join(f"{line}\n" for line in lines)


def language_options(dialect: Dialect, is_header: bool = False) -> list[str]:
    family = ("c" if dialect.strict else "gnu") + "++" * dialect.cpp
    language = "c" + "++" * dialect.cpp + "-header" * is_header
    return ["-x", language, f"-std={family}{_STANDARDS[dialect.cpp][dialect.version]}"]


@cache
def _temporary_folder(process_id: int) -> Path:
    """One for each process, which removes it at the end."""
    from multiprocessing.util import Finalize
    from tempfile import mkdtemp

    folder = mkdtemp(prefix="archpp-")
    Finalize(None, shutil.rmtree, (folder, True), exitpriority=0)
    return Path(folder)


# The C++ standard headers. The libclang wheel has none, so those of gcc are used.


def standard_folders(workspace: Workspace) -> tuple[str, ...]:
    """The search path of the newest gcc that has C++ headers, in gcc's order. Empty if there is none."""
    root = workspace.absolute(os.environ.get(ROOT_VARIABLE) or os.sep)
    system = os.path.join(root, "usr", "include")
    for prefix, triple, version, own in sorted(_installations(workspace, root), key=_newest, reverse=True):
        for library in (f"{prefix}/include/c++/{version}", f"{own}/c++", f"{own}/g++-v{version}"):
            if workspace.is_file(f"{library}/cstdint"):
                configured = f"{prefix}/include/{triple}/c++/{version}", f"{library}/{triple}"
                folders = (library, *configured, own, f"{system}/{platform.machine()}-linux-gnu", system)
                return tuple(filter(workspace.is_folder, folders))
    return ()


def _installations(workspace: Workspace, root: str) -> Iterator[tuple[str, str, str, str]]:
    """The prefix, triple, version and own include folder of each gcc for this processor."""
    toolsets = os.path.join(root, "opt", "rh")
    prefixes = [os.path.join(root, "usr"), os.path.join(root, "usr", "local")]
    prefixes += [f"{toolsets}/{name}/root/usr" for name in _names(workspace, toolsets)]
    for prefix in prefixes:
        for folder in (f"{prefix}/lib/gcc", f"{prefix}/lib64/gcc"):
            for triple in _names(workspace, folder):
                if triple.startswith(f"{platform.machine()}-") and "linux" in triple:
                    for version in _names(workspace, f"{folder}/{triple}"):
                        if workspace.is_file(f"{folder}/{triple}/{version}/include/stddef.h"):
                            yield prefix, triple, version, f"{folder}/{triple}/{version}/include"


def _newest(installation: tuple[str, str, str, str]) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", installation[2])]


def _names(workspace: Workspace, folder: str) -> list[str]:
    try:
        return [entry.name for entry in workspace.entries(folder)]
    except OSError:
        return []
