"""Operators and the SDK's functions by chip, as the report shows them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from archpp.ascend.apis.kernels import find_kernels
from archpp.ascend.apis.porting import Blocker, port_of
from archpp.ascend.apis.store import sdk_index
from archpp.ascend.apis.support import Api, apis_matching
from archpp.ascend.operators.builds import entries_near
from archpp.ascend.operators.folders import operator_folder
from archpp.diagnostics.finding import Note
from archpp.project.session import Session
from archpp.targets.target import DEVICE


@dataclass(frozen=True)
class ReportedBlocker:
    """An API, or the rule of another kind of fault, that stops a kernel on a chip."""

    subject: str
    is_certain: bool
    sites: tuple[Note, ...]


@dataclass(frozen=True)
class ReportedOperator:
    """One entry file of an operator. Plain data, since it has to leave a worker process."""

    name: str
    path: str
    declared: frozenset[str]
    served_otherwise: frozenset[str]
    causes: Mapping[str, Sequence[ReportedBlocker]]
    """For each chip that was examined. Without an SDK none is."""
    missing_includes: tuple[str, ...] = ()

    @property
    def paths(self) -> set[str]:
        return {site.path for causes in self.causes.values() for cause in causes for site in cause.sites}


def reported_operator(path: str, session: Session, arches: Sequence[str]) -> ReportedOperator | None:
    """What `archpp support` says of a file, if an operator declares it."""
    real_path = session.workspace.real_path(path)
    if real_path not in entries_near(real_path, session):
        return None
    everywhere = Session(replace(session.settings, arches=(), modes=(DEVICE,), exclude=()), sibling=session)
    kernel = find_kernels([path], everywhere)[0]
    name = os.path.basename(operator_folder(path, session.workspace) or path)
    operator = ReportedOperator(name, path, kernel.declared, kernel.served_otherwise, {})
    if not (
        judged := tuple(arch for arch in _judged(session, arches) if arch not in kernel.served_otherwise)
    ):
        return operator
    port = port_of(kernel, Session(replace(everywhere.settings, arches=judged), sibling=session))
    causes = {arch: list(_causes(blockers)) for arch, blockers in port.blockers.items()}
    return replace(operator, causes=causes, missing_includes=port.missing_includes)


def reported_apis(session: Session, arches: Sequence[str]) -> list[Api]:
    """The public ones. None without an SDK."""
    index, judged = sdk_index(session), _judged(session, arches)
    return [api.on(judged) for api in apis_matching(index, ()) if api.is_public] if index and judged else []


def _judged(session: Session, arches: Sequence[str]) -> list[str]:
    index = sdk_index(session)
    return [arch for arch in arches if index and arch in index.chips and arch not in index.newer_chips]


def _causes(blockers: Sequence[Blocker]) -> Iterator[ReportedBlocker]:
    for subject in dict.fromkeys(each.subject for each in blockers):
        group = sorted(
            (each for each in blockers if each.subject == subject), key=lambda each: not each.is_certain
        )
        sites = (Note(each.finding.path, each.finding.line, _what(each)) for each in group)
        yield ReportedBlocker(subject, group[0].is_certain, tuple(dict.fromkeys(sites)))


def _what(blocker: Blocker) -> str:
    """Without the chip's name, so that chips which share a cause can share a row."""
    finding = blocker.finding
    if blocker.obstacle:
        return finding.excerpt.strip()
    return finding.message.rpartition(f" (on {blocker.arch}")[0] or finding.message
