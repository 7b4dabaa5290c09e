"""Headers that include the very header which includes them all. Read alone, each would read all the rest."""

from archpp.engine.includes import parse_include
from archpp.engine.limits import LimitExceeded
from archpp.engine.scanner import INCLUDES
from archpp.project.session import Session

_FEWEST_PARTS = 16


def umbrella_of(path: str, session: Session) -> str | None:
    """The real path of a header that includes this one among many, and that this one includes."""
    real_path = session.preprocessor(path).finder.header_at(path).real_path
    own = _included_by(real_path, session)
    for candidate in own:
        parts = session.memo(_included_by, candidate, session)
        if real_path in parts and len(parts) >= max(_FEWEST_PARTS, len(own) + 1):
            return candidate
    return None


def _included_by(real_path: str, session: Session) -> dict[str, None]:
    """The project's headers that a file names in any branch, in order."""
    preprocessor = session.preprocessor(real_path)
    try:
        source = session.sources.load(real_path, preprocessor.dialect)
    except (OSError, LimitExceeded):
        return {}  # Its own check reports that.
    includer = preprocessor.finder.header_at(real_path)
    spellings = (source.parse(each, parse_include)[1] for each in source.directives if each.kind in INCLUDES)
    headers = (preprocessor.finder.find(spelling, includer) for spelling in spellings if spelling)
    return dict.fromkeys(header.real_path for header in headers if header and not header.toolkit)
