"""The C++ constants that code declares, read as written: in every branch and every function at once.

No one target gets all that text, so it cannot be parsed. Scopes are ignored, and a name has a value only if
all its declarations agree.
"""

import re
from collections.abc import Iterator

_CONSTANT = re.compile(
    r"\bconst(?:expr)?\b[\w\s:]{0,200}?\b(\w+)\s*(?:=([^;{}]{0,200})|\{([^;{}]{0,200})\});"
)
_ENUM = re.compile(r"\benum\b[\w\s:]{0,200}\{([^{}]*)\}")
_ENUMERATOR = re.compile(r"(?:^|,)\s*(\w+)\s*(?:=([^,]*))?")
_NO_TYPES = ("return", "case", "else")


def declared_constants(code: str) -> Iterator[tuple[str, str]]:
    """Each constant and enumerator, with its initialiser if it has one."""
    yield from ((name, assigned or braced) for name, assigned, braced in _CONSTANT.findall(code))
    yield from (each for body in _ENUM.findall(code) for each in _ENUMERATOR.findall(body))


def declares_variable(code: str, name: str) -> bool:
    """Whether a name is also that of a parameter or a variable."""
    constants = {match.start(1) for match in _CONSTANT.finditer(code)}
    declarations = re.finditer(rf"\b(\w+)[\s&*]+({re.escape(name)})\s*[=;,)({{]", code)
    return any(each[1] not in _NO_TYPES and each.start(2) not in constants for each in declarations)
