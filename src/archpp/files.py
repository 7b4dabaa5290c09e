"""Reading and writing users' files, the same way everywhere."""

import os
from contextlib import suppress
from pathlib import Path

from archpp.errors import ArchppError


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8, such as GBK comments, survive and `encode` restores them."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def display_path(path: str | Path) -> str:
    """Relative to the working directory if it lies below it, else absolute."""
    absolute = os.path.abspath(path)
    return absolute.removeprefix(os.path.join(os.getcwd(), "")) or absolute


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` whole or not at all, keeping its permissions and any link that leads to it."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".archpp-{os.getpid()}.tmp")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A device or a pipe cannot be replaced.
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_bytes(data)
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise ArchppError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            scratch.unlink()
