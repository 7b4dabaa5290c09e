"""archpp.toml: finding it, reading it, and laying the command line over it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from archpp.ascend.architectures import (
    ARCH_MACRO,
    builtin_table,
    extend_table,
    macro_values,
    read_toml,
    string_list,
)
from archpp.errors import ArchppError, did_you_mean
from archpp.files import display_path
from archpp.project.flags import definition, overlay_flags
from archpp.project.settings import Flags, Settings

CONFIG_NAME = "archpp.toml"
KEYS = (
    "arches",
    "modes",
    "vary",
    "sdk",
    "defines",
    "include-dirs",
    "include-aliases",
    "select",
    "ignore",
    "exclude",
    "known-macros",
    "log-macros",
    "arch",
)


def load_settings(given: Settings, config: str | Path | None = None, near: Sequence[str] = ()) -> Settings:
    """What was `given`, over `config` or else the archpp.toml nearest to the paths `near`."""
    path = Path(config) if config is not None else find_config(near)
    return overlay(read_config(path), given) if path else given


def find_config(near: Sequence[str] = ()) -> Path | None:
    """The nearest file above all the paths or, failing that, above the working directory."""
    for start in (Path(os.path.commonpath([os.path.abspath(path) for path in near or "."])), Path.cwd()):
        for folder in (start, *start.parents):
            if os.path.isfile(folder / CONFIG_NAME):
                return folder / CONFIG_NAME
    return None


def overlay(under: Settings, over: Settings) -> Settings:
    """`over` wins wherever it says anything. Only what a command line can say is read from it."""
    # `-D__NPU_ARCH__=N` is one more way to choose architectures, so it yields as `arches` does.
    macros = tuple(flag for flag in under.flags.macros if not (over.arches and flag[0] == ARCH_MACRO))
    return replace(
        under,
        arches=over.arches or under.arches,
        modes=over.modes or under.modes,
        vary=over.vary or under.vary,
        flags=overlay_flags(replace(under.flags, macros=macros), over.flags),
        sdk=over.sdk or under.sdk,
        select=over.select or under.select,
        ignore=(*(rule for rule in under.ignore if rule not in over.select), *over.ignore),
    )


def split_commas(lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(item.strip() for items in lists for item in items.split(",") if item.strip())


def read_config(path: Path) -> Settings:
    shown = display_path(path)
    document = read_toml(Path(shown))
    try:
        return _settings(document, Path(os.path.abspath(path)))
    except ArchppError as error:
        raise ArchppError(f"{shown}: {error}") from None


def _settings(document: Mapping[str, Any], path: Path) -> Settings:
    for key in document:
        if key not in KEYS:
            raise ArchppError(f"unknown key {key}{did_you_mean(key, KEYS)}")

    def strings(key: str) -> tuple[str, ...]:
        return string_list(key, document.get(key, []))

    def table(key: str) -> dict[str, Any]:
        value = document.get(key, {})
        if not isinstance(value, dict):
            raise ArchppError(f"{key} must be a table")
        # A table runs on to the next heading, so a top-level key that is written below it lands in it.
        for stray in (name for name in value if name in KEYS):
            raise ArchppError(f"{stray} stands in [{key}]; move it above the first table")
        return value

    def located(where: str, value: object) -> str:
        if not isinstance(value, str) or "\0" in value:
            raise ArchppError(f"{where} must be a path, written as a string")
        folder = os.path.normpath(path.parent / os.path.expanduser(value))
        return os.path.join(folder, "") if value.endswith("/") else folder

    return Settings(
        arches=split_commas(_arches(document.get("arches", []))),
        modes=split_commas(strings("modes")),
        vary=_axes(document.get("vary", [])),
        flags=Flags(
            macros=_defines(document.get("defines", [])),
            include_dirs=tuple(located("include-dirs", folder) for folder in strings("include-dirs")),
        ),
        sdk=located("sdk", document["sdk"]) if "sdk" in document else None,
        table=extend_table(builtin_table(), table("arch")),
        include_aliases={
            prefix: located(f'include-aliases."{prefix}"', folder)
            for prefix, folder in table("include-aliases").items()
        },
        select=split_commas(strings("select")),
        ignore=split_commas(strings("ignore")),
        exclude=tuple(re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in strings("exclude")),
        known_macros=strings("known-macros"),
        log_macros={name: _position(name, value) for name, value in table("log-macros").items()},
        config_file=path,
    )


def _arches(value: object) -> tuple[str, ...]:
    """Architectures are numbers, so they may go without quotes."""
    if isinstance(value, list):
        value = [str(item) if type(item) is int else item for item in value]
    return string_list("arches", value)


def _defines(value: object) -> tuple[tuple[str, str], ...]:
    if isinstance(value, dict):
        return tuple(macro_values("defines", value).items())
    return tuple(map(definition, string_list("defines", value)))


def _axes(value: object) -> tuple[str, ...]:
    if not isinstance(value, dict):
        return string_list("vary", value)
    for name, points in value.items():
        if not isinstance(points, list) or not all(type(point) in (int, str) for point in points):
            raise ArchppError(f"vary.{name} must be a list of values, or [] for undefined and defined")
    return tuple(f"{name}={','.join(map(str, points))}" if points else name for name, points in value.items())


def _position(name: str, value: object) -> int:
    if type(value) is not int or value < 1:
        raise ArchppError(f"log-macros.{name} must be the position of the format argument, from 1")
    return value
