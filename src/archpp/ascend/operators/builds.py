"""How a kernel is really built: for the chips that its operator declares, each row, and each key.

Rows and keys are more targets of one build. Only those that some condition can tell apart are kept, so a
kernel that tests neither gets just its chips.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from archpp.ascend.operators.catalog import Catalog
from archpp.ascend.operators.conditions import ConditionNames
from archpp.ascend.operators.keyed import with_keys
from archpp.ascend.operators.operator import SocConfig
from archpp.ascend.operators.targets import declared_build, known_configs, restricted
from archpp.ascend.tiling.files import FileSummary, loaded, reachable_files
from archpp.check.facts import UNIT_SUFFIXES
from archpp.engine.facts import Reach, TextPolicy
from archpp.project.session import Session
from archpp.targets.build import Build


def builds_of(base: Build, session: Session) -> list[Build]:
    """The build of a file, or none if the chosen architectures leave out all that compile it.

    `base` is its build as the settings alone give it. A header gets the targets on which its operator's
    entry files include it.
    """
    path = session.workspace.real_path(base.path)
    entries = entries_near(path, session)
    if path in entries:
        return [replace(each, path=base.path) for each in _entry_builds(base, path, session)]
    if any(path in session.memo(_includable, replace(base, path=entry), session) for entry in entries):
        if inclusions := list(_inclusions(base, session)):
            return [_header_build(base, inclusions, session)]
        return [] if base.matrix.wanted else [base]
    return [_lone_build(base, session)]


def including_builds(base: Build, session: Session) -> list[Build]:
    """The builds of the entry files that include a header, in its own operator."""
    return [build for build, _ in _inclusions(base, session)]


def catalog_of(session: Session) -> Catalog:
    return session.memo(Catalog, session.workspace)


def entries_near(path: str, session: Session) -> dict[str, list[SocConfig]]:
    """The entry files of the operator that a kernel's file lies in, with the SoCs of each."""
    folder = catalog_of(session).folder_of(path)
    return entries_of(folder, session) if folder else {}


def entries_of(folder: str, session: Session) -> dict[str, list[SocConfig]]:
    entries: dict[str, list[SocConfig]] = {}
    for operator in catalog_of(session).at(folder):
        for config in known_configs(operator, session.platform):
            if config.entry:
                entries.setdefault(config.entry, []).append(config)
    return entries


def _entry_builds(base: Build, entry: str, session: Session) -> list[Build]:
    build = session.memo(_entry_build, replace(base, path=entry), session)
    return [replace(build, path=session.workspace.shown(entry))] if build.matrix.targets else []


def _entry_build(base: Build, session: Session) -> Build:
    tested = ConditionNames(reachable_files(base.path, session.of(base)))
    build = declared_build(base, entries_near(base.path, session)[base.path], tested, session.settings)
    return with_keys(build, tested, session)


def _lone_build(base: Build, session: Session) -> Build:
    """A kernel in no operator still has keys."""
    if not base.path.endswith(UNIT_SUFFIXES):
        return base
    own = session.of(base)
    main = loaded(base.path, own)
    if not main or not FileSummary(main).has_entry:
        return base
    return with_keys(base, ConditionNames(reachable_files(base.path, own)), session)


def _includable(entry: Build, session: Session) -> set[str]:
    files = reachable_files(entry.path, session.of(entry))
    return {summary.source.real_path for summary in files.summaries}


def _included(build: Build, session: Session) -> dict[str | None, int]:
    """The targets on which an entry file includes each header."""
    masks: dict[str | None, int] = {}
    for include in session.of(build).run(build.path, TextPolicy(Reach.NONE)).includes:
        masks[include.real_path] = masks.get(include.real_path, 0) | include.mask
    return masks


def _inclusions(base: Build, session: Session) -> Iterator[tuple[Build, int]]:
    path = session.workspace.real_path(base.path)
    for entry in entries_near(path, session):
        if entry != path and path in session.memo(_includable, replace(base, path=entry), session):
            for build in _entry_builds(base, entry, session):
                if mask := session.memo(_included, build, session).get(path):
                    yield build, mask


def _header_build(base: Build, inclusions: Sequence[tuple[Build, int]], session: Session) -> Build:
    tested = ConditionNames(reachable_files(base.path, session.of(base)))
    return restricted(base, inclusions, tested)
