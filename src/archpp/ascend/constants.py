"""The numbers and names that the SDK's headers fix, whatever the chip."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from archpp.workspace.documents import shipped_toml

CONSTANTS_FILE = Path(__file__).with_name("header_constants.toml")


def header_constants() -> Mapping[str, Any]:
    return shipped_toml(CONSTANTS_FILE)
