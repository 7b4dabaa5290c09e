"""Read a kernel's `ASCENDC_TPL_*` lists, and find what the build would refuse or take amiss."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.numerals import KEY_BITS
from archpp.ascend.tiling.search.lines import SearchedLine
from archpp.ascend.tiling.search.markers import DECLARATION, SELECTION_LIST
from archpp.ascend.tiling.template.fields import (
    KERNEL_TYPES,
    OPERAND_BIAS,
    Field,
    FieldKind,
    named_values,
    read_lists,
    stray_name,
)
from archpp.ascend.tiling.template.selections import Selection, Template, numbered_types
from archpp.ascend.tiling.template.values import sharing
from archpp.engine.masks import lowest
from archpp.engine.source import Place

HAS_DECLARATION = "template declaration"
HAS_SELECTION = "template selection"
_NAMED_LIMITS = {FieldKind.DATATYPE: "DT_MAX", FieldKind.NAMED_FORMAT: "FORMAT_MAX"}


class TemplateReading:
    def __init__(
        self,
        declarations: Sequence[SearchedLine],
        lists: Sequence[SearchedLine],
        constants: Mapping[str, int],
    ) -> None:
        self.applies = bool(declarations and lists)
        """Whether the build takes its keys from here."""
        self.declaration = _places(declarations, vocabulary.DECLARATIONS, DECLARATION)
        self._list = _places(lists, vocabulary.SELECTION_LISTS, SELECTION_LIST)
        self.stray = next(filter(None, map(stray_name, (*declarations[:1], *lists[:1]))), "")
        declared = read_lists(declarations[0], self.declaration[0], constants) if declarations else []
        selected = read_lists(lists[0], self._list[0], constants) if lists else []
        self.template = Template(declared[0].fields if declared else [], selected)
        fields = [field for each in (*declared[:1], *selected) for field in each.fields]
        self._misread = {field.name for field in fields if field.misread}

        if self.applies and declarations[0] is lists[0]:
            message = "the build stops, because it takes a declaration on the list's line for a selection"
            flaws = [Flaw(Topic.TEMPLATE, self._list[0], message, "give each its own line", stops=True)]
        else:
            flaws = [
                *_first_misreadings(fields),
                *self._list_flaws(),
                *self._declaration_flaws(),
                *self._flaws_of_selections(),
            ]
        self.flaws = flaws if self.applies else [replace(flaw, stops=False) for flaw in flaws]
        self.is_sound = self.applies and not any(flaw.stops for flaw in flaws)

    def supplies(self) -> set[str]:
        return {HAS_DECLARATION for _ in self.declaration} | {HAS_SELECTION for _ in self.template.selections}

    def _stop(self, place: Place, why: str, cure: str, field: Field | None = None) -> Flaw:
        echo = field is not None and field.name in self._misread
        message = f"the build stops, because {why}"
        return Flaw(Topic.TEMPLATE, place, message, cure, stops=True, echo=echo, unknown=self.stray)

    def _list_flaws(self) -> Iterator[Flaw]:
        for what, places in (("ASCENDC_TPL_ARGS_DECL", self.declaration), ("ASCENDC_TPL_SEL", self._list)):
            for place in places[1:]:
                message = f"the build reads only the first {what}, and ignores this one"
                other = places[0], "the first is here"
                yield Flaw(Topic.TEMPLATE, place, message, "merge the two", other, second_list=True)
        if self.declaration and not self._list:
            message = "the build ignores this declaration, because no ASCENDC_TPL_SEL selects keys from it"
            yield Flaw(Topic.TEMPLATE, self.declaration[0], message, "add one", absent=HAS_SELECTION)
        elif self._list and not self.declaration:
            message = "the build ignores this list, because no ASCENDC_TPL_ARGS_DECL declares its fields"
            yield Flaw(Topic.TEMPLATE, self._list[0], message, "add one", absent=HAS_DECLARATION)
        elif self._list and not self.template.selections:
            empty = self._stop(self._list[0], "the list selects nothing", "add an ASCENDC_TPL_ARGS_SEL")
            yield replace(empty, absent=HAS_SELECTION)

    def _declaration_flaws(self) -> Iterator[Flaw]:
        declared, total = self.template.declared, 0
        if self.declaration and not declared:
            flaw = self._stop(self.declaration[0], "no field is declared", "declare one")
            yield replace(flaw, fragile=True)
        names = Counter[str]()
        for field in declared:
            yield from self._value_flaws(field)
            yield from self._width_flaws(field)
            names[field.name] += 1
            if names[field.name] == 2:
                yield self._stop(field.place, f"{field.name} is declared twice", "rename one")
            if total <= KEY_BITS < total + field.bits:
                why = f"the fields pass {KEY_BITS} bits at {field.name}: {total} are taken before it"
                yield self._stop(field.place, why, "narrow the UINT fields", field)
            total += field.bits

    def _value_flaws(self, field: Field) -> Iterator[Flaw]:
        name, values = field.name, field.values
        if field.malformed:
            yield self._stop(field.place, f"{name} {field.malformed}", "", field)
        elif not values.count or _names_only_operands(field):
            flaw = self._stop(field.place, f"{name} has no values", "list at least one", field)
            yield replace(flaw, fragile=True)
        elif (repeat := values.first_repeat()) is not None:
            yield self._stop(field.place, f"{name} has the value {repeat} twice", "remove one", field)
        elif field.kind in KERNEL_TYPES:
            for number in [each.start for each in values.ranges if each.start not in numbered_types()][:1]:
                message, cure = f"{number} is no kernel type", "write a name such as ASCENDC_TPL_AIV_ONLY"
                yield Flaw(Topic.TEMPLATE, field.place, message, cure, echo=name in self._misread)

    def _width_flaws(self, field: Field) -> Iterator[Flaw]:
        name, values, room = field.name, field.values, 1 << field.bits
        if field.kind is FieldKind.UINT:
            if values.count and (values.count > room or not field.bits):
                needed = max((values.count - 1).bit_length(), 1)
                why = f"{name} has {values.count:,} values, too many for a width of {field.bits}"
                yield self._stop(field.place, why, f"give it {needed} bits", field)
            return
        largest = max((each.start for each in values.ranges if each.start < OPERAND_BIAS), default=0)
        if largest >= room:
            cure = "declare a UINT field, which stores a value's index"
            why = f"{largest} does not fit the {field.bits}-bit field {name}"
            flaw = self._stop(field.place, why, cure, field)
            if largest == room and field.kind is not FieldKind.BOOL:  # The build's own test is off by one.
                flaw = replace(flaw, message=f"host and kernel disagree on keys, because {why}", stops=False)
            yield flaw

    def _flaws_of_selections(self) -> Iterator[Flaw]:
        selections = self.template.selections
        flaws = [flaw for selection in selections for flaw in self._selection_flaws(selection)]
        yield from flaws
        typed = [selection for selection in selections if selection.is_typed]
        if typed and len(typed) < len(selections):
            yield Flaw(
                Topic.TEMPLATE,
                next(selection for selection in selections if not selection.is_typed).place,
                "this selection has no kernel type, but the build wants one on all of them or none",
                "add ASCENDC_TPL_KERNEL_TYPE_SEL",
                (typed[0].place, "this one has a type"),
                unknown=self.stray,
                fragile=True,
            )
        if self.template.declared and selections and not any(flaw.stops for flaw in flaws):
            yield from self._overlaps()

    def _selection_flaws(self, selection: Selection) -> Iterator[Flaw]:
        for field in selection.all_fields:
            yield from self._value_flaws(field)
        if selection.shared is not None and FieldKind.KERNEL_TYPE in selection.attributes:
            why = "the selection has both a kernel type and a shared kernel type"
            yield self._stop(selection.place, why, "remove ASCENDC_TPL_KERNEL_TYPE_SEL")
        if self.template.declared:
            yield from (replace(flaw, fragile=True) for flaw in self._against_declaration(selection))

    def _against_declaration(self, selection: Selection) -> Iterator[Flaw]:
        declared = {field.name: field for field in self.template.declared}
        counts = Counter(field.name for field in selection.fields)
        undeclared = [field for field in selection.fields if field.name not in declared]
        for field in undeclared:
            cure = f"the fields are {', '.join(declared)}"
            yield self._stop(field.place, f"{field.name} is not declared", cure)
        for field in selection.fields:
            if counts[field.name] > 1:
                message = f"{field.name} is selected twice, so the build packs it twice and the host does not"
                yield Flaw(Topic.TEMPLATE, selection.place, message, "merge the two")
            if field.name in declared and (reason := _mismatch(field, declared[field.name])):
                other = declared[field.name].place, f"{field.name} is declared here"
                yield replace(self._stop(field.place, *reason, field), other=other)
        for field in [field for field in declared.values() if field.name not in counts][:1]:
            why, cure = f"this selection lacks {field.name}", "select values for every field"
            flaw = self._stop(selection.place, why, cure)
            yield replace(flaw, other=(field.place, f"{field.name} is declared here"), echo=bool(undeclared))

    def _overlaps(self) -> Iterator[Flaw]:
        """Two selections share a key if they share a value of every field."""
        template = self.template
        selections = template.regular
        earlier = [(1 << index) - 1 for index in range(len(selections))]
        for column in zip(*(selection.fields for selection in selections), strict=True):
            shared = sharing([field.values for field in column])
            earlier = [mask & sharers for mask, sharers in zip(earlier, shared, strict=True)]
        for selection, mask in zip(selections, earlier, strict=True):
            if mask:
                first = selections[lowest(mask).bit_length() - 1]
                choice = tuple(map(_common_value, first.fields, selection.fields))
                fields = " ".join(map(template.spell, (field.name for field in first.fields), choice))
                why = f"two selections give key {template.pack(first, choice)} ({fields})"
                flaw = self._stop(selection.place, why, "remove the combination from one of them")
                other = first.place, "the other is here"
                yield replace(flaw, other=other, echo=bool(self._misread), fragile=True)


def _places(lines: Sequence[SearchedLine], names: frozenset[str], marker: str) -> list[Place]:
    """The cube and vector passes repeat each other."""
    places = (each for line in lines for each in enumerate(line.places(names, line.text.count(marker))))
    return list({(place.source, place.start, index): place for index, place in places}.values())


def _names_only_operands(field: Field) -> bool:
    return field.kind is not FieldKind.UINT and all(
        each.start >= OPERAND_BIAS for each in field.values.ranges
    )


def _first_misreadings(fields: Sequence[Field]) -> Iterator[Flaw]:
    """A field that is misread where it is declared is misread in every selection too."""
    first: dict[str, Flaw] = {}
    for field in fields:
        if field.misread:
            first.setdefault(field.name, field.misread[0])
    return iter(first.values())


def _mismatch(chosen: Field, declared: Field) -> tuple[str, str] | None:
    """Why a selected field does not fit its declaration, and the cure."""
    name = chosen.name
    if chosen.kind is not declared.kind:
        return (
            f"{name} is a {declared.kind.value}, but is selected as a {chosen.kind.value}",
            "make them alike",
        )
    if declared.values.count and (value := chosen.values.first_outside(declared.values)) is not None:
        return f"{value} is not among the values declared for {name}", f"they are {declared.values}"
    limit = named_values().get(_NAMED_LIMITS.get(chosen.kind, ""))
    for each in chosen.values.ranges:
        if limit is not None and each.start >= limit:
            return (
                f"{each.start} in {name} is no data type or format",
                "select only C_DT_* or C_FORMAT_* names",
            )
    return None


def _common_value(one: Field, other: Field) -> int:
    starts = (each.start for each in (*one.values.ranges, *other.values.ranges))
    return next(value for value in starts if value in one.values and value in other.values)
