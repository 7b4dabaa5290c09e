"""How one file is built. The answers can cost a scan of its operator, so workers ask, and not the planner."""

from collections.abc import Set

from archpp.project.session import Session
from archpp.targets.build import Build


def plain_build(path: str, session: Session) -> Build:
    """What the command line and archpp.toml alone say."""
    return Build(path, session.settings.flags, session.matrix)


def build_of(path: str, session: Session) -> Build | None:
    """For reading the file by itself. None if only chips that were not chosen compile it."""
    return session.platform.build_of(plain_build(path, session), session)


def compiling_builds(path: str, session: Session, also: Set[str] = frozenset()) -> list[Build]:
    """Those of the entry files that are this file or include it. With none known, it is its own entry.

    Of the macros that a build passes, they define those that some condition tests, and those in `also`.
    """
    plain = plain_build(path, session)
    return session.platform.including_builds(plain, session, also) or [build_of(path, session) or plain]
