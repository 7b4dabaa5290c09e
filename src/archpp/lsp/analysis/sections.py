"""What a hover says for each group of targets, as Markdown."""

from collections.abc import Iterable
from typing import NamedTuple

from archpp.engine.masks import lowest
from archpp.lsp.analysis import markdown
from archpp.lsp.analysis.view import DocumentView
from archpp.wording import counted

_MOST_ITEMS = 12
_MOST_BLOCKS = 4
_LONGEST_ITEM = 70


class HoverSection(NamedTuple):
    lines: tuple[str, ...]
    """Of code."""
    remark: str = ""


UNDEFINED = HoverSection((), "not defined")


def by_targets(view: DocumentView, said: Iterable[tuple[int, HoverSection]], language: str = "cpp") -> str:
    """Targets that agree share a section. Short ones make a list, and long ones a block of code each."""
    groups: dict[HoverSection, int] = {}
    for mask, section in said:
        groups[section] = groups.get(section, 0) | mask
    ordered = sorted(groups.items(), key=lambda group: (group[0] == UNDEFINED, lowest(group[1])))
    is_list = all(len(each.lines) < 2 and len("".join(each.lines)) <= _LONGEST_ITEM for each in groups)
    parts = [
        _item(view.label(mask), section) if is_list else _block(view.label(mask), section, language)
        for section, mask in ordered
    ]
    most = _MOST_ITEMS if is_list else _MOST_BLOCKS
    if len(parts) > most + 1:
        parts[most:] = [f"\n... and {counted(len(parts) - most, 'more group')} of targets"]
    return ("\n" if is_list else "\n\n").join(parts)


def _item(label: str, section: HoverSection) -> str:
    words = (*map(markdown.code, section.lines), markdown.escaped(section.remark))
    return f"- {markdown.bold(label)}: {' '.join(words)}".rstrip()


def _block(label: str, section: HoverSection, language: str) -> str:
    heading = f"{markdown.bold(label)}: {markdown.escaped(section.remark)}".rstrip()
    return f"{heading}\n{markdown.block(section.lines, language)}" if section.lines else heading
