"""The names that files include, each with its quotes or angle brackets, and where those can lead."""

import os
import re
from contextlib import suppress

from archpp.project.session import Session
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

_SPELLING = rb'[ \t]*("[^"\r\n\0]+"|<[^>\r\n\0]+>)'
_INCLUDE = re.compile(rb"#[ \t]*include(?:_next)?" + _SPELLING)
_INCLUDE_OR_MACRO = re.compile(rb"#[ \t]*(?:include(?:_next)?|define[ \t]+\w+)" + _SPELLING)
"""A macro that stands for a header's name may be what an `#include` is given."""
_SYSTEM = re.compile(
    r"""<\w+>  # C++'s own have no suffix.
    | [<"](
        (sys|linux|asm|bits|ext|arpa|net|netinet|experimental)/\w+(\.h)?
      | (std(align|arg|atomic|bool|def|int|io|lib|noreturn)|assert|complex|ctype|errno|fenv|float|inttypes
         |iso646|limits|locale|math|setjmp|signal|strings?|tgmath|threads|time|uchar|wchar|wctype
         |alloca|cxxabi|dirent|dlfcn|elf|endian|execinfo|fcntl|getopt|glob|grp|libgen|malloc|memory|netdb|poll
         |pthread|pwd|regex|sched|semaphore|syslog|termios|unistd|windows|\w*intrin|arm_\w+)\.h
    )[>"]
    | "[a-z_]+"
    """,
    re.VERBOSE,
)


def spellings_in(path: str, workspace: Workspace, in_macros_too: bool = False) -> list[str]:
    """Those of all branches, as a search of the text finds them."""
    pattern = _INCLUDE_OR_MACRO if in_macros_too else _INCLUDE
    with suppress(OSError):  # A check of the file says that it cannot be read.
        return list(map(decode, pattern.findall(workspace.read(path))))
    return []


def resolved(spelling: str, includer: str, session: Session) -> str | None:
    finder = session.preprocessor().finder
    header = finder.find(spelling, finder.header_at(includer))
    return header.real_path if header else None


def could_name(spelling: str, path: str) -> bool:
    """Whether some include folder would make a spelling lead to an absolute path."""
    tail = os.path.normpath(os.path.join(os.sep, spelling[1:-1]))
    return path.endswith(tail)


def is_system(spelling: str) -> bool:
    return _SYSTEM.fullmatch(spelling) is not None


def supplying_folder(spelling: str, path: str) -> str | None:
    """The include folder through which a spelling leads to a file. One that climbs with `..` has none."""
    name = os.path.normpath(spelling[1:-1])
    return path.removesuffix(os.sep + name) if path.endswith(os.sep + name) else None
