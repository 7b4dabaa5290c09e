"""archpp.toml: finding it, reading it, and laying the command line over it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from archpp.errors import ArchppError, did_you_mean
from archpp.project.flags import definition, overlay_flags
from archpp.project.settings import Settings
from archpp.targets.flags import Flags
from archpp.targets.named import NamedTargets
from archpp.targets.platform import Platform
from archpp.workspace.documents import macro_values, read_toml, string_list
from archpp.workspace.workspace import Workspace

CONFIG_NAME = "archpp.toml"
KEYS = (
    "platform",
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
    "suffixes",
    "known-macros",
    "log-macros",
    "operators",
    "work-limit",
    "arch",
    "target",
)


def load_settings(given: Settings, config: str | Path | None = None, near: Sequence[str] = ()) -> Settings:
    """What was `given`, over `config` or else the archpp.toml nearest to the paths `near`."""
    path = Path(config) if config is not None else find_config(given.workspace, near)
    return overlay(read_config(path, given), given) if path else given


def find_config(workspace: Workspace, near: Sequence[str] = ()) -> Path | None:
    """The nearest file above all the paths or, failing that, above the working directory."""
    common = os.path.commonpath([workspace.absolute(path) for path in near or "."])
    for start in (Path(common), Path(workspace.directory)):
        for folder in (start, *start.parents):
            if workspace.is_file(folder / CONFIG_NAME):
                return folder / CONFIG_NAME
    return None


def overlay(under: Settings, over: Settings) -> Settings:
    """`over` wins wherever it says anything. Only what a command line can say is read from it."""
    # Defining the chip's macro is one more way to choose architectures, so it yields as `arches` does.
    yielding = under.platform.arch_macro if over.arches else None
    macros = tuple(flag for flag in under.flags.macros if flag[0] != yielding)
    return replace(
        under,
        arches=over.arches or under.arches,
        modes=over.modes or under.modes,
        vary=over.vary or under.vary,
        flags=overlay_flags(replace(under.flags, macros=macros), over.flags),
        sdk=over.sdk or under.sdk,
        select=over.select or under.select,
        ignore=(*(rule for rule in under.ignore if rule not in over.select), *over.ignore),
        operators=under.operators and over.operators,
        cache=under.cache and over.cache,
    )


def split_commas(lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(item.strip() for items in lists for item in items.split(",") if item.strip())


def read_config(path: Path, given: Settings) -> Settings:
    """Only the workspace and the default platform are taken from `given`."""
    workspace = given.workspace
    document = read_toml(workspace, path)
    try:
        return _settings(document, Path(workspace.absolute(path)), given)
    except ArchppError as error:
        raise ArchppError(f"{workspace.shown(path)}: {error}") from None


def _platform(document: Mapping[str, Any], default: Platform) -> Platform:
    platforms = {each.name: each for each in (default, NamedTargets())}
    name = document.get("platform", default.name)
    if not isinstance(name, str) or name not in platforms:
        raise ArchppError(f"platform must be one of {', '.join(platforms)}")
    for other in platforms.values():
        if other.name != name and other.config_table in document:
            raise ArchppError(f'[{other.config_table}.NAME] needs platform = "{other.name}"')
    return platforms[name]


def _settings(document: Mapping[str, Any], path: Path, given: Settings) -> Settings:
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

    platform = _platform(document, given.platform)
    return Settings(
        platform.configured(table(platform.config_table)),
        given.workspace,
        arches=split_commas(_arches(document.get("arches", []))),
        modes=split_commas(strings("modes")),
        vary=_axes(document.get("vary", [])),
        flags=Flags(
            macros=_defines(document.get("defines", [])),
            include_dirs=tuple(located("include-dirs", folder) for folder in strings("include-dirs")),
        ),
        sdk=located("sdk", document["sdk"]) if "sdk" in document else None,
        include_aliases={
            prefix: located(f'include-aliases."{prefix}"', folder)
            for prefix, folder in table("include-aliases").items()
        },
        select=split_commas(strings("select")),
        ignore=split_commas(strings("ignore")),
        exclude=tuple(re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in strings("exclude")),
        suffixes=tuple(suffix.lower() for suffix in strings("suffixes")),
        known_macros=strings("known-macros"),
        log_macros={name: _position(name, value) for name, value in table("log-macros").items()},
        operators=_switch("operators", document.get("operators", True)),
        work_limit=_count("work-limit", document["work-limit"]) if "work-limit" in document else None,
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


def _switch(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ArchppError(f"{key} must be true or false")
    return value


def _count(key: str, value: object) -> int:
    if type(value) is not int or value < 1:
        raise ArchppError(f"{key} must be a positive integer")
    return value


def _position(name: str, value: object) -> int:
    if type(value) is not int or value < 1:
        raise ArchppError(f"log-macros.{name} must be the position of the format argument, from 1")
    return value
