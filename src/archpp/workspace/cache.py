"""Results kept on disk between runs. Whatever goes wrong with them costs time and nothing else.

An entry is compressed JSON, so loading one runs no code, and damage fails its checksum. Its name is a digest
of its key and of archpp's own code, so no version reads another's. It appears whole, by a rename, so runs may
share the folder. It carries its `Inputs`, and is used only while the files give the same answers.

A file that another program must open, such as a precompiled header, is kept as it is. An entry beside it
holds its checksum, and it counts towards the same bound.
"""

import json
import os
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from hashlib import sha256
from importlib.util import find_spec
from itertools import compress, repeat
from pathlib import Path
from typing import Any, NamedTuple

from archpp.workspace.inputs import Answer, Inputs, Question
from archpp.workspace.workspace import Workspace

FOLDER_VARIABLE = "ARCHPP_CACHE_DIR"
MOST_BYTES = 2**31

_BLOCK = 4096
_BLOCKS_BOOKED = 8
_WRITTEN_BETWEEN_TRIMS = 1 / 8
"""As a share of `MOST_BYTES`. Trimming leaves twice that much room."""
_SECONDS_BETWEEN_MARKS = 3600
"""An entry's time of modification tells roughly when it was last used."""
_LEDGER = "written"
"""Grows by a byte for each block written, which tells all runs when to trim without listing the folder."""
_ENTRY_NAME = re.compile(r"[0-9a-f]{40}(\.[0-9a-f]{12}\.tmp)?")
_FEWEST_SHARED_ANSWERS = 16
"""Inputs of this size, such as the SDK's, get one entry for all the results that rest on them."""
_PARSERS = ("tree_sitter", "tree_sitter_cpp", "clang")

_Answers = tuple[list[str], list[Answer], list[str]]
"""To one kind of question: the paths, the answer for each, and the stamp that each had, if any."""


class Usage(NamedTuple):
    entries: int
    bytes: int


def cache_folder(workspace: Workspace) -> Path:
    """No file of a project has a say in this."""
    if named := os.environ.get(FOLDER_VARIABLE):
        return Path(workspace.absolute(os.path.expanduser(named)))
    from platformdirs import user_cache_path

    return user_cache_path("archpp", appauthor=False)


class Cache:
    """Keys are any text. Data is what JSON can hold; tuples come back as lists."""

    def __init__(self, workspace: Workspace, enabled: bool = True, folder: Path | None = None) -> None:
        self._workspace = workspace
        self._given_folder = folder
        self._intact_files: set[tuple[str, int]] = set()
        self._wanted = enabled
        self._booked = 0
        self._shared: dict[str, Inputs | None] = {}

    @cached_property
    def enabled(self) -> bool:
        """With no home folder the path would be relative, and so lie in the project."""
        return self._wanted and self._folder.is_absolute()

    @cached_property
    def _folder(self) -> Path:
        return self._given_folder or cache_folder(self._workspace) / "entries"

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        """The data that `compute` gives. It runs only if a file that it read or missed has changed."""
        if (kept := self.load(key)) and self._workspace.reuse(kept[1]):
            return kept[0]
        with self._workspace.recording() as inputs:
            data = compute()
        self.share(inputs)
        self.save(key, data, inputs)
        return data

    def load(self, key: str) -> tuple[Any, Inputs] | None:
        """It is for the caller to see that the inputs hold."""
        entry = self.get(key)
        inputs = entry and self._inputs_from(entry[1])
        return None if inputs is None else (entry[0], inputs)

    def save(self, key: str, data: object, inputs: Inputs) -> None:
        if self.enabled:
            self.put(key, [data, self._plain(inputs)])

    def share(self, inputs: Inputs) -> None:
        """Give large inputs an entry of their own, to which later entries refer."""
        if not self.enabled or inputs.stored_as is not None:
            return
        inputs.stored_as = ""
        if inputs.parts or len(inputs.answers) >= _FEWEST_SHARED_ANSWERS:
            kinds, names = plain = self._plain(inputs)
            if sum(len(paths) for paths, _, _ in kinds.values()) + len(names) >= _FEWEST_SHARED_ANSWERS:
                inputs.stored_as = name = sha256(json.dumps(plain).encode()).hexdigest()[:32]
                if not self._shared.get(name):
                    self._shared[name] = inputs
                    self.put(name, plain)

    def get(self, key: str) -> Any:
        """What `put` stored, or None. Such data depends on no file."""
        if not self.enabled:
            return None
        name = _entry_name(key)
        try:
            with open(path := os.path.join(self._folder, name), "rb") as file:
                status = os.fstat(file.fileno())
                if _is_foreign(status):
                    return None
                stored_name, data = json.loads(zlib.decompress(file.read()))
        except (OSError, ValueError, TypeError, zlib.error):
            return None
        _mark_as_used(path, status)
        return data if stored_name == name else None

    def put(self, key: str, data: object) -> None:
        if not self.enabled:
            return
        name = _entry_name(key)
        content = zlib.compress(json.dumps([name, data], separators=(",", ":")).encode(), 1)
        scratch = self._scratch_path(name)
        try:
            self._account_for(len(content))
            with open(scratch, "xb", opener=_privately) as file:
                file.write(content)
            os.replace(scratch, os.path.join(self._folder, name))
        except OSError:
            with suppress(OSError):
                os.unlink(scratch)

    def is_writable(self) -> bool:
        if not self.enabled:
            return False
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        return os.access(self._folder, os.W_OK | os.X_OK)

    def file(self, key: str) -> str | None:
        """The path of what `put_file` kept, if it is still there and undamaged."""
        path = os.path.join(self._folder, _entry_name(f"file {key}"))
        try:
            status = os.stat(path)
            if (path, status.st_ino) not in self._intact_files:
                if _is_foreign(status) or self.get(f"checksum {key}") != _checksum(path):
                    return None
                self._intact_files.add((path, status.st_ino))
        except OSError:
            return None
        _mark_as_used(path, status)
        return path

    @contextmanager
    def scratch_file(self) -> Iterator[str]:
        """A path at which to write a file for `put_file`."""
        path = self._scratch_path(_entry_name("file"))
        try:
            yield path
        finally:
            with suppress(OSError):
                os.unlink(path)

    def put_file(self, key: str, scratch: str) -> None:
        with suppress(OSError):
            os.chmod(scratch, 0o600)
            self._account_for(os.path.getsize(scratch))
            self.put(f"checksum {key}", _checksum(scratch))
            os.replace(scratch, os.path.join(self._folder, _entry_name(f"file {key}")))

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        """Processes take turns, so that what is costly is made once. The lock ends with its process."""
        with ExitStack() as stack:
            with suppress(ImportError, OSError):  # With no lock the work is merely done twice.
                import fcntl

                self._folder.mkdir(parents=True, exist_ok=True)
                path = self._folder / _entry_name(f"lock {key}")
                fcntl.flock(stack.enter_context(open(path, "ab", opener=_privately)), fcntl.LOCK_EX)
            yield

    def _scratch_path(self, name: str) -> str:
        return os.path.join(self._folder, f"{name}.{os.urandom(6).hex()}.tmp")

    def usage(self) -> Usage:
        sizes = [size for _, size, _ in self._entries()]
        return Usage(len(sizes), sum(sizes))

    def trim(self, most_bytes: int) -> None:
        """Only entries are removed, whatever else the folder holds."""
        with suppress(OSError):
            os.unlink(self._folder / _LEDGER)
        for _, size, path in sorted(self._entries(), reverse=True):
            most_bytes -= size
            if most_bytes < 0:
                with suppress(OSError):
                    os.unlink(path)

    def _entries(self) -> list[tuple[float, int, str]]:
        """When each was last used, the space that it takes, and its path."""
        entries = []
        with suppress(OSError), os.scandir(self._folder) as listing:
            for each in listing:
                with suppress(OSError):  # Another run has just removed it.
                    if _ENTRY_NAME.fullmatch(each.name):
                        status = each.stat()
                        entries.append((status.st_mtime, _blocks(status.st_size) * _BLOCK, each.path))
        return entries

    def _account_for(self, size: int) -> None:
        """Blocks are booked ahead, several at a time."""
        self._booked -= _blocks(size)
        if self._booked >= 0:
            return
        blocks, self._booked = _BLOCKS_BOOKED - self._booked, 0
        self._folder.mkdir(parents=True, exist_ok=True)
        with open(self._folder / _LEDGER, "ab", buffering=0) as ledger:
            ledger.write(b"." * blocks)
            written = ledger.tell() * _BLOCK
        self._booked = _BLOCKS_BOOKED
        if written > MOST_BYTES * _WRITTEN_BETWEEN_TRIMS:
            self.trim(int(MOST_BYTES * (1 - 2 * _WRITTEN_BETWEEN_TRIMS)))

    def _plain(self, inputs: Inputs) -> tuple[dict[str, _Answers], list[str]]:
        """The answers to each kind of question, and the names of the parts that have entries of their own."""
        answers: dict[Question, Answer] = {}
        names = set()
        seen, waiting = {inputs}, [inputs]
        while waiting:
            if (each := waiting.pop()).uses > 1 and each.stored_as is None:
                self.share(each)
            if each.stored_as:
                names.add(each.stored_as)
            else:
                differing = [
                    it for it in each.answers if answers.get(it, each.answers[it]) != each.answers[it]
                ]
                answers.update(each.answers | dict.fromkeys(differing, "changed during the run"))
                waiting += each.parts - seen
                seen |= each.parts
        kinds: dict[str, _Answers] = {}
        for what, path in sorted(answers):
            paths, said, stamps = kinds.get(what) or kinds.setdefault(what, ([], [], []))
            stamp, digest = self._workspace.stamped.get(path, ("", ""))
            paths.append(path)
            said.append(answers[what, path])
            stamps.append(stamp if digest == said[-1] else "")
        return kinds, sorted(names)

    def _inputs_from(self, plain: Any) -> Inputs | None:
        kinds, names = plain
        inputs, stamped = Inputs(), self._workspace.stamped
        for what, (paths, said, stamps) in kinds.items():
            inputs.answers.update(zip(zip(repeat(what), paths), said, strict=True))
            for path, digest, stamp in compress(zip(paths, said, stamps, strict=True), stamps):
                stamped.setdefault(path, (stamp, digest))
        for name in names:
            if name not in self._shared:
                entry = self.get(name)
                self._shared[name] = entry and self._inputs_from(entry)
            if (part := self._shared[name]) is None:
                return None
            part.stored_as = name
            inputs.parts.add(part)
        return inputs


def _blocks(size: int) -> int:
    return size // _BLOCK + 1


def _is_foreign(status: os.stat_result) -> bool:
    """Another user could pass off a faulty file as clean."""
    return hasattr(os, "getuid") and status.st_uid != os.getuid()


def _mark_as_used(path: str, status: os.stat_result) -> None:
    if time.time() - status.st_mtime > _SECONDS_BETWEEN_MARKS:
        with suppress(OSError):
            os.utime(path)


def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


def _privately(path: str, flags: int) -> int:
    """Entries quote the user's sources."""
    return os.open(path, flags, 0o600)


def _entry_name(key: str) -> str:
    return sha256(_version() + key.encode("utf-8", "backslashreplace")).hexdigest()[:40]


@cache
def _version() -> bytes:
    """A digest of archpp's code and data, and of the versions of Python and the parsers."""
    digest = sha256(sys.version.encode())
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                digest.update(os.fsencode(name) + file.read())
    for parser in _PARSERS:
        if (spec := find_spec(parser)) and spec.origin:
            installed = sorted(name for name in os.listdir(Path(spec.origin).parents[1]) if parser in name)
            digest.update(repr(installed).encode())
    return digest.digest()
