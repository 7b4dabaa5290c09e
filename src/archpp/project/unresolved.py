"""Why includes were not found: they are the system's, lie in this tree, or come from elsewhere."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from archpp.project.includers import could_name, nearness
from archpp.workspace.workspace import Workspace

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
_MOST_FOLDERS_SEARCHED = 300
"""Shared headers lie near the top of a tree, and a run on one file cannot afford to list all of it."""


@dataclass
class Unresolved:
    """Each `#include` counts once."""

    system: int = 0
    in_tree: int = 0
    elsewhere: Counter[str] = field(default_factory=Counter)
    """By the first part of the name, such as `boost/`."""
    folders: Counter[str] = field(default_factory=Counter)
    """The include folders that would supply those in the tree."""


class Tree:
    """Files that an include might mean."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, set[str]] = {}
        for path in paths:
            self._by_name.setdefault(os.path.basename(path), set()).add(path)

    def matches(self, spelling: str) -> list[str]:
        named = self._by_name.get(spelling[1:-1].rpartition("/")[2], ())
        return sorted(path for path in named if could_name(spelling, path))


def is_system(spelling: str) -> bool:
    return _SYSTEM.fullmatch(spelling) is not None


def supplying_folder(spelling: str, path: str) -> str | None:
    """The include folder through which a spelling leads to a file. One that climbs with `..` has none."""
    name = os.path.normpath(spelling[1:-1])
    return path.removesuffix(os.sep + name) if path.endswith(os.sep + name) else None


def sort_unresolved(includes: Iterable[tuple[str, str]], tree: Tree) -> Unresolved:
    """Each include is its includer's real path and its spelling. Of several matches, the nearest is meant."""
    unresolved = Unresolved()
    for includer, spelling in includes:
        if is_system(spelling):
            unresolved.system += 1
        elif matches := tree.matches(spelling):
            unresolved.in_tree += 1
            nearest = max(matches, key=lambda path: nearness(path, includer))
            unresolved.folders.update(filter(None, [supplying_folder(spelling, nearest)]))
        else:
            unresolved.elsewhere[re.sub(r"^[./]*([^/]+/?).*", r"\1", spelling[1:-1])] += 1
    return unresolved


def files_near_top(root: str, workspace: Workspace) -> Iterator[str]:
    waiting = deque([root])
    for _ in range(_MOST_FOLDERS_SEARCHED):
        with suppress(OSError):
            for entry in workspace.entries(waiting.popleft()) if waiting else ():
                if not entry.is_folder:
                    yield entry.path
                elif not entry.name.startswith("."):
                    waiting.append(entry.path)
