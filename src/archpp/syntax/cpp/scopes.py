"""Name lookup, for targets that all get the same declarations.

It errs towards finding: order and access are ignored, and a template has all its specialisations' members.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.uses import THIS, Receiver, Use

_REFERRING = (Kind.ALIAS, Kind.USING)
_TYPE_KINDS = (Kind.CLASS, Kind.ENUM)
_SCOPE_KINDS = (Kind.NAMESPACE, *_TYPE_KINDS)
_ACCESS_OPERATORS = {"operator->", "operator[]", "operator*"}
_DEEPEST = 16
"""Aliases and bases may be circular."""


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a lookup found. The default is a name of which nothing can be said."""

    symbols: Sequence[Symbol] = ()
    outside: tuple[Path, ...] = ()
    """What it may be in headers that were not read, innermost first."""
    searched: tuple[Path, ...] = ()
    """If nothing was found, and every class on the way was seen whole: the scopes that lack it."""


@dataclass(slots=True)
class _Extent:
    """A scope with its bases, or with the namespaces that it uses."""

    scopes: list[Path]
    outside_bases: list[Path]
    is_whole: bool = True


class Scopes:
    def __init__(
        self,
        mask: int,
        symbols: Iterable[Symbol],
        open_scopes: Mapping[Path, Container[str]],
        sdk_members: Callable[[Path], frozenset[str] | None],
    ) -> None:
        """In `open_scopes` stand words that were not understood. In a class, they may declare any name."""
        self._open = open_scopes
        self._sdk_members = sdk_members
        self._sdk_classes: dict[Path, frozenset[str]] = {}
        self.mask = mask
        self.symbols = list(symbols)
        self._members: dict[Path, dict[str, list[Symbol]]] = defaultdict(dict)
        self._types: dict[Path, list[Symbol]] = defaultdict(list)
        self._outside_definitions: dict[Path, list[Symbol]] = defaultdict(list)
        self._homes: dict[Symbol, Path | None] = {}
        self._extents: dict[Path, _Extent] = {}
        self._depth = 0
        # With `functools.cache` these would be cycles, and a unit would outlive its check.
        self._lookups: dict[tuple[Path, Path, tuple[Path, ...]], Meaning] = {}
        self._objects: dict[Symbol, Meaning] = {}
        for symbol in self.symbols:
            declaration = symbol.declaration
            if declaration.kind in _TYPE_KINDS:
                self._types[declaration.path].append(symbol)
            if not declaration.qualifier:
                self._members[declaration.enclosing].setdefault(declaration.name, []).append(symbol)
        for symbol in self.symbols:
            if symbol.declaration.qualifier and (home := self.home(symbol)) is not None:
                self._outside_definitions[(*home, symbol.name)].append(symbol)

    def home(self, symbol: Symbol) -> Path | None:
        """The scope in which a declaration's names are looked up. None if that was not seen."""
        declaration = symbol.declaration
        if not declaration.qualifier:
            return declaration.enclosing
        if symbol not in self._homes:
            self._homes[symbol] = None
            owner = self._remembered(declaration.qualifier, declaration.enclosing)
            is_outside = not owner.symbols and self._adopt(declaration.scope)
            self._homes[symbol] = declaration.scope if is_outside else self.scope_of(owner)
        return self._homes[symbol]

    def names_in(self, scope: Path) -> dict[str, list[Symbol]]:
        return self._members.get(scope, {})

    def is_class(self, scope: Path) -> bool:
        return scope in self._types or scope in self._sdk_classes

    def words_in(self, scope: Path) -> Iterable[str]:
        return self._sdk_classes.get(scope) or self.names_in(scope)

    def definitions(self, found: Sequence[Symbol]) -> list[Symbol]:
        """The functions with bodies that some declarations stand for."""
        paths = dict.fromkeys(each.declaration.path for each in found)
        elsewhere = (each for path in paths for each in self._outside_definitions.get(path, ()))
        return [each for each in (*found, *elsewhere) if each.kind is Kind.FUNCTION and each.declaration.body]

    def visible_scopes(self, scope: Path, directives: Sequence[Path] = ()) -> Iterator[Path]:
        for start in self._starts(scope, directives):
            yield from self._extent(start).scopes

    def meaning(self, use: Use, user: Symbol) -> Meaning:
        """A local, and a name that depends on a template's parameter, mean nothing here."""
        if use.receiver is None:
            return self._path_in(use.path, use.offset, user)
        return (
            self.member(self._type_of(use.receiver, user), use.path[0]) if len(use.path) == 1 else Meaning()
        )

    def lookup(self, path: Path, scope: Path, directives: Sequence[Path] = ()) -> Meaning:
        if not path or not path[0].isidentifier():
            return Meaning()
        meaning = self._search(path[0], self._starts(scope, directives), needs_scope=len(path) > 1)
        for name in path[1:]:
            meaning = self.member(meaning, name)
        return meaning

    def member(self, owner: Meaning, name: str) -> Meaning:
        owner = self.followed(owner)
        scopes = {each.declaration.path: None for each in owner.symbols if each.kind in _SCOPE_KINDS}
        if scopes:
            return self._search(name, scopes, needs_scope=False)
        return Meaning(outside=() if owner.symbols else tuple((*path, name) for path in owner.outside))

    def followed(self, meaning: Meaning) -> Meaning:
        """Through aliases. `typedef struct A A` is the class."""
        for _ in range(_DEEPEST):
            if not meaning.symbols or any(each.kind not in _REFERRING for each in meaning.symbols):
                return meaning
            if len({each.declaration.type for each in meaning.symbols}) > 1:
                break
            alias = meaning.symbols[0]
            meaning = self._named_by(alias.declaration.type, alias)
        return Meaning()

    def scope_of(self, meaning: Meaning) -> Path | None:
        found = self.followed(meaning).symbols
        return next((each.declaration.path for each in found if each.kind in _SCOPE_KINDS), None)

    def _remembered(self, path: Path, scope: Path, directives: tuple[Path, ...] = ()) -> Meaning:
        if (key := (path, scope, directives)) not in self._lookups:
            self._lookups[key] = self.lookup(*key)
        return self._lookups[key]

    def _named_by(self, path: Path, symbol: Symbol) -> Meaning:
        """A type that a declaration names."""
        declaration = symbol.declaration
        if not path or path[0] in (declaration.template_parameters or ()) or self._depth > _DEEPEST:
            return Meaning()
        self._depth += 1
        is_own_name = path == (declaration.name,) and declaration.kind is not Kind.CLASS
        meaning = self.lookup(path, declaration.enclosing[: -1 if is_own_name else None])
        self._depth -= 1
        return meaning

    def _path_in(self, path: Path, offset: int, user: Symbol) -> Meaning:
        home, fragment = self.home(user), user.fragment
        if not path or home is None or path[0] in (user.declaration.template_parameters or ()):
            return Meaning()
        for _ in range(_DEEPEST):
            if not (local := fragment.local(path[0], offset)):
                is_dependent = path[0] in (user.declaration.template_parameters or ())
                return Meaning() if is_dependent else self._remembered(path, home, fragment.directives)
            if not (local.is_alias and local.type):
                break
            path, offset = (*local.type, *path[1:]), local.offset - 1
        return Meaning()

    def _type_of(self, receiver: Receiver, user: Symbol) -> Meaning:
        if receiver.root == THIS:
            meaning = Meaning(self._types.get(self.home(user) or (), ()))
        elif len(receiver.root) == 1 and (local := user.fragment.local(receiver.root[0], receiver.offset)):
            meaning = self._object(self._path_in(local.type, local.offset - 1, user))
        else:
            meaning = self._type_of_variable(self._path_in(receiver.root, receiver.offset, user))
        for name in receiver.members:
            meaning = self._type_of_variable(self.member(meaning, name))
        return meaning

    def _type_of_variable(self, variable: Meaning) -> Meaning:
        types = {(each.kind, each.declaration.type) for each in variable.symbols}
        if len(types) != 1 or variable.symbols[0].kind is not Kind.VARIABLE:
            return Meaning()
        if (symbol := variable.symbols[0]) not in self._objects:
            self._objects[symbol] = self._object(self._named_by(symbol.declaration.type, symbol))
        return self._objects[symbol]

    def _object(self, of_type: Meaning) -> Meaning:
        """A class that overloads what leads to its members may stand for any other."""
        scope = self.scope_of(of_type)
        classes = () if scope is None else self._extent(scope).scopes
        return (
            Meaning() if any(_ACCESS_OPERATORS & self.names_in(each).keys() for each in classes) else of_type
        )

    def _starts(self, scope: Path, directives: Sequence[Path]) -> list[Path]:
        enclosing = [scope[:length] for length in range(len(scope), -1, -1)]
        return enclosing + [
            each for path in directives for each in self._namespaces(self.lookup(path, scope))
        ]

    def _namespaces(self, meaning: Meaning) -> Sequence[Path]:
        """An unseen namespace may lie in any that is used before it. Those guesses must not multiply."""
        if (scope := self.scope_of(meaning)) is not None:
            return [scope]
        guesses = self.followed(meaning).outside
        shortest = min(map(len, guesses), default=0)
        return [path for path in guesses if len(path) == len(set(path)) <= shortest + 1]

    def _search(self, name: str, starts: Iterable[Path], needs_scope: bool) -> Meaning:
        searched: list[Path] = []
        outside: list[Path] = []
        is_whole = True
        for start in starts:
            extent = self._extent(start)
            scopes = extent.scopes
            found = [each for scope in scopes for each in self.names_in(scope).get(name, ())]
            if needs_scope:
                found = [each for each in found if each.kind not in (Kind.FUNCTION, Kind.VARIABLE)]
            outside += [
                (*scope, name) for scope in (*extent.outside_bases, *scopes) if scope not in self._types
            ]
            if found:
                return Meaning(found, () if start in self._types else tuple(outside))
            if any(name in self._open.get(scope, ()) for scope in scopes):
                return Meaning(outside=tuple(outside))
            searched += scopes
            inherited = (self._sdk_classes.get(each, ()) for each in (*scopes, *extent.outside_bases))
            is_whole &= extent.is_whole and not any(name in members for members in inherited)
        return Meaning((), tuple(dict.fromkeys(outside)), tuple(searched) if is_whole else ())

    def _extent(self, start: Path) -> _Extent:
        if start not in self._extents:
            extent = self._extents[start] = _Extent([start], [])  # The lookups that it needs see it grow.
            for scope in extent.scopes:
                more = self._bases(scope, extent) if scope in self._types else self._nominated(scope)
                for each in more:
                    if each not in extent.scopes:
                        extent.scopes.append(each)
        return self._extents[start]

    def _nominated(self, namespace: Path) -> Iterator[Path]:
        directives = {each.declaration.type: each for each in self.names_in(namespace).get("", ())}
        for path, directive in directives.items():
            yield from self._namespaces(self._named_by(path, directive))

    def _bases(self, scope: Path, extent: _Extent) -> Iterator[Path]:
        types = self._types[scope]
        extent.is_whole &= scope not in self._open and any(each.declaration.is_definition for each in types)
        for base in (self._named_by(path, each) for each in types for path in each.declaration.bases):
            if (seen := self.scope_of(base)) is None:
                guesses = self.followed(base).outside
                extent.outside_bases += guesses
                extent.is_whole &= any(map(self._adopt, guesses))
            else:
                yield seen

    def _adopt(self, path: Path) -> bool:
        """Whether the SDK has a class of that name, with members that it knows in full."""
        members = self._sdk_members(path)
        if members is not None:
            self._sdk_classes[path] = members | {path[-1]}
        return members is not None
