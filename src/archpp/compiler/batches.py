"""Join the units that differ only inside their entry function, so that clang reads the rest once.

Most kernels use the macros of a row, such as an operand's type, only in the entry function. A *batch* is one
translation unit with a copy of that function for each such unit, in a namespace of its own and under the
unit's own macros. The copies share the parsing of the headers and most instantiations.

Reading the text only proposes a batch. clang then confirms it: a pragma makes it report every other use of a
macro that differs. It reports an error in an instantiation only once, so a batch is also given up if an error
involves a copy. The units are then compiled one by one.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from archpp.compiler.call_graph import COPY_SUFFIX, CallQuery
from archpp.compiler.text import LEFT_OUT, include_line, macro_lines, name_for_clang
from archpp.compiler.unit import GENERATED, UNIT_TREE_BYTES, CompileUnit
from archpp.syntax.brackets import closing_offset
from archpp.workspace.workspace import decode, encode

_FIRST_UNITS, _FIRST_ENTRIES = 12, 24
"""The most in a first batch of unknown cost. Its size tells how many units the later ones can take."""
_MOST_UNITS = 32
_COPIES = f"{GENERATED}/copies.h"
_WATCHED = f"{GENERATED}/watched.h"
_DIAGNOSTIC = "#pragma clang diagnostic"
_USED, _CHANGED = "-Wdeprecated-pragma", "-Wfinal-macro"
_NOT_CODE = re.compile(r"""^#.*|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""", re.MULTILINE)
_DIRECTIVE = re.compile(r"^# ?(\w*)", re.MULTILINE)
_CHANGED_MACRO = re.compile(r"^# ?(?:define|undef) (\w+)", re.MULTILINE)
_CONDITION = re.compile(rb"# ?(?:if|elif)")
_BODY = re.compile(r"\s*\{")

Files = Mapping[str, bytes]
"""The texts of the project that clang is given for a unit, by name."""
FilesOf = Callable[[CompileUnit], Files]


class _Cut(NamedTuple):
    """A main file, divided at the lines of its entry function."""

    before: str
    entry: str
    after: str


class Batch:
    def __init__(self, members: Sequence[tuple[CompileUnit, _Cut]], files: Files) -> None:
        self.units = units = [unit for unit, _ in members]
        self._files = files
        first, main = units[0], name_for_clang(units[0].main)
        values = [dict(unit.macros) for unit in units]
        differing = [name for name, body in values[0].items() if any(it[name] != body for it in values)]
        watching = [f'{_DIAGNOSTIC} warning "{flag}"' for flag in (_USED, _CHANGED)]
        watching += (
            f"#pragma clang {kind}({name})" for name in differing for kind in ("deprecated", "final")
        )
        copies = [f"{_DIAGNOSTIC} push", *(f'{_DIAGNOSTIC} ignored "{flag}"' for flag in (_USED, _CHANGED))]
        texts: dict[str, str] = {}
        entries: list[str] = []
        for number, (unit, cut) in enumerate(members):
            # The first stays where it is, so that its declaration is checked as it is written.
            scope, name = f"archpp_copy_{number}" if number else "", f"{main}{COPY_SUFFIX}{number}"
            entry = cut.entry.replace('extern "C"', " " * len('extern "C"'), 1) if scope else cut.entry
            texts[name] = "\n" * cut.before.count("\n") + entry
            copies += macro_lines(tuple((each, values[number][each]) for each in differing))
            changed = _CHANGED_MACRO.findall(entry)
            copies += (f'#pragma push_macro("{each}")' for each in changed)
            copies += (f"namespace {scope} {{", include_line(name), "}") if scope else [include_line(name)]
            copies += (f'#pragma pop_macro("{each}")' for each in changed)
            entries += (_within(scope, each) for each in unit.entries)
        cut = members[0][1]
        texts[main] = f"{cut.before}{include_line(_COPIES)}\n{cut.after}"
        texts |= {_WATCHED: "\n".join(watching), _COPIES: "\n".join([*copies, f"{_DIAGNOSTIC} pop"])}
        self.unit = replace(
            first,
            texts=(*first.texts, *texts.items()),
            forced=(_WATCHED, *first.forced),
            entries=tuple(entries),
        )
        """What to compile in place of them all."""

    @property
    def queries(self) -> list[CallQuery]:
        """Those of the units, with the entries numbered as they are in the batch."""
        offsets = accumulate((len(unit.entries) for unit in self.units), initial=0)
        return [
            unit.query._replace(cases=tuple((index + offset, value) for index, value in unit.query.cases))
            for unit, offset in zip(self.units, offsets, strict=False)
            if unit.query
        ]

    def shared_errors(self, errors: Sequence[Any]) -> list[Any] | None:
        """The errors that each unit has alone. None if the batch cannot tell."""
        shared = [error for error in errors if not (error[3] == _USED and self._is_condition(error[0]))]
        for location, message, _, flag, notes, *_ in shared:
            # The use of an undefined function is reported without the instantiations that lead to it.
            if not location or LEFT_OUT in message or flag in (_USED, _CHANGED, "-Wundefined-inline"):
                return None
            paths = (at[0] for at in (location, *(at for at, _ in notes)) if at)
            if any(COPY_SUFFIX in path or path.startswith(GENERATED) for path in paths):
                return None
        return shared

    def _is_condition(self, location: Any) -> bool:
        """The units have the same text, so their walks took the same branches of the project's conditions."""
        path, line, _ = location
        lines = self._files.get(path, b"").split(b"\n", line)
        return len(lines) >= line and bool(_CONDITION.match(lines[line - 1]))


def compile_in_batches(
    units: Sequence[CompileUnit],
    files_of: FilesOf,
    compile_batch: Callable[[Batch], int | None],
    entry_bytes: int,
) -> None:
    """`compile_batch` gives the bytes of the syntax tree. After None, its group gets no more batches."""
    for group in _groups(units, files_of):
        entries = max(len(unit.entries) for unit, _ in group)
        if entry_bytes:
            size = min(_MOST_UNITS, UNIT_TREE_BYTES // (entry_bytes * entries))
        else:
            size = min(_FIRST_UNITS, _FIRST_ENTRIES // entries)
        while len(members := group[:size]) > 1:
            if not (tree_bytes := compile_batch(Batch(members, files_of(members[0][0])))):
                break
            group, size = group[size:], min(_MOST_UNITS, UNIT_TREE_BYTES * size // tree_bytes)


def _groups(units: Sequence[CompileUnit], files_of: FilesOf) -> Iterable[list[tuple[CompileUnit, _Cut]]]:
    cut_at, is_used_in = cache(_cut), cache(_is_used_in)
    groups: dict[object, list[tuple[CompileUnit, _Cut]]] = defaultdict(list)
    for unit in dict.fromkeys(units) if len(units) > 1 else ():
        names = {entry.partition("<")[0].rpartition("::")[2] for entry in unit.entries}
        files = dict(files_of(unit))
        main = files.pop(name_for_clang(unit.main), b"")
        if unit.query and len(names) == 1 and (cut := cut_at(main, *names)):
            outside = (*files.values(), encode(_NOT_CODE.sub("", cut.before)))
            fixed = {name for name, _ in unit.macros if "(" in name or is_used_in(outside, name)}
            macros = {name: body if name in fixed else body is None for name, body in unit.macros}
            rest = replace(unit, macros=(), includes=(), entries=(), query=None, left_out=frozenset())
            key = rest, frozenset(macros.items()), frozenset(files.items()), cut.before, cut.after
            groups[key].append((unit, cut))
    return groups.values()


def _cut(main: bytes, name: str) -> _Cut | None:
    """None unless the function is defined once, on lines of its own, and is the last thing in its file."""
    text = decode(main)
    code = _NOT_CODE.sub(lambda match: " " * len(match[0]), text)
    heads = ((it.start(), closing_offset(code, it.end() - 1)) for it in re.finditer(rf"\b{name}\s*\(", code))
    bodies = [(at, body) for at, end in heads if end > 0 and (body := _BODY.match(code, end))]
    if len(bodies) != 1:
        return None
    at, body = bodies[0]
    head = code[max(code.rfind(mark, 0, at) for mark in ";{}") + 1 : at]
    start, end = at - len(head.lstrip()), closing_offset(code, body.end() - 1) + 1
    is_alone = end and text[start - 1 : start] in ("", "\n") and text[end - 1] == "\n"
    if not is_alone or code[end:].strip("}; \n") or not _can_be_repeated(text[start:end]):
        return None
    return _Cut(text[:start], text[start:end], text[end:])


def _can_be_repeated(entry: str) -> bool:
    """Whether it closes all its conditionals, and includes no file."""
    depth = 0
    for kind in _DIRECTIVE.findall(entry):
        is_inside = kind == "endif" or kind.startswith("el")
        if kind.startswith("include") or (is_inside and not depth):
            return False
        depth += kind.startswith("if") - (kind == "endif")
    return not depth


def _is_used_in(texts: Sequence[bytes], macro: str) -> bool:
    """Other than in a condition."""
    word = encode(macro)
    lines = (line for text in texts if word in text for line in text.split(b"\n") if word in line)
    return any(re.search(rb"\b%b\b" % re.escape(word), line) and not _CONDITION.match(line) for line in lines)


def _within(scope: str, entry: str) -> str:
    """`a::run<1>` becomes `a::scope::run<1>`."""
    name, bracket, arguments = entry.partition("<")
    *outer, last = name.split("::")
    return "::".join(filter(None, (*outer, scope, last))) + bracket + arguments
