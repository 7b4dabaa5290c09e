"""The numbers and names that the SDK's headers fix, whatever the chip."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from archpp.ascend.architectures import read_toml

CONSTANTS_FILE = Path(__file__).with_name("header_constants.toml")


@cache
def header_constants() -> Mapping[str, Any]:
    return read_toml(CONSTANTS_FILE)
