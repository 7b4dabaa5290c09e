"""Which of the files that are new are files that are gone, under another name."""

import os
from collections.abc import Mapping

_LEAST_LIKENESS = 0.5
"""As in git."""
_MOST_PAIRS_TRIED = 100_000
"""Past this, only files that keep their names or their contents are tried."""


def renames(gone: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, str]:
    """Old paths, by new. The likest files are paired first."""
    contents = {**gone, **new} if gone and new else {}
    lines = {path: frozenset(map(bytes.strip, content.splitlines())) for path, content in contents.items()}
    tries_all = len(gone) * len(new) <= _MOST_PAIRS_TRIED
    candidates = []
    for old_path in gone:
        for new_path in new:
            same_name = os.path.basename(old_path) == os.path.basename(new_path)
            if tries_all or same_name or gone[old_path] == new[new_path]:
                before, after = lines[old_path], lines[new_path]
                if (likeness := len(before & after) / max(len(before), len(after), 1)) >= _LEAST_LIKENESS:
                    candidates.append((-likeness, not same_name, old_path, new_path))
    pairs: dict[str, str] = {}
    unpaired = set(gone)
    for *_, old_path, new_path in sorted(candidates):
        if old_path in unpaired and new_path not in pairs:
            pairs[new_path] = old_path
            unpaired.remove(old_path)
    return pairs
