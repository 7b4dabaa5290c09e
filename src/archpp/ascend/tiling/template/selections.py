"""Template keys: the fields that a kernel declares, packed from the lowest bit, for each choice it selects.

Nothing here lists the keys until it is asked to, so a huge selection costs no more than a small one.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from archpp.ascend.architectures import KERNEL_TYPE_PREFIX
from archpp.ascend.constants import header_constants
from archpp.ascend.tiling.template.fields import ATTRIBUTES, Field, FieldKind, FieldList, named_values

Choice = tuple[int, ...]
"""A value for each field."""


@cache
def numbered_types() -> dict[int, str]:
    numbers = header_constants()["template_numbers"]["Kernel types"]
    return {
        number: KERNEL_TYPE_PREFIX + name.removeprefix("ASCENDC_TPL_") for name, number in numbers.items()
    }


class Selection:
    """One `ASCENDC_TPL_ARGS_SEL`: every combination of the values that it lists."""

    def __init__(self, written: FieldList, declared: Sequence[Field]) -> None:
        order = {field.name: index for index, field in reversed(list(enumerate(declared)))}
        self.place = written.place
        self.attributes = {field.kind: field for field in written.fields if field.kind in ATTRIBUTES}
        self.fields = sorted(
            (field for field in written.fields if field.kind not in ATTRIBUTES),
            key=lambda field: order.get(field.name, -1),
        )
        self.count = math.prod(field.values.count for field in self.fields)
        kinds = [field.kind for field in self.fields]
        self.shared = (
            kinds.index(FieldKind.SHARED_KERNEL_TYPE) if FieldKind.SHARED_KERNEL_TYPE in kinds else None
        )

    def attribute(self, kind: FieldKind) -> int | None:
        field = self.attributes.get(kind)
        return field.values.at(0) if field and field.values.count else None

    @property
    def all_fields(self) -> list[Field]:
        return [*self.attributes.values(), *self.fields]

    @property
    def struct(self) -> Field | None:
        return self.attributes.get(FieldKind.TILING_STRUCT)

    @property
    def is_typed(self) -> bool:
        return self.shared is not None or FieldKind.KERNEL_TYPE in self.attributes

    def choices(self) -> Iterator[Choice]:
        """The last field changes fastest."""
        for number in range(self.count):
            choice = []
            for field in reversed(self.fields):
                number, position = divmod(number, field.values.count)
                choice.append(field.values.at(position))
            yield tuple(reversed(choice))

    def refusing(self, choice: Choice) -> list[int]:
        """The fields whose values it does not list."""
        pairs = zip(self.fields, choice, strict=False)
        return [index for index, (field, value) in enumerate(pairs) if value not in field.values]

    def kernel_type(self, choice: Choice) -> str | None:
        number = self.attribute(FieldKind.KERNEL_TYPE) if self.shared is None else choice[self.shared]
        return None if number is None else numbered_types().get(number)

    def group(self, choice: Choice) -> Choice | None:
        """What the keys of a group have in common."""
        if self.shared is None:
            return None
        # The build counts the attributes when it finds the kernel type's position, but not when it uses it.
        skipped = self.shared + len(self.attributes)
        return choice[:skipped] + choice[skipped + 1 :]


@dataclass(frozen=True)
class Decoding:
    fields: dict[str, int | None]
    obstacle: str
    """Why the kernel is not built for the key. Empty if it is."""
    selection: Selection | None = None
    """The one that holds the key, or the nearest."""
    choice: Choice = ()


class Template:
    def __init__(self, declared: Sequence[Field], lists: Sequence[FieldList]) -> None:
        self.declared = declared
        self.selections = [Selection(each, declared) for each in lists]
        self.regular = [each for each in self.selections if len(each.fields) == len(declared)]
        """The selections that name each field once, and so give the keys that the host computes."""
        self._by_name = {field.name: field for field in reversed(declared)}

    @cached_property
    def built(self) -> list[Selection]:
        """An ordinary build leaves out what is marked deterministic, if anything is marked otherwise."""
        flags = [selection.attribute(FieldKind.DETERMINISTIC) for selection in self.selections]
        if 0 in flags and 1 in flags:
            return [selection for selection, flag in zip(self.selections, flags, strict=True) if flag == 0]
        return self.selections

    @property
    def count(self) -> int:
        return sum(selection.count for selection in self.built)

    def __contains__(self, key: int) -> bool:
        """Whether a build in either mode has the key."""
        fields, obstacle = self._unpack(key)
        return not obstacle and any(not selection.refusing(_choice(fields)) for selection in self.regular)

    def __iter__(self) -> Iterator[int]:
        return (self.pack(selection, choice) for selection in self.built for choice in selection.choices())

    def pack(self, selection: Selection, choice: Choice) -> int:
        key = shift = 0
        for chosen, value in zip(selection.fields, choice, strict=True):
            field = self._by_name[chosen.name]
            code = (field.values.position_of(value) or 0) if field.kind is FieldKind.UINT else value
            key |= code << shift
            # The build joins strings of binary digits, so a value that is too wide moves the later fields.
            shift += max(field.bits, code.bit_length())
        return key

    def decode(self, key: int) -> Decoding:
        fields, obstacle = self._unpack(key)
        if obstacle:
            return Decoding(fields, obstacle)
        choice = _choice(fields)
        for index, value in enumerate(choice):
            if not any(value in selection.fields[index].values for selection in self.regular):
                return Decoding(fields, f"no selection has {self.spell(self.declared[index].name, value)}")
        nearest = min(self.regular, key=lambda selection: len(selection.refusing(choice)))
        if refused := [(nearest.fields[index], choice[index]) for index in nearest.refusing(choice)]:
            takes = (f"takes {field.name} = {field.values} and not {value}" for field, value in refused)
            return Decoding(fields, f"the nearest selection {', and '.join(takes)}", nearest)
        if nearest not in self.built:
            return Decoding(fields, "its selection is left out unless the build is deterministic", nearest)
        return Decoding(fields, "", nearest, choice)

    def _unpack(self, key: int) -> tuple[dict[str, int | None], str]:
        """Each field's value, None where its index is past its list, and the first thing that is wrong."""
        values: dict[str, int | None] = {}
        obstacles = []
        for field in self.declared:
            key, code = divmod(key, 1 << field.bits)
            if field.kind is not FieldKind.UINT:
                values[field.name] = code
                if code not in field.values:
                    obstacles.append(f"{self.spell(field.name, code)} is not declared")
            elif code < field.values.count:
                values[field.name] = field.values.at(code)
            else:
                values[field.name] = None
                obstacles.append(f"{field.name} declares no value at index {code}")
        if key:
            width = sum(field.bits for field in self.declared)
            obstacles.append(f"it is wider than the {width} bits of the fields")
        return values, next(iter(obstacles), "")

    def value_name(self, name: str, value: int | None) -> str | None:
        """The macro that a field's declaration writes a value with."""
        return None if value is None else self._by_name[name].value_names.get(value)

    def spell(self, name: str, value: int | None) -> str:
        """`NAME=value`, with the value by name where it has one."""
        if value is None:
            return f"{name}=?"
        kind = self._by_name[name].kind
        if kind is FieldKind.SHARED_KERNEL_TYPE and value in numbered_types():
            return f"{name}={numbered_types()[value].removeprefix(KERNEL_TYPE_PREFIX)}"
        return f"{name}={_value_names(kind).get(value, value)}"


def _choice(fields: Mapping[str, int | None]) -> Choice:
    return tuple(value for value in fields.values() if value is not None)


@cache
def _value_names(kind: FieldKind) -> dict[int, str]:
    prefix = {FieldKind.DATATYPE: "DT_", FieldKind.NAMED_FORMAT: "FORMAT_"}.get(kind)
    return {number: name for name, number in named_values().items() if prefix and name.startswith(prefix)}
