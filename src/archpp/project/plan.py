"""From what the user asked for to the runner's jobs. The command line and the Python API both start here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from archpp.errors import ArchppError
from archpp.project.config import load_settings, overlay
from archpp.project.discovery import SOURCE_SUFFIXES, exclusions, find_sources
from archpp.project.settings import Settings
from archpp.targets.build import Build


@dataclass(frozen=True)
class Job:
    path: str
    settings: Settings
    build: Build | None = None
    """The build that compiles it, where one is known."""


def plan_jobs(
    paths: Sequence[str],
    given: Settings,
    config: str | Path | None = None,
    build_dir: str | Path | None = None,
    on_ignored: Callable[[str], None] | None = None,
) -> list[Job]:
    """One job for each way in which each file is compiled.

    There are none only where every file was named and is excluded, as happens in a commit hook.
    Finding nothing in a folder or a database is an error, so that a wrong path cannot pass for clean.
    """
    project = load_settings(given.blank(), config, paths)
    settings = overlay(project, given)
    if build_dir is None:
        paths = paths or ["."]
        jobs = [Job(source, settings) for source in find_sources(paths, settings, on_ignored=on_ignored)]
    else:
        jobs = _database_jobs(paths, project, given, build_dir, on_ignored)
    if not jobs and not (paths and all(map(given.workspace.is_file, paths))):
        raise ArchppError(
            f"no files to check in {', '.join(paths) or build_dir}: "
            f"none ends in {' '.join(SOURCE_SUFFIXES)}, or all are ignored or excluded"
        )
    return jobs


def _database_jobs(
    paths: Sequence[str],
    project: Settings,
    given: Settings,
    build_dir: str | Path,
    on_ignored: Callable[[str], None] | None,
) -> list[Job]:
    """A database entry wins over archpp.toml, and the command line over both."""
    from archpp.project.compile_db import CompileDatabase

    database = CompileDatabase(build_dir, project)
    if paths:
        sources = find_sources(paths, project, on_ignored=on_ignored)
    else:
        excludes = exclusions(project)
        sources = sorted(
            project.workspace.shown(source) for source in database.sources if not excludes.covers(source)
        )
    return [
        Job(source, overlay(overlay(project, compiled), given))
        for source in sources
        for compiled in database.settings_for(source) or [project.blank()]
    ]
