"""Reading the small files that steer a run, with one clear line for each way in which that fails."""

import json
import stat
from pathlib import Path
from typing import Any

from archpp.errors import ArchppError
from archpp.files import display_path


def read_text(path: Path) -> str:
    try:
        if stat.S_ISCHR(path.stat().st_mode):
            raise ArchppError(f"{display_path(path)}: is a device, not a file")
        text = path.read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise ArchppError(f"{display_path(path)}: {error.strerror}") from None
    if "\0" in text:
        raise ArchppError(f"{display_path(path)}: is binary or UTF-16; save it as UTF-8")
    return text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise ArchppError(f"{display_path(path)}: not valid JSON: {error}") from None
