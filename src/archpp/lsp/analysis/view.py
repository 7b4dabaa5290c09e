"""A document as its builds compile it: a header is read from where its entry files include it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from archpp.diagnostics.problem import builds_of
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.scanner import Directive
from archpp.engine.table import Bindings
from archpp.output.text import folded
from archpp.project.session import Session
from archpp.targets.build import Build
from archpp.targets.matrix import Matrix
from archpp.targets.target import DEVICE

_DIRECTIVES = TextPolicy(Reach.MAIN, complete=False)


@dataclass(frozen=True)
class Reading:
    """One build's walk of the document. Its targets are the bits of the view's masks from `shift` on."""

    build: Build
    session: Session
    unit: Unit
    shift: int

    def macros_at(self, offset: int) -> Bindings:
        path = self.unit.source.real_path
        probed = self.session.run(path, replace(_DIRECTIVES, probe=(path, offset))).probed
        return probed[0][1] if probed else {}  # A limit may end the walk before it.


class DocumentView:
    def __init__(self, path: str, session: Session, builds: Sequence[Build]) -> None:
        self.session = session
        self.readings: list[Reading] = []
        for build in builds:
            own = session.of(build)
            own = own if session.workspace.real_path(build.path) == path else own.within(build.path)
            shift = sum(len(each.build.matrix.targets) for each in self.readings)
            self.readings.append(Reading(build, own, own.run(path, _DIRECTIVES), shift))
        self.source = self.readings[0].unit.source
        self.built = tuple(target for each in self.readings for target in each.build.matrix.targets)
        names = {target.name for target in self.built}
        unbuilt = (target for target in session.matrix.targets if target.name not in names)
        self.matrix = Matrix((*self.built, *unbuilt))
        """It also holds the targets that no build has, so that `all` means all."""
        usual = self.matrix.where(lambda target: target.mode == DEVICE or session.settings.modes)
        self._usual = usual or self.matrix.all
        """Those that `why` and `expand` answer for. Other modes are named only where none of these is."""
        self._usual_matrix = Matrix(tuple(self.matrix.members(self._usual)))
        self._labels = {0: "no target"}

    def reaching(self, branch: Directive | None) -> int:
        """The targets that compile what stands directly in a branch or, for None, outside all."""
        units = ((each.unit, each.shift) for each in self.readings)
        return sum(unit.reaching(branch and unit.source.directives[branch.index]) << at for unit, at in units)

    def plainest(self, mask: int) -> int:
        return mask & self._usual or mask

    def label(self, mask: int) -> str:
        """`2201`, `all but host`, `3510 with ORIG_DTYPE_X=DT_BF16`."""
        mask = self.plainest(mask)
        if mask not in self._labels:
            matrix = self._usual_matrix if mask & self._usual else self.matrix
            self._labels[mask] = folded(self.matrix.names(mask), matrix, builds_of(mask, self.matrix))
        return self._labels[mask]
