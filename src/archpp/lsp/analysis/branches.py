"""A document's branches, with the targets that take each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from archpp.ascend.platform import Ascend
from archpp.engine.scanner import BRANCHES, Directive, chain_of
from archpp.lsp.analysis.view import DocumentView
from archpp.syntax.guards import find_guard
from archpp.targets.target import DEVICE, Target
from archpp.wording import first_few

_MOST_NAMED = 2


class Branch(NamedTuple):
    line: int
    body: range
    """Its lines, from the one after the directive's last."""
    mask: int
    label: str


class BranchMap(NamedTuple):
    targets: Sequence[Target] = ()
    branches: Sequence[Branch] = ()
    choices: Sequence[tuple[str, str]] = ()
    """The targets' names, those of the device mode first, each with the products that have its chip."""

    @property
    def labels(self) -> list[str]:
        return [branch.label for branch in self.branches]

    def mask_of(self, choice: str) -> int:
        """A choice is a target's name, or a chip's number for both its cores."""
        names = ((each.name, "+".join((each.arch, *each.suffixes))) for each in self.targets)
        return sum(1 << index for index, spellings in enumerate(names) if choice in spellings)

    def left_out(self, choice: str) -> Iterator[range]:
        """The outermost stretches of lines that a target skips. None if it does not build the document."""
        mask, covered = self.mask_of(choice), 0
        for branch in self.branches if mask else ():
            if not branch.mask & mask and branch.body and branch.line >= covered:
                yield branch.body
                covered = branch.body.stop


def branch_map_of(view: DocumentView) -> BranchMap:
    """The include guard is no choice between targets, and is left out."""
    guard = find_guard(view.source)
    branches = [
        _branch(view, directive)
        for directive in view.source.directives
        if directive.kind in BRANCHES and directive.following and not (guard and guard.branch is directive)
    ]
    return BranchMap(view.built, branches, _choices(view))


def _choices(view: DocumentView) -> list[tuple[str, str]]:
    platform = view.session.platform
    socs = (
        {arch: ", ".join(each.socs) for arch, each in platform.table.items()}
        if isinstance(platform, Ascend)
        else {}
    )
    targets = sorted(view.built, key=lambda target: target.mode != DEVICE)
    return list({target.name: socs.get(target.arch, "") for target in targets}.items())


def _branch(view: DocumentView, directive: Directive) -> Branch:
    source, mask = view.source, view.reaching(directive)
    is_closed = directive.following < len(source.directives)
    end = source.line_of(source.directives[directive.following].start) if is_closed else source.line_count + 1
    body = range(source.line_of(directive.end) + 1, end)
    absent = first_few(_absent_operands(view, directive), _MOST_NAMED)
    label = f"{view.label(mask)}, unless the build sets {absent}" if absent else view.label(mask)
    return Branch(source.line_of(directive.start), body, mask, label)


def _absent_operands(view: DocumentView, branch: Directive) -> list[str]:
    """The macros of operands that decide a branch, but that no known build supplies."""
    unit, platform = view.readings[0].unit, view.session.platform
    read = (each for directive in chain_of(branch) for each in unit.consulted.get(directive, {}).items())
    return sorted({name for name, binding in read if not binding and platform.is_operand_macro(name)})
