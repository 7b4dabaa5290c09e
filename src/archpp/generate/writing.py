"""Bringing a folder up to date with rendered files, touching as little as a build needs."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from archpp.ascend.render import MAIN_HEADER, SIGNATURE
from archpp.errors import ArchppError
from archpp.files import decode, encode, write_atomically


@dataclass(frozen=True)
class Change:
    """A file that differs from what it should be. None stands for no file."""

    path: Path
    old: bytes | None
    new: bytes | None
    foreign: bool = False
    """Whether the old file is someone else's work."""

    @property
    def action(self) -> str:
        if self.new is None:
            return "remove"
        return "create" if self.old is None else "update"

    def diff(self) -> str:
        old_name = os.devnull if self.old is None else str(self.path)
        new_name = os.devnull if self.new is None else str(self.path)
        lines = unified_diff(_lines(self.old), _lines(self.new), old_name, new_name)
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )


def plan_changes(folder: Path, files: Mapping[str, str]) -> list[Change]:
    changes = []
    for name, text in files.items():
        old, new = _read(folder / name), encode(text)
        if old != new:
            changes.append(Change(folder / name, old, new, foreign=old is not None and not _is_signed(old)))
    return [*changes, *_leftovers(folder, files)]


def plan_depfile(path: Path, folder: Path, inputs: Iterable[Path]) -> list[Change]:
    """The rule has one target, because Ninja rejects any that the build does not declare."""
    words = [_make_word(os.path.abspath(source)) for source in inputs]
    rule = " \\\n  ".join([f"{_make_word(str(folder / MAIN_HEADER))}:", *words])
    # As with `cc -MP`, an empty rule for each input lets Make go on after one is deleted.
    old, new = _read(path), encode("".join([f"{rule}\n", *(f"{word}:\n" for word in words)]))
    # Ninja allows no comment in a depfile, so ours are known by their target.
    foreign = bool(old) and not _first_line(old or b"").endswith(f"{MAIN_HEADER}: \\")
    return [] if old == new else [Change(path, old, new, foreign)]


def apply_changes(changes: Sequence[Change], force: bool = False) -> None:
    """Every refusal comes before the first write."""
    seen = set()
    for change in changes:
        if change.foreign and not force:
            raise ArchppError(f"{change.path} was not written by archpp; give --force to overwrite it")
        if (real_path := os.path.realpath(change.path)) in seen:
            raise ArchppError(f"two of the files to write are both {real_path}")
        seen.add(real_path)
    for change in changes:
        if change.new is None:
            _remove(change.path)
        else:
            write_atomically(change.path, change.new)


def _leftovers(folder: Path, files: Mapping[str, str]) -> Iterator[Change]:
    """Our headers for architectures that are no longer served, which nothing would keep valid."""
    for path in sorted(folder.glob(f"*/{MAIN_HEADER}")):
        number = path.parent.name
        if f"{number}/{MAIN_HEADER}" in files or not number.isdecimal() or path.parent.is_symlink():
            continue
        old = _read(path)
        # A second output folder may be named after a chip too; it has shared files of its own.
        if old and _is_signed(old) and not (path.parent / "common").exists():
            yield Change(path, old, None)


def _remove(path: Path) -> None:
    try:
        path.unlink()
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    except OSError as error:
        raise ArchppError(f"cannot remove {path}: {error.strerror}") from None


def _read(path: Path) -> bytes | None:
    try:
        if path.exists() and not path.is_file():
            raise ArchppError(f"cannot replace {path}: it is not a regular file")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ArchppError(f"cannot read {path}: {error.strerror}") from None


def _is_signed(content: bytes) -> bool:
    return SIGNATURE in _first_line(content)


def _first_line(content: bytes) -> str:
    return decode(content.partition(b"\n")[0])


def _lines(content: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", decode(content or b""))


def _make_word(path: str) -> str:
    """A path as gcc writes it in a depfile, which Make, Ninja and CMake all read."""
    if re.search(r"[\0-\x1f;]|\\$", path):
        raise ArchppError(f"a depfile has no way to spell the path {path!r}")
    return re.sub(r"(\\*)([ #:])", r"\1\1\\\2", path).replace("$", "$$")
