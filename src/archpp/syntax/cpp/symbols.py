"""Declarations as they stand in one unit: with their targets and their places."""

from functools import cached_property

from archpp.engine.facts import Span
from archpp.engine.source import Place
from archpp.syntax.cpp.declarations import Declaration, Kind, Outline
from archpp.syntax.cpp.expanded import Variant
from archpp.syntax.cpp.uses import Fragment, fragment

_WITH_MEMBERS = (Kind.CLASS, Kind.ENUM)
_WITHOUT_FRAGMENT = (Kind.NAMESPACE, Kind.ENUMERATOR, Kind.USING, Kind.DIRECTIVE)


class Symbol:
    def __init__(self, declaration: Declaration, variant: Variant, outline: Outline) -> None:
        self.declaration = declaration
        self.variant = variant
        self.outline = outline
        self.name = declaration.name
        self.kind = declaration.kind
        self.mask = variant.mask

    @cached_property
    def place(self) -> Place:
        return self.variant.place(self.declaration.offset)

    @cached_property
    def spans(self) -> list[Span]:
        return self.variant.spans(self.declaration.start, self.declaration.end)

    @property
    def head(self) -> str:
        """Mended, up to its name."""
        return self.outline.text[self.declaration.start : self.declaration.offset]

    @property
    def signature(self) -> str:
        """Mended, from its name to its body."""
        return self.outline.text[self.declaration.offset : self.declaration.body or self.declaration.end]

    @property
    def body(self) -> str:
        """Mended, with its braces. Empty if it has none."""
        start = self.declaration.body
        return "" if start is None else self.outline.text[start : self.declaration.end]

    @property
    def is_templated(self) -> bool:
        return self.declaration.template_parameters is not None

    @cached_property
    def fragment(self) -> Fragment:
        """Its own text, which for a class is the head alone."""
        declaration, text = self.declaration, self.outline.text
        if declaration.kind in _WITHOUT_FRAGMENT:
            return fragment("", False)
        if declaration.kind in _WITH_MEMBERS:
            head = text[declaration.start : declaration.body or declaration.end]
            return fragment(head + "{};", declaration.is_member)
        return fragment(text[declaration.start : declaration.end], declaration.is_member)

    def offset_in_variant(self, offset: int) -> int:
        """For an offset into the fragment."""
        return self.declaration.start + offset - self.fragment.shift

    def place_of(self, offset: int) -> Place:
        """For an offset into the fragment."""
        return self.variant.place(self.offset_in_variant(offset))
