"""From what the user asked for to the runner's jobs. The command line and the Python API both start here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from archpp.diagnostics.baseline import Baseline, read_baseline
from archpp.diagnostics.finding import Finding
from archpp.errors import ArchppError
from archpp.project.config import Configs
from archpp.project.discovery import SOURCE_SUFFIXES, find_sources
from archpp.project.hints import hints_for
from archpp.project.settings import Settings
from archpp.targets.build import Build


@dataclass(frozen=True)
class Job:
    path: str
    settings: Settings
    build: Build | None = None
    """The build that a compilation database gives it. Without one, `project.builds` knows."""


@dataclass(frozen=True)
class Request:
    paths: Sequence[str] = ()
    build_dir: str | Path | None = None
    """Where the compilation database lies."""
    includers: bool = False
    """Whether to add the files that those asked for can break."""
    since: str | None = None
    """A git revision. Of the paths, only what has changed since is asked for, with its includers."""


@dataclass
class Plan:
    configs: Configs
    jobs: list[Job] = field(default_factory=list)
    """One for each way in which each file is compiled."""
    ignored: list[str] = field(default_factory=list)
    """The sources, and folders of them, that only .gitignore leaves out."""
    hints: list[str] = field(default_factory=list)

    def baselines(self, named: Path | None = None) -> list[Baseline]:
        """The one that is named, or else those of the archpp.toml files that govern the jobs."""
        workspace = self.configs.given.workspace
        folders = dict.fromkeys(job.settings.folder for job in self.jobs)
        configured = (each.baseline for folder in folders for each in self.configs.above(folder))
        paths = [named] if named else map(Path, filter(None, dict.fromkeys(configured)))
        return [read_baseline(workspace, path) for path in paths]


def make_plan(request: Request, given: Settings, config: str | Path | None = None) -> Plan:
    """Finding nothing in a folder or a database is an error, so that a wrong path cannot pass for clean.

    So there are no jobs only where nothing has changed, or every file was named and is excluded.
    """
    plan = Plan(Configs(given, config))
    database = None
    if request.build_dir is not None:
        from archpp.project.database_builds import DatabaseBuilds

        database = DatabaseBuilds(request.build_dir, plan.configs)
    sources = database.sources() if database and not request.paths else _sources(request.paths or ["."], plan)
    if not sources and not (request.paths and all(map(given.workspace.is_file, request.paths))):
        raise ArchppError(
            f"no files to check in {', '.join(request.paths) or request.build_dir or '.'}: "
            f"none ends in {' '.join(SOURCE_SUFFIXES)}, or all are ignored or excluded"
        )
    if request.includers:
        sources = sorted(
            {
                *sources,
                *_affected_by([*sources, *filter(given.workspace.is_file, request.paths)], plan.configs),
            }
        )
    for source in sources:
        settings = plan.configs.settings_for(source)
        builds: Sequence[Build | None] = (
            database.builds_of(source) if database and database.knows(source) else [None]
        )
        plan.jobs += (Job(source, settings, build) for build in builds)
    distinct = {id(job.settings): job.settings for job in plan.jobs}.values()
    plan.hints += dict.fromkeys(hint for settings in distinct for hint in hints_for(settings))
    plan.hints += database.skipped() if database else ()
    if sources and not plan.jobs:
        raise ArchppError(
            next(iter(plan.hints[::-1]), "the compilation database compiles nothing for these targets")
        )
    return plan


def plan_jobs(
    paths: Sequence[str],
    given: Settings,
    config: str | Path | None = None,
    build_dir: str | Path | None = None,
    on_ignored: Callable[[str], None] | None = None,
) -> list[Job]:
    plan = make_plan(Request(paths, build_dir), given, config)
    if on_ignored:
        for path in plan.ignored:
            on_ignored(path)
    return plan.jobs


def new_findings(findings: tuple[Finding, ...], baselines: Iterable[Baseline]) -> tuple[Finding, ...]:
    for baseline in baselines:
        findings = baseline.new_findings(findings)
    return findings


def _sources(paths: Sequence[str], plan: Plan) -> list[str]:
    return find_sources(
        paths, plan.configs.given, on_ignored=plan.ignored.append, governing=plan.configs.above
    )


def _affected_by(paths: Sequence[str], configs: Configs) -> list[str]:
    from archpp.project.includers import includers_of

    return includers_of(paths, configs)
