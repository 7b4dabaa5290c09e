"""A unit's declarations, for each group of targets that gets the same ones."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, partial

from archpp.engine.facts import Unit
from archpp.engine.masks import split, union
from archpp.engine.source import Place
from archpp.syntax.cpp import grammar
from archpp.syntax.cpp.declarations import Kind, Outline, outline
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.expanded import Variant, variants
from archpp.syntax.cpp.scopes import Scopes
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.words import words
from archpp.targets.language import Language, Library


class Program:
    """It covers the unit's spans, so the walk should expand all of the project's text."""

    def __init__(
        self, unit: Unit, language: Language, load_library: Callable[[], Library | None] = lambda: None
    ) -> None:
        self._load_library = cache(load_library)
        self.unit = unit
        self.language = language
        self._conditional_words: dict[tuple[Path, Place], set[str]] = {}
        self.variants = (
            [] if unit.aborted else list(variants(unit.spans, unit.mask, grammar.is_kept(language)))
        )

    @property
    def library(self) -> Library | None:
        """The first use of an SDK's takes many seconds, and punctuation can be judged without."""
        return self._load_library()

    @cached_property
    def outlines(self) -> list[tuple[Variant, Outline]]:
        return [(variant, outline(variant.text, self.language)) for variant in self.variants]

    @cached_property
    def symbols(self) -> list[Symbol]:
        return [
            Symbol(each, variant, found) for variant, found in self.outlines for each in found.declarations
        ]

    @cached_property
    def words(self) -> set[str]:
        """Those of its declarations, with the namespaces that it opens or uses."""
        paths = (
            each.declaration.path + each.declaration.type for each in self.symbols if not each.fragment.text
        )
        return set().union(*(each.fragment.words for each in self.symbols), *paths)

    @cached_property
    def functions(self) -> list[Symbol]:
        """Those that have a body. One whose targets get different text is here once for each."""
        return [each for each in self.symbols if each.kind is Kind.FUNCTION and each.declaration.body]

    @cached_property
    def uneven(self) -> dict[Path, int]:
        """What a scope declares on some targets only, with those."""
        masks: dict[Path, int] = defaultdict(int)
        for symbol in self.symbols:
            if not symbol.declaration.qualifier:
                masks[symbol.declaration.path] |= symbol.mask
        return {path: mask for path, mask in masks.items() if mask != self.unit.mask}

    @cached_property
    def groups(self) -> list[Scopes]:
        masks = split(self.unit.mask, (variant.mask for variant in self.variants))
        sdk_members = partial(_sdk_members, self.language, self._load_library)
        return [
            Scopes(
                mask, (each for each in self.symbols if each.mask & mask), self.open_scopes(mask), sdk_members
            )
            for mask in masks
        ]

    def versions(self, symbol: Symbol) -> dict[Symbol, int]:
        """One symbol for each text that targets get for the same declaration, with those targets."""
        if symbol.mask == self.unit.mask:
            return {symbol: symbol.mask}
        return self._versions[symbol.declaration.path, symbol.place]

    def conditional_words(self, symbol: Symbol) -> set[str]:
        """The words in the branches inside a declaration, whichever targets take them."""
        if symbol.variant.is_one_span or len(symbol.spans) == 1:
            return set()
        key = symbol.declaration.path, symbol.place
        if key not in self._conditional_words:
            versions = self.versions(symbol)
            inner = (span for each in versions for span in each.spans if span.mask != each.spans[0].mask)
            stretches = {(span.source, span.start, span.end) for span in inner}
            self._conditional_words[key] = set().union(*(source.words(*ends) for source, *ends in stretches))
        return self._conditional_words[key]

    @cached_property
    def _versions(self) -> dict[tuple[Path, Place], dict[Symbol, int]]:
        versions: dict[tuple[Path, Place], dict[Symbol, int]] = defaultdict(dict)
        firsts: dict[tuple[Place, str], Symbol] = {}
        for symbol in self.symbols:
            if symbol.mask != self.unit.mask:
                first = firsts.setdefault((symbol.place, symbol.fragment.text), symbol)
                masks = versions[symbol.declaration.path, symbol.place]
                masks[first] = masks.get(first, 0) | symbol.mask
        return versions

    def is_balanced(self, mask: int) -> bool:
        """If braces are not, no scope is what it seems."""
        return not mask & self._unbalanced

    @cached_property
    def _unbalanced(self) -> int:
        return union(each.mask for each in self.variants if each.text.count("{") != each.text.count("}"))

    def open_scopes(self, mask: int) -> dict[Path, set[str]]:
        """Those that hold something which did not parse, with its words."""
        scopes: dict[Path, set[str]] = {}
        for found in (found for variant, found in self.outlines if variant.mask & mask):
            for scope, start, end in found.unparsed:
                scopes.setdefault(scope, set()).update(words(found.text[start:end]))
        return scopes

    @cached_property
    def entries(self) -> list[Symbol]:
        marker = re.compile(rf"(?:{self.language.entry_marker})\b")
        return [each for each in self.functions if marker.search(_head(each))]

    @cached_property
    def launches(self) -> list[tuple[Place, int]]:
        """Each `<<<...>>>`, with all the targets that compile it."""
        masks: dict[Place, int] = {}
        for variant in self.variants:
            for place in map(variant.place, grammar.launches(variant.text)):
                masks[place] = masks.get(place, 0) | variant.mask
        return list(masks.items())


def _sdk_members(
    language: Language, load_library: Callable[[], Library | None], path: Path
) -> frozenset[str] | None:
    library = load_library() if re.fullmatch(language.sdk_namespaces, path[0]) else None
    return library.members(path[-1]) if library else None


def _head(function: Symbol) -> str:
    """Unmended, and from the end of what precedes it, since a keyword may come before its first node."""
    text, start = function.variant.text, function.declaration.start
    return text[max(text.rfind(";", 0, start), text.rfind("}", 0, start)) + 1 : function.declaration.offset]
