"""Whether a change can reach into the SDK's own text.

That text is a hundred times the project's, so it is expanded and compared only for targets that are otherwise
identical, and only if they include other headers of it, or it was edited, or it names a macro that changed.
"""

import re
from collections.abc import Iterable
from contextlib import suppress

from archpp.diff.sides import Sides
from archpp.diff.units import UnitComparison
from archpp.engine.masks import lowest
from archpp.workspace.encoding import encode
from archpp.workspace.inputs import Inputs
from archpp.workspace.workspace import Workspace


def sdk_may_differ(comparison: UnitComparison, mask: int, inputs: Inputs, sides: Sides) -> int:
    """Those of some targets for which it can. `inputs` are those of the new side's walk."""
    old, new = comparison.old, comparison.new
    if not mask or not any(include.toolkit for each in (old, new) for include in each.unit.includes):
        return 0
    paths = inputs.paths() - new.project_files - old.project_files
    if any(pair.new in paths and sides.new.workspace.is_file(pair.new) for pair in sides.changed):
        return mask
    macros = {group: comparison.causes(group).changed_macros.keys() for group in comparison.groups(mask)}
    named = _named_in(paths, set[str]().union(*macros.values()), sides.new.workspace)
    return sum(
        group
        for group, names in macros.items()
        if names & named or [*old.sdk_includes(lowest(group))] != [*new.sdk_includes(lowest(group))]
    )


def _named_in(paths: Iterable[str], names: set[str], workspace: Workspace) -> set[str]:
    texts = []
    for path in paths if names else ():
        with suppress(OSError):  # It was sought and missed, or is a folder.
            texts.append(workspace.read_real(path))
    text = b"\n".join(texts)
    return {name for name in names if re.search(re.escape(encode(name)) + rb"\b", text)}
