"""Find which compilations of a kernel get the same tokens, so that one translation unit serves them all.

The vendor build compiles a kernel for every chip, side, row and key. Here one *group* stands for all the rows
that take the same branches and agree on the macros that the code uses. It serves all their keys: the key
stays a variable, and a template entry is instantiated once for each. It serves both sides of a split core
if nothing in the kernel can tell them apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from archpp.ascend.compiling.prelude import Prelude, SdkHeader
from archpp.ascend.compiling.query import runs_on_side
from archpp.ascend.core_type import CORE_VARIABLE
from archpp.ascend.macros import CORE_TYPE_TESTS, KEY_MACRO, OPERAND_PREFIXES, type_numbers
from archpp.ascend.operators.builds import fits_row, keys_of_targets
from archpp.ascend.operators.operator import Binary, EntryFacts
from archpp.ascend.tiling.extraction import Key
from archpp.diagnostics.finding import Defines
from archpp.engine.facts import Include, Unit
from archpp.engine.scanner import BRANCHES, Directive
from archpp.engine.source import Source
from archpp.facts.gathering import Gathering
from archpp.syntax.cpp.words import words
from archpp.targets.build import Build, MacroFlags, Target

_ENTRY = re.compile(r"__global__\b[^;{}]*?(\w+)\s*\((?:[^(){};]|\([^(){};]*\))*\)\s*\{")
_MARKER_MACRO = re.compile(r"#\s*define\s+(\w+)[ \t][^\n{]*\b__global__\b[^\n{]*$", re.MULTILINE)
_SCOPE = re.compile(r"namespace\s+([\w:]+)\s*\{|[{}]")
_DIRECTIVE_LINE = re.compile(r"^\s*#.*", re.MULTILINE)
_CONSTANT_TEST = re.compile(r"constexpr\b[^;{}]*\bTILING_KEY_(?:IS|LIST)\b")
"""A test that needs the key to be a constant, as it is in the vendor build."""
_SIDE_WORDS = frozenset((CORE_VARIABLE, *CORE_TYPE_TESTS))
_CUBE_MEMORY = re.compile(r"Position::(?:[ABC][12]|CO[12]|TSCM)\b|__(?:cbuf|ca|cb|cc)__")


def entry_functions(code: str) -> Iterator[tuple[str, bool]]:
    """Each `__global__` function outside a macro's body: its qualified name, and whether it is a template."""
    if "__global__" not in code:
        return
    markers, code = _MARKER_MACRO.findall(code), _DIRECTIVE_LINE.sub("", code)
    if markers:
        code = re.sub(rf"\b(?:{'|'.join(markers)})\b", "__global__", code)
    scopes: list[str | None] = []
    position = 0
    for entry in _ENTRY.finditer(code):
        for brace in _SCOPE.finditer(code, position, entry.start()):
            scopes = scopes[:-1] if brace[0] == "}" else [*scopes, brace[1]]
        head = code[max(code.rfind(mark, 0, entry.start()) for mark in ";{}") + 1 : entry.start()]
        position = entry.start()
        yield "::".join(filter(None, (*scopes, entry[1]))), "template" in head


class KernelCode:
    """What the targets of one chip that take the same branches compile of a kernel's own files."""

    def __init__(self, walk: Unit, mask: int, sources: Sequence[Source], prelude: Prelude) -> None:
        """`sources` has the project's files that the walk read."""
        self._walk, self.mask, self.prelude = walk, mask, prelude
        self.includes: tuple[Include, ...] = tuple(each for each in walk.includes if each.mask & mask)
        self._order: dict[str | None, tuple[int, ...]] = {walk.source.real_path: ()}
        """For each file, the offsets of the includes that first lead to it. They sort in reading order."""
        for index, include in enumerate(self.includes):
            includer = self._order.get(include.place.source.real_path, ())
            is_forced = not include.place.end
            self._order.setdefault(
                include.real_path, (-1, index) if is_forced else (*includer, include.place.start)
            )
        self._sources = [source for source in sources if source.real_path in self._order]

    @cached_property
    def text(self) -> str:
        """The code and the `#define` lines of the branches that are taken."""
        pieces = []
        for source in self._sources:
            pieces.append(source.code[slice(*source.text_before(0))])
            for directive in source.directives:
                is_branch = directive.kind in BRANCHES
                if self._walk.reaching(directive if is_branch else directive.parent) & self.mask:
                    start, end = source.text_before(directive.index + 1)
                    pieces.append(source.code[directive.start if directive.kind == "define" else start : end])
        return "\n".join(pieces)

    @cached_property
    def names_cube_memory(self) -> bool:
        return _CUBE_MEMORY.search(self.text) is not None

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words(self.text))

    @cached_property
    def entries(self) -> dict[str, bool]:
        """For each entry function, whether it is a template."""
        return dict(entry_functions(self.text))

    @cached_property
    def sdk_headers(self) -> list[str]:
        """The real paths of those that the project's files include."""
        return list(
            dict.fromkeys(each.real_path for each in self.includes if each.toolkit and each.real_path)
        )

    @cached_property
    def beyond_umbrella(self) -> dict[str, SdkHeader]:
        return {
            it: self.prelude.beyond_umbrella(it) for it in self.sdk_headers if not self.prelude.covers(it)
        }

    @cached_property
    def sdk_switches(self) -> dict[str, str]:
        """The macros that the project sets before its first header of the SDK, and that then never change."""
        first = min(self.sdk_headers, key=self._order.__getitem__, default=None)
        early = self.macros_before(first)[0] if first else ()
        final = (it for name in early for on, it in self._walk.macros.get(name, ()) if on & self.mask)
        written = self._macro_lines(self._directives_before(None))
        return {it.name: it.text for it in final if written[it.name] == {f"{it.name} {it.text}".strip()}}

    def macros_before(self, header: str) -> tuple[set[str], set[str]]:
        """The names that the project changes before it includes a header, and those that it tests."""
        before = list(self._directives_before(header))
        tested = (source.operand_words(each) for source, each in before if each.kind in BRANCHES)
        return set(self._macro_lines(before)), set().union(*tested)

    @staticmethod
    def _macro_lines(directives: Iterable[tuple[Source, Directive]]) -> dict[str, set[str]]:
        """For each name: what follows `#define` in each of its definitions, and nothing for an `#undef`."""
        lines = defaultdict(set)
        for source, directive in directives:
            if directive.kind in ("define", "undef"):
                operands = " ".join(source.code[directive.body : directive.end].split())
                for name in re.findall(r"^\w+", operands):
                    lines[name].add(operands if directive.kind == "define" else "")
        return lines

    def _directives_before(self, header: str | None) -> Iterator[tuple[Source, Directive]]:
        """With no header: all that are reached."""
        for source in self._sources:
            for directive in source.directives:
                if header and (*self._order[source.real_path], directive.start) >= self._order[header]:
                    break
                if self._walk.reaching(directive.parent) & self.mask:
                    yield source, directive


@dataclass(eq=False)
class Group:
    """The compilations that get the same tokens."""

    code: KernelCode
    target: Target
    macros: MacroFlags
    """Those of the first of them."""
    used: MacroFlags
    """The macros that their code uses, and that they therefore agree on."""
    mask: int = 0
    keys: dict[int, Key] = field(default_factory=dict)
    binaries: dict[Binary, None] = field(default_factory=dict)

    @property
    def is_built(self) -> bool:
        """False for a side of a split core that the kernel type of no key starts."""
        return not self.keys or any(runs_on_side(key, self.target.side) for key in self.keys.values())

    @cached_property
    def template_keys(self) -> list[Key]:
        """Those that are instantiated on its side."""
        keys = list(self.keys.values()) if any(key.values for key in self.keys.values()) else []
        return [key for key in keys if runs_on_side(key, self.target.side)] or keys

    @property
    def size(self) -> int:
        """How often it compiles the entry function."""
        return len(self.template_keys) or 1

    def with_keys(self, keys: Iterable[Key]) -> "Group":
        return replace(self, keys={key.number: key for key in keys})

    @property
    def as_users_give_it(self) -> Defines:
        """A row is known by its `DT_*` names, so `DTYPE_X=half` is told as `ORIG_DTYPE_X=DT_FLOAT16`."""
        row = next((binary.row.macros for binary in self.binaries), {})
        told = (
            (f"ORIG_{name}", row[f"ORIG_{name}"]) if f"ORIG_{name}" in row else (name, body)
            for name, body in self.used
            if body is not None and name not in type_numbers()
        )
        return tuple(dict.fromkeys(told))

    @property
    def cases(self) -> list[tuple[str, str, Key]]:
        """The ways to start the kernel: an expression for the function, its name, and the key."""
        defined = self.code.entries
        names = dict.fromkeys(binary.config.function for binary in self.binaries) or defined
        keys, fixed = list(self.keys.values()), dict(self.macros).get(KEY_MACRO)
        if any(key.template_arguments for key in keys):
            templates = (name for name in names if defined.get(name, True))
            return [
                (f"{name}<{', '.join(key.template_arguments)}>", name, key)
                for name in templates
                for key in keys
            ]
        # Without a template, clang follows the calls of the one key that the macro names.
        return [
            (name, name, key)
            for name in names
            if not defined.get(name)
            for key in (keys[:1] if fixed else keys)
        ]


class Grouping:
    """Of all the targets, rows and keys of one kernel."""

    def __init__(self, gathering: Gathering) -> None:
        self._file, self._session = gathering.file, gathering.session
        self._entry = gathering.get(EntryFacts)
        self._given = self._session.platform.given_macros(self._session.settings.flags.macros)

    def groups(self, code: KernelCode) -> Iterable[Group]:
        """Of the targets of one chip that take the same branches."""
        beyond = code.beyond_umbrella.values()
        sides_differ = code.names_cube_memory or any(
            not _SIDE_WORDS.isdisjoint(named) for named in (code.words, *(each.words for each in beyond))
        )
        used = self._used_macros(code, [code.prelude.umbrella, *beyond])
        needs_constant = KEY_MACRO in code.words or bool(_CONSTANT_TEST.search(code.text))
        groups: dict[object, Group] = {}
        for bit, target in enumerate(self._file.matrix.targets):
            if not code.mask >> bit & 1:
                continue
            keys = self._keys[bit]
            runs_on_cube = any(key.kernel_type and runs_on_side(key, "cube") for key in keys)
            side = target.side if sides_differ or runs_on_cube else None
            binaries: Sequence[Binary | None] = self._binaries(target)
            for binary in binaries or [None]:
                fitting = [key for key in keys if not binary or fits_row(key, binary.row)]
                if keys and not fitting:
                    continue
                given = (*(binary.defines(used) if binary else ()), *self.macros_of(target))
                for macros, some in _with_key(given, fitting, needs_constant):
                    told = tuple(it for it in macros if it[0] in used or it[0] in code.words)
                    group = groups.setdefault(
                        (side, target.variant, frozenset(told)), Group(code, target, macros, told)
                    )
                    if target.side == "vec":  # Where it stands for both sides, it has all the work.
                        group.target = target
                    group.mask |= 1 << bit
                    group.keys.update((key.number, key) for key in some)
                    group.binaries.update({binary: None} if binary else {})
        return groups.values()

    def _binaries(self, target: Target) -> list[Binary]:
        """A `-D` of an operand's macro picks the rows that agree with it, and overrides them if none does."""
        binaries = self._entry.binaries(target)
        given = (*self._session.settings.flags.macros, *target.varied)
        agreeing = [
            each for each in binaries if all(each.row.macros.get(it, body) == body for it, body in given)
        ]
        return agreeing or binaries

    def _used_macros(self, code: KernelCode, headers: Sequence[SdkHeader]) -> set[str]:
        """Those of the build that can change the tokens."""
        pasted = tuple(code.words.intersection(OPERAND_PREFIXES))
        used = {KEY_MACRO, *(name for config in self._entry.configs for name, _ in config.options)}
        for name in {name for config in self._entry.configs for name in config.macro_names}:
            is_in_sdk = name.startswith(OPERAND_PREFIXES) and is_read_by(headers, name)
            if is_in_sdk or name in code.words or name.startswith(pasted):
                used.add(name)
        return used

    def macros_of(self, target: Target) -> MacroFlags:
        return (*target.defines, *self._given, *target.varied)

    @cached_property
    def _keys(self) -> list[list[Key]]:
        file = self._file
        return keys_of_targets(Build(file.path, self._session.settings.flags, file.matrix), self._session)


def _with_key(
    macros: MacroFlags, keys: list[Key], needs_constant: bool
) -> list[tuple[MacroFlags, list[Key]]]:
    """One set of macros for all keys, or else one for each."""
    if not (needs_constant and keys):
        return [(macros, keys)]
    others = tuple(each for each in macros if each[0] != KEY_MACRO)
    return [((*others, (KEY_MACRO, f"{key.number}UL")), [key]) for key in keys]


def is_read_by(headers: Iterable[SdkHeader], macro: str) -> bool:
    """The SDK gives the `DT_*` names the same numbers, and uses the key only in its macros."""
    name = macro.partition("(")[0]
    return name != KEY_MACRO and name not in type_numbers() and any(name in each.words for each in headers)
