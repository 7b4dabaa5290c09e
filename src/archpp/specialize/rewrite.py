"""From the traces of all targets to the patches of a file's conditionals."""

from collections.abc import Callable, Iterator, Sequence

from archpp.engine.scanner import OPENERS, Directive
from archpp.specialize.macro_uses import MacroUses
from archpp.specialize.partial import Decision, PartialCondition, agreed
from archpp.specialize.simplify import simplify
from archpp.specialize.trace import Trace
from archpp.workspace.patches import Patch


class Rewrite:
    def __init__(
        self, uses: MacroUses, traces: Sequence[Trace], conditions: Callable[[str], PartialCondition]
    ) -> None:
        self.patches: list[Patch] = []
        self.decided: list[Directive] = []
        """The branches whose own conditions were decided, in whole or in part."""
        self._uses = uses
        self._source = uses.source
        self._conditions = conditions
        for directive in self._source.directives:
            if directive.kind not in OPENERS:
                continue
            if arriving := [trace for trace in traces if directive in trace.decisions]:
                self.patches += self._conditional(directive, arriving)

    def _conditional(self, branch: Directive, traces: Sequence[Trace]) -> Iterator[Patch]:
        """Targets that took an earlier branch still have a say, so an `#elif` for the other core stays."""
        stays = False
        dead: list[Directive] = []
        while branch.kind != "endif":
            decision = agreed([trace.decisions[branch] for trace in traces])
            if decision.truth is not None or decision.parts:
                self.decided.append(branch)
            if not any(branch in trace.entered for trace in traces):
                dead.append(branch)
            else:
                stays_now = stays or not decision.truth
                yield from self._remove(dead, branch, inclusive=not stays_now)
                if stays_now:
                    yield from self._kept(branch, decision, first=not stays)
                stays, dead = stays_now, []
            branch = self._source.directives[branch.following]
        yield from self._remove(dead, branch, inclusive=not stays)

    def _kept(self, branch: Directive, decision: Decision, first: bool) -> Iterator[Patch]:
        source = self._source
        keyword = source.original_offset(branch.body - len(branch.kind))
        if decision.truth:
            if branch.kind != "else":
                last = branch.start + len(source.line_code(branch)) - 1
                yield Patch(keyword, source.original_offset(last) + 1, "else")
            return
        if first and branch.previous:
            yield Patch(keyword, source.original_offset(branch.body - len(branch.kind) + len("el")))
        if decision.parts:
            condition = self._conditions(self._uses.condition_text(branch))
            yield from simplify(source, branch.body, condition, decision.parts)

    def _remove(self, dead: Sequence[Directive], following: Directive, inclusive: bool) -> Iterator[Patch]:
        """Remove a run of dead branches and, if `inclusive`, the directive that follows them."""
        if not dead and not inclusive:
            return
        source, first = self._source, dead[0] if dead else following
        last_line_end = following.end if inclusive else source.code.rfind("\n", 0, following.start)
        start, end = self._line_start(first), source.original_offset(last_line_end)
        hash_sign = source.original_offset(first.start)
        if "*/" in source.original[start:hash_sign]:
            yield Patch(
                hash_sign, end
            )  # A comment before the `#` is not the directive's, and keeps its line.
        else:
            yield Patch(start, min(end + 1, len(source.original)))

    def _line_start(self, directive: Directive) -> int:
        line_end = self._source.code.rfind("\n", 0, directive.start)
        return self._source.original_offset(line_end) + 1 if line_end >= 0 else 0
