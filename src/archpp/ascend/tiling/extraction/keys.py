"""What the build concludes for one architecture, from the markers of its cores."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from archpp.ascend.architectures import Architecture
from archpp.ascend.tiling.extraction.kernel_types import KernelTypes
from archpp.ascend.tiling.extraction.structs import DEFAULT_STRUCT, Structs
from archpp.ascend.tiling.extraction.tested_keys import TestedKeys
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.search.markers import Markers
from archpp.ascend.tiling.template.fields import KERNEL_TYPES
from archpp.ascend.tiling.template.reading import HAS_DECLARATION, TemplateReading
from archpp.ascend.tiling.template.selections import Choice, Selection, Template, numbered_types
from archpp.engine.source import Place

MOST_KEYS = 65_536
"""The most template keys that are listed. The build compiles the kernel once for each."""


@dataclass(frozen=True)
class Key:
    number: int
    kernel_type: str | None
    struct: str | None
    group: int | None
    """The leading key of its group."""
    place: Place | None
    """None for the key 0 of a kernel that names no key."""
    fields: tuple[tuple[str, int], ...] | None = None


@dataclass(frozen=True)
class KeyLookup:
    """Whether the kernel is built for a key."""

    fields: Mapping[str, int | None] | None
    obstacle: str
    """Why it is not built. Empty if it is."""
    place: Place | None = None
    key: Key | None = None


class Extraction:
    """The keys come from the `ASCENDC_TPL_*` lists if there are any, and else from the tests of the key."""

    def __init__(
        self, markers: Markers, reading: TemplateReading, arch: Architecture, constants: Mapping[str, int]
    ) -> None:
        self.markers = markers
        self.reading = reading
        self.template: Template | None = reading.template if reading.is_sound else None
        self._arch = arch
        self._tested = TestedKeys(markers.keys, constants)
        self._types = KernelTypes(markers.types, arch, constants)
        self._structs = Structs(markers.structs, markers.no_struct, () if reading.applies else self._tested)
        key_flaws = reading.flaws if reading.applies else self._tested.misread or self._tested.flaws
        self.misses_keys = bool(key_flaws)
        """Whether its keys are known not to be those that the author meant."""

    @cached_property
    def flaws(self) -> list[Flaw]:
        return list(self._flaws())

    @cached_property
    def stop(self) -> Flaw | None:
        return next((flaw for flaw in self.flaws if flaw.stops), None)

    @property
    def count(self) -> int:
        if self.template:
            return self.template.count
        return 0 if self.reading.applies else len(self._tested.places)

    def has_key(self, key: int) -> bool:
        if self.template:
            return key in self.template
        return not self.reading.applies and key in self._tested

    def has(self, wanted: Hashable) -> bool:
        """Whether it has what a flaw finds absent."""
        match wanted:
            case ("key", int(key)):
                return self.has_key(key)
        return wanted in self._supplies

    @cached_property
    def keys(self) -> list[Key]:
        """In ascending order. None are listed if there are more than `MOST_KEYS`."""
        if not self.template:
            return [] if self.reading.applies else [self._tested_key(key) for key in sorted(self._tested)]
        if self.count > MOST_KEYS:
            return []
        keys, groups = [], []
        leaders: dict[Choice | None, int] = {}
        for selection in self.template.built:
            for choice in selection.choices():
                keys.append(self._template_key(self.template, selection, choice))
                groups.append(selection.group(choice))
                leaders.setdefault(groups[-1], keys[-1].number)
        sizes = Counter(groups)
        grouped = (
            replace(key, group=leaders[group]) if group is not None and sizes[group] > 1 else key
            for key, group in zip(keys, groups, strict=True)
        )
        return sorted(grouped, key=lambda key: key.number)

    def decode(self, number: int) -> KeyLookup:
        if not self.template:
            if not self.has_key(number):
                return KeyLookup(None, self.stop.message if self.stop else "the build finds no test of it")
            return KeyLookup(None, "", self._tested.places[number], self._tested_key(number))
        decoding = self.template.decode(number)
        selection = decoding.selection
        if decoding.obstacle or not selection:
            return KeyLookup(decoding.fields, decoding.obstacle, selection.place if selection else None)
        # A group is known only from all the keys.
        listed = self.keys if selection.shared is not None else []
        alone = self._template_key(self.template, selection, decoding.choice)
        key = next((key for key in listed if key.number == number), alone)
        return KeyLookup(decoding.fields, "", selection.place, key)

    def _tested_key(self, key: int) -> Key:
        tested = self._tested
        return Key(
            key,
            self._types.type_of(key),
            self._structs.struct_of(key),
            tested.leader_of(key),
            tested.places[key],
        )

    def _template_key(self, template: Template, selection: Selection, choice: Choice) -> Key:
        number, default = template.pack(selection, choice), self._structs.default
        return Key(
            number,
            selection.kernel_type(choice) or self._types.type_of(number),
            selection.struct.name if selection.struct and default else default,
            None,
            selection.place,
            tuple(zip((field.name for field in selection.fields), choice, strict=True)),
        )

    @cached_property
    def _supplies(self) -> set[Hashable]:
        supplies = {*self._types.supplies(), *self.reading.supplies()}
        return supplies | {DEFAULT_STRUCT} if self._structs.default else supplies

    def _flaws(self) -> Iterator[Flaw]:
        tested, types, structs = self._tested, self._types, self._structs
        yield from self.reading.flaws
        yield from tested.flaws
        yield from types.flaws()
        for leader, (member, place) in tested.groups.items():
            yield from types.list_flaws((leader, member), place)
        selections = self.reading.template.selections if self.reading.applies else []
        yield from structs.flaws([selection.struct.place for selection in selections if selection.struct])
        if not self.reading.applies:
            yield from tested.misread
            grouped = [key for leader, (member, _) in tested.groups.items() for key in (leader, member)]
            yield from types.key_flaws(tested, grouped, self.misses_keys)
            for flaw in structs.selector_flaws():
                # With no visible test of a key, this may be a kernel whose template keys were not seen.
                yield flaw if self.markers.keys else replace(flaw, absent=HAS_DECLARATION)
        elif self.template and any(selection.is_typed for selection in selections):
            yield from self._foreign_template_types(selections)
            untyped = [each.place for each in self.template.built if not each.is_typed]
            if untyped and not types.has_default:
                message = "the build stops, because only some selections have a type, with no default"
                yield Flaw(Topic.TYPE, untyped[0], message, stops=True, echo=True)
        elif self.template:
            yield from types.key_flaws(self.template, (), self.misses_keys)

    def _foreign_template_types(self, selections: list[Selection]) -> Iterator[Flaw]:
        """One flaw, for the first selected kernel type that this chip lacks."""
        valid = self._arch.kernel_types
        if not valid:
            return
        fields = (field for each in selections for field in each.all_fields if field.kind in KERNEL_TYPES)
        for field in fields:
            for each in field.values.ranges:
                if (name := numbered_types().get(each.start)) and name not in valid:
                    message = f"{name} does not exist on this architecture"
                    cure = "select it only under an #if on __NPU_ARCH__"
                    yield Flaw(Topic.TYPE, field.place, message, cure, unsupported=True)
                    return
