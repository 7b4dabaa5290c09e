"""The files that a run sees: those on disk, with an editor's unsaved buffers laid over them."""

import io
import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from archpp.workspace.inputs import Answer, Inputs, Question


def decode(data: bytes) -> str:
    """Decode UTF-8. Other bytes, such as GBK comments, are kept, and `encode` restores them."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


FILE, FOLDER, DEVICE, SPECIAL = "file", "folder", "device", "special"
_KINDS = {stat.S_IFREG: FILE, stat.S_IFDIR: FOLDER, stat.S_IFCHR: DEVICE}
_CLOCK_TICK_NS = 2 * 10**9
"""The coarsest file systems give all changes within this time the same stamp."""


class Entry(NamedTuple):
    """One name in a folder. A link is neither a file nor a folder, whatever it points to."""

    name: str
    path: str
    is_file: bool
    is_folder: bool


class Disk:
    """What a workspace asks of the file system, by absolute path. A git revision answers in its own way."""

    def kind(self, path: str) -> str | None:
        """`FILE`, `FOLDER`, `DEVICE` or `SPECIAL`, after following links. None if nothing is there."""
        try:
            return _KINDS.get(stat.S_IFMT(os.stat(path).st_mode), SPECIAL)
        except (OSError, ValueError):
            return None

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)

    def real_path(self, path: str) -> str:
        return os.path.realpath(path)

    def entries(self, folder: str) -> list[Entry]:
        with os.scandir(folder) as listing:
            return [
                Entry(it.name, it.path, it.is_file(follow_symlinks=False), it.is_dir(follow_symlinks=False))
                for it in listing
            ]

    def read(self, path: str, most_bytes: int) -> bytes:
        with open(path, "rb", buffering=0) as file:
            if most_bytes < 0 or 0 < os.fstat(file.fileno()).st_size < most_bytes:
                return file.readall()  # Asking for more would allocate it all.
            return io.BufferedReader(file).read(most_bytes)

    def stamp(self, path: str) -> str | None:
        """A text that differs after any change to a file. It uses `ctime`, which cannot be set back."""
        try:
            status = os.stat(path)
        except OSError:
            return None
        if os.name != "posix" or time.time_ns() - status.st_ctime_ns < _CLOCK_TICK_NS:
            return None
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


AnyPath = str | Path

_KIND, _LINK, _REAL_PATH, _ENTRIES, _CONTENT = "kind", "link", "real path", "entries", "content"
_MOST_BYTES_COMPARED = 2**28
_LONGEST_PATH = 400
"""A longer path is resolved in one step, since it may have too many folders for recursion."""


class Workspace:
    """Relative paths start at `directory`. What cannot be read raises `OSError`."""

    def __init__(
        self, directory: AnyPath, buffers: Mapping[str, str] | None = None, disk: Disk | None = None
    ) -> None:
        self.directory = os.fspath(directory)
        self.buffers = dict(buffers or {})
        """Unsaved text, by real path. Tell `changed` of each edit."""
        self.files_read: set[str] = set()
        """The real paths of the files that were read. No command may overwrite one."""
        self.stamped: dict[str, tuple[str, str]] = {}
        """The last stamp and digest of each file. With the same stamp, it need not be read again."""
        self._disk = disk or Disk()
        self._recording: list[Inputs] = []
        self._answers: dict[Question, Answer] = {}
        """The answers that count as true until `changed` is called."""
        self._listings: dict[str, tuple[str | None, tuple[Entry, ...]]] = {}
        """The last stamp and entries of each folder."""
        self._state = object()

    def absolute(self, path: AnyPath) -> str:
        return os.path.normpath(os.path.join(self.directory, path))

    def shown(self, path: AnyPath) -> str:
        """A path as messages spell it: relative if it lies below `directory`, and otherwise absolute."""
        absolute = self.absolute(path)
        return absolute.removeprefix(os.path.join(self.directory, "")) or absolute

    def real_path(self, path: AnyPath) -> str:
        return self._ask(_REAL_PATH, path) or ""

    def settled_path(self, path: str) -> str:
        """The real path, taken to hold until `changed` says otherwise. It is quick for thousands of files."""
        return self._settled_path(os.path.join(self.directory, path)) or ""

    def is_link(self, path: AnyPath) -> bool:
        return self._ask(_LINK, path) is not None

    def kind(self, path: AnyPath) -> str | None:
        return self._ask(_KIND, path)

    def is_folder(self, path: AnyPath) -> bool:
        return self.kind(path) == FOLDER

    def is_file(self, path: AnyPath) -> bool:
        """A regular file, or a link to one."""
        return self.kind(path) == FILE

    def exists(self, path: AnyPath) -> bool:
        return self.kind(path) is not None

    def is_device(self, path: AnyPath) -> bool:
        """Whether reading it might never end."""
        return self.kind(path) == DEVICE

    def entries(self, folder: AnyPath) -> Sequence[Entry]:
        """The entries of a folder, sorted by name, with absolute paths."""
        absolute = self.absolute(folder)
        stamp, (earlier, entries) = self._disk.stamp(absolute), self._listings.get(absolute, ("", ()))
        if not stamp or stamp != earlier:
            try:
                entries = tuple(sorted(self._disk.entries(absolute)))
            except OSError:
                self._note((_ENTRIES, absolute), None)
                raise
            self._listings[absolute] = stamp, entries
        if self._recording:
            self._note((_ENTRIES, absolute), self._digest_at(absolute, stamp, lambda: _listing(entries)))
        return entries

    def read(self, path: AnyPath, most_bytes: int = -1) -> bytes:
        return self.read_real(self.real_path(path), most_bytes, os.path.join(self.directory, path))

    def read_real(self, real_path: str, most_bytes: int = -1, through: str | None = None) -> bytes:
        """`read`, for a path that is known to be real. A pipe can be opened only `through` its link."""
        if real_path in self.buffers:
            self._ask(_CONTENT, real_path)
            return encode(self.buffers[real_path])
        stamp = self._disk.stamp(real_path) if self._recording else None
        try:
            data = self._disk.read(through or real_path, most_bytes)
        except OSError:
            self._note((_CONTENT, real_path), None)
            raise
        self.files_read.add(real_path)
        if self._recording and len(data) == most_bytes:
            self._ask(_CONTENT, real_path)
        elif self._recording:
            self._recording[-1].answers.pop((_KIND, real_path), None)  # Only a file has content.
            self._note((_CONTENT, real_path), self._digest_at(real_path, stamp, lambda: data))
        return data

    def stamp(self, path: AnyPath) -> str | None:
        """A text that stays the same only while a file does. None if only reading can tell."""
        located = self._located(path)
        return None if self.buffers and self._is_buffer(located) else self._disk.stamp(located)

    # What results depend on

    def recording(self) -> "_Recording":
        """Gives the `Inputs` of the `with` block. They also become part of the enclosing block's."""
        return _Recording(self._recording, Inputs(checked=self._state))

    def reuse(self, inputs: Inputs) -> bool:
        """Whether a kept result holds. If so, the computation under way now depends on its inputs."""
        if inputs.checked is not self._state and not self.holds(inputs):
            return False
        if self._recording and (inputs.answers or inputs.parts):
            self._recording[-1].parts.add(inputs)
            inputs.uses += 1
        return True

    def holds(self, inputs: Inputs) -> bool:
        seen, waiting = {inputs}, [inputs]
        while waiting:
            if (each := waiting.pop()).checked is self._state:
                continue
            for question, answer in filterfalse(self._answers.items().__contains__, each.answers.items()):
                if question not in self._answers:
                    self._answers[question] = self._answer(*question)
                if self._answers[question] != answer:
                    return False
            waiting += each.parts - seen
            seen |= each.parts
        for each in seen:
            each.checked = self._state
        return True

    def changed(self, paths: Iterable[AnyPath]) -> None:
        """Take note that some files or buffers were edited, created or deleted."""
        self._state = object()
        for path in paths:
            real_path = self._disk.real_path(located := os.path.join(self.directory, path))
            was_read = self._answers.pop((_CONTENT, real_path), None)
            if not was_read or real_path != located or self._answer(_KIND, real_path) != FILE:
                self._answers = {it: answer for it, answer in self._answers.items() if it[0] == _CONTENT}

    def refresh(self) -> set[str]:
        """Look at the disk again, when nobody reports changes. Returns the paths that changed."""
        before, self._answers = self._answers, {}
        self._answers.update({each: self._answer(*each) for each in before})
        self._state = object()
        return {path for (_, path), _ in before.items() - self._answers.items()}

    def _ask(self, what: str, path: AnyPath) -> Answer:
        """While a result is worked out, an earlier answer holds, as it does for the results that are kept."""
        question = what, self._located(path)
        if not self._recording:
            return self._disk.real_path(question[1]) if what == _REAL_PATH else self._answer(*question)
        if question not in self._answers:
            self._answers[question] = self._answer(*question)
        answer = self._recording[-1].answers[question] = self._answers[question]
        return answer

    def _located(self, path: AnyPath) -> str:
        """Most paths are absolute already, and joining is slow."""
        return path if isinstance(path, str) and path[:1] == "/" else os.path.join(self.directory, path)

    def _note(self, question: Question, answer: Answer) -> None:
        if self._recording:
            self._recording[-1].answers[question] = self._answers[question] = answer

    def _answer(self, what: str, path: str) -> Answer:
        if what == _KIND:
            return self._disk.kind(path) or (FILE if self._is_buffer(path) else None)
        if what == _LINK:
            return _LINK if self._disk.is_link(path) else None
        if what == _REAL_PATH:
            return self._settled_path(path)
        try:
            return self._listing_digest(path) if what == _ENTRIES else self._content_digest(path)
        except OSError:
            return None  # Failing is an answer too.

    def _settled_path(self, path: str) -> Answer:
        """A real path that is taken to hold. Thousands of files share the work on their folders."""
        if (_REAL_PATH, path) not in self._answers:
            folder, _, name = path.rpartition(os.sep)
            if not folder or name in ("", ".", "..") or len(path) > _LONGEST_PATH or self._disk.is_link(path):
                self._answers[_REAL_PATH, path] = self._disk.real_path(path)
            else:
                self._answers[_REAL_PATH, path] = os.path.join(self._settled_path(folder) or "", name)
        return self._answers[_REAL_PATH, path]

    def _listing_digest(self, path: str) -> Answer:
        return self._digest_at(
            path, self._disk.stamp(path), lambda: _listing(sorted(self._disk.entries(path)))
        )

    def _content_digest(self, path: str) -> Answer:
        if path in self.buffers:
            return _digest(encode(self.buffers[path]))
        digest = self._digest_at(path, self._disk.stamp(path), lambda: self._read_regular(path))
        self.files_read.add(path)
        return digest

    def _read_regular(self, path: str) -> bytes:
        if self._disk.kind(path) != FILE:
            raise FileNotFoundError(path)  # Reading a pipe would use it up.
        return self._disk.read(path, _MOST_BYTES_COMPARED)

    def _digest_at(self, path: str, stamp: str | None, content: Callable[[], bytes]) -> str:
        """The digest of some content, which is kept with a stamp from before the file was read."""
        earlier, digest = self.stamped.get(path, ("", ""))
        if stamp != earlier:
            digest = _digest(content()[:_MOST_BYTES_COMPARED])
            if stamp:
                self.stamped[path] = stamp, digest
        return digest

    def _is_buffer(self, path: str) -> bool:
        return bool(self.buffers) and self._disk.real_path(path) in self.buffers


@dataclass(slots=True)
class _Recording:
    stack: list[Inputs]
    inputs: Inputs

    def __enter__(self) -> Inputs:
        self.stack.append(self.inputs)
        return self.inputs

    def __exit__(self, *exception: object) -> None:
        inputs = self.stack.pop()
        if self.stack and (inputs.answers or inputs.parts):
            self.stack[-1].parts.add(inputs)


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def _listing(entries: Iterable[Entry]) -> bytes:
    return encode("/".join(f"{it.is_file:d}{it.is_folder:d}{it.name}" for it in entries))
