"""From what the user asked for to the runner's jobs. The command line and the Python API both start here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from archpp.diagnostics.baseline import Baseline, read_baseline
from archpp.diagnostics.finding import Finding
from archpp.errors import ArchppError
from archpp.project.config import CONFIG_NAME, Configs
from archpp.project.discovery import SOURCE_SUFFIXES, find_sources
from archpp.project.hints import hints_for, unset_variable
from archpp.project.settings import Settings
from archpp.targets.build import Build
from archpp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from archpp.project.database.builds import DatabaseBuilds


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
    """A git revision. Of the paths, only what has changed since then is asked for, with its includers."""


@dataclass
class Plan:
    request: Request
    configs: Configs
    asked: list[str] = field(default_factory=list)
    """The sources that the request stands for, without their includers."""
    jobs: list[Job] = field(default_factory=list)
    """One for each way in which each file is compiled."""
    ignored: list[str] = field(default_factory=list)
    """The sources, and folders of them, that only .gitignore leaves out."""
    hints: list[str] = field(default_factory=list)
    also_asked: set[str] = field(default_factory=set)
    """Files that are not checked, but in which findings stay, as they do in a run on the whole tree."""

    @property
    def settings(self) -> list[Settings]:
        return list({id(job.settings): job.settings for job in self.jobs}.values())

    def baselines(self, named: Path | None = None) -> list[Baseline]:
        """The one that is named, or else those of the archpp.toml files that govern the jobs."""
        workspace = self.configs.given.workspace
        if named:
            return [read_baseline(workspace, named)]
        governing = (each for settings in self.settings for each in self.configs.above(settings.folder))
        paths = dict.fromkeys(each.baseline for each in governing if each.baseline)
        return [_configured_baseline(path, workspace) for path in paths]


def make_plan(request: Request, given: Settings, config: str | Path | None = None) -> Plan:
    """There are no jobs only where nothing has changed, or all named files are excluded or skipped."""
    plan = Plan(request, Configs(given, config))
    database = _database(request, plan.configs)
    sources = plan.asked = _asked(plan, database)
    if request.since is not None:
        from archpp.project.changes import changes_since

        changed, plan.asked = changes_since(request.since, request.paths, sources, plan.configs)
        sources = _with_affected(plan, changed, database)
    elif request.includers:
        plan.asked = sorted({*sources, *_governed(plan, database)})
        # An excluded header is not checked, but can break the files that are.
        sources = _with_affected(plan, filter(given.workspace.is_file, request.paths), database)
    plan.jobs = [job for source in sources for job in _jobs(source, plan.configs, database)]
    skipped = list(database.skipped()) if database else []
    # A run on the whole database passes over an entry for an unknown chip, so a hook that names it must too.
    if database and sources and not plan.jobs and not (skipped and database.builds_anything()):
        raise ArchppError(skipped[0] if skipped else "the database compiles nothing for the chosen targets")
    hints = (hint for settings in plan.settings for hint in hints_for(settings))
    plan.hints = [*dict.fromkeys(hints), *skipped]
    return plan


def new_findings(findings: tuple[Finding, ...], baselines: Iterable[Baseline]) -> tuple[Finding, ...]:
    for baseline in baselines:
        findings = baseline.new_findings(findings)
    return findings


def _configured_baseline(path: str, workspace: Workspace) -> Baseline:
    if not workspace.exists(path):
        cure = unset_variable(path) or "; make it with --write-baseline"
        raise ArchppError(
            f"{CONFIG_NAME} names the baseline {workspace.shown(path)}, which does not exist{cure}"
        )
    return read_baseline(workspace, Path(path))


def _database(request: Request, configs: Configs) -> "DatabaseBuilds | None":
    if request.build_dir is None:
        return None
    from archpp.project.database.builds import DatabaseBuilds

    return DatabaseBuilds(request.build_dir, configs)


def _asked(plan: Plan, database: "DatabaseBuilds | None") -> list[str]:
    """Finding nothing in a folder or a database is an error, so that a wrong path cannot pass for clean."""
    paths, given, configs = plan.request.paths, plan.configs.given, _named_configs(plan)
    if database and not paths:
        sources = database.sources()
    else:
        named = [path for path in paths or ["."] if path not in configs]
        sources = find_sources(named, given, on_ignored=plan.ignored.append, governing=plan.configs.above)
    if not sources and not (paths and all(map(given.workspace.is_file, paths))):
        raise ArchppError(
            f"no files to check in {', '.join(paths) or plan.request.build_dir or '.'}: "
            f"none ends in {' '.join(SOURCE_SUFFIXES)}, or all are ignored or excluded"
        )
    return sources


def _named_configs(plan: Plan) -> list[str]:
    """A commit hook names an archpp.toml that changed, as it does a source."""
    paths = plan.request.paths if plan.request.includers else ()
    is_file = plan.configs.given.workspace.is_file
    return [path for path in paths if Path(path).name == CONFIG_NAME and is_file(path)]


def _governed(plan: Plan, database: "DatabaseBuilds | None") -> list[str]:
    """The sources below each archpp.toml that is named."""
    folders = [Path(path).parent for path in _named_configs(plan)]
    sources = find_sources(folders, plan.configs.given, governing=plan.configs.above)
    return [source for source in sources if database is None or database.knows(source)]


def _with_affected(plan: Plan, others: Iterable[str], database: "DatabaseBuilds | None") -> list[str]:
    from archpp.project.affected import affected_by

    affected, headers = affected_by([*plan.asked, *others], plan.configs)
    if database is None:
        plan.also_asked = headers
    elif not plan.request.paths:
        affected = set(filter(database.knows, affected))  # A run on a whole database checks no others.
    return sorted({*plan.asked, *affected})


def _jobs(path: str, configs: Configs, database: "DatabaseBuilds | None") -> list[Job]:
    settings = configs.settings_for(path)
    if database and database.knows(path):
        return [Job(path, settings, build) for build in database.builds_of(path)]
    return [Job(path, settings)]
