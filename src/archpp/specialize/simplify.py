"""Take the decided parts out of a condition, by cutting its text and never by printing it anew.

A node stands either where only its truth counts or where its value does. `1 && X` has the truth of X but
not its value, so an operand is dropped only in the first kind of place. Parentheses that are written stay.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from archpp.engine.expression import COMPARISONS, Node
from archpp.engine.source import Source
from archpp.specialize.partial import PartialCondition
from archpp.workspace.patches import Patch

_LOGICAL = ("!", "&&", "||")
_ZERO_OR_ONE = (*_LOGICAL, *COMPARISONS, "defined")


def simplify(
    source: Source, body: int, condition: PartialCondition, decided: Mapping[Node, bool]
) -> Iterator[Patch]:
    """The patches for a condition that is not decided as a whole, and whose text starts at offset `body`."""
    text = _Text(source, body, condition)
    pending = [(condition.nodes[-1], True)] if decided else []
    while pending:
        node, as_truth = pending.pop()
        if node in decided and (as_truth or node.op in _ZERO_OR_ONE):
            if node.op != "number":
                yield text.replace(node, str(int(decided[node])))
        elif as_truth and (survivor := _survivor(node, decided)):
            yield from text.keep_only(node, survivor)
            pending.append((survivor, True))
        elif node.op == "?":
            pending += zip(node.operands, (True, as_truth, as_truth), strict=True)
        else:
            pending += [(operand, node.op in _LOGICAL) for operand in node.operands]


def _survivor(node: Node, decided: Mapping[Node, bool]) -> Node | None:
    """The one operand that has the truth of an undecided node, if the others are out of the way."""
    if node.op in ("&&", "||"):
        left, right = node.operands
        return right if left in decided else left if right in decided else None
    if node.op == "?" and node.operands[0] in decided:
        chosen = node.operands[1 if decided[node.operands[0]] else 2]
        return None if chosen.op == "," else chosen  # Only a comma binds more loosely than what it replaces.
    return None


@dataclass(frozen=True)
class _Text:
    source: Source
    body: int
    condition: PartialCondition

    def replace(self, node: Node, text: str) -> Patch:
        start = self.source.original_offset(self._start(node.first))
        return Patch(start, self._just_after(self._end(node.last)), text)

    def keep_only(self, node: Node, survivor: Node) -> Iterator[Patch]:
        """The blanks and line splices that join the other operands to it go too; its comments stay."""
        text, first, last = self.source.text, node.operands[0], node.operands[-1]
        if survivor is not first:
            end = self._end(survivor.first - 1)
            while text[end].isspace():
                end += 1
            start = self._start(first.first)
            yield Patch(self.source.original_offset(start), self.source.original_offset(end))
        if survivor is not last:
            start = self._start(survivor.last + 1)
            while text[start - 1].isspace():
                start -= 1
            yield Patch(self._just_after(start), self._just_after(self._end(last.last)))

    def _start(self, token: int) -> int:
        return self.body + self.condition.tokens[token].offset

    def _end(self, token: int) -> int:
        return self._start(token) + len(self.condition.tokens[token].text)

    def _just_after(self, end: int) -> int:
        """The original offset of an end, before any line splice that follows it."""
        return self.source.original_offset(end - 1) + 1
