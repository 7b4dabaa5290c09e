"""Preprocess the SDK once for all chips, into pieces of text that can each be parsed alone.

A piece is a run of one file's text, continued through other files while a brace is open. Targets that get
different text there get different pieces. Comments and the insides of literals are gone, and lines are kept.
Macros that expand to nothing on the device, but that tell what a function does, leave a trace in the text.

The result is plain data for the cache, in parts, so that a later run loads only those that it needs.
"""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

from archpp.ascend.index.steps import NEVER_HOLDS, REFUSAL, TYPE_TEST
from archpp.ascend.macros import ASCEND_C, UBUF_MARK
from archpp.ascend.sdk import UMBRELLA
from archpp.ascend.ubuf import read_mark
from archpp.engine.facts import Expansion, Include, Reach, Span, TextPolicy, Unit
from archpp.engine.masks import split, union
from archpp.engine.source import Source
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.syntax.brackets import closing_offset
from archpp.syntax.cpp import expanded
from archpp.syntax.cpp.grammar import is_kept, without_bodies
from archpp.targets.platform import Sdk
from archpp.workspace.workspace import Workspace

_PRIVATE_FOLDER = "impl"

_IncludeGraph = Mapping[str, Sequence[tuple[str, int]]]
"""For each header, the headers that it includes, with the targets on which it does."""


def is_public(real_path: str, root: str) -> bool:
    return _PRIVATE_FOLDER not in os.path.relpath(real_path, root).split(os.sep)


def public_headers(sdk: Sdk, workspace: Workspace) -> tuple[str, list[str]]:
    """Their folder, and their real paths: the umbrella header, and then the others from the top down.

    They lie beside and below the umbrella header, or in the `include` folder just above it.
    """
    candidates = (os.path.join(each.path, UMBRELLA) for each in sdk.search_path)
    umbrella = workspace.real_path(next(filter(workspace.is_file, candidates)))
    root = os.path.dirname(umbrella)
    if os.path.basename(os.path.dirname(root)) == "include":
        root = os.path.dirname(root)
    try:
        others = sorted(_headers_below(root, workspace), key=lambda path: (path.count(os.sep), path))
    except OSError as error:
        raise ArchppError(f"cannot index the SDK: {error.filename}: {error.strerror}") from None
    return root, list(dict.fromkeys([umbrella, *others]))


def _headers_below(root: str, workspace: Workspace) -> Iterator[str]:
    """Installs link folders to one another, so links are followed, each folder once."""
    folders = [root]
    for folder in folders:
        for entry in workspace.entries(folder):
            is_link = not (entry.is_file or entry.is_folder)
            path = workspace.real_path(entry.path) if is_link else entry.path
            if entry.is_folder or (is_link and workspace.is_folder(path)):
                if (
                    entry.name != _PRIVATE_FOLDER
                    and path not in folders
                    and not root.startswith(path + os.sep)
                ):
                    folders.append(path)
            elif entry.name.endswith(".h") and (entry.is_file or workspace.is_file(path)):
                yield path


def intended_targets(public: Sequence[str], includes: Iterable[Include], everywhere: int) -> dict[str, int]:
    """The targets that each header is meant for.

    A public header that no other leads to is meant for all. Any other is meant for the targets on which such
    a header leads to it. So one that the SDK includes only under `#if __NPU_ARCH__ == 3510` is meant for that
    chip alone, although nothing stops a kernel from including it on another.
    """
    graph: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for include in includes:
        if include.real_path:
            graph[include.place.source.real_path].append((include.real_path, include.mask))
    intended = _reached_from(public[0], everywhere, graph)
    others = {header: _reached_from(header, everywhere, graph) for header in public if header not in intended}
    # A header reaches more files than those that it leads to, so it comes before them.
    for header in sorted(others, key=lambda header: -len(others[header])):
        if header not in intended:
            for path, mask in others[header].items():
                intended[path] = intended.get(path, 0) | mask
    return intended


def _reached_from(header: str, mask: int, graph: _IncludeGraph) -> dict[str, int]:
    reached, waiting = {header: mask}, [header]
    while waiting:
        includer = waiting.pop()
        for path, targets in graph.get(includer, ()):
            if added := reached[includer] & targets & ~reached.get(path, 0):
                reached[path] = reached.get(path, 0) | added
                waiting.append(path)
    return reached


PIECES_IN_A_PART = 16
STAGES = 3
"""How often `read_sdk` reports progress."""
BANNED_ON = re.compile(r"\[\[banned_on\((\d+)\)\]\]")
"""What a reserved-UBUF mark leaves in the text: an attribute with the mask of its targets."""

_FEWEST_SERVED = 4
"""With fewer chips that have headers of their own, the SDK is not laid out by chip."""
_FAILING_CALL = re.compile(rf"\w+\s*\({NEVER_HOLDS}")
_TYPE_CHECKING_CALL = re.compile(rf"\w+\s*\(\s*(?=\([\s(]*{TYPE_TEST})")
_END_OF_CONDITION = re.compile(r"\s*(?:[,)]|&&)")
_SEMICOLON = re.compile(r"\s*;")
_NEWLINE = re.compile("\n")
_BLANKS = re.compile("  +")
_PARENTHESES = re.compile(r"\([^()]*\)")
_NAMESPACE = re.compile(r"namespace\s+([\w:\s]*)[{;]")
_NAME = re.compile(r"(\w+)\s*(?=(?:<[^;{}()]*>\s*)?(?:(\()|([{}\[;,=]|:(?!:)|final\b))|)")
"""A word and, after any template arguments, a parenthesis or a mark that may end another declared name."""


class Piece(NamedTuple):
    mask: int
    text: str
    origins: Sequence[tuple[int, int, int]]
    """For each stretch: its offset in the text, the number of its header, and its first line."""

    def origin(self, offset: int) -> tuple[int, int]:
        """The number of the header, and the line."""
        index = bisect_right(self.origins, offset, key=lambda origin: origin[0]) - 1
        start, header, line = self.origins[index]
        return header, line + self.text.count("\n", start, offset)


class Header(NamedTuple):
    real_path: str
    is_public: bool
    intended: int
    """The targets that it is meant for."""
    switches: Sequence[tuple[int, int, int]]
    """Branches that a build's switch keeps out: see `_switches`."""


class Contents(NamedTuple):
    """Where to look for a name. It lists every piece that declares the name, and some that do not."""

    headers: Sequence[Header]
    chips: Mapping[str, int]
    """The targets of each architecture."""
    sides: Mapping[str, int]
    """The targets that are a cube core and a vector core, and under "" the others."""
    functions: Mapping[str, Sequence[int]]
    others: Mapping[str, Sequence[int]]
    """For names that are neither functions nor namespaces. Under "" are the pieces with `using namespace`."""
    namespaces: Mapping[str, tuple[int, int, int]]
    """By unqualified name: its targets, and the header's number and the line where it is first opened."""

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Contents":
        return cls([Header(*header) for header in fields[0]], *fields[1:])

    @property
    def newer_chips(self) -> list[str]:
        masks = {header.intended for header in self.headers} - {0}
        served = [arch for arch, cores in self.chips.items() if any(not each & ~cores for each in masks)]
        return [arch for arch in self.chips if arch not in served] if len(served) >= _FEWEST_SERVED else []


class SdkText(NamedTuple):
    root: str
    """The folder that holds all the headers."""
    contents: Contents
    pieces: Sequence[Piece]


def read_sdk(session: Session, advance: Callable[[], None]) -> SdkText:
    """The masks in the result are over the session's targets."""
    root, public = public_headers(session.sdk, session.workspace)
    policy = TextPolicy(Reach.ALL, watched=frozenset([UBUF_MARK]))
    unit = session.preprocessor().run_text("", policy, [f'"{path}"' for path in public])
    if unit.aborted:
        fault = unit.diagnostics[-1]
        place = f"{fault.place.source.path}:{fault.place.line}"
        raise ArchppError(f"cannot index the SDK: {place}: {fault.message}")
    advance()
    chips: dict[str, int] = defaultdict(int)
    sides: dict[str, int] = defaultdict(int, {"cube": 0, "vec": 0, "": 0})
    for bit, target in enumerate(session.matrix.targets):
        chips[target.arch] |= 1 << bit
        sides[target.side or ""] |= 1 << bit
    intended, switches = intended_targets(public, unit.includes, unit.mask), _switches(unit, chips)
    # These are reached only by reading a public header on a chip that it is not meant for.
    intended |= {span.source.real_path: 0 for span in unit.spans if span.source.real_path not in intended}
    headers = [Header(path, is_public(path, root), mask, switches[path]) for path, mask in intended.items()]
    pieces = list(_PieceWriter(unit, chips, list(intended)).pieces())
    advance()
    namespaces = _locate_namespaces(pieces, headers)
    contents = Contents(headers, dict(chips), dict(sides), *_locate_names(pieces), namespaces)
    advance()
    return SdkText(os.path.commonpath([root, *intended]), contents, pieces)


def _switches(unit: Unit, chips: Mapping[str, int]) -> dict[str, list[tuple[int, int, int]]]:
    """By header, the branches that are written for some targets, but that a further condition keeps out.

    Such a branch either names the chip, as `#if __NPU_ARCH__ == 2002 && FUSE` does, or names none and lies
    inside another branch. Each is given by its line, the line of what must hold it, and those targets.
    """
    switches = defaultdict(list)
    for source in dict.fromkeys(span.source for span in unit.spans):
        for branch in source.directives:
            if declined := unit.tested.get(branch, 0) & ~unit.taken.get(branch, 0):
                named = re.findall(r"==\s*(\d+)", source.line_code(branch))
                holder = branch if named else branch.parent
                mask = declined & union(chips.get(arch, 0) for arch in named) if named else declined
                if holder and mask:
                    lines = source.line_of(holder.start), source.line_of(branch.start)
                    switches[source.real_path].append((*lines, mask))
    return switches


class _PieceWriter:
    def __init__(self, unit: Unit, chips: Mapping[str, int], headers: Sequence[str]) -> None:
        self._unit = unit
        self._numbers = {path: number for number, path in enumerate(headers)}
        self._banned: dict[tuple[Source, int], int] = defaultdict(int)
        for call in unit.calls:
            named = union(chips.get(arch, 0) for arch in read_mark(call.expanded).arches)
            self._banned[call.place.source, call.place.start] |= named & call.mask

    def pieces(self) -> Iterator[Piece]:
        for spans in expanded.pieces(span for span in self._unit.spans if span.directive is None):
            texts = [self._texts(span) for span in spans]
            masks: dict[tuple[tuple[int, str], ...], int] = defaultdict(int)
            for group in split(self._unit.mask, {mask for each in texts for mask in each.values()}):
                taken = (
                    (index, text)
                    for index, each in enumerate(texts)
                    for text, mask in each.items()
                    if mask & group
                )
                masks[tuple(taken)] |= group
            for stretches, mask in masks.items():
                if stretches:
                    yield self._piece(mask, [(spans[index], text) for index, text in stretches])

    def _piece(self, mask: int, stretches: Sequence[tuple[Span, str]]) -> Piece:
        origins, offset = [], 0
        for span, text in stretches:
            origins.append((offset, self._numbers[span.source.real_path], span.source.line_of(span.start)))
            offset += len(text)
        return Piece(mask, "".join(text for _, text in stretches), origins)

    def _texts(self, span: Span) -> dict[str, int]:
        """Each text that the span expands to, with the targets that get it."""
        source, code, kept = span.source, span.source.code, is_kept(ASCEND_C)
        uses = [
            (use, self._result(source, use) + "\n" * code.count("\n", use.start, use.end))
            for use in span.expansions
            if not kept(code[use.start : use.end])
        ]
        texts: dict[str, int] = defaultdict(int)
        for group in split(span.mask, {use.mask for use, _ in uses}):
            parts: list[str] = []
            position = span.start
            for use, result in uses:
                if use.mask & group:
                    parts += code[position : use.start], result
                    position = use.end
            text = "".join([*parts, code[position : span.end]]).replace("\0", " ")
            if text and not text.isspace():
                texts[_with_physical_lines(_BLANKS.sub(" ", text), span) + "\n"] |= group
        return texts

    def _result(self, source: Source, use: Expansion) -> str:
        if assertion := _kept_assertion(source.code, use):
            return f" {assertion}{'' if _SEMICOLON.match(source.code, use.end) else ';'} "
        text = expanded.expansion_text(source, use)
        banned = self._banned.get((source, use.start))
        return f" [[banned_on({banned})]]{text}" if banned else text


def _kept_assertion(code: str, use: Expansion) -> str:
    """What to write for an assertion that cannot hold or that lists types. Empty for any other macro."""
    if use.tokens and use.tokens[0].text not in ("do", "if"):
        return ""
    if _FAILING_CALL.match(code, use.start, use.end):
        return REFUSAL
    if call := _TYPE_CHECKING_CALL.match(code, use.start, use.end):
        end = closing_offset(code, call.end())
        if end > 0 and _END_OF_CONDITION.match(code, end):
            return "static_assert" + code[call.end() : end].replace("\n", " ")
    return ""


def _with_physical_lines(text: str, span: Span) -> str:
    """Put back the line ends that the span lost with its line splices."""
    source = span.source
    if text.count("\n") == source.line_of(span.end) - source.line_of(span.start):
        return text
    starts = [span.start, *(each.end() for each in _NEWLINE.finditer(source.code, span.start, span.end))]
    heights = [after - before for before, after in pairwise(map(source.line_of, starts))]
    return "".join(line + "\n" * height for line, height in zip(text.split("\n"), [*heights, 0], strict=True))


def _locate_names(pieces: Sequence[Piece]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    """`Contents.functions` and `Contents.others`. What follows a word tells whether it may be declared."""
    functions: dict[str, list[int]] = defaultdict(list)
    others: dict[str, list[int]] = defaultdict(list)
    find_names = cache(lambda statement: _NAME.findall(_NAMESPACE.sub(";", statement + ";")))
    for number, piece in enumerate(pieces):
        text = _PARENTHESES.sub("()", _BLANKS.sub(" ", without_bodies(piece.text)))
        names = chain.from_iterable(map(find_names, text.split(";")))
        for word, is_called in dict.fromkeys(
            (word, bool(call)) for word, call, mark in names if call or mark
        ):
            (functions if is_called else others)[word].append(number)
        if "using namespace" in text or "inline namespace" in text:
            others[""].append(number)
    return dict(functions), dict(others)


def _locate_namespaces(pieces: Sequence[Piece], headers: Sequence[Header]) -> dict[str, tuple[int, int, int]]:
    namespaces: dict[str, tuple[int, int, int]] = {}
    for piece in pieces:
        for opened in (each for each in _NAMESPACE.finditer(piece.text) if each[0].endswith("{")):
            header, line = piece.origin(opened.start())
            for word in re.findall(r"\w+", opened[1]):
                mask, *first = namespaces.get(word, (0, header, line))
                namespaces[word] = mask | piece.mask & headers[header].intended, first[0], first[1]
    return namespaces
