"""The names that each of a project's files includes, in any branch, as a search of its text finds them.

A commit hook cannot afford to read a large tree, so the names are kept on disk with each file's stamp.
"""

from collections.abc import Iterator

from archpp.project.config import Configs
from archpp.project.discovery import find_sources
from archpp.project.spellings import spellings_in
from archpp.workspace.cache import Cache
from archpp.workspace.git import tracked_files

_SHARE_WORTH_SAVING = 0.01
"""Reading fewer of the files again costs less than writing the index anew."""


class IncludeIndex:
    def __init__(self, root: str, configs: Configs) -> None:
        workspace = configs.given.workspace
        cache = Cache(workspace, configs.given.cache)
        key = f"includes below {root} from {workspace.directory}"
        kept = cache.get(key) or {}
        self.files: dict[str, str] = {}
        """By path, as findings show it: a line with the file's stamp, and one for each spelling."""
        read = 0
        for path in _sources(root, configs, cache):
            stamp, entry = workspace.stamp(path), kept.get(path, "")
            if not stamp or not entry.startswith(f"{stamp}\n"):
                entry = f"{stamp}\n" + "\n".join(spellings_in(path, workspace, in_macros_too=True))
                read += 1
            self.files[path] = entry
        if read > len(self.files) * _SHARE_WORTH_SAVING:
            cache.put(key, self.files)

    def mentions(self, name: str) -> Iterator[tuple[str, str]]:
        """Each file and spelling that ends in a file name."""
        for path, entry in [each for each in self.files.items() if name in each[1]]:
            for spelling in entry.split("\n")[1:]:
                if spelling[1:-1].rpartition("/")[2] == name:
                    yield path, spelling


def _sources(root: str, configs: Configs, cache: Cache) -> list[str]:
    def find() -> list[str]:
        # Each archpp.toml is read anew, so that the cache knows that the result rests on it.
        return find_sources([root], configs.given, governing=Configs(configs.given, configs.named).above)

    workspace = configs.given.workspace
    tracked = "\0".join(tracked_files(workspace, root))
    sources: list[str] = cache.remember(
        f"sources below {root} from {workspace.directory} by {configs.named} {tracked}", find
    )
    return sources
